"""Palette design: k-means on a histogram, around the entries that must not move."""

import numpy as np

from kmquant.clustering.core import MAX_ITER, cluster
from kmquant.clustering.lloyd import converge, relax
from kmquant.clustering.points import KernelPoints, Points
from kmquant.clustering.search import remove_cheapest
from kmquant.clustering.seeding import by_splitting
from kmquant.color import look
from kmquant.color.flats import Flats
from kmquant.color.histogram import Histogram
from kmquant.color.palette import Palette, in_order, keys_of
from kmquant.color.protect import rescue_accents, snap_to_flats
from kmquant.color.recipe import Recipe
from kmquant.color.survey import Survey
from kmquant.errors import KmquantError
from kmquant.model import OPAQUE, Floats, Keys, distinct, pack, unpack

_LEAST_SEARCH_BINS = 4096
_SPLIT_GAIN = 0.5  # of a cluster's error, roughly
_SOFT_FROM = 8  # with this many entries, soft edges get one whatever k-means says


def _points(bins: Histogram, recipe: Recipe) -> KernelPoints:
    coordinates, weights = recipe.space.mean_points(bins.means), bins.weights
    if recipe.visual:
        weights = np.where(bins.opaque, weights, weights * look.SOFT_WEIGHT)
    return KernelPoints(coordinates, weights)


def _solid_points(bins: Histogram, recipe: Recipe) -> KernelPoints:
    return KernelPoints(recipe.space.mean_points(bins.means)[:, :3], bins.weights)


def _coarse(bins: Histogram, recipe: Recipe) -> Histogram:
    limit = max(recipe.work.search_bins * recipe.k, _LEAST_SEARCH_BINS)
    return bins.coarsened(limit) if recipe.settings.init == "split" else bins


def _fit(
    coarse: Points, fine: Points, k: int, pins: Floats, start: Floats, recipe: Recipe
) -> Floats:
    """Up to k centres, the pins first: search the coarse points, and polish on the fine."""
    settings, work = recipe.settings, recipe.work
    centres = cluster(
        coarse,
        k,
        start=np.concatenate([pins, start]),
        pinned=len(pins),
        init=settings.init,
        seed=settings.seed,
        rounds=work.rounds,
        steps=work.steps,
    )
    if settings.init != "split":
        return converge(fine, centres, MAX_ITER, len(pins))[0].centres
    if len(centres) < k:  # the coarse bins were fewer than k
        centres = cluster(fine, k, start=centres, pinned=len(pins), rounds=0)
    return relax(fine, centres, work.steps + 2, len(pins))


def _design_opaque(
    bins: Histogram, k: int, pins: Keys, start: Floats, flats: Flats, recipe: Recipe, spare: int = 0
) -> Keys:
    """Up to k opaque colours, the pins among them, and up to `spare` more for accents."""
    space = recipe.space
    fine, coarse = _solid_points(bins, recipe), _solid_points(_coarse(bins, recipe), recipe)
    centres = _fit(coarse, fine, k, space.points(unpack(pins))[:, :3], start[:, :3], recipe)
    if not recipe.visual:
        return np.concatenate([pins, pack(space.colors(centres[len(pins) :]))])
    centres = rescue_accents(fine, bins, centres, len(pins), recipe, spare)
    keys = np.concatenate([pins, pack(space.colors(centres[len(pins) :]))])
    counts = np.bincount(fine.assign(centres).labels, bins.counts, len(centres))
    return snap_to_flats(keys, len(pins), counts.astype(np.float64), flats, space)


def _share_out(
    bins: Histogram, pins: Keys, least_soft: int, recipe: Recipe
) -> tuple[Floats, Floats]:
    """The free centres, as those for opaque pixels and those for translucent ones."""
    points, held = _points(bins, recipe), recipe.space.points(unpack(pins))
    solid_pins = held[pins >> 24 == OPAQUE]
    joint = points.assign(_fit(points, points, recipe.k, held, held[:0], recipe))
    solid_weights = np.bincount(joint.labels, points.weights * bins.opaque, len(joint.weights))
    shares = (solid_weights / np.maximum(joint.weights, 1))[len(pins) :]
    free = joint.centres[len(pins) :][np.argsort(-shares, kind="stable")]
    count = min(int(np.count_nonzero(shares > 0.5)), len(free) - least_soft)
    solid, soft = np.split(free, [max(count, 0 if len(solid_pins) else 1)])

    # A thin ink is mostly edge, so its clusters are translucent and its opaque core has none.
    # Move centres over for as long as a split there gains more than their loss costs.
    hard, edges = (
        _points(bins.select(bins.opaque), recipe),
        _points(bins.select(~bins.opaque), recipe),
    )
    solid = np.concatenate([solid_pins, solid])
    while len(soft) > least_soft:
        solid = relax(hard, solid, 1, len(solid_pins))
        gains = np.sort(hard.assign(solid).errors)[::-1] * _SPLIT_GAIN
        fixed = np.concatenate([held[pins >> 24 != OPAQUE], solid])
        everything = np.concatenate([fixed, soft])
        costs = np.sort(edges.assign(everything, removal=True).removal_costs[len(fixed) :])
        most = min(len(gains), (len(soft) - least_soft + 3) // 4)
        moved = int(np.count_nonzero(gains[:most] > costs[:most]))
        if moved == 0:
            break
        soft = remove_cheapest(edges, everything, moved, len(fixed))[len(fixed) :]
        solid = by_splitting(hard, len(solid) + moved, solid, len(solid_pins))
    return solid[len(solid_pins) :], soft


def _design_with_alpha(bins: Histogram, pins: Keys, flats: Flats, recipe: Recipe) -> Keys:
    """Opaque pixels may take only opaque entries, and translucent pixels may take any.

    So share out the entries, fit the opaque pixels' share, and fit the rest around that.
    """
    space, k, keys, start = recipe.space, recipe.k, pins, np.zeros((0, 4))
    if bins.opaque.any():
        least_soft, solid_pins = int(recipe.visual and k >= _SOFT_FROM), pins[pins >> 24 == OPAQUE]
        solid, start = _share_out(_coarse(bins, recipe), pins, least_soft, recipe)
        total, spare = len(solid) + len(solid_pins), max(len(start) - least_soft, 0)
        hard = bins.select(bins.opaque)
        keys = distinct(pins, _design_opaque(hard, total, solid_pins, solid, flats, recipe, spare))
    soft, held = bins.select(~bins.opaque), space.points(unpack(keys))
    coarse, fine = _points(_coarse(soft, recipe), recipe), _points(soft, recipe)
    if (surplus := len(held) + len(start) - k) > 0:
        start = remove_cheapest(coarse, np.concatenate([held, start]), surplus, len(held))[
            len(held) :
        ]
    centres = _fit(coarse, fine, k, held, start, recipe)
    if recipe.visual:
        centres = rescue_accents(fine, soft, centres, len(held), recipe)
    return np.concatenate([keys, pack(space.colors(centres[len(held) :]))])


def _required(survey: Survey, recipe: Recipe) -> Keys:
    """The entries that the user or transparency demands."""
    clear = np.zeros(int(survey.has_clear), np.uint32)
    return distinct(keys_of(recipe.settings.keep), clear)


def fewest_colors(survey: Survey, recipe: Recipe) -> int:
    """The least k that holds the required entries and one that visible pixels may take."""
    keys, bins = _required(survey, recipe), survey.visible
    usable = keys >> 24 == OPAQUE if bins.opaque.any() else keys != 0
    return len(keys) + int(len(bins.keys) > 0 and not usable.any())


def design(survey: Survey, recipe: Recipe) -> Palette:
    """The palette of at most `recipe.k` colours for the surveyed pictures."""
    k, bins, pins = recipe.k, survey.visible, _required(survey, recipe)
    if k < (needed := fewest_colors(survey, recipe)):
        what = "the colours to keep and " * bool(recipe.settings.keep) + "the image's alpha"
        raise KmquantError(f"k = {k} is too small for {what}; it needs at least {needed}")
    if survey.colors is not None and len(everything := distinct(survey.colors, pins)) <= k:
        return Palette(in_order(everything), everything, lossless=True)

    visible = float(bins.counts.sum())
    flats = survey.flats.solid(visible)
    # An area worth a quarter of an entry gets a whole one, but half the entries stay free.
    large = flats.keys[
        (flats.areas >= visible / (4 * k)) & (flats.keys[:, None] != pins).all(axis=1)
    ]
    pins = np.concatenate([pins, large[: (k - len(pins)) // 2]])
    if bins.opaque.all():
        solid = pins >> 24 == OPAQUE
        room = k - int(np.count_nonzero(~solid))
        keys = _design_opaque(bins, room, pins[solid], np.zeros((0, 3)), flats, recipe)
    else:
        keys = _design_with_alpha(bins, pins, flats, recipe)
    colors = in_order(np.concatenate([pins, keys]))
    exact = flats.keys[(flats.keys[:, None] == keys).any(axis=1)]
    if not recipe.perceptual:
        return Palette(colors, distinct(pins, exact))
    # Unless dither was asked for, a flat area with no entry is better a little off than speckled.
    plain = flats.keys if recipe.method == "thrifty" else exact
    points = _points(bins, recipe)
    error = points.assign(recipe.space.points(colors)).error / points.weights.sum()
    # Flat areas have no error, and must not hide that of a photo among them.
    error /= max(1 - flats.areas.sum() / visible, 0.1)
    return Palette(colors, distinct(pins, plain), float(error))
