"""Lloyd's iteration. In both forms, the first `pinned` centres stay where they are."""

import numpy as np

from kmquant.clustering.points import Assignment, Points, squared_distances
from kmquant.kernels.kmeans import MEMBERS, SUMS, WEIGHT
from kmquant.machine import Threads, thread_pool
from kmquant.model import F64Array

_OVERSHOOT = 1.8


def _update(points: Points, assignment: Assignment, pinned: int, overshoot: float) -> F64Array:
    """Move centres to (or past) their means, and empty ones onto the worst-served points."""
    centres = assignment.means()
    if overshoot != 1:
        centres += (overshoot - 1) * (centres - assignment.centres)
    centres[:pinned] = assignment.centres[:pinned]
    empty = pinned + np.flatnonzero(assignment.weights[pinned:] == 0)
    distances = assignment.distances
    for cluster in empty:
        costs = points.weights * distances
        if costs.max() == 0:
            break
        centres[cluster] = points.coordinates[costs.argmax()]
        distances = np.minimum(distances, squared_distances(points.coordinates, centres[cluster]))
    return centres


class _Lloyd:
    """The labels and totals of a run of Lloyd's iteration, kept up to date as the centres move."""

    def __init__(self, points: Points, centres: F64Array) -> None:
        count, (k, dims) = len(points.weights), centres.shape
        self._points, self._parts, self.centres = points, points.parts(k), centres
        self.labels, self._safe_until = np.full(count, -1, np.int32), np.full(count, -np.inf)
        self._drift, self._totals = np.zeros(k), np.zeros((k, SUMS + points.rows.shape[1]))
        self._sums, self._heaviest = self._totals[:, SUMS : SUMS + dims], np.zeros(k)

    def move(self, centres: F64Array, threads: Threads) -> int:
        """Relabel the points for new centres. Returns how many changed cluster."""
        moves = np.sqrt(squared_distances(centres, self.centres)) * (1 + 1e-9)
        second, most = np.sort(np.append(moves, 0))[-2:]
        # A point's lead shrinks by at most its own centre's move and the greatest of the others'.
        self._drift += moves + np.where(moves == most, second, most)
        self.centres, state, changed = centres, self._points.against(centres), 0
        arrays = self._drift, self.labels, self._safe_until
        for count, totals in threads(lambda part: state.reassign(part, *arrays), self._parts):
            changed += count
            self._totals += totals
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
        exact = self._points.measure(self.centres, self.labels)
        self._sums[:], self._totals[:, WEIGHT] = exact.sums, exact.weights
        self._heaviest = exact.weights
        return exact


def converge(
    points: Points, centres: F64Array, max_iter: int, pinned: int = 0
) -> tuple[Assignment, int, bool]:
    """From k x d centres, alternate assignment and mean update until no label changes.

    Returns the last assignment, the number of updates, and whether the labels settled.
    """
    run = _Lloyd(points, centres)
    with thread_pool(len(points.parts(len(centres)))) as threads:

        def update(means: F64Array | None) -> int:
            if means is None:
                means = _update(points, run.recount(), pinned, 1)
            means[:pinned] = centres[:pinned]
            return run.move(means, threads)

        run.move(centres, threads)
        for iteration in range(1, max_iter + 1):
            if update(run.running_means()) == 0 and update(None) == 0:
                return run.recount(), iteration, True
    return run.recount(), max_iter, False


def relax(points: Points, centres: F64Array, steps: int, pinned: int = 0) -> F64Array:
    """A few quick steps. All but the last overshoot, which about halves the number needed."""
    for left in range(steps - 1, -1, -1):
        centres = _update(points, points.assign(centres), pinned, _OVERSHOOT if left else 1)
    return centres
