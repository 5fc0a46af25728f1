"""An indexed image, or a row of them, to the bytes of any format."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import IO, NamedTuple

from kmquant.arguments import Bits
from kmquant.formats.lossless_form import LosslessForm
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


class TruecolorWriter(NamedTuple):
    """For a format that is `truecolor`."""

    write: Callable[[Picture, Request], bytes]
    #: A still from a source of another kind, which is decoded only if the file is wanted.
    lossless_form: Callable[[Callable[[], Picture], Effort], LosslessForm]


class Writer(NamedTuple):
    """What a format gives to be written. Each has a `WRITER`, which `writer_of` finds."""

    write: Callable[[IndexedImage, Request], bytes]
    animate: Callable[[Iterable[IndexedImage], Request, IO[bytes]], None] | None = None
    truecolor: TruecolorWriter | None = None


def writer_of(format: Format) -> Writer:
    """Only that is loaded, as some bring in Pillow or another library."""
    match format.name:
        case "png":
            from kmquant.formats.png.codec import WRITER
        case "gif":
            from kmquant.formats.gif.codec import WRITER
        case "webp":
            from kmquant.formats.webp.codec import WRITER
        case "bmp":
            from kmquant.formats.bmp import WRITER
        case "raw":
            from kmquant.formats.raw import WRITER
        case "h":
            from kmquant.formats.c_header import WRITER
        case "kmq":
            from kmquant.formats.bundle.kmq import WRITER
        case "npz":
            from kmquant.formats.bundle.npz import WRITER
        case _:
            raise AssertionError(format.name)
    return WRITER


def encode(image: IndexedImage, format: Format, request: Request) -> bytes:
    """The file for an image that holds nothing beyond what `format` can."""
    return writer_of(format).write(image, request._replace(stem=format.stem or ""))


def encode_truecolor(picture: Picture, format: Format, request: Request) -> bytes:
    """The same for a still of any number of colours, in a format that is `truecolor`."""
    truecolor = writer_of(format).truecolor
    assert truecolor is not None
    return truecolor.write(picture, request)


def encode_animation(images: Iterable[IndexedImage], format: Format, request: Request) -> Data:
    """The same for the frames of an animation, of which only a few are held at a time."""
    animate = writer_of(format).animate
    assert animate is not None
    return spooled(partial(animate, images, request))
