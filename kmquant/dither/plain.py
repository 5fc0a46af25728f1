"""The plain dithers, which take no notice of bytes, and mapping with no dither at all."""

import math

import numpy as np

from kmquant import tuning
from kmquant.analysis.stats import Analysis
from kmquant.dither.mapping import in_bands, mapping
from kmquant.dither.restraint import restraint_for
from kmquant.model import U8Array
from kmquant.palette.entries import Palette
from kmquant.recipe import Recipe

# The error that black and white can leave. Any more comes from a colour that cannot be mixed.
_ERROR_LIMIT = 128.0


def _bayer() -> U8Array:
    pattern = np.zeros((1, 1), np.uint8)
    while len(pattern) < 8:
        pattern = np.block([[4 * pattern, 4 * pattern + 2], [4 * pattern + 3, 4 * pattern + 1]])
    return pattern


def _error_limit(palette: Palette) -> float:
    """A palette that was made for the picture has no wide gaps to bridge, so it needs less."""
    if not palette.error:
        return _ERROR_LIMIT
    return min(tuning.Diffusion.plain_error_limit * math.sqrt(palette.error), _ERROR_LIMIT)


def nearest(analysis: Analysis, palette: Palette, recipe: Recipe) -> U8Array:
    """H x W indices of each pixel's nearest entry."""
    pixels = analysis.pixels
    table = mapping(palette, restraint_for(palette, recipe).space)
    return in_bands(lambda rows: table.nearest(pixels[rows]), pixels)


def diffused(analysis: Analysis, palette: Palette, recipe: Recipe) -> U8Array:
    """H x W indices by Floyd-Steinberg, in one piece: on a coarse palette, joins would show."""
    restraint = restraint_for(palette, recipe)
    strength = recipe.dither_strength
    if palette.error:
        strength *= tuning.Diffusion.plain_strength
    feedback = restraint.feedback(_error_limit(palette))
    return mapping(palette, restraint.space).diffused(analysis.pixels, strength, feedback)


def ordered(analysis: Analysis, palette: Palette, recipe: Recipe) -> U8Array:
    """H x W indices by an 8 x 8 pattern."""
    pixels = analysis.pixels
    restraint = restraint_for(palette, recipe)
    strength = recipe.dither_strength
    table = mapping(palette, restraint.space)
    feedback = restraint.feedback(2 * _error_limit(palette))
    pattern = _bayer()
    luma = (palette.colors[table.indices].astype(np.int32) * [299, 587, 114, 1000]).sum(axis=1)
    rank = luma.argsort(kind="stable").argsort().astype(np.uint8)
    return in_bands(
        lambda rows: table.ordered(pixels[rows], strength, feedback, rank, pattern), pixels
    )
