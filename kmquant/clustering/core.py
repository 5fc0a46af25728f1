"""`kmeans`, for any N x d data."""

import math
from dataclasses import dataclass
from typing import cast, get_args

import numpy as np
from numpy.typing import ArrayLike

from kmquant.clustering.lloyd import converge
from kmquant.clustering.points import Points
from kmquant.clustering.search import local_search
from kmquant.clustering.seeding import splits
from kmquant.clustering.start import MAX_ITER, cluster
from kmquant.errors import UsageError
from kmquant.kernels.kmeans import merge_clusters
from kmquant.model import F64Array, I64Array
from kmquant.settings import Init, check_whole

# Data is scaled to this power of two, which leaves the most room for squared differences.
_WORKING_EXPONENT = 400
#: The search runs on this many points, so many for each centre, or one in so many, if more.
_SAMPLE, _SAMPLE_PER_CENTRE, _SAMPLE_ONE_IN = 8192, 128, 32
_SEARCH_WORK = 300_000_000  # multiplications of one pass, times rounds
_MOST_ROUNDS = 30
_STEPS, _TRIES = 4, 3
#: Where the points are this many times the sample, a patient search costs little beside the rest.
_PATIENT_FROM, _PATIENT = 10, (8, 8)
_OVERSHOOT = 3
_MOST_JOINS = 2048


@dataclass(frozen=True, eq=False)
class KMeansResult:
    """The clusters of N x d points."""

    centroids: F64Array  # k x d
    labels: I64Array  # N
    wcss: float  # the weighted sum of squared distances from points to their centroids
    iterations: int  # mean updates in the last run of Lloyd's iteration
    converged: bool  # whether its labels settled within `max_iter`

    def predict(self, points: ArrayLike) -> I64Array:
        """The number of the nearest centroid, for each of M x d `points`."""
        data = _numbers("points", points, 2)
        if data.shape[1] != self.centroids.shape[1]:
            raise UsageError(
                f"points must have {self.centroids.shape[1]} columns, not {data.shape[1]}"
            )
        frame = _Frame(data, self.centroids)
        found = Points(frame.into(data), np.ones(len(data))).assign(frame.into(self.centroids))
        return found.labels.astype(np.int64)


def _numbers(name: str, values: ArrayLike, ndim: int) -> F64Array:
    try:
        array = np.asarray(values).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError) as error:
        raise UsageError(f"{name} must be an array of real numbers") from error
    if array.ndim != ndim or array.size == 0:
        raise UsageError(f"{name} must be a non-empty {ndim}-D array, not of shape {array.shape}")
    if not (math.isfinite(array.min()) and math.isfinite(array.max())):
        raise UsageError(f"{name} must not hold NaN or infinity")
    return array


def _column_range(array: F64Array) -> F64Array:
    """The least and greatest of each column. NumPy is slow on short rows, so they are joined."""
    joined = max(256 // array.shape[1], 1)
    whole = len(array) // joined * joined
    wide, rest = array[:whole].reshape(-1, joined * array.shape[1]), array[whole:]
    ends = [wide.min(axis=0), wide.max(axis=0)] if whole else []
    few = np.concatenate([rest, *(end.reshape(joined, -1) for end in ends)])
    return np.array([few.min(axis=0), few.max(axis=0)])


class _Frame:
    """A shift and a scale that lose no digit, and after which sums neither overflow nor cancel."""

    def __init__(self, *arrays: F64Array) -> None:
        low, high = _column_range(np.concatenate([_column_range(array) for array in arrays]))
        # Numbers within a factor of two subtract exactly, and only such ones need to.
        near = np.where(low > 0, high / 2 <= low, (high < 0) & (low / 2 >= high))
        self._origin = np.where(near, low, 0)
        extent = max(abs(high - self._origin).max(), abs(low - self._origin).max())
        self.exponent = _WORKING_EXPONENT - math.frexp(extent)[1]

    def into(self, array: F64Array) -> F64Array:
        shifted = array - self._origin if self._origin.any() else array
        half = self.exponent // 2  # the whole factor may not be a float
        scaled = shifted * math.ldexp(1, half)
        scaled *= math.ldexp(1, self.exponent - half)
        return scaled

    def out_of(self, array: F64Array) -> F64Array:
        original: F64Array = np.ldexp(array, -self.exponent) + self._origin
        return original


def _reduced(points: Points, size: int) -> Points:
    """About `size` points that stand for all, with far ones likelier so that none is missed.

    This is a lightweight coreset (Bachem, Lucic and Krause, arXiv 1702.08248).
    """
    if len(points.weights) <= 2 * size:
        return points
    whole = points.assign(points.assign(points.coordinates[:1]).means())
    odds = points.weights * (0.5 / whole.weights[0] + whole.distances * (0.5 / whole.error))
    odds = np.minimum(odds * size, 1)
    chosen = np.flatnonzero(np.random.default_rng(0).random(len(odds)) < odds)
    return Points(points.coordinates[chosen], points.weights[chosen] / odds[chosen])


def _searched(points: Points, k: int) -> F64Array:
    """k centres by splitting, joining and local search."""
    size = max(_SAMPLE, _SAMPLE_PER_CENTRE * k, len(points.weights) // _SAMPLE_ONE_IN)
    sample = _reduced(points, size)
    rounds = min(_SEARCH_WORK // (sample.coordinates.size * (k + 64)), _MOST_ROUNDS)
    # A cut high in the tree may slice through a group. Cutting too far and joining mends that.
    pieces = sample.assign(
        splits(sample, min(_OVERSHOOT * k, k + _MOST_JOINS), sample.coordinates[:0], 0)[0]
    )
    centres = merge_clusters(pieces.means(), pieces.weights, k)
    steps, tries = (_STEPS, _TRIES) if len(points.weights) < _PATIENT_FROM * size else _PATIENT
    centres = local_search(sample, centres, rounds, steps, tries=tries)
    if len(centres) < k:  # the sample had too few distinct points
        return splits(points, k, centres, 0)[0]
    return centres


def _few_distinct(data: F64Array, weights: F64Array, k: int) -> F64Array | None:
    """The distinct points that have any weight, if there are at most k."""
    for step in (max(len(data) // (4 * k), 1), 1):  # a glance usually settles it
        found = np.unique(data[::step][weights[::step] > 0], axis=0)
        if len(found) > k:
            return None
    return found


def kmeans(
    points: ArrayLike,
    k: int,
    *,
    weights: ArrayLike | None = None,
    init: Init | ArrayLike = "split",
    seed: int = 0,
    max_iter: int = MAX_ITER,
) -> KMeansResult:
    """Cluster N x d `points` around `k` centroids, for the least sum of squared distances.

    `weights` holds N numbers, none negative. The default `init` is deterministic: splitting, then
    local search. "random" and "k-means++", which draw with `seed`, or a k x d array start plain
    Lloyd iteration instead. That runs until no label changes, or for `max_iter` updates.

    With at most k distinct points, and no array to start from, the centroids are those points, so
    there may be fewer than k.
    """
    data = _numbers("points", points, 2)
    check_whole("k", k, 1)
    check_whole("seed", seed, 0)
    check_whole("max_iter", max_iter, 1)
    mass = np.ones(len(data)) if weights is None else _numbers("weights", weights, 1)
    if len(mass) != len(data) or mass.min() < 0 or mass.max() == 0:
        raise UsageError("weights must be one for each point, none negative and not all zero")
    start = None if isinstance(init, str) else _numbers("init", init, 2)
    if start is None and init not in get_args(Init):
        raise UsageError(f"init must be an array of centres or one of {', '.join(get_args(Init))}")
    if start is not None and start.shape != (k, data.shape[1]):
        raise UsageError(f"init must have shape {(k, data.shape[1])}, not {start.shape}")

    frame = _Frame(data) if start is None else _Frame(data, start)
    mass_exponent = 1 - math.frexp(mass.max())[1]
    working = Points(frame.into(data), np.ldexp(mass, mass_exponent) if mass_exponent else mass)
    if start is not None:
        centres = frame.into(start)
    elif (distinct := _few_distinct(data, mass, k)) is not None:
        labels = working.assign(frame.into(distinct)).labels
        return KMeansResult(distinct, labels.astype(np.int64), 0.0, 0, True)
    elif init == "split":
        centres = _searched(working, k)
    else:
        centres = cluster(working, k, init=cast(Init, init), seed=seed)
    if len(centres) < k:
        raise UsageError("the points or weights span too many orders of magnitude to tell apart")
    result, iterations, converged = converge(working, centres, max_iter)
    try:
        wcss = math.ldexp(result.error, -2 * frame.exponent - mass_exponent)
    except OverflowError:
        raise UsageError("the sum of squares overflows; scale the points or weights down") from None
    labels64 = result.labels.astype(np.int64)
    return KMeansResult(frame.out_of(result.centres), labels64, wcss, iterations, converged)
