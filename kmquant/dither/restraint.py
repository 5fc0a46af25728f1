"""How far a plain dither may stray in hue on a given palette.

A dither that repays every error reaches for any entry in the end: a white that is slightly too warm
gets dots of sky blue, and a grey is mixed from red and green. So it is held back in two ways. It
prefers entries of the pixel's own hue, and it forgives a slight tint. Lightness is repaid in full.
"""

import math
from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.clustering.points import squared_distances
from kmquant.color.space import LUMA, Space
from kmquant.kernels.gamut import Gamut
from kmquant.kernels.mapping import Feedback
from kmquant.palette.display import Display
from kmquant.palette.entries import Palette
from kmquant.palette.given_hues import COLOR_SCALE, hue_space, is_ramp
from kmquant.recipe import Recipe


class Restraint(NamedTuple):
    """Distances are those of the `LUMA` space."""

    space: Space  # in which the entries are chosen
    weight: float = 1  # how many times as far an entry of another hue seems there
    tint: float = 0  # the error of hue that is forgiven

    def feedback(self, limit: float) -> Feedback:
        """The rules for errors in `space`, of which those of lightness may reach `limit`."""
        tint = self.tint * self.weight
        hue_limit = limit * self.weight
        return Feedback(limit=(limit, hue_limit, hue_limit, limit), forgiven=(0, tint, tint, 0))


def _tint(display: Display, gamut: Gamut) -> float:
    """The error of hue to forgive. Greys of unlike tints need more, and a close palette less."""
    if is_ramp(display):
        return math.inf
    points = LUMA.points(display.shown[display.opaque])
    tint = tuning.Given.tint_in_drawings if display.for_drawing else tuning.Given.tint_in_photos
    greys = points[display.is_grey]
    usual = COLOR_SCALE * np.asarray(gamut.tints)[np.rint(greys[:, 0]).astype(np.int64)]
    tint = max(tint, tuning.Given.uneven_greys * abs(greys[:, 1:3] - usual).max(initial=0))
    distances = squared_distances(points[:, None], points)
    gaps = np.sqrt(np.where(distances > 0, distances, np.inf).min(axis=1))
    return float(tint * min(gaps.mean() / tuning.Given.wide_gap, 1))


def restraint_for(palette: Palette, recipe: Recipe) -> Restraint:
    """What holds back a dither on this palette. Nothing does on one that was designed."""
    display = palette.display
    if display is None or display.gamut is None:
        return Restraint(recipe.space)
    space, weight = hue_space(display, mixes=recipe.dither.mixes)
    return Restraint(space, weight, _tint(display, display.gamut))
