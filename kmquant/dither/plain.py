"""The classic dithers, which keep tone and take no notice of bytes."""

import math

import numpy as np

from kmquant.kernels.mapping import Mapping
from kmquant.model import U8Array
from kmquant.palette.entries import Palette
from kmquant.recipe import Recipe
from kmquant.tuning import Tuning

# The error that black and white can leave. Any more comes from a colour that cannot be mixed.
_ERROR_LIMIT = 128.0


def _bayer() -> U8Array:
    pattern = np.zeros((1, 1), np.uint8)
    while len(pattern) < 8:
        pattern = np.block([[4 * pattern, 4 * pattern + 2], [4 * pattern + 3, 4 * pattern + 1]])
    return pattern


def _error_limit(palette: Palette, tuning: Tuning) -> float:
    """A palette that was made for the picture has no wide gaps to bridge, so it needs less."""
    if not palette.error:
        return _ERROR_LIMIT
    return min(tuning.plain_error_limit * math.sqrt(palette.error), _ERROR_LIMIT)


def diffused(table: Mapping, palette: Palette, recipe: Recipe, pixels: U8Array) -> U8Array:
    """H x W indices for H x W x C pixels, by Floyd-Steinberg. `table` maps `palette`."""
    strength = recipe.settings.dither_strength * (
        recipe.tuning.plain_strength if palette.error else 1
    )
    return table.diffused(pixels, strength, _error_limit(palette, recipe.tuning))


def ordered(table: Mapping, palette: Palette, recipe: Recipe, pixels: U8Array) -> U8Array:
    """The same, by an 8 x 8 pattern."""
    luma = (palette.colors[table.indices].astype(np.int32) * [299, 587, 114, 1000]).sum(axis=1)
    rank, limit = (
        luma.argsort(kind="stable").argsort().astype(np.uint8),
        _error_limit(palette, recipe.tuning),
    )
    return table.ordered(pixels, recipe.settings.dither_strength, 2 * limit, rank, _bayer())
