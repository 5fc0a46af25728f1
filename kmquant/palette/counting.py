"""How many entries a picture gets, and how many of them go to its opaque pixels.

Splitting clusters one by one says what each further entry would gain. So one run of splits for the
opaque pixels and one for the translucent ones price every entry, and the best are taken: until
there are k or, where the picture decides, until the error that is left would not show.
"""

import math
from typing import NamedTuple

import numpy as np

from kmquant.analysis.histogram import Histogram
from kmquant.clustering.seeding import splits
from kmquant.model import OPAQUE, ColorKeys, F64Array, unpack
from kmquant.palette.fitting import coarse, opaque_points, points_of
from kmquant.recipe import Recipe

SOFT_EDGES_FROM = 8  # with this many entries, soft edges get one whatever it gains
_SMOOTH = 0.7 * 255  # a pixel's weight, above which it lies in a smooth area


class Counts(NamedTuple):
    """Numbers of entries, with the pins among them."""

    opaque: int
    total: int
    least_translucent: int = 0  # of those that are not pins


def _unseen_error(bins: Histogram, recipe: Recipe) -> float:
    """The summed, weighted error that leaves a picture visually lossless.

    Scores are part mean and part worst case, so empty ground dilutes an error only in part.
    """
    tuning, pixels = recipe.tuning, float(bins.counts.sum())
    busy = max(pixels - float(bins.counts.max()), 1)
    unseen = tuning.unseen_error * busy * round(math.pow(pixels / busy, tuning.dilution), 6)
    # Neighbours in a gradient share their error, so it shows as bands long before noise would.
    weights = np.delete(bins.weights * (bins.weights > _SMOOTH * bins.counts), bins.counts.argmax())
    smooth = min(float(weights.sum()) / 255 / busy, 1)
    return 255 * unseen / (1 + tuning.banding * smooth * smooth * smooth)


def _gains(errors: F64Array) -> F64Array:
    """What each split removes, made to fall so that the best of two runs are their first."""
    return np.minimum.accumulate(-np.diff(errors))


def count_entries(bins: Histogram, pins: ColorKeys, recipe: Recipe) -> Counts:
    """The entries for visible `bins`, beside any `pins`: at most `recipe.k` in all."""
    k, is_opaque = recipe.k, pins >> 24 == OPAQUE
    others = int(np.count_nonzero(~is_opaque))
    if not recipe.auto and bins.opaque.all():
        return Counts(k - others, k)
    tolerated = _unseen_error(bins, recipe) if recipe.auto else -np.inf
    held = recipe.space.points(unpack(pins))
    opaque, errors = 0, [np.zeros(1), np.zeros(1)]
    if bins.opaque.any():
        points = opaque_points(coarse(bins.select(bins.opaque), recipe), recipe)
        start = held[is_opaque, :3]
        limit = tolerated if bins.opaque.all() else tolerated / 4
        centres, errors[0] = splits(points, k - others, start, len(start), limit)
        opaque = max(len(start), 1)
    least = 0
    if not bins.opaque.all():
        # Nearly opaque pixels will be served by opaque entries, of which these are a fair guess.
        start = held
        if opaque:
            start = np.concatenate(
                [held[~is_opaque], recipe.space.opaque_points(centres[: max(k // 2, opaque)])]
            )
        points = points_of(coarse(bins.select(~bins.opaque), recipe), recipe)
        errors[1] = splits(points, len(start) + k, start, len(start), tolerated / 4)[1]
        needs_one = not opaque and not (pins != 0).any()
        least = int(needs_one or (recipe.visual and k >= SOFT_EDGES_FROM))
        least = min(least, k - others - opaque)
    gains = np.concatenate([_gains(errors[0]), _gains(errors[1])[least:]])
    order = np.argsort(-gains, kind="stable")[: k - others - opaque - least]
    left = (
        errors[0][0]
        + errors[1][min(least, len(errors[1]) - 1)]
        - np.cumsum(np.append(0, gains[order]))
    )
    order = order[: np.count_nonzero(left[:-1] > tolerated)]
    more = int(np.count_nonzero(order < len(errors[0]) - 1))
    total = others + opaque + least + len(order)
    return Counts(opaque + more, total if recipe.auto else k, least)
