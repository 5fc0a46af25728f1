"""Solid letters and lines on a given palette, where a dither would break them into dots.

All points here are of a `LumaSpace`, so a blend of two colours lies on the line between them.
"""

from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.analysis.filters import summed_within, where
from kmquant.analysis.lettering import Lettering
from kmquant.clustering.points import squared_distances
from kmquant.model import OPAQUE, F64Array, I64Array, Mask, U8Array, pack, unpack
from kmquant.palette.display import Display
from kmquant.palette.gamut import AXES

_DISTANCES_AT_ONCE = 1 << 18
# What a pixel may be given, apart from the number of an entry.
_GROUND = -1
_UNCHANGED = -2


class _Strokes(NamedTuple):
    """N pixels of strokes, as points."""

    own: F64Array
    grounds: F64Array
    peaks: F64Array
    cover: F64Array  # how far each lies from its ground to its peak, from 0 to 1
    is_grey: Mask  # whether its stroke is grey in the source


def _lengths(steps: F64Array) -> F64Array:
    return np.sqrt(squared_distances(steps, np.zeros(4)))


def _colors_at(pixels: U8Array, places: I64Array) -> U8Array:
    """Those of N places, as N x 4."""
    return unpack(pack(pixels.reshape(-1, pixels.shape[2])[places]))


def _mean_colors(pixels: U8Array, places: I64Array) -> U8Array:
    """For each of N places, the mean colour of those near it, as N x 4."""
    is_stroke = np.zeros(pixels.shape[:2], bool)
    is_stroke.flat[places] = True
    reach = tuning.Lettering.hue_reach
    sums = summed_within(where(is_stroke, pixels, np.zeros_like(pixels)), reach)
    counts = summed_within(is_stroke.view(np.uint8), reach).flat[places][:, None]
    means = (sums.reshape(-1, pixels.shape[2])[places] + counts // 2) // counts
    return unpack(pack(means.astype(np.uint8)))


def _may_be_grey(strokes: U8Array, grounds: U8Array) -> Mask:
    """Which of N x 4 `strokes` have no hue but some of their ground's, which shows through."""
    hues, behind = (AXES.points(colors)[:, 1:3] for colors in (strokes, grounds))
    shares = (hues * behind).sum(axis=1) / np.maximum(np.square(behind).sum(axis=1), 1)
    own = hues - shares.clip(0, 1)[:, None] * behind
    return np.asarray(np.square(own).sum(axis=1) <= tuning.Given.grey_chroma**2)


def _strokes(pixels: U8Array, source: U8Array, lettering: Lettering, display: Display) -> _Strokes:
    """A peak gets its stroke's mean hue, as screens and JPEG give letters coloured fringes."""
    own, grounds, peaks = (
        display.space.points(_colors_at(pixels, places))
        for places in (lettering.places, lettering.grounds, lettering.peaks)
    )
    means = _mean_colors(source, lettering.places)
    (fitted_means,) = display.fitted(means[None])
    usual = display.space.points(fitted_means) - grounds
    strengths = _lengths(peaks - grounds) / np.maximum(_lengths(usual), 1)
    peaks[:, 1:3] = (grounds + strengths[:, None] * usual)[:, 1:3]
    # What lies behind a ground that is not opaque is unknown, so each pixel stands for itself.
    is_bare = grounds[:, 3] != OPAQUE
    peaks[is_bare] = grounds[is_bare] = own[is_bare]
    is_grey = _may_be_grey(means, _colors_at(source, lettering.grounds))
    return _Strokes(own, grounds, peaks, np.where(is_bare, 1, lettering.cover), is_grey)


def _inks(strokes: _Strokes, entries: F64Array, is_colored: Mask) -> I64Array:
    """For each pixel, the entry that would look most like its peak if its ground diluted it.

    An entry must stand out from the ground at least half as much as the peak does, and so must its
    lightness: orange letters on white can be read in red, but not in yellow. A grey stroke takes
    a coloured entry only if no grey one stands out.
    """
    lines = (strokes.peaks - strokes.grounds)[:, None]
    steps = entries - strokes.grounds[:, None]
    along = (lines * steps).sum(axis=2)
    shares = (along / np.maximum(np.square(steps).sum(axis=2), 1)).clip(0, 1)
    costs = squared_distances(lines, shares[..., None] * steps)
    costs += tuning.Lettering.dilution_cost * squared_distances(lines, steps)
    costs[2 * along < np.square(lines).sum(axis=2)] = np.inf
    costs[2 * abs(steps[..., 0]) < abs(lines[..., 0])] = np.inf
    has_grey = strokes.is_grey & np.isfinite(costs[:, ~is_colored]).any(axis=1)
    costs[has_grey[:, None] & is_colored] = np.inf
    return np.where(np.isfinite(costs.min(axis=1)), costs.argmin(axis=1), _UNCHANGED)


def _choices(strokes: _Strokes, entries: F64Array, is_colored: Mask) -> I64Array:
    """What each pixel is given. Halfway is counted to its peak, so a faint stroke stays whole."""
    cover = strokes.cover
    inks = _inks(strokes, entries, is_colored)
    choices = np.where(cover >= 0.5, inks, _GROUND)
    # An entry that lies close to the blend of ink and ground makes the edge smoother.
    lines = entries[inks.clip(0)] - strokes.grounds
    blends = strokes.grounds + cover[:, None] * lines
    distances = squared_distances(blends[:, None], entries)
    stays_grey = strokes.is_grey & ~is_colored[inks.clip(0)]
    distances[stays_grey[:, None] & is_colored] = np.inf
    reach = np.minimum(np.minimum(cover, 1 - cover), tuning.Lettering.shade_reach) * _lengths(lines)
    has_shade = distances.min(axis=1) < np.square(reach)
    choices[has_shade] = distances.argmin(axis=1)[has_shade]
    choices[inks == _UNCHANGED] = _UNCHANGED
    # A rich palette has the pixel's very colour, which needs no strengthening.
    distances = squared_distances(strokes.own[:, None], entries)
    is_close = distances.min(axis=1) <= tuning.Lettering.close**2
    choices[is_close] = distances.argmin(axis=1)[is_close]
    choices[strokes.own[:, 3] != OPAQUE] = _UNCHANGED
    return choices


def make_solid(pixels: U8Array, source: U8Array, lettering: Lettering, display: Display) -> None:
    """Give the `lettering` an entry's colour, or its ground's. `pixels` are the fitted `source`."""
    entries = display.shown[display.opaque]
    is_colored = ~display.is_grey
    strokes = _strokes(pixels, source, lettering, display)
    points = display.space.points(entries)
    choices = np.empty(len(lettering.places), np.int64)
    size = _DISTANCES_AT_ONCE // len(entries)
    for start in range(0, len(choices), size):
        some = slice(start, start + size)
        choices[some] = _choices(_Strokes._make(part[some] for part in strokes), points, is_colored)
    flat = pixels.reshape(-1, pixels.shape[2])
    flat[lettering.places[choices == _GROUND]] = flat[lettering.grounds[choices == _GROUND]]
    flat[lettering.places[choices >= 0]] = entries[choices[choices >= 0], : flat.shape[1]]
