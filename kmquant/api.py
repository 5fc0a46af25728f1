"""The Python interface for images."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kmquant import files
from kmquant.color.names import as_color
from kmquant.errors import UsageError
from kmquant.formats import reading
from kmquant.formats.bundle.opening import open_bundle
from kmquant.formats.header import Header, check_size
from kmquant.formats.palette_files.read import read_palette
from kmquant.formats.registry import FORMATS, format_named
from kmquant.formats.writing import Request
from kmquant.metrics.report import Report
from kmquant.model import IndexedImage, Picture, U8Array, reindexed
from kmquant.pipeline.candidates import Candidate
from kmquant.pipeline.plan import make_plan, require_still
from kmquant.pipeline.run import choose
from kmquant.settings import Dither, Effort, Init, Settings, Tune

ColorLike = str | Sequence[int]


@dataclass(frozen=True, eq=False)
class QuantizedImage:
    """An index for each pixel, and a palette. `quantize` and `load` make these."""

    _result: Candidate

    @property
    def _image(self) -> IndexedImage:
        return self._result.image

    @property
    def indices(self) -> U8Array:
        """H x W uint8, or F x H x W for an animation."""
        return self._image.frames if self._image.animated else self._image.frames[0]

    @property
    def palette(self) -> U8Array:
        """k x 3 uint8 RGB, or k x 4 RGBA if any entry is not opaque."""
        return self._image.palette

    @property
    def report(self) -> Report:
        """The figures that `kmquant compress --json` prints."""
        return self._result.figures

    def to_array(self) -> U8Array:
        """The pixels: `palette[indices]`."""
        return reindexed(self.indices, np.ascontiguousarray(self.palette))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the extension names, atomically replacing any file there."""
        format, result = FORMATS.get(Path(path).suffix[1:].lower()), self._result
        if format is None:
            raise UsageError(f"the extension must be one of .{', .'.join(FORMATS)}")
        if format != result.format:
            if not format.animation:
                require_still(len(result.image.frames), f".{format.name}")
            result = Candidate.of(result.image, format, result.request)
        files.write_new(Path(path), result.data, force=True)

    def __repr__(self) -> str:
        return f"<QuantizedImage of shape {self.indices.shape} in {len(self.palette)} colours>"


def quantize(
    image: U8Array | str | os.PathLike[str],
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
    palette: str | os.PathLike[str] | Iterable[ColorLike] | None = None,
    keep: Iterable[ColorLike] = (),
    quality: float | None = None,
    max_bytes: int | None = None,
    min_quality: float | None = None,
    max_pixels: int | None = None,
    first_frame: bool = False,
) -> QuantizedImage:
    """Reduce a file, or a uint8 array (H x W grey, H x W x 3 RGB or x 4 RGBA), to k colours.

    The keywords are the options of `kmquant compress`, and `resize` is (width, height). The result
    is designed for `format`, and saving it as that gives the bytes that the command writes.
    """
    if isinstance(palette, str | os.PathLike):
        palette = read_palette(os.fspath(palette))
    given = () if palette is None else tuple(map(as_color, palette))
    if palette is not None and not given:
        raise UsageError("the palette has no colours")
    settings = Settings(
        k=k,
        tune=tune,
        effort=effort,
        init=init,
        seed=seed,
        dither=dither,
        dither_strength=dither_strength,
        resize=resize,
        palette=given,
        keep=tuple(map(as_color, [keep] if isinstance(keep, str) else keep)),
        quality=quality,
        max_bytes=max_bytes,
        min_quality=min_quality,
        max_pixels=max_pixels,
        first_frame=first_frame,
    )
    if isinstance(image, str | os.PathLike):
        with open(image, "rb") as file:
            data, header = reading.load(file, settings)
        picture, size = reading.decode(data, header), len(data)
    else:
        if getattr(image, "mode", "RGB") not in ("L", "RGB", "RGBA"):  # its array is not colours
            raise UsageError("convert a Pillow image to L, RGB or RGBA first")
        array = np.asarray(image)
        picture = Picture((np.dstack([array] * 3) if array.ndim == 2 else array)[None])
        size = array.nbytes
        header = Header("array", array.shape[1], array.shape[0])
        check_size(header.width, header.height, 1, max_pixels)
    return QuantizedImage(choose(picture, make_plan(settings, header, format_named(format)), size))


def load(path: str | os.PathLike[str], *, max_pixels: int | None = None) -> QuantizedImage:
    """Open a .kmq or .npz bundle."""
    bundle = open_bundle(Path(path).read_bytes(), max_pixels)
    request = Request(bundle.measures, Settings.effort)
    return QuantizedImage(Candidate(bundle.decode(), FORMATS["kmq"], request))
