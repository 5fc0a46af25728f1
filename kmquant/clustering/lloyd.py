"""Lloyd's iteration. In both forms, the first `pinned` centres stay where they are."""

from typing import Literal

import numpy as np

from kmquant.clustering.points import Assignment, Weighted, squared_distances
from kmquant.kernels.kmeans import MEMBERS, SUMS, WEIGHT
from kmquant.machine import Threads, thread_pool
from kmquant.model import F64Array

_OVERSHOOT = 1.8
#: No label changed, the centres hardly moved, or it ran out of iterations.
Ending = Literal["labels", "tol", "max_iter"]


def _update(points: Weighted, assignment: Assignment, pinned: int, overshoot: float) -> F64Array:
    """Move centres to (or past) their means, and empty ones onto the worst-served points."""
    centres = assignment.means()
    if overshoot != 1:
        centres += (overshoot - 1) * (centres - assignment.centres)
    centres[:pinned] = assignment.centres[:pinned]
    if assignment.weights.all():
        return centres
    empty = pinned + np.flatnonzero(assignment.weights[pinned:] == 0)
    distances = assignment.distances
    for cluster in empty:
        costs = points.weights * distances
        if costs.max() == 0:
            break
        centres[cluster] = points.at(int(costs.argmax()))
        distances = np.minimum(distances, points.distances_to(centres[cluster]))
    return centres


class _Lloyd:
    """The labels and totals of a run of Lloyd's iteration, kept up to date as the centres move."""

    def __init__(self, points: Weighted, centres: F64Array) -> None:
        count = len(points.weights)
        k, dims = centres.shape
        self._points = points
        self._parts = points.parts(k)
        self.centres = centres
        self.labels = np.full(count, -1, np.int32)
        self._safe_until = np.full(count, -np.inf)
        self._drift = np.zeros(k)
        self._totals = np.zeros((k, SUMS + dims))
        self._sums = self._totals[:, SUMS : SUMS + dims]
        self._heaviest = np.zeros(k)

    def move(self, centres: F64Array, threads: Threads) -> int:
        """Relabel the points for new centres. Returns how many changed cluster."""
        moves = np.sqrt(squared_distances(centres, self.centres)) * (1 + 1e-9)
        second, most = np.sort(np.append(moves, 0))[-2:]
        # A point's lead shrinks by at most its own centre's move and the greatest of the others'.
        self._drift += moves + np.where(moves == most, second, most)
        self.centres = centres
        stored = self._points.stored
        changed = 0
        arrays = self._drift, self.labels, self._safe_until
        for count, totals in threads(lambda p: stored.reassign(centres, p, *arrays), self._parts):
            changed += count
            self._totals += totals[:, : self._totals.shape[1]]
        return changed

    def running_means(self) -> F64Array | None:
        """The means from the running totals; None if a cluster has lost so much that they fail."""
        weights = self._totals[:, WEIGHT]
        self._heaviest = np.maximum(self._heaviest, weights)
        if (self._totals[:, MEMBERS] == 0).any() or (weights <= self._heaviest * 1e-6).any():
            return None
        means: F64Array = self._sums / weights[:, None]
        return means

    def recount(self) -> Assignment:
        """The totals afresh, without the rounding that running ones gather."""
        exact = self._points.assign(self.centres, self.labels)
        self._sums[:] = exact.sums
        self._totals[:, WEIGHT] = exact.weights
        self._heaviest = exact.weights
        return exact


class _Momentum:
    """Carries centres on past their means while those keep their direction, as Nesterov does."""

    def __init__(self, centres: F64Array) -> None:
        self._before = centres
        self._streak = 0

    def ahead(self, centres: F64Array, means: F64Array) -> F64Array:
        step = means - self._before
        self._before = means
        overshot = (step * (means - centres)).sum() <= 0
        self._streak = 0 if overshot else self._streak + 1
        return means + step * (self._streak / (self._streak + 3))


def converge(
    points: Weighted,
    centres: F64Array,
    max_iter: int,
    pinned: int = 0,
    *,
    hasty_steps: int = 0,
    least_move: float = 0,
) -> tuple[Assignment, int, Ending]:
    """From k x d centres, alternate assignment and mean update until no label changes.

    Up to `hasty_steps` of the first updates have momentum. It also ends once the squares of the
    centres' moves add up to less than `least_move`.
    Returns the last assignment, the number of updates, and why it ended.
    """
    run = _Lloyd(points, centres)
    momentum = _Momentum(centres)
    with thread_pool(len(points.parts(len(centres)))) as threads:

        def exact_means() -> F64Array:
            return _update(points, run.recount(), pinned, 1)

        run.move(centres, threads)
        for iteration in range(1, max_iter + 1):
            means = run.running_means()
            means = exact_means() if means is None else means
            means[:pinned] = centres[:pinned]
            if least_move and np.square(means - run.centres).sum() < least_move:
                run.move(means, threads)
                return run.recount(), iteration, "tol"
            if iteration <= hasty_steps:
                means = momentum.ahead(run.centres, means)
            if run.move(means, threads) == 0 and run.move(exact_means(), threads) == 0:
                return run.recount(), iteration, "labels"
    return run.recount(), max_iter, "max_iter"


def relax(points: Weighted, centres: F64Array, steps: int, pinned: int = 0) -> F64Array:
    """A few quick steps. All but the last overshoot, which about halves the number needed."""
    for left in range(steps - 1, -1, -1):
        centres = _update(points, points.assign(centres), pinned, _OVERSHOOT if left else 1)
    return centres
