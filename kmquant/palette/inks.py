"""Gives each entry the colour of its ink, which the blends at the ink's edges would tint."""

import numpy as np

from kmquant.analysis.flats import FlatAreas
from kmquant.analysis.histogram import Histogram, are_opaque
from kmquant.clustering.points import squared_distances
from kmquant.kernels.cluster import Labels
from kmquant.kernels.drawn import STROKE, parts
from kmquant.model import F64Array, U8Array, pack, unpack
from kmquant.recipe import Recipe

_LEAST_PIXELS = 6
#: The share of an entry's pixels that an ink must have, to lend it its colour. A poster's entries
#: are far apart, so with less a clipped shadow would turn every dark colour black.
_LEAST_SHARE, _LEAST_POSTER_SHARE = 0.2, 0.5
_SOLID_WEIGHT = 100 * 255  # that of a hundred pixels of a stroke


def true_means(
    colors: U8Array, bins: Histogram, labels: Labels, weights: F64Array, *, noisy: bool
) -> U8Array:
    """The k x 4 `colors`, each moved to the mean of the opaque `bins` that have its label.

    In a `noisy` drawing, colours bleed into one another, so the solid pixels all but decide.
    """
    if noisy:
        weights = weights + _SOLID_WEIGHT * bins.solids
    totals = np.bincount(labels, weights, len(colors))[:, None]
    sums = np.column_stack([np.bincount(labels, weights * c, len(colors)) for c in bins.means.T])
    means = np.divide(sums, totals, out=colors.astype(np.float64), where=totals > 0)
    return np.rint(means).astype(np.uint8)


def find_inks(bins: Histogram, flats: FlatAreas, *, strokes: bool) -> FlatAreas:
    """The opaque colours that were chosen and not blended, and how many pixels each has.

    The `flats` come first, as their colours are exact. Those of `strokes` are the means of bins.
    """
    is_opaque = are_opaque(flats.keys)
    flats = FlatAreas(flats.keys[is_opaque], flats.areas[is_opaque])
    if not strokes:
        return flats
    is_stroke = bins.opaque & (parts(bins.visibility) >= STROKE) & (bins.counts >= _LEAST_PIXELS)
    keys = pack(np.rint(bins.means[is_stroke]).astype(np.uint8))
    thin = FlatAreas.largest(keys, bins.counts[is_stroke].astype(np.float64))
    return FlatAreas(np.append(flats.keys, thin.keys), np.append(flats.areas, thin.areas))


def snapped_to_inks(
    colors: U8Array, bins: Histogram, labels: Labels, inks: FlatAreas, recipe: Recipe
) -> U8Array:
    """The k x 4 `colors`, each moved onto the first of the `inks` that makes up much of its pixels.

    `labels` gives the entry of each of the opaque `bins`.
    """
    colors, exact, space = colors.copy(), unpack(inks.keys), recipe.space
    share, counted = _LEAST_SHARE, bins.counts
    if recipe.poster:  # where each ink's edges have its label too
        share, counted = _LEAST_POSTER_SHARE, counted * ~bins.is_edge
    counts = np.bincount(labels, counted, len(colors))
    entries = squared_distances(space.points(exact)[:, None], space.points(colors)).argmin(axis=1)
    dominant = np.flatnonzero(inks.areas >= share * counts[entries])
    for ink in dominant[::-1]:
        colors[entries[ink]] = exact[ink]
    return colors
