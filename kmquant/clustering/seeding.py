"""Ways to reach k centres. Each extends those it is given, and stops once no error is left."""

import math

import numpy as np

from kmquant.clustering.points import Assignment, Points, Weighted
from kmquant.kernels.kmeans import split_clusters
from kmquant.model import F64Array, I64Array

_STEPS = (2, 1)  # for each cut: of power iteration for its direction, and of settling after it


def worst_clusters(assignment: Assignment) -> I64Array:
    """The clusters that have any error, the most first."""
    order = np.argsort(-assignment.errors, kind="stable")
    return order[: np.count_nonzero(assignment.errors)]


def split(points: Points, assignment: Assignment, chosen: I64Array, pinned: int) -> F64Array:
    """The centres, with each chosen cluster cut in two across its principal axis."""
    given = points.rows, points.weights, assignment.labels, assignment.centres
    wanted = len(assignment.centres) + len(chosen)
    return split_clusters(*given, wanted, pinned=pinned, steps=_STEPS, only=chosen)[0]


def splits(
    points: Points, k: int, centres: F64Array, pinned: int, tolerated: float = -math.inf
) -> tuple[F64Array, F64Array]:
    """Deterministic: again and again, make the cut that removes the most error.

    It starts from `centres`, or from the mean if there are none, and stops at k centres or once the
    error is `tolerated`. Returns the centres, and the error before the first cut and after each.
    """
    if len(centres) == 0:
        centres = points.assign(points.coordinates[:1]).means()
    start = points.assign(centres)
    given = points.rows, points.weights, start.labels, centres, max(k, len(centres))
    enough = start.error - tolerated
    result, gains = split_clusters(*given, pinned=pinned, steps=_STEPS, enough=enough)
    return result, start.error - np.cumsum(np.append(0, gains))


def by_sampling(
    points: Weighted, k: int, centres: F64Array, seed: int, *, spread: bool
) -> F64Array:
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
        picked.append(points.at(int(pick)))
        latest = points.assign(picked[-1][None]).distances
        distances = latest if distances is None else np.minimum(distances, latest)
    return np.array(picked)
