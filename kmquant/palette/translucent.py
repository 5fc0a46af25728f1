"""Palettes for pictures with translucent pixels.

Opaque pixels may take only opaque entries, while translucent pixels may take any. So the entries
are first divided between the two kinds of pixel. Then the opaque share is fitted to the opaque
pixels, and the rest to the translucent pixels, around those.
"""

from typing import NamedTuple

import numpy as np

from kmquant.analysis.flats import FlatAreas
from kmquant.analysis.histogram import Histogram
from kmquant.clustering.lloyd import relax
from kmquant.clustering.search import remove_cheapest
from kmquant.clustering.seeding import by_splitting
from kmquant.model import OPAQUE, ColorKeys, F64Array, distinct, pack, unpack
from kmquant.palette.fitting import coarse, fit, fit_opaque, points_of
from kmquant.palette.protect import rescue_accents
from kmquant.recipe import Recipe

_SPLIT_GAIN = 0.5  # the share of a cluster's error that splitting it removes, roughly
_SOFT_EDGES_FROM = 8  # with this many entries, soft edges get one whatever k-means says


class _Shares(NamedTuple):
    """Centres, as N x 4 points, by the kind of pixel that they are for."""

    opaque: F64Array
    translucent: F64Array


def _divide(bins: Histogram, pins: _Shares, held: F64Array, least: int, recipe: Recipe) -> _Shares:
    """Cluster all pixels together, and give each free centre to the kind that it mostly serves.

    `held` is all the pins in their order. At least `least` centres go to translucent pixels.
    """
    points = points_of(bins, recipe)
    joint = points.assign(fit(points, points, recipe.k, held, held[:0], recipe))
    opaque_weights = np.bincount(joint.labels, points.weights * bins.opaque, len(joint.weights))
    opaque_shares = (opaque_weights / np.maximum(joint.weights, 1))[len(held) :]
    free = joint.centres[len(held) :][np.argsort(-opaque_shares, kind="stable")]
    count = min(int(np.count_nonzero(opaque_shares > 0.5)), len(free) - least)
    count = max(count, 0 if len(pins.opaque) else 1)
    return _Shares(free[:count], free[count:])


def _rebalance(
    bins: Histogram, pins: _Shares, free: _Shares, least: int, recipe: Recipe
) -> _Shares:
    """Move free centres to the opaque side for as long as they do more good there.

    A thin line is mostly edge, so its clusters come out translucent and its opaque core has none.
    """
    opaque_pixels = points_of(bins.select(bins.opaque), recipe)
    translucent_pixels = points_of(bins.select(~bins.opaque), recipe)
    pinned = len(pins.opaque)
    opaque, translucent = np.concatenate([pins.opaque, free.opaque]), free.translucent
    while len(translucent) > least:
        opaque = relax(opaque_pixels, opaque, 1, pinned)
        staying = len(pins.translucent) + len(opaque)
        everything = np.concatenate([pins.translucent, opaque, translucent])
        # Pair the best splits of opaque clusters with the cheapest translucent centres to lose.
        gains = np.sort(opaque_pixels.assign(opaque).errors)[::-1] * _SPLIT_GAIN
        costs = np.sort(translucent_pixels.assign(everything, removal=True).removal_costs[staying:])
        most = min(len(gains), (len(translucent) - least + 3) // 4)  # a quarter at a time
        moved = int(np.count_nonzero(gains[:most] > costs[:most]))
        if moved == 0:
            break
        translucent = remove_cheapest(translucent_pixels, everything, moved, staying)[staying:]
        opaque = by_splitting(opaque_pixels, len(opaque) + moved, opaque, pinned)
    return _Shares(opaque[pinned:], translucent)


def _fit_translucent(
    bins: Histogram, fixed: ColorKeys, start: F64Array, recipe: Recipe
) -> ColorKeys:
    """The `fixed` entries, and as many more for these translucent bins as k leaves room for."""
    held = recipe.space.points(unpack(fixed))
    rough, fine = points_of(coarse(bins, recipe), recipe), points_of(bins, recipe)
    if (surplus := len(held) + len(start) - recipe.k) > 0:  # opaque accents took some
        everything = np.concatenate([held, start])
        start = remove_cheapest(rough, everything, surplus, len(held))[len(held) :]
    centres = fit(rough, fine, recipe.k, held, start, recipe)
    if recipe.visual:
        centres = rescue_accents(fine, bins, centres, len(held), recipe)
    return np.concatenate([fixed, pack(recipe.space.colors(centres[len(held) :]))])


def fit_with_alpha(bins: Histogram, pins: ColorKeys, flats: FlatAreas, recipe: Recipe) -> ColorKeys:
    """Up to `recipe.k` colours, the `pins` among them, for bins of which some are translucent."""
    if not bins.opaque.any():
        return _fit_translucent(bins, pins, np.zeros((0, 4)), recipe)
    least = int(recipe.visual and recipe.k >= _SOFT_EDGES_FROM)
    held, is_opaque = recipe.space.points(unpack(pins)), pins >> 24 == OPAQUE
    rough, pinned = coarse(bins, recipe), _Shares(held[is_opaque], held[~is_opaque])
    free = _rebalance(rough, pinned, _divide(rough, pinned, held, least, recipe), least, recipe)
    opaque = fit_opaque(
        bins.select(bins.opaque),
        len(pinned.opaque) + len(free.opaque),
        pins[is_opaque],
        free.opaque,
        flats,
        recipe,
        spare=max(len(free.translucent) - least, 0),
    )
    fixed = distinct(pins, opaque)
    return _fit_translucent(bins.select(~bins.opaque), fixed, free.translucent, recipe)
