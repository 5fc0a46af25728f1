"""`kmeans`, for any N x d data."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike

from kmquant.arguments import check_number, check_whole
from kmquant.clustering.frame import Framed, numbers
from kmquant.clustering.lloyd import Ending, converge
from kmquant.clustering.sampled import BUDGETS, searched
from kmquant.clustering.seeding import by_sampling
from kmquant.clustering.start import MAX_ITER
from kmquant.errors import UsageError
from kmquant.model import F64Array, I64Array
from kmquant.settings import Init


@dataclass(frozen=True, eq=False)
class KMeansResult:
    """The clusters of N x d points."""

    centroids: F64Array  # k x d
    labels: I64Array  # N
    wcss: float  # the weighted sum of squared distances from points to their centroids
    iterations: int  # mean updates in the last run of Lloyd's iteration
    converged: bool  # whether it settled within `max_iter`
    passes: int = 1  # the iterations, and one more if it ended on finding that no label changed

    def predict(self, points: ArrayLike) -> I64Array:
        """The number of the nearest centroid, for each of M x d `points`."""
        data = numbers("points", points, 2)
        if data.shape[1] != self.centroids.shape[1]:
            raise UsageError(
                f"points must have {self.centroids.shape[1]} columns, not {data.shape[1]}"
            )
        framed = Framed(data, None, self.centroids)
        return framed.assign(framed.into(self.centroids)).labels.astype(np.int64)


def _few_distinct(points: Framed, k: int) -> F64Array | None:
    """The distinct points that have any weight, if there are at most k."""
    data = points.data
    counted = np.ones(len(data), bool) if points.weighty is None else points.weighty
    step = max(len(data) // (2 * k), 1)
    glance = data[::step][counted[::step]] + 0.0  # which makes -0 and 0 the same bytes
    if len(set(map(bytes, glance))) > k:  # this usually settles it
        return None
    for step in (max(len(data) // (64 * k), 1), 1):
        found = np.unique(data[::step][counted[::step]], axis=0)
        if len(found) > k:
            return None
    return found.astype(np.float64)


def _mean_variance(points: Framed) -> float:
    whole = points.assign(points.assign(points.at(0)[None]).means())
    return whole.error / float(whole.weights[0]) / points.dims


def kmeans(
    points: ArrayLike,
    k: int,
    *,
    weights: ArrayLike | None = None,
    init: Init | ArrayLike = "split",
    seed: int = 0,
    max_iter: int = MAX_ITER,
    tol: float = 0,
    effort: Literal["fast", "default"] = "default",
) -> KMeansResult:
    """Cluster N x d `points` around `k` centroids, for the least sum of squared distances.

    `weights` holds N numbers, none negative. The default `init` is deterministic: splitting, then
    local search. "random" and "k-means++", which draw with `seed`, or a k x d array start plain
    Lloyd iteration instead. That runs until no label changes, or for `max_iter` updates, or until
    the centroids' squared moves add up to less than `tol` times the mean variance of the columns.

    `effort="fast"` fits the centroids to a sample, and then only labels the points.

    With at most k distinct points, and no array to start from, the centroids are those points, so
    there may be fewer than k.
    """
    data = numbers("points", points, 2)
    check_whole("k", k, 1)
    check_whole("seed", seed, 0)
    check_whole("max_iter", max_iter, 1)
    check_number("tol", tol, 0, math.inf)
    # NumPy's small integers would wrap around.
    k = int(k)
    max_iter = int(max_iter)
    if not isinstance(effort, str) or effort not in BUDGETS:
        raise UsageError(f"effort must be one of {', '.join(BUDGETS)}, not {effort!r}")
    start = None if isinstance(init, str) else numbers("init", init, 2)
    if start is None and init not in get_args(Init):
        raise UsageError(f"init must be an array of centres or one of {', '.join(get_args(Init))}")
    if start is not None and start.shape != (k, data.shape[1]):
        raise UsageError(f"init must have shape {(k, data.shape[1])}, not {start.shape}")
    splitting = start is None and init == "split"
    if effort == "fast" and not splitting:
        raise UsageError('effort="fast" makes its own start, so it takes no init')

    framed = Framed(data, weights, start)
    if start is not None:
        centres = framed.into(start)
    elif (distinct := _few_distinct(framed, k)) is not None:
        labels = framed.assign(framed.into(distinct)).labels.astype(np.int64)
        return KMeansResult(distinct, labels, 0.0, 0, True)
    elif splitting:
        centres = searched(framed, k, BUDGETS[effort])
    else:
        centres = by_sampling(framed, k, np.empty(0), seed, spread=init == "k-means++")
    if len(centres) < k:
        raise UsageError("the points or weights span too many orders of magnitude to tell apart")

    if effort == "fast" and (found := framed.assign(centres)).weights.all():
        iterations = 0
        ending: Ending = "max_iter"
    else:  # which also puts to use any centre that a fast start left without points
        found, iterations, ending = converge(
            framed,
            centres,
            max_iter,
            hasty_steps=max_iter * 2 // 3 if splitting else 0,
            least_move=float(tol) * _mean_variance(framed) if tol else 0,
        )
    labels = found.labels.astype(np.int64)
    wcss = framed.wcss(found.error)
    passes = min(max(iterations + (ending == "labels"), 1), max_iter)
    centroids = framed.out_of(found.centres)
    return KMeansResult(centroids, labels, wcss, iterations, ending != "max_iter", passes)
