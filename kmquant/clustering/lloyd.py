"""Lloyd's iteration. In both forms, the first `pinned` centres stay where they are."""

import numpy as np

from kmquant.clustering.points import Assignment, Points, squared_distances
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


def converge(
    points: Points, centres: F64Array, max_iter: int, pinned: int = 0
) -> tuple[Assignment, int, bool]:
    """Alternate assignment and mean update until no label changes.

    Returns the last assignment, the number of updates, and whether the labels settled.
    """
    assignment = points.assign(centres)
    for iteration in range(1, max_iter + 1):
        previous = assignment
        assignment = points.assign(_update(points, previous, pinned, 1))
        if np.array_equal(previous.labels, assignment.labels):
            return assignment, iteration, True
    return assignment, max_iter, False


def relax(points: Points, centres: F64Array, steps: int, pinned: int = 0) -> F64Array:
    """A few quick steps. All but the last overshoot, which about halves the number needed."""
    for left in range(steps - 1, -1, -1):
        centres = _update(points, points.assign(centres), pinned, _OVERSHOOT if left else 1)
    return centres
