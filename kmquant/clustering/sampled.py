"""The default start of `kmeans`: splitting, joining and local search, on a sample of the points."""

from typing import NamedTuple

import numpy as np

from kmquant.clustering.lloyd import converge, relax
from kmquant.clustering.points import Points, Weighted, squared_distances
from kmquant.clustering.search import local_search
from kmquant.clustering.seeding import by_sampling, splits
from kmquant.kernels.kmeans import merge_clusters
from kmquant.model import F64Array

_GLANCE = 256  # points whose mean stands for that of all
_LEAST_SEARCHED = 4096  # points; fewer would save less than the drawing costs
_MOST_PER_CENTRE = 2048
_MOST_ROUNDS = 30
_TRIFLING_WORK = 6_000_000  # multiplications that Lloyd's steps may take at any effort
_OVERHEAD = 16  # handling a point costs as much as comparing it with this many centres
_BRISK_STEPS = 3
_PATIENT_STEPS = 8
_PATIENT_FROM = 64  # passes over the sample


class Budget(NamedTuple):
    """What an effort may spend on its start."""

    per_centre: int  # points in the sample,
    one_in: int  # or this share of them all, if that is more
    cut_per_centre: int  # points that are split,
    least_cut: int  # but no fewer than these
    most_joins: int
    passes: int  # the work of the search, in passes over all the points,
    most_work: int  # but no more than these multiplications


BUDGETS = {
    "fast": Budget(64, 96, 24, 384, most_joins=128, passes=1, most_work=60_000_000),
    "default": Budget(128, 12, 64, 768, most_joins=512, passes=18, most_work=2_000_000_000),
}


def reduced(points: Weighted, size: int) -> Points:
    """About `size` points that stand for all, with far ones likelier so that none is missed.

    This is a lightweight coreset (Bachem, Lucic and Krause, arXiv 1702.08248).
    """
    count = len(points.weights)
    if count <= 2 * size:
        return points.whole()
    middle = points.at(slice(None, None, max(count // _GLANCE, 1))).mean(axis=0)
    around = points.assign(middle[None])
    # Half of a point's odds come from its weight, and half from its error.
    typical = around.error / around.weights[0] or 1
    running = around.distances  # they become the running total of the odds, in place
    running += typical
    running *= points.weights
    np.cumsum(running, out=running)
    # One point is drawn from each of `size` equal stretches of the odds.
    stretch = running[-1] / size
    draws = (np.arange(1, size + 1) - np.random.default_rng(0).random(size)) * stretch
    drawn = np.searchsorted(running, np.minimum(draws, running[-1]))
    firsts = np.flatnonzero(np.diff(drawn, prepend=-1))
    times = np.diff(firsts, append=size)
    chosen = points.at(drawn[firsts])
    return Points(chosen, times * stretch / (squared_distances(chosen, middle) + typical))


def _cut_and_joined(sample: Points, k: int, budget: Budget) -> F64Array:
    """A cut high in the tree may slice through a group. Cutting too far and joining mends that."""
    size = max(budget.cut_per_centre * k, len(sample.weights) // 8, budget.least_cut)
    few = reduced(sample, size)
    wanted = k + min(2 * k, budget.most_joins)
    pieces = few.assign(splits(few, wanted, few.coordinates[:0], 0)[0])
    return merge_clusters(pieces.means(), pieces.weights, k)


def searched(points: Weighted, k: int, budget: Budget) -> F64Array:
    """k centres that are close to a good minimum, or fewer if no more can be told apart."""
    count = len(points.weights)
    share = min(count // budget.one_in, _MOST_PER_CENTRE * k)
    sample = reduced(points, max(budget.per_centre * k, share, _LEAST_SEARCHED))
    centres = _cut_and_joined(sample, k, budget)
    if len(centres) < k:  # the sample had too few distinct points
        centres = by_sampling(points, k, centres, 0, spread=True)
        return converge(points, centres, _PATIENT_STEPS)[0].centres

    work = sample.coordinates.size * (k + _OVERHEAD)
    passes = min(budget.passes * count // len(sample.weights), budget.most_work // work)
    steps = _PATIENT_STEPS if passes >= _PATIENT_FROM else _BRISK_STEPS
    rounds = min(passes // (2 * steps + 4), _MOST_ROUNDS)  # about the passes of one round
    if rounds == 0:
        return relax(sample, centres, min(max(passes, _TRIFLING_WORK // work, 2), _PATIENT_STEPS))
    return local_search(sample, centres, rounds, steps, tries=steps)
