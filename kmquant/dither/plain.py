"""The classic dithers, which keep tone and take no notice of bytes."""

import numpy as np

from kmquant.kernels.mapping import Mapping
from kmquant.model import U8Array
from kmquant.palette.entries import Palette

# The error that black and white can leave. Any more comes from a colour that cannot be mixed.
_ERROR_LIMIT = 128.0


def _bayer() -> U8Array:
    pattern = np.zeros((1, 1), np.uint8)
    while len(pattern) < 8:
        pattern = np.block([[4 * pattern, 4 * pattern + 2], [4 * pattern + 3, 4 * pattern + 1]])
    return pattern


def diffused(table: Mapping, pixels: U8Array, strength: float) -> U8Array:
    """H x W indices for H x W x C pixels, by Floyd-Steinberg at a `strength` from 0 to 1."""
    return table.diffused(pixels, strength, _ERROR_LIMIT)


def ordered(table: Mapping, palette: Palette, pixels: U8Array, strength: float) -> U8Array:
    """The same, by an 8 x 8 pattern. `table` is the mapping of `palette`."""
    luma = (palette.colors[table.indices].astype(np.int32) * [299, 587, 114, 1000]).sum(axis=1)
    rank = luma.argsort(kind="stable").argsort().astype(np.uint8)
    return table.ordered(pixels, strength, 2 * _ERROR_LIMIT, rank, _bayer())
