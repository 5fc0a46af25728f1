"""`--crop`, `--resize`, `--fit` and `--fill`."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

import numpy as np
from PIL import Image

from kmquant.analysis.nine_patch import nine_patch_colors
from kmquant.arguments import Region, Shape
from kmquant.color.profiles import scaled_density
from kmquant.errors import KmquantError
from kmquant.formats.header import check_size
from kmquant.model import OPAQUE, F32Array, Picture, U8Array, pack
from kmquant.settings import Settings

Size = tuple[int, int]  # a width and a height


def _with_alpha(frame: U8Array, size: Size) -> U8Array:
    """Premultiplied in floats: Pillow's own 8 bits would shift faint colours."""

    def scaled(plane: F32Array) -> F32Array:
        # Lanczos's outer lobes would leave a faint halo in the transparent area.
        return np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.BICUBIC))

    alpha = frame[..., 3].astype(np.float32)
    out = np.empty((*size[::-1], 4), np.uint8)
    coverage = scaled(alpha)
    out[..., 3] = np.rint(coverage).clip(0, OPAQUE)
    for channel in range(3):
        color = scaled(frame[..., channel] * alpha) / np.maximum(coverage, 0.25)
        out[..., channel] = np.rint(color).clip(0, 255)
    return out


def _opaque(frame: U8Array, size: Size) -> U8Array:
    return np.asarray(Image.fromarray(frame).resize(size, Image.Resampling.LANCZOS))


def _nearest(frame: U8Array, size: Size) -> U8Array:
    return np.asarray(Image.fromarray(frame).resize(size, Image.Resampling.NEAREST))


def _nine_patch(frame: U8Array, size: Size, scale: Callable[[U8Array, Size], U8Array]) -> U8Array:
    """The inside scaled, within a frame that is still one pixel wide and has its marks."""
    result = np.empty((*size[::-1], frame.shape[2]), np.uint8)
    result[1:-1, 1:-1] = scale(frame[1:-1, 1:-1], (size[0] - 2, size[1] - 2))
    for old, new in ((frame, result), (frame.swapaxes(0, 1), result.swapaxes(0, 1))):
        for side in (0, -1):
            line = old[side, 1:-1]
            length = new.shape[1] - 2
            new[side] = old[0, 0]
            new[side, 1:-1] = line[np.arange(length) * len(line) // length]
            marked = np.flatnonzero(pack(line) != pack(old[0, :1]))  # a thin mark must not vanish
            new[side, 1 + marked * length // len(line)] = line[marked]
    return result


def _cropped(frame: U8Array, region: Region) -> U8Array:
    width, height, left, top = map(int, region)
    if left + width > frame.shape[1] or top + height > frame.shape[0]:
        raise KmquantError(
            f"the crop {width}x{height}+{left}+{top} reaches outside the picture, "
            f"which is {frame.shape[1]} x {frame.shape[0]}"
        )
    return frame[top : top + height, left : left + width]


def _scaled(size: Size, factor: Fraction) -> Size:
    return max(round(size[0] * factor), 1), max(round(size[1] * factor), 1)


def _to_touch(size: Size, box: Shape) -> list[Fraction]:
    """For each side that the box has, the factor that brings a picture of `size` to it."""
    return [Fraction(int(new), old) for new, old in zip(box, size, strict=True) if new]


def _size_for(size: Size, settings: Settings) -> Size:
    """What a picture of `size` is resized to."""
    if settings.fit:
        return _scaled(size, min(Fraction(1), *_to_touch(size, settings.fit)))
    box = settings.resize or settings.fill or size
    if box[0] and box[1]:
        return int(box[0]), int(box[1])
    return _scaled(size, *_to_touch(size, box))


def _middle(size: Size, box: Size) -> Region:
    """The largest region about the centre that has the shape of the box."""
    width, height = _scaled(box, 1 / max(_to_touch(size, box)))
    return width, height, (size[0] - width) // 2, (size[1] - height) // 2


def _resized(frame: U8Array, size: Size, settings: Settings) -> U8Array:
    smooth = _with_alpha if frame.shape[2] == 4 else _opaque
    scale = _nearest if settings.resize_filter == "nearest" else smooth
    if min(size) > 2 and nine_patch_colors(frame) is not None:
        return _nine_patch(frame, size, scale)
    return scale(frame, size)


def _size_of(frame: U8Array) -> Size:
    return frame.shape[1], frame.shape[0]


def reshaped(picture: Picture, settings: Settings) -> Picture:
    """The picture cropped, and then resized, as the settings ask."""
    frame = _cropped(picture.frames[0], settings.crop) if settings.crop else picture.frames[0]
    size = _size_for(_size_of(frame), settings)
    check_size(*size, 1, settings.max_pixels)
    if settings.fill:
        frame = _cropped(frame, _middle(_size_of(frame), size))
    tags = picture.tags
    if size != _size_of(frame):
        if settings.scan:  # a page still prints at its size
            across, down = (new / old for new, old in zip(size, _size_of(frame), strict=True))
            tags = replace(tags, density=scaled_density(tags.density, across, down))
        frame = _resized(np.ascontiguousarray(frame), size, settings)
    return replace(picture, frames=frame[None], tags=tags)
