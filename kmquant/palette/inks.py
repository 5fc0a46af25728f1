"""Gives each entry the colour of its ink, which the blends at the ink's edges would tint."""

from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.analysis.flats import FlatAreas
from kmquant.analysis.histogram import Histogram, are_opaque
from kmquant.clustering.points import squared_distances
from kmquant.kernels.drawn import STROKE, parts
from kmquant.kernels.kmeans import Labels
from kmquant.model import ColorKeys, F64Array, U8Array, pack, unpack
from kmquant.recipe import Recipe

_MOST_STROKES = 256


class Inks(NamedTuple):
    """Opaque colours that were chosen and not blended, the most certain first."""

    keys: ColorKeys
    claims: F64Array  # the most pixels that an entry may have, and still take the ink's colour


def find_inks(bins: Histogram, flats: FlatAreas, recipe: Recipe) -> Inks:
    """The colours of flat areas and, in a rendered drawing, those of its strokes and small shapes.

    Where the picture decides on k, it leaves no stroke far off, and exact ones would cost bytes.
    """
    doubtful_share = tuning.Inks.least_doubtful_share if recipe.poster else tuning.Inks.least_share
    is_opaque = are_opaque(flats.keys)
    flat_share = tuning.Inks.least_share if recipe.rendered else doubtful_share
    flat = Inks(flats.keys[is_opaque], flats.areas[is_opaque] / flat_share)
    if recipe.auto or not recipe.rendered:
        return flat
    is_core = bins.opaque & (parts(bins.visibility) >= STROKE)
    cores = bins.select(is_core)
    cores = cores.select(np.argsort(-cores.counts, kind="stable")[:_MOST_STROKES])
    keys = pack(np.rint(cores.means).astype(np.uint8))
    claims = cores.counts / np.where(cores.solids > 0, tuning.Inks.least_share, doubtful_share)
    return Inks(np.append(flat.keys, keys), np.append(flat.claims, claims))


def true_means(
    colors: U8Array, bins: Histogram, labels: Labels, weights: F64Array, recipe: Recipe
) -> U8Array:
    """The k x 4 `colors`, each moved to the mean stored colour of the `bins` that have its label.

    In a noisy drawing, colours bleed into one another, so the solid pixels all but decide. A wide
    ground needs no such help, and its pixels near the marks would only darken it.
    """
    if recipe.slack:
        is_mark = np.bincount(labels, bins.counts) < tuning.Inks.ground_share * bins.counts.sum()
        weights = weights + tuning.Inks.solid_weight * bins.solids * is_mark[labels]
    totals = np.bincount(labels, weights, len(colors))[:, None]
    sums = np.column_stack([np.bincount(labels, weights * c, len(colors)) for c in bins.means.T])
    means = np.divide(sums, totals, out=colors.astype(np.float64), where=totals > 0)
    return np.rint(means).astype(np.uint8)


def snapped_to_inks(
    colors: U8Array, bins: Histogram, labels: Labels, inks: Inks, recipe: Recipe
) -> U8Array:
    """The k x 4 `colors`, each moved onto the first of the `inks` that makes up much of its pixels.

    `labels` gives the entry of each of the opaque `bins`.
    """
    colors = colors.copy()
    exact = unpack(inks.keys)
    space = recipe.space
    # In a poster an ink's edges have its label too, and must not count against it.
    counted = bins.counts * ~bins.is_edge if recipe.poster else bins.counts
    counts = np.bincount(labels, counted, len(colors))
    entries = squared_distances(space.points(exact)[:, None], space.points(colors)).argmin(axis=1)
    for ink in np.flatnonzero(inks.claims >= counts[entries])[::-1]:
        colors[entries[ink]] = exact[ink]
    return colors
