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
_DOMINANT_SHARE = 0.2
#: The share in a photo's poster, where a clipped shadow would turn every dark colour black.
_MAJORITY = 0.6
#: How far each part of a drawing, from an edge to a solid area, is trusted to show its true colour.
_TRUST = np.array([0.03, 0.03, 0.03, 1])


def true_means(colors: U8Array, bins: Histogram, labels: Labels, weights: F64Array) -> U8Array:
    """The k x 4 `colors`, each moved to the mean of the opaque `bins` that have its label.

    A bin of a photo has its weight from `weights`.
    """
    trusted = bins.weights * _TRUST[parts(bins.visibility)]
    weights = np.where(bins.visibility > 0, trusted, weights)
    totals = np.bincount(labels, weights, len(colors))[:, None]
    sums = np.column_stack([np.bincount(labels, weights * c, len(colors)) for c in bins.means.T])
    means = np.divide(sums, totals, out=colors.astype(np.float64), where=totals > 0)
    return np.rint(means).astype(np.uint8)


def find_inks(bins: Histogram, flats: FlatAreas, *, strokes: bool) -> FlatAreas:
    """The opaque colours that were chosen and not blended, and their pixels: `flats`, then any `strokes`.

    The colour of a flat area is known exactly, where a bin may hold several.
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
    share = _MAJORITY if recipe.poster and not recipe.rendered else _DOMINANT_SHARE
    counts = np.bincount(labels, bins.counts, len(colors))
    entries = squared_distances(space.points(exact)[:, None], space.points(colors)).argmin(axis=1)
    dominant = np.flatnonzero(inks.areas >= share * counts[entries])
    for ink in dominant[::-1]:
        colors[entries[ink]] = exact[ink]
    return colors
