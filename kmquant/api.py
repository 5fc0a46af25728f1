"""The Python interface for images."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kmquant import files, pipeline
from kmquant.color.palette import reindexed
from kmquant.errors import UsageError
from kmquant.formats import reading, writing
from kmquant.formats.bundles import open_bundle
from kmquant.formats.color_text import as_color
from kmquant.formats.header import check_size
from kmquant.formats.palette_read import read_palette
from kmquant.model import Bytes, IndexedImage, Picture
from kmquant.report import Measures, Report, figures
from kmquant.settings import FORMATS, MAX_PIXELS, Dither, Effort, Init, Settings, Tune

ColorLike = str | Sequence[int]


@dataclass(frozen=True, eq=False)
class QuantizedImage:
    """An index for each pixel, and a palette. `quantize` and `load` make these."""

    _image: IndexedImage
    _measures: Measures
    _effort: Effort = Settings.effort

    @property
    def indices(self) -> Bytes:
        """H x W uint8, or F x H x W for an animation."""
        return self._image.frames if self._image.animated else self._image.frames[0]

    @property
    def palette(self) -> Bytes:
        """k x 3 uint8 RGB, or k x 4 RGBA if any entry is not opaque."""
        return self._image.palette

    @property
    def report(self) -> Report:
        """The figures that `kmquant compress --json` prints."""
        return figures(self._image.frames.shape, self._image.colors, self._measures)

    def to_array(self) -> Bytes:
        """The pixels: `palette[indices]`."""
        return reindexed(self.indices, np.ascontiguousarray(self.palette))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the format that the extension names, atomically replacing any file there."""
        format = Path(path).suffix[1:].lower()
        if format not in FORMATS:
            raise UsageError(f"the extension must be one of .{', .'.join(FORMATS)}")
        data = writing.encode(self._image, self._measures, format, self._effort)
        files.write_new(Path(path), data, force=True)

    def __repr__(self) -> str:
        return f"<QuantizedImage of shape {self.indices.shape} in {len(self.palette)} colours>"


def quantize(
    image: Bytes | str | os.PathLike[str],
    k: int = Settings.k,
    *,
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
    max_pixels: int = MAX_PIXELS,
    first_frame: bool = False,
) -> QuantizedImage:
    """Reduce a file, or a uint8 array (H x W grey, H x W x 3 RGB or x 4 RGBA), to k colours.

    The keywords are the options of `kmquant compress`. `resize` is (width, height), and
    `max_bytes` counts the bytes of a PNG.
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
        check_size(array.shape[1], array.shape[0], 1, max_pixels)
    return QuantizedImage(*pipeline.quantize(picture, settings, "png", size), effort)


def load(path: str | os.PathLike[str], *, max_pixels: int = MAX_PIXELS) -> QuantizedImage:
    """Open a .kmq or .npz bundle."""
    bundle = open_bundle(Path(path).read_bytes(), max_pixels)
    return QuantizedImage(bundle.decode(), bundle.measures)
