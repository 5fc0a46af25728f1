"""The Python interface for images."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from kmquant.api import sources
from kmquant.api.result import QuantizedImage
from kmquant.color.names import as_color, tokens, with_transparent
from kmquant.errors import UsageError
from kmquant.formats.registry import FORMATS, format_named
from kmquant.formats.writing import Request
from kmquant.model import U8Array
from kmquant.pipeline.candidates import Candidate
from kmquant.pipeline.plan import make_plan
from kmquant.pipeline.run import choose
from kmquant.settings import Color, Dither, Effort, Init, ResizeFilter, Settings, Tune, parse_bits

if TYPE_CHECKING:
    from PIL import Image

__all__ = ["QuantizedImage", "load", "quantize"]

Colors = Iterable[str | Sequence[float]] | NDArray[Any]


def _colors(given: Colors) -> tuple[Color, ...]:
    """Colours, of which those given as numbers may have fractions, as centroids do."""
    items = tokens(given) if isinstance(given, str) else list(given)
    colors = tuple(as_color(item, fractions=True) for item in items)
    numbers = [n for item in items if not isinstance(item, str) for n in item]
    if any(n % 1 for n in numbers) and max(numbers) <= 1:
        raise UsageError("colours run from 0 to 255, not from 0 to 1; multiply them by 255")
    return colors


def _palette(given: str | os.PathLike[str] | Colors | None) -> tuple[Color, ...]:
    if isinstance(given, str | os.PathLike):
        from kmquant.formats.palette_files.read import read_palette

        return read_palette(os.fspath(given))
    colors = () if given is None else _colors(given)
    if given is not None and not colors:
        raise UsageError("the palette has no colours")
    return colors


def quantize(
    image: "sources.File | Image.Image | U8Array",
    k: int | None = None,
    *,
    format: str = "png",
    tune: Tune = Settings.tune,
    effort: Effort = Settings.effort,
    init: Init = Settings.init,
    seed: int = Settings.seed,
    dither: Dither = Settings.dither,
    dither_strength: float = Settings.dither_strength,
    resize: tuple[int | None, int | None] | None = None,
    resize_filter: ResizeFilter = Settings.resize_filter,
    palette: str | os.PathLike[str] | Colors | None = None,
    transparent: int | str | Sequence[int] | None = None,
    keep: Colors = (),
    bits: int | str | None = None,
    quality: float | None = None,
    max_bytes: int | None = None,
    min_quality: float | None = None,
    lossless: bool = False,
    max_pixels: int | None = None,
    first_frame: bool = False,
    fps: float | None = None,
) -> QuantizedImage:
    """Reduce an image to at most `k` colours, or to as many as it needs.

    `image` is a path, a file's bytes, a binary file, a Pillow image, or a uint8 array: H x W grey,
    H x W x 3 RGB, H x W x 4 RGBA, or F x H x W x C frames that show at `fps`. The result is
    designed for `format`, and saving it as that gives the bytes that the command writes.

    The other keywords are the options of `kmquant compress`. `resize` is (width, height), of which
    one may be None. `palette` and `keep` are lists of colours, or N x 3 or 4 arrays from 0 to 255,
    which are rounded; `palette` may also name a file. `transparent` is the index or the colour of
    one of its entries, and `bits` is a number such as 565.
    """
    given = _palette(palette)
    settings = Settings(
        k=k,
        tune=tune,
        effort=effort,
        init=init,
        seed=seed,
        dither=dither,
        dither_strength=dither_strength,
        resize=resize,
        resize_filter=resize_filter,
        palette=given if transparent is None else with_transparent(given, transparent),
        bits=None if bits is None else parse_bits(bits),
        keep=_colors(keep),
        quality=quality,
        max_bytes=max_bytes,
        min_quality=min_quality,
        lossless=lossless,
        max_pixels=max_pixels,
        first_frame=first_frame,
        fps=fps,
    )
    written = format_named(format)
    pictures, header, size = sources.read(image, settings)
    result = choose(pictures, make_plan(settings, header, written), size)
    if result.animation and header.kind == "array":  # which its owner may change afterwards
        result = replace(result, animation=result.animation._replace(images=[*result.images]))
    return QuantizedImage(result)


def load(path: sources.File, *, max_pixels: int | None = None) -> QuantizedImage:
    """Open a .kmq or .npz bundle of at most `max_pixels`, from a path, bytes or a binary file."""
    from kmquant.formats.bundle.opening import open_bundle

    with sources.opened(path) as stream:
        bundle = open_bundle(stream.read(), max_pixels)
    request = Request(bundle.measures, Settings.effort)
    lossless = bundle.measures.error == 0 and bool(bundle.colors[:, 3].all())
    return QuantizedImage(Candidate(bundle.decode(), FORMATS["png"], request, lossless=lossless))
