"""The k-means entry points: `cluster` for prepared points, and the public `kmeans`."""

from dataclasses import dataclass
from typing import cast, get_args

import numpy as np
from numpy.typing import ArrayLike

from kmquant.clustering.lloyd import converge
from kmquant.clustering.points import Points
from kmquant.clustering.search import local_search
from kmquant.clustering.seeding import by_sampling, by_splitting
from kmquant.errors import UsageError
from kmquant.model import F64Array, I64Array
from kmquant.settings import Init, check_whole

MAX_ITER = 300
_ROUNDS = 30
_SEARCH_PAIRS = 30_000_000  # of point and centre, times rounds: large problems search for fewer


@dataclass(frozen=True, eq=False)
class KMeansResult:
    """`wcss` is the weighted sum of squared distances from points to their centroids."""

    centroids: F64Array
    labels: I64Array
    wcss: float
    iterations: int
    converged: bool


def cluster(
    points: Points,
    k: int,
    *,
    start: F64Array | None = None,
    pinned: int = 0,
    init: Init = "split",
    seed: int = 0,
    rounds: int = _ROUNDS,
    steps: int = 8,
) -> F64Array:
    """At most k centres, ready for a last run of Lloyd's iteration.

    They extend `start`, of which the first `pinned` never move. The default `init` goes on to
    `rounds` of local search, each with `steps` of Lloyd's iteration.
    """
    if start is None:
        start = points.coordinates[:0]
    if init == "split":
        return local_search(points, by_splitting(points, k, start, pinned), rounds, steps, pinned)
    return by_sampling(points, k, start, seed, spread=init == "k-means++")


def _numbers(name: str, values: ArrayLike, ndim: int) -> F64Array:
    try:
        array = np.asarray(values).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError) as error:
        raise UsageError(f"{name} must be an array of real numbers") from error
    if array.ndim != ndim or array.size == 0:
        raise UsageError(f"{name} must be a non-empty {ndim}-D array, not of shape {array.shape}")
    if not np.isfinite(array).all():
        raise UsageError(f"{name} must not hold NaN or infinity")
    return array


def kmeans(
    points: ArrayLike,
    k: int,
    *,
    weights: ArrayLike | None = None,
    init: Init | ArrayLike = "split",
    seed: int = 0,
    max_iter: int = MAX_ITER,
) -> KMeansResult:
    """Cluster N x d points around k centroids, for the least sum of squared distances.

    The default `init` is deterministic: splitting, then local search. "random", "k-means++" or a
    k x d array starts plain Lloyd iteration instead. With at most k distinct points, and no array
    to start from, the centroids are those points, so there may be fewer than k.
    """
    data = _numbers("points", points, 2)
    check_whole("k", k, 1)
    check_whole("seed", seed, 0)
    check_whole("max_iter", max_iter, 1)
    mass = np.ones(len(data)) if weights is None else _numbers("weights", weights, 1)
    if len(mass) != len(data) or mass.min() < 0 or mass.max() == 0:
        raise UsageError("weights must be one for each point, none negative and not all zero")
    if np.abs(data).max() > 1e150:
        raise UsageError("points are too large: their squared distances would overflow")

    # Sums keep their precision near the origin. A median is a data value, so integers stay exact.
    origin = np.sort(data, axis=0)[len(data) // 2]
    shifted = Points(data - origin, mass)
    if not isinstance(init, str):
        centres = _numbers("init", init, 2)
        if centres.shape != (k, data.shape[1]):
            raise UsageError(f"init must have shape {(k, data.shape[1])}, not {centres.shape}")
        centres -= origin
    elif init not in get_args(Init):
        raise UsageError(f"init must be an array of centres or one of {', '.join(get_args(Init))}")
    elif len(distinct := np.unique(data[mass > 0], axis=0)) <= k:
        exact = Points(data, mass).assign(distinct)
        return KMeansResult(distinct, exact.labels.astype(np.int64), exact.error, 0, True)
    else:
        rounds = min(max(_SEARCH_PAIRS // (len(data) * k), 2), _ROUNDS)
        centres = cluster(shifted, k, init=cast(Init, init), seed=seed, rounds=rounds)
    result, iterations, converged = converge(shifted, centres, max_iter)
    labels = result.labels.astype(np.int64)
    return KMeansResult(result.centres + origin, labels, result.error, iterations, converged)
