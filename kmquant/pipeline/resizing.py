"""`--resize`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PIL import Image

from kmquant.analysis.data import nine_patch_colors
from kmquant.formats.header import check_size
from kmquant.model import OPAQUE, F32Array, Picture, U8Array, pack
from kmquant.settings import Settings


def _with_alpha(frame: U8Array, size: tuple[int, int]) -> U8Array:
    """Premultiplied in floats: Pillow's own 8 bits would shift faint colours."""

    def scaled(plane: F32Array) -> F32Array:
        # Lanczos's outer lobes would leave a faint halo in the transparent area.
        return np.asarray(Image.fromarray(plane).resize(size, Image.Resampling.BICUBIC))

    alpha, out = frame[..., 3].astype(np.float32), np.empty((*size[::-1], 4), np.uint8)
    coverage = scaled(alpha)
    out[..., 3] = np.rint(coverage).clip(0, OPAQUE)
    for channel in range(3):
        color = scaled(frame[..., channel] * alpha) / np.maximum(coverage, 0.25)
        out[..., channel] = np.rint(color).clip(0, 255)
    return out


def _opaque(frame: U8Array, size: tuple[int, int]) -> U8Array:
    return np.asarray(Image.fromarray(frame).resize(size, Image.Resampling.LANCZOS))


def _nearest(frame: U8Array, size: tuple[int, int]) -> U8Array:
    return np.asarray(Image.fromarray(frame).resize(size, Image.Resampling.NEAREST))


def _nine_patch(
    frame: U8Array, size: tuple[int, int], scale: Callable[[U8Array, tuple[int, int]], U8Array]
) -> U8Array:
    """The inside scaled, within a frame that is still one pixel wide and has its marks."""
    result = np.empty((*size[::-1], frame.shape[2]), np.uint8)
    result[1:-1, 1:-1] = scale(frame[1:-1, 1:-1], (size[0] - 2, size[1] - 2))
    for old, new in ((frame, result), (frame.swapaxes(0, 1), result.swapaxes(0, 1))):
        for side in (0, -1):
            line, length = old[side, 1:-1], new.shape[1] - 2
            new[side] = old[0, 0]
            new[side, 1:-1] = line[np.arange(length) * len(line) // length]
            marked = np.flatnonzero(pack(line) != pack(old[0, :1]))  # a thin mark must not vanish
            new[side, 1 + marked * length // len(line)] = line[marked]
    return result


def resized(picture: Picture, settings: Settings) -> Picture:
    """The picture at the size that `settings.resize` names."""
    assert settings.resize is not None
    frame, (width, height) = picture.frames[0], settings.resize
    old_height, old_width, _ = frame.shape
    width = width or max(round(old_width * (height or 1) / old_height), 1)
    height = height or max(round(old_height * width / old_width), 1)
    check_size(width, height, 1, settings.max_pixels)
    smooth = _with_alpha if picture.has_alpha else _opaque
    scale = _nearest if settings.resize_filter == "nearest" else smooth
    if min(width, height) > 2 and nine_patch_colors(frame) is not None:
        return replace(picture, frames=_nine_patch(frame, (width, height), scale)[None])
    return replace(picture, frames=scale(frame, (width, height))[None])
