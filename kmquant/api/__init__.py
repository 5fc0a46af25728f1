"""The Python interface for images."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from kmquant.api import sources
from kmquant.api.result import QuantizedImage
from kmquant.arguments import Region, Shape, parse_bits, parse_region, parse_shape, parse_time
from kmquant.color.names import as_color, tokens, with_transparent
from kmquant.errors import UsageError
from kmquant.formats.header import ARRAY
from kmquant.formats.registry import FORMATS, format_named
from kmquant.formats.writing import Request
from kmquant.pipeline.candidates import Indexed
from kmquant.pipeline.lossless import was_lossless
from kmquant.pipeline.plan import make_plan
from kmquant.pipeline.run import choose
from kmquant.settings import Color, Dither, Effort, Init, ResizeFilter, Settings, Tune

if TYPE_CHECKING:
    from PIL import Image

__all__ = ["QuantizedImage", "load", "quantize"]

Colors = Iterable[str | Sequence[float]] | NDArray[Any]


def _colors(given: Colors) -> tuple[Color, ...]:
    """Colours, of which those given as numbers may have fractions, as centroids do."""
    if not isinstance(given, Iterable) or getattr(given, "ndim", 1) == 0:
        raise UsageError(f"{given!r} is not a list of colours")
    items = tokens(given) if isinstance(given, str) else list(given)
    colors = tuple(as_color(item, fractions=True) for item in items)
    numbers = [n for item in items if not isinstance(item, str) for n in item]
    if any(not isinstance(n, Integral) for n in numbers) and 0 < max(numbers) <= 1:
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


def _given(value: object, parse: Callable[[str], object]) -> Any:
    """An argument that may be written as on the command line. `Settings` checks it."""
    if isinstance(value, str):
        return parse(value)
    value = value.tolist() if isinstance(value, np.ndarray) else value
    return tuple(value) if isinstance(value, list) else value


def quantize(
    image: "sources.File | Image.Image | NDArray[Any]",
    k: int | None = None,
    *,
    format: str = "png",
    tune: Tune = Settings.tune,
    effort: Effort = Settings.effort,
    init: Init = Settings.init,
    seed: int = Settings.seed,
    dither: Dither = Settings.dither,
    dither_strength: float = Settings.dither_strength,
    min_area: int | None = None,
    crop: Region | str | None = None,
    resize: Shape | str | None = None,
    fit: Shape | str | None = None,
    fill: Shape | str | None = None,
    background: str | Sequence[int] | None = None,
    scan: bool = False,
    resize_filter: ResizeFilter = Settings.resize_filter,
    palette: str | os.PathLike[str] | Colors | None = None,
    shown_as: str | os.PathLike[str] | Colors | None = None,
    transparent: int | str | Sequence[int] | None = None,
    keep: Colors = (),
    bits: int | str | None = None,
    quality: float | None = None,
    max_bytes: int | None = None,
    min_quality: float | None = None,
    lossless: bool = False,
    pictures: bool = False,
    max_pixels: int | None = None,
    first_frame: bool = False,
    fps: float | None = None,
    start: float | str | None = None,
    end: float | str | None = None,
    speed: float | None = None,
    plays: int | None = None,
    pause: float | None = None,
) -> QuantizedImage:
    """Reduce an image to at most `k` colours, or to as many as it needs.

    `image` is a path, a file's bytes, a binary file, a Pillow image, or an array: H x W grey,
    H x W x 3 RGB, H x W x 4 RGBA, or F x H x W x C frames that show at `fps`. An array holds uint8,
    or floats from 0 to 1. The result is designed for `format`.

    The result always has a palette. Where the command's has one too, saving it as `format` gives
    the bytes of the command's new file. But if 256 colours cannot reach `quality` or `min_quality`,
    or hold a `lossless` picture, the command writes truecolour, while this raises `TargetError`.

    The other keywords are the options of `kmquant compress`; `start` and `end` are `--from` and
    `--to`. `crop` is (width, height, left, top). `resize`, `fit` and `fill` are (width, height),
    and the first two may leave one side None. `palette`, `shown_as` and `keep` are lists of
    colours, or N x 3 or 4 arrays from 0 to 255, which are rounded; the first two may also name a
    file. `transparent` is a colour, or the index of an entry of `palette`. `bits` is a number such
    as 565.
    """
    given, key = with_transparent(_palette(palette), transparent)
    settings = Settings(
        k=k,
        tune=tune,
        effort=effort,
        init=init,
        seed=seed,
        dither=dither,
        dither_strength=dither_strength,
        min_area=min_area,
        crop=_given(crop, parse_region),
        resize=_given(resize, parse_shape),
        fit=_given(fit, parse_shape),
        fill=_given(fill, parse_shape),
        background=None if background is None else as_color(background),
        scan=scan,
        resize_filter=resize_filter,
        palette=given,
        shown_as=_palette(shown_as),
        transparent=key,
        bits=None if bits is None else parse_bits(bits),
        keep=_colors(keep),
        quality=quality,
        max_bytes=max_bytes,
        min_quality=min_quality,
        lossless=lossless,
        pictures=pictures,
        max_pixels=max_pixels,
        first_frame=first_frame,
        fps=fps,
        start=_given(start, parse_time),
        end=_given(end, parse_time),
        speed=speed,
        plays=plays,
        pause=pause,
    )
    written = format_named(format)
    frames, header, size = sources.read(image, settings)
    result, lossless = choose(frames, make_plan(settings, header, written), size)
    if result.animation and header.kind == ARRAY:  # which its owner may change afterwards
        result = replace(result, animation=result.animation._replace(images=[*result.images]))
    return QuantizedImage(result, lossless)


def load(path: sources.File, *, max_pixels: int | None = None) -> QuantizedImage:
    """Open a .kmq or .npz bundle of at most `max_pixels`, from a path, bytes or a binary file."""
    from kmquant.formats.bundle.opening import open_bundle

    settings = Settings(max_pixels=max_pixels)
    with sources.opened(path) as stream:
        bundle = open_bundle(stream.read(), settings.max_pixels)
    request = Request(bundle.measures, Settings.effort)
    result = Indexed(bundle.decode(), FORMATS["png"], request)
    return QuantizedImage(result, was_lossless(result, bundle.colors))
