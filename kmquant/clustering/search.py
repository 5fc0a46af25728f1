"""Local search that escapes Lloyd's minima, after breathing k-means (Fritzke, arXiv 2006.15666)."""

import numpy as np

from kmquant.clustering.lloyd import relax
from kmquant.clustering.points import Points, squared_distances
from kmquant.clustering.seeding import split, worst_clusters
from kmquant.model import F64Array

_DEEPEST_BREATH = 32


def remove_cheapest(points: Points, centres: F64Array, count: int, pinned: int) -> F64Array:
    """Drop the `count` free centres whose loss adds the least error."""
    costs = points.assign(centres, removal=True).removal_costs.copy()
    costs[:pinned] = np.inf
    kept = np.ones(len(centres), bool)
    for _ in range(count):
        cheapest = costs.argmin()
        kept[cheapest] = False
        costs[cheapest] = np.inf
        # It was cheap because its neighbour can take its points, so the neighbour must stay.
        neighbour = np.where(kept, squared_distances(centres, centres[cheapest]), np.inf).argmin()
        costs[neighbour] = max(costs[neighbour], np.finfo(np.float64).max)
    return centres[kept]


def local_search(
    points: Points, centres: F64Array, rounds: int, steps: int, pinned: int = 0, tries: int = 3
) -> F64Array:
    """Add centres where error is highest, settle, remove as many, and keep what is better.

    A round that gains nothing halves the number added; at one, it tries the next worst cluster,
    and gives up after `tries` of them.
    """
    free = len(centres) - pinned
    if free == 0:
        return centres
    centres = relax(points, centres, steps, pinned)
    if rounds == 0:
        return centres
    best = points.assign(centres)
    depth = min(max(free // 6, 2), free, _DEEPEST_BREATH)
    misses = 0
    for _ in range(rounds):
        chosen = worst_clusters(best)[misses : misses + depth]
        if len(chosen) == 0 or misses == tries:
            break
        grown = relax(points, split(points, best, chosen, pinned), steps // 2, pinned)
        shrunk = remove_cheapest(points, grown, len(grown) - len(centres), pinned)
        trial = points.assign(relax(points, shrunk, steps, pinned))
        gained = trial.error < best.error * (1 - 1e-3)
        best = trial if trial.error < best.error else best
        misses = 0 if gained else misses + (depth == 1)
        depth = depth if gained else max(depth // 2, 1)
    return best.centres
