"""The binding of pixels.c: plain passes over pixels."""

from collections.abc import Callable

import numpy as np

from kmquant.kernels.library import I64, U8, U32, Int, Kernel
from kmquant.machine import each_band
from kmquant.model import OPAQUE, ColorKeys, IndexedImage, Picture, U8Array

_renumber = Kernel("renumber", U8, Int, U8, U8)
_drop_alpha = Kernel("drop_alpha", U8, Int, U8, returns=Int)
_look_up = Kernel("look_up", U8, Int, U32, Int, U8)
_count_clear = Kernel("count_clear", U32, Int, Int, I64)
_color_runs = Kernel("color_runs", U8, Int, Int, U8, U32, returns=Int)
_paint_runs = Kernel("paint_runs", U8, Int, U8, U32, Int, U8)
_flat_squares = Kernel("flat_squares", U8, Int, Int, Int, Int, U32, returns=Int)


def renumber(indices: U8Array, table: U8Array, *, in_place: bool = False) -> U8Array:
    """`table[indices]`, for indices of any shape and a table of 256 numbers."""
    if table.shape != (256,):
        raise ValueError("the table needs a number for every byte")
    out = indices if in_place else np.empty(indices.shape, np.uint8)
    _renumber(np.ascontiguousarray(indices), indices.size, table, out)
    return out


def without_idle_alpha(pixels: U8Array) -> U8Array:
    """... x 4 pixels as ... x 3 if all are opaque. Any others come back as they are."""
    if pixels.shape[-1] != 4:
        return pixels
    count = pixels.size // 4
    out = np.empty(3 * count + 1, np.uint8)
    opaque = _drop_alpha(np.ascontiguousarray(pixels), count, out)
    return out[:-1].reshape(*pixels.shape[:-1], 3) if opaque else pixels


def looked_up(indices: U8Array, colors: U8Array) -> U8Array:
    """The H x W x 4 pixels of indices into k x 4 colours; H x W x 3 if all of those are opaque."""
    table = np.zeros((256, 4), np.uint8)
    table[: len(colors)] = colors
    channels = 4 if colors[:, 3].min() < OPAQUE else 3
    out = np.empty((*indices.shape, channels), np.uint8)

    def fill(rows: slice) -> None:
        band = np.ascontiguousarray(indices[rows])
        _look_up(band, band.size, table.view(np.uint32), channels, out[rows])

    each_band(fill, indices.shape)
    return out


def count_clear(pixels: ColorKeys, color: int) -> tuple[int, int]:
    """How many pixels, as 0xAABBGGRR, are transparent; and how many are exactly `color`."""
    counts = np.zeros(2, np.int64)
    _count_clear(np.ascontiguousarray(pixels), pixels.size, color, counts)
    return int(counts[0]), int(counts[1])


def recolored(pixels: U8Array, convert: Callable[[U8Array], U8Array]) -> U8Array:
    """... x C pixels with their RGB put through `convert`, which sees each run once, as N x 3."""
    pixels = np.ascontiguousarray(pixels)
    channels = pixels.shape[-1]
    count = pixels.size // channels
    colors = np.empty((count, 3), np.uint8)
    ends = np.empty(count, np.uint32)
    runs = _color_runs(pixels, count, channels, colors, ends)
    out = np.empty(pixels.size + 1, np.uint8)
    _paint_runs(pixels, channels, convert(colors[:runs]), ends, runs, out)
    return out[:-1].reshape(pixels.shape)


def picture_of(image: IndexedImage) -> Picture:
    return Picture(looked_up(image.frames[0], image.colors)[None], image.tags, image.timing)


def packed_in_place(padded: U8Array) -> U8Array:
    """H x W x 3 pixels in the memory of H x W x 4 opaque ones, whose last quarter is given back.

    `padded` owns its memory, and nothing else may have a view of it.
    """
    height, width, _ = padded.shape
    if not _drop_alpha(padded, height * width, padded):
        raise ValueError("the pixels are not opaque")
    padded.resize((height, width, 3), refcheck=False)
    return padded


def flat_squares(pixels: U8Array, step: int) -> tuple[ColorKeys, int]:
    """The colours of the flat 3 x 3 squares among those `step` apart, and how many were seen."""
    height, width, _ = pixels.shape
    seen = len(range(0, height - 2, step)) * len(range(0, width - 2, step))
    keys = np.empty(seen, np.uint32)
    return keys[: _flat_squares(pixels, *pixels.shape, step, keys)], seen
