"""Which pen made each cell of a mark, once the pens are known."""

import numpy as np

from kmquant import tuning
from kmquant.analysis.filters import grown, numbered, sums_by_group
from kmquant.model import F64Array, I64Array, U8Array


def _give_way(labels: U8Array, pen: int, at: I64Array, costs: F64Array) -> None:
    """Each region of this pen takes the pen of a neighbour, if that costs less than their seam.

    `costs` has a row for each marked cell `at` these places, and a column for each label.
    """
    is_own = labels.take(at) == pen
    own = at[is_own]
    choices = costs.shape[1]
    width = labels.shape[1]
    numbers, count = numbered(labels == pen)
    region = numbers.take(own).astype(np.int64)
    seams = np.zeros(count * choices, np.int64)
    for step in (-width - 1, -width, -width + 1, -1, 1, width - 1, width, width + 1):
        beside = labels.take(own + step, mode="clip")
        seams += np.bincount(region * choices + beside, minlength=len(seams))
    touching = seams.reshape(count, choices)
    totals = sums_by_group(region, costs[is_own], count)
    options = np.where(
        touching > 0, totals - tuning.Pens.change - tuning.Pens.seam * touching, np.inf
    )
    options[:, pen] = totals[:, pen]
    labels.put(own, options.argmin(axis=1)[region])


def labelled(covers: U8Array, at: I64Array, points: F64Array, centres: F64Array) -> U8Array:
    """The nearest pen for each marked cell, and then as far as may be one pen for each stroke.

    The cells are `at` these places among the `covers`, and have these `points`. Pens count from 1.
    """
    costs = np.full((len(at), 1 + len(centres)), np.inf)  # no mark may take label 0
    cover = covers.take(at) / 255
    for pen, centre in enumerate(centres, 1):
        misses = points - centre
        misses[:, 2] *= np.where(misses[:, 2] > 0, tuning.Pens.too_dark, 1)
        costs[:, pen] = np.square(misses).sum(axis=1) * cover
    labels = np.zeros_like(covers)
    labels.put(at, costs.argmin(axis=1))
    if len(centres) > 1:
        for pen in [*range(len(centres), 0, -1)] * 2:  # the rarest first
            _give_way(labels, pen, at, costs)
    return labels


def crossing_among(labels: U8Array, count: int) -> int | None:
    """The row of a pen, after the first, that is only the mixture where two others meet."""
    shares = {}
    for row in range(1, count):
        is_own = labels == row + 1
        is_alone = is_own & ~grown((labels > 0) & ~is_own, tuning.Pens.crossing_reach)
        shares[row] = int(is_alone.sum()) / max(int(is_own.sum()), 1)
    least = min(shares, key=shares.__getitem__, default=None)
    return None if least is None or shares[least] >= tuning.Pens.least_alone else least
