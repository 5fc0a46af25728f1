"""k-means on a histogram, around pins: the entries that must not move."""

import numpy as np

from kmquant import tuning
from kmquant.analysis.histogram import Histogram
from kmquant.clustering.lloyd import converge, relax
from kmquant.clustering.points import Points
from kmquant.clustering.start import MAX_ITER, cluster
from kmquant.color.space import Space
from kmquant.model import ColorKeys, F64Array, pack, unpack
from kmquant.palette.hues import favoring_rare_hues
from kmquant.palette.inks import Inks, snapped_to_inks, true_means
from kmquant.palette.protect import favor_stray_hues, rescue_accents
from kmquant.recipe import Recipe

_LEAST_SEARCH_BINS = 4096


def _coordinates(bins: Histogram, space: Space) -> F64Array:
    return bins.derived(("coordinates", space), lambda: space.mean_points(bins.means))


def points_of(bins: Histogram, recipe: Recipe) -> Points:
    """The bins as weighted points on the four axes of the recipe's space."""
    space = recipe.space
    extra = 1.0
    if recipe.visual:
        extra = (tuning.Poster if recipe.poster else tuning.Weights).translucent_weight

    def points() -> Points:
        weights = np.where(bins.opaque, bins.weights, bins.weights * extra)
        return Points(_coordinates(bins, space), weights, in_order=True)

    return bins.derived(("points", space, extra), points)


def opaque_points(bins: Histogram, recipe: Recipe) -> Points:
    """Opaque bins as weighted points on the three axes of colour."""

    def points() -> Points:
        coordinates = _coordinates(bins, recipe.space)[:, :3]
        weights = bins.weights
        if recipe.poster:
            weights = favoring_rare_hues(coordinates, weights, tuning.Poster.hue_cell)
        return Points(coordinates, weights, in_order=True)

    return bins.derived(("opaque", recipe.space), points)


def coarse(bins: Histogram, recipe: Recipe) -> Histogram:
    """The bins, merged to the number that the search for centres can afford."""
    limit = recipe.finer * max(recipe.budget.search_bins * recipe.k, _LEAST_SEARCH_BINS)
    return bins.coarsened(limit) if recipe.settings.init == "split" else bins


def fit(
    rough: Points,
    fine: Points,
    k: int,
    pins: F64Array,
    recipe: Recipe,
    splits: F64Array | None = None,
) -> F64Array:
    """Up to k centres: search on the `rough` points, and polish on the `fine` ones.

    The result begins with `pins`, unmoved. `splits` are k centres that were split from the pins.
    """
    settings = recipe.settings
    budget = recipe.budget
    centres = cluster(
        rough,
        k,
        start=splits if splits is not None and settings.init == "split" else pins,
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
    inks: Inks,
    recipe: Recipe,
    spare: int = 0,
    splits: F64Array | None = None,
) -> ColorKeys:
    """Up to k colours for opaque bins, the `pins` first, and up to `spare` more for accents.

    `inks` holds the colours that entries may snap to, and `splits` is as for `fit`.
    """
    space = recipe.space
    fine = opaque_points(bins, recipe)
    rough = opaque_points(coarse(bins, recipe), recipe)
    centres = fit(rough, fine, k, space.points(unpack(pins))[:, :3], recipe, splits)
    if recipe.moving and recipe.perceptual:
        centres = favor_stray_hues(fine, centres, len(pins), recipe)
    if recipe.perceptual:
        centres = rescue_accents(fine, bins, centres, len(pins), recipe, spare)
    colors = space.colors(centres)
    if recipe.poster or len(inks.keys):
        labels = fine.assign(centres).labels
        if recipe.poster:
            colors = true_means(colors, bins, labels, fine.weights, recipe)
        colors = snapped_to_inks(colors, bins, labels, inks, recipe)
    return np.concatenate([pins, pack(colors[len(pins) :])])


def fit_translucent(bins: Histogram, k: int, fixed: ColorKeys, recipe: Recipe) -> ColorKeys:
    """The `fixed` entries, and more for these translucent bins up to k in all.

    Opaque pixels may take only opaque entries, while translucent pixels may take any. So the opaque
    entries come first, and these are fitted around them.
    """
    held = recipe.space.points(unpack(fixed))
    rough = points_of(coarse(bins, recipe), recipe)
    fine = points_of(bins, recipe)
    centres = fit(rough, fine, k, held, recipe)
    if recipe.perceptual:
        centres = rescue_accents(fine, bins, centres, len(held), recipe)
    return np.concatenate([fixed, pack(recipe.space.colors(centres[len(held) :]))])
