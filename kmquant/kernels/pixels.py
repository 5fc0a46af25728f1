"""The binding of pixels.c: plain passes over pixels."""

import numpy as np

from kmquant.kernels.library import U8, U32, Int, Kernel
from kmquant.machine import each_band
from kmquant.model import OPAQUE, ColorKeys, IndexedImage, Picture, U8Array, reindexed

_renumber = Kernel("renumber", U8, Int, U8, U8)
_drop_alpha = Kernel("drop_alpha", U8, Int, U8, returns=Int)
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
    colors = np.ascontiguousarray(colors)
    if colors[:, 3].min() < OPAQUE:
        return reindexed(indices, colors)
    out = np.empty((*indices.shape, 3), np.uint8)

    def fill(rows: slice) -> None:  # NumPy takes four bytes at a time far faster than three
        out[rows] = without_idle_alpha(colors.take(indices[rows], axis=0, mode="clip"))

    each_band(fill, indices.shape)
    return out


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
