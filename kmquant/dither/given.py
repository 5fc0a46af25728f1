"""From a picture to the indices of a given palette."""

from collections.abc import Callable

import numpy as np

from kmquant.analysis.drawn import alike
from kmquant.analysis.stats import Analysis
from kmquant.machine import each_band
from kmquant.model import Mask, U8Array, distinct, pack
from kmquant.palette.display import Display
from kmquant.palette.entries import Palette
from kmquant.palette.flat_areas import settle
from kmquant.recipe import Recipe

Dither = Callable[[Analysis, Palette, Recipe], U8Array]


def _exact(pixels: U8Array, display: Display) -> tuple[Mask, U8Array]:
    """Which of H x W x C pixels equal an entry, and those entries."""
    keys, entries = display.exact()

    def look_up(rows: slice) -> tuple[Mask, U8Array]:
        packed = pack(pixels[rows])
        numbers = keys[:-1].searchsorted(packed)
        is_exact = keys[numbers] == packed
        return is_exact, entries[numbers[is_exact]]

    masks, found = zip(*each_band(look_up, pixels.shape), strict=True)
    return np.concatenate(masks), np.concatenate(found)


def _make_letters_solid(pixels: U8Array, analysis: Analysis, display: Display) -> None:
    if display.gamut is None or analysis.drawn is None or not analysis.drawn.any():
        return
    from kmquant.analysis.lettering import find_lettering  # which loads OpenCV
    from kmquant.dither.solid import make_solid

    is_drawn = analysis.drawn.view(np.bool_)
    if lettering := find_lettering(analysis.pixels, is_drawn, alike(analysis.grounds.noise)):
        make_solid(pixels, analysis.pixels, lettering, display)


def mapped(analysis: Analysis, display: Display, recipe: Recipe, dither: Dither) -> U8Array:
    """H x W indices into the display's palette.

    The picture is first made into what the display should show, in which all that needs no dither
    has the very colour of its entry. The `dither` leaves such pixels alone.
    """
    shown = Palette(display.shown, distinct(pack(display.shown)), display=display)
    pixels = display.fitted(analysis.pixels)
    settle(pixels, analysis.pixels, display)
    if recipe.visual:
        _make_letters_solid(pixels, analysis, display)
    indices = dither(Analysis(analysis.picture, recipe, pixels), shown, recipe)
    is_exact, entries = _exact(analysis.pixels, display)
    indices[is_exact] = entries
    return indices
