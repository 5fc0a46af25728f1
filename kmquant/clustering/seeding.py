"""Ways to reach k centres. Each extends those it is given, and stops once no error is left."""

import numpy as np

from kmquant.clustering.lloyd import relax
from kmquant.clustering.points import Assignment, Points, squared_distances
from kmquant.model import F64Array, I64Array

# The halves of a normal distribution have their means this many deviations from its own.
_HALF_MEAN = 0.8


def worst_clusters(assignment: Assignment) -> I64Array:
    """The clusters that have any error, the most first."""
    order = np.argsort(-assignment.errors, kind="stable")
    return order[: np.count_nonzero(assignment.errors)]


def split(points: Points, assignment: Assignment, chosen: I64Array, pinned: int) -> F64Array:
    """The centres, with each chosen cluster cut in two across its principal axis."""
    centres = assignment.centres.copy()
    step = _HALF_MEAN * points.spreads(assignment, chosen)
    added = centres[chosen] + step
    free = chosen >= pinned
    centres[chosen[free]] -= step[free]
    for slot in np.flatnonzero(~free):  # a pinned centre is no mean, so its points may be lopsided
        costs = (assignment.labels == chosen[slot]) * points.weights * assignment.distances
        added[slot] = points.coordinates[costs.argmax()]
    return np.concatenate([centres, added])


def by_splitting(points: Points, k: int, centres: F64Array, pinned: int) -> F64Array:
    """Deterministic: split the clusters of most error, up to half of them a round."""
    if len(centres) == 0:
        centres = points.assign(points.coordinates[:1]).means()
    while len(centres) < k:
        assignment = points.assign(centres)
        chosen = worst_clusters(assignment)[: min(k - len(centres), (len(centres) + 1) // 2)]
        if len(chosen) == 0:
            break
        chosen = chosen[assignment.errors[chosen] >= assignment.errors[chosen[0]] / 4]
        centres = relax(points, split(points, assignment, chosen, pinned), 1, pinned)
    return centres


def by_sampling(points: Points, k: int, centres: F64Array, seed: int, *, spread: bool) -> F64Array:
    """Distinct points drawn by weight and, with `spread`, by squared distance too (k-means++)."""
    generator = np.random.default_rng(seed)
    picked = list(centres)
    distances = points.assign(centres).distances if picked else None
    while len(picked) < k:
        odds = points.weights
        if distances is not None:
            odds = odds * (distances if spread else distances > 0)
        running = np.cumsum(odds)
        if running[-1] == 0:
            break
        pick = np.searchsorted(running, (1 - generator.random()) * running[-1])
        picked.append(points.coordinates[pick])
        latest = squared_distances(points.coordinates, picked[-1])
        distances = latest if distances is None else np.minimum(distances, latest)
    return np.array(picked)
