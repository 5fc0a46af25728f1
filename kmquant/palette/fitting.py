"""k-means on a histogram, around pins: the entries that must not move."""

import numpy as np

from kmquant.analysis.flats import FlatAreas
from kmquant.analysis.histogram import Histogram
from kmquant.clustering.core import MAX_ITER, cluster
from kmquant.clustering.lloyd import converge, relax
from kmquant.clustering.points import KernelPoints, Points
from kmquant.model import ColorKeys, F64Array, pack, unpack
from kmquant.palette.protect import rescue_accents, snap_to_flats
from kmquant.recipe import Recipe

_LEAST_SEARCH_BINS = 4096


def points_of(bins: Histogram, recipe: Recipe) -> KernelPoints:
    """The bins as weighted points on the four axes of the recipe's space."""
    coordinates, weights = recipe.space.mean_points(bins.means), bins.weights
    if recipe.visual:
        weights = np.where(bins.opaque, weights, weights * recipe.tuning.translucent_weight)
    return KernelPoints(coordinates, weights)


def _opaque_points(bins: Histogram, recipe: Recipe) -> KernelPoints:
    return KernelPoints(recipe.space.mean_points(bins.means)[:, :3], bins.weights)


def coarse(bins: Histogram, recipe: Recipe) -> Histogram:
    """The bins, merged to the number that the search for centres can afford."""
    limit = max(recipe.budget.search_bins * recipe.k, _LEAST_SEARCH_BINS)
    return bins.coarsened(limit) if recipe.settings.init == "split" else bins


def fit(
    rough: Points, fine: Points, k: int, pins: F64Array, start: F64Array, recipe: Recipe
) -> F64Array:
    """Up to k centres: search on the `rough` points, and polish on the `fine` ones.

    The result begins with `pins`, unmoved. The search begins from those and the centres in `start`.
    """
    settings, budget = recipe.settings, recipe.budget
    centres = cluster(
        rough,
        k,
        start=np.concatenate([pins, start]),
        pinned=len(pins),
        init=settings.init,
        seed=settings.seed,
        rounds=budget.rounds,
        steps=budget.steps,
    )
    if settings.init != "split":
        return converge(fine, centres, MAX_ITER, len(pins))[0].centres
    if len(centres) < k:  # the rough points were fewer than k
        centres = cluster(fine, k, start=centres, pinned=len(pins), rounds=0)
    return relax(fine, centres, budget.steps + 2, len(pins))


def fit_opaque(
    bins: Histogram,
    k: int,
    pins: ColorKeys,
    start: F64Array,
    flats: FlatAreas,
    recipe: Recipe,
    spare: int = 0,
) -> ColorKeys:
    """Up to k colours for opaque bins, the `pins` first, and up to `spare` more for accents.

    `start` holds centres to begin from, and `flats` the colours that entries may snap to.
    """
    space = recipe.space
    fine, rough = _opaque_points(bins, recipe), _opaque_points(coarse(bins, recipe), recipe)
    centres = fit(rough, fine, k, space.points(unpack(pins))[:, :3], start[:, :3], recipe)
    if not recipe.visual:
        return np.concatenate([pins, pack(space.colors(centres[len(pins) :]))])
    centres = rescue_accents(fine, bins, centres, len(pins), recipe, spare)
    keys = np.concatenate([pins, pack(space.colors(centres[len(pins) :]))])
    counts = np.bincount(fine.assign(centres).labels, bins.counts, len(centres))
    return snap_to_flats(keys, len(pins), counts.astype(np.float64), flats, space)
