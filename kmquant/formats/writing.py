"""An indexed image, or a row of them, to the bytes of any format."""

from collections.abc import Iterable
from functools import partial
from importlib import import_module
from typing import NamedTuple

from kmquant.arguments import Bits
from kmquant.formats.registry import Format
from kmquant.metrics.report import Measures
from kmquant.model import IndexedImage, Picture
from kmquant.settings import Effort
from kmquant.spool import Data, spooled


class Original(NamedTuple):
    """The file that a result will replace, which is in the same format."""

    data: bytes
    strip: bool  # whether to drop its metadata, rather than carry it over
    converted: bool = False  # whether its colours were taken to sRGB, so that its tags are void


class Request(NamedTuple):
    """What a writer is told besides the image."""

    measures: Measures  # bundles store them
    effort: Effort
    original: Original | None = None
    bits: Bits | None = None  # the depths that the palette was designed for
    stem: str = ""  # that of the `Format`


def encode(image: IndexedImage, format: Format, request: Request) -> bytes:
    """The file for an image that holds nothing beyond what `format` can.

    Writers load on demand, since imports are most of a short run.
    """
    writer = import_module(f"kmquant.formats.{format.module}")
    data: bytes = writer.write(image, request._replace(stem=format.stem or ""))
    return data


def encode_truecolor(picture: Picture, format: Format, request: Request) -> bytes:
    """The same for a still of any number of colours, in a format that is `truecolor`."""
    data: bytes = import_module(f"kmquant.formats.{format.module}").write_truecolor(
        picture, request
    )
    return data


def encode_animation(images: Iterable[IndexedImage], format: Format, request: Request) -> Data:
    """The same for the frames of an animation, of which only a few are held at a time."""
    assert format.animation is not None
    writer = import_module(f"kmquant.formats.{format.animation.module}")
    return spooled(partial(writer.animate, images, request))
