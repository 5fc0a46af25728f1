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
from kmquant.color.space import LUMA, LumaSpace, Space
from kmquant.kernels.gamut import Gamut
from kmquant.kernels.mapping import Feedback
from kmquant.model import F64Array, Mask, U8Array, pack, unpack
from kmquant.palette.display import Display
from kmquant.palette.entries import Palette
from kmquant.palette.gamut import are_grey
from kmquant.recipe import Recipe

_COLOR_SCALE = 0.5  # that of `LUMA`
_WEIGHT_STEP = 1.125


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


def _is_ramp(points: F64Array) -> bool:
    """Whether the hue of these entries follows from their lightness, which leaves no choice."""
    centred = points - points.mean(axis=0)
    lightness = centred[:, :1]
    hues = centred[:, 1:3]
    slopes = (lightness * hues).sum(axis=0) / max(np.square(lightness).sum(), 1)
    return bool(abs(hues - lightness * slopes).max() <= tuning.Given.ramp_width)


def _space(weight: float, *, mixes: bool) -> Space:
    """Where nothing mixes the entries, vivid colours are drawn together, so that hue decides."""
    scale = _COLOR_SCALE * weight
    return LumaSpace(scale, 0 if mixes else tuning.Given.undithered_crowding / scale)


def _near_greys(display: Display, darkest: float, lightest: float) -> U8Array:
    """N x 4 greys between two lumas, as the display has them, each with every slight cast."""
    levels = np.linspace(darkest, lightest, 64)
    casts = tuning.Given.grey_cast * np.vstack([np.eye(3), -np.eye(3)])
    colors = np.rint(levels[:, None, None] + casts).clip(0, 255).astype(np.uint8)
    return unpack(pack(display.fitted(colors)).ravel())


def _hue_weight(display: Display, is_grey: Mask, *, mixes: bool) -> float:
    """The least at which every grey is nearest to a grey entry, within reason.

    The inks of a panel are dull, and its greys far apart, so it needs a high one. The tinted greys
    of an artist's larger palette are meant to be used.
    """
    weight = tuning.Given.hue_weight
    if not is_grey.any():
        return weight
    entries = display.shown[display.opaque]
    lumas = LUMA.points(entries[is_grey])[:, 0]
    greys = _near_greys(display, lumas.min(), lumas.max())
    while weight < tuning.Given.most_weight_by_entries / len(entries):
        space = _space(weight, mixes=mixes)
        distances = squared_distances(space.points(greys)[:, None], space.points(entries))
        if is_grey[distances.argmin(axis=1)].all():
            break
        weight *= _WEIGHT_STEP
    return weight


def _tint(points: F64Array, is_grey: Mask, display: Display, gamut: Gamut) -> float:
    """The error of hue to forgive. Greys of unlike tints need more, and a close palette less."""
    tint = tuning.Given.tint_in_drawings if display.for_drawing else tuning.Given.tint_in_photos
    greys = points[is_grey]
    usual = _COLOR_SCALE * np.asarray(gamut.tints)[np.rint(greys[:, 0]).astype(np.int64)]
    tint = max(tint, tuning.Given.uneven_greys * abs(greys[:, 1:3] - usual).max(initial=0))
    distances = squared_distances(points[:, None], points)
    gaps = np.sqrt(np.where(distances > 0, distances, np.inf).min(axis=1))
    return float(tint * min(gaps.mean() / tuning.Given.wide_gap, 1))


def on_display(display: Display, gamut: Gamut, *, mixes: bool) -> Restraint:
    """The restraint on a given palette, for a dither that `mixes` its entries or for none."""
    points = LUMA.points(display.shown[display.opaque])
    if _is_ramp(points):
        return Restraint(LUMA, tint=math.inf)
    is_grey = are_grey(display.colors[display.opaque])
    weight = _hue_weight(display, is_grey, mixes=mixes)
    return Restraint(_space(weight, mixes=mixes), weight, _tint(points, is_grey, display, gamut))


def restraint_for(palette: Palette, recipe: Recipe) -> Restraint:
    """What holds back a dither on this palette. Nothing does on one that was designed."""
    display = palette.display
    if display is None or display.gamut is None:
        return Restraint(recipe.space)
    return on_display(display, display.gamut, mixes=recipe.dither.mixes)
