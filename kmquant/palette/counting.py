"""How many entries a picture gets, and how many of them go to its opaque pixels.

Splitting clusters one by one says what each further entry would gain. So one run of splits for the
opaque pixels and one for the translucent ones price every entry, and the best are taken: until
there are k or, where the picture decides, until the error that is left would not show.
"""

import math
from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.analysis.histogram import Histogram, are_opaque
from kmquant.clustering.seeding import splits
from kmquant.model import ColorKeys, F64Array, unpack
from kmquant.palette.fitting import coarse, opaque_points, points_of
from kmquant.recipe import Recipe


class Counts(NamedTuple):
    """Numbers of entries, with the pins among them."""

    opaque: int
    total: int
    least_translucent: int = 0  # of those that are not pins
    splits: F64Array | None = None  # the opaque centres, if counting them ended on just those


def _unseen_error(bins: Histogram, recipe: Recipe) -> float:
    """The summed, weighted error that leaves a picture visually lossless.

    Scores are part mean and part worst case, so empty ground dilutes an error only in part.
    """
    pixels = float(bins.counts.sum())
    ground = bins.counts.argmax()  # the commonest colour
    busy = max(pixels - float(bins.counts[ground]), 1)
    dilution = round(
        math.pow(pixels / busy, tuning.Counting.dilution), 6
    )  # rounded, as libms differ
    unseen = tuning.Counting.unseen_error * busy * dilution
    # Neighbours in a gradient share their error, so it shows as bands long before noise would.
    is_smooth = bins.weights > tuning.Counting.smooth * bins.counts
    weights = np.delete(bins.weights * is_smooth, ground)
    smooth = min(float(weights.sum()) / 255 / busy, 1)  # as a share of the busy pixels
    return 255 * unseen / (1 + tuning.Counting.banding * smooth * smooth * smooth)


def _gains(errors: F64Array) -> F64Array:
    """What each split removes, made to fall so that the best of two runs are their first."""
    return np.minimum.accumulate(-np.diff(errors))


def count_entries(bins: Histogram, pins: ColorKeys, recipe: Recipe) -> Counts:
    """The entries for visible `bins`, beside any `pins`: at most `recipe.k` in all."""
    k = recipe.k
    is_opaque = are_opaque(pins)
    other_pins = int(np.count_nonzero(~is_opaque))
    if not recipe.auto and bins.opaque.all():  # there is nothing to choose, or to share out
        return Counts(k - other_pins, k)
    tolerated = _unseen_error(bins, recipe) if recipe.auto else -np.inf
    # Where two runs share the error, each goes well past it, as either may deserve the entries.
    stop_at = tolerated if bins.opaque.all() else tolerated / 4
    held = recipe.space.points(unpack(pins))

    # Each run gives the error before any split, and after each. It starts from the pins.
    opaque = 0
    centres = held[:0]
    opaque_errors = np.zeros(1)
    if bins.opaque.any():
        points = opaque_points(coarse(bins.part(opaque=True), recipe), recipe)
        start = held[is_opaque, :3]
        centres, opaque_errors = splits(points, k - other_pins, start, len(start), stop_at)
        opaque = max(len(start), 1)

    least = 0
    translucent_errors = np.zeros(1)
    if not bins.opaque.all():
        points = points_of(coarse(bins.part(opaque=False), recipe), recipe)
        start = held
        if opaque:  # nearly opaque pixels will be served by opaque entries, so guess at those
            guesses = recipe.space.opaque_points(centres[: max(k // 2, opaque)])
            start = np.concatenate([held[~is_opaque], guesses])
        _, translucent_errors = splits(points, len(start) + k, start, len(start), stop_at)
        if not opaque and not pins.any():  # one entry is owed, as no other would be visible
            least = min(1, k - other_pins)

    # The remaining entries go to the splits that gain most, from either run.
    owed = other_pins + opaque + least
    opaque_gains = _gains(opaque_errors)
    gains = np.concatenate([opaque_gains, _gains(translucent_errors)[least:]])
    best = np.argsort(-gains, kind="stable")[: k - owed]
    # A split is taken only if the error that is left before it would still show.
    error = opaque_errors[0] + translucent_errors[min(least, len(translucent_errors) - 1)]
    left_before = error - np.cumsum(np.append(0, gains[best]))[:-1]
    taken = best[: np.count_nonzero(left_before > tolerated)]
    opaque += int(np.count_nonzero(taken < len(opaque_gains)))
    total = owed + len(taken) if recipe.auto else k
    return Counts(opaque, total, least, centres if len(centres) == opaque else None)
