"""Weighted points, and the two passes over them that k-means needs.

`Points` is plain NumPy in double precision, for any data. `KernelPoints` does the same passes in
C and single precision, for a few dimensions of modest range.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmquant.kernels import binding
from kmquant.model import Floats, Ints

_CHUNK_CELLS = 1 << 16  # point-to-centre distances held at a time
_POWER_STEPS = 6


class Assignment(NamedTuple):
    """Every point on its nearest centre; ties go to the lower index."""

    centres: Floats
    labels: binding.Labels
    distances: NDArray[np.floating]  # squared, by point
    weights: Floats  # this and the rest are by cluster
    errors: Floats
    removal_costs: Floats  # error gained if the centre were gone; zeros unless asked for
    sums: Floats

    @property
    def error(self) -> float:
        return float(self.errors.sum())

    def means(self) -> Floats:
        """The mean of each cluster. An empty one keeps its centre."""
        weights = self.weights[:, None]
        means: Floats = np.divide(self.sums, weights, out=self.centres.copy(), where=weights > 0)
        return means


def squared_distances(points: Floats, centre: Floats) -> Floats:
    distances: Floats = np.square(points - centre).sum(axis=-1)
    return distances


def _unit(vectors: Floats) -> Floats:
    vectors = vectors / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-300)
    units: Floats = vectors / np.sqrt(np.maximum(np.square(vectors).sum(axis=1, keepdims=True), 1))
    return units


def principal_axes(scatter: Floats) -> Floats:
    """The unit axis of most variance of each d x d matrix.

    This is power iteration by squaring, since LAPACK's result depends on the CPU.
    """
    for _ in range(4):
        scatter = scatter / np.maximum(scatter.trace(axis1=1, axis2=2), 1e-300)[:, None, None]
        scatter = (scatter[:, :, :, None] * scatter[:, None, :, :]).sum(axis=2)
    widest = scatter.diagonal(axis1=1, axis2=2).argmax(axis=1)
    return _unit(scatter[np.arange(len(scatter)), widest])


def _nearest_two(points: Floats, centres: Floats) -> tuple[Ints, Ints]:
    """The index of each point's nearest centre, and of the next."""
    sizes = np.square(centres).sum(axis=1)
    table = points @ (-2 * centres.T)
    table += sizes
    rows, first = np.arange(len(table)), table.argmin(axis=1)
    least, table[rows, first] = table[rows, first], np.inf
    second = table.argmin(axis=1)
    # |c|^2 - 2xc is quick but cancels, for tight clusters far apart. Redo close calls exactly.
    rounding = (np.square(points).sum(axis=1) + sizes.max()) * (centres.shape[1] + 4) * 2e-15
    close = np.flatnonzero(table[rows, second] - least <= rounding)
    step = max(1, 8 * _CHUNK_CELLS // centres.size)
    for start in range(0, len(close), step):
        some = close[start : start + step]
        exact = squared_distances(points[some, None], centres)
        first[some], second[some] = exact.argsort(axis=1, kind="stable")[:, :2].T
    return first, second


class Points:
    """N x d coordinates with N weights."""

    def __init__(self, coordinates: Floats, weights: Floats) -> None:
        self.coordinates = coordinates
        self.weights = weights

    def assign(self, centres: Floats, *, removal: bool = False) -> Assignment:
        count, k = len(self.weights), len(centres)
        labels, best, margins = np.empty(count, np.int32), np.empty(count), np.zeros(count)
        step = max(1, _CHUNK_CELLS // k)
        for start in range(0, count, step):
            part = slice(start, start + step)
            points = self.coordinates[part]
            labels[part], runners_up = _nearest_two(points, centres)
            best[part] = squared_distances(points, centres[labels[part]])
            if removal:
                margins[part] = squared_distances(points, centres[runners_up]) - best[part]

        def total(values: Floats | float) -> Floats:
            return np.bincount(labels, self.weights * values, k).astype(np.float64)

        sums = np.stack([total(column) for column in self.coordinates.T], axis=1)
        return Assignment(centres, labels, best, total(1.0), total(best), total(margins), sums)

    def spreads(self, assignment: Assignment, chosen: Ints) -> Floats:
        """For each chosen cluster, one standard deviation along its principal axis."""
        slots = np.full(len(assignment.centres), -1)
        slots[chosen] = np.arange(len(chosen))
        inside = slots[assignment.labels] >= 0
        slot, weights = slots[assignment.labels[inside]], self.weights[inside]
        offsets = self.coordinates[inside] - assignment.centres[chosen][slot]
        # Power iteration over the points, from the costliest one: no d x d matrix is formed.
        order = np.argsort(weights * assignment.distances[inside], kind="stable")
        costliest = np.zeros(len(chosen), np.int64)
        np.maximum.at(costliest, slot[order], np.arange(len(order)))
        axes = _unit(offsets[order[costliest]])
        for _ in range(_POWER_STEPS):
            pull = weights * (offsets * axes[slot]).sum(axis=1)
            axes = _unit(np.stack([np.bincount(slot, pull * c) for c in offsets.T], axis=1))
        along = np.bincount(slot, weights * np.square((offsets * axes[slot]).sum(axis=1)))
        spreads: Floats = axes * np.sqrt(along / assignment.weights[chosen])[:, None]
        return spreads


class KernelPoints(Points):
    """Points in 3 to 5 dimensions. Fastest when similar points are next to each other."""

    def __init__(self, coordinates: Floats, weights: Floats) -> None:
        super().__init__(coordinates, weights)
        self._planes = binding.planar(coordinates)
        self._weights = weights.astype(np.float32)

    def assign(self, centres: Floats, *, removal: bool = False) -> Assignment:
        labels, best, totals = binding.assign(self._planes, self._weights, centres, removal=removal)
        weights, errors, removal_costs = totals[:, :3].T
        return Assignment(centres, labels, best, weights, errors, removal_costs, totals[:, 3:])

    def spreads(self, assignment: Assignment, chosen: Ints) -> Floats:
        centres, labels = assignment.centres, assignment.labels
        scatter = binding.scatter(self._planes, self._weights, centres, labels, chosen)
        axes = principal_axes(scatter)
        along = ((scatter * axes[:, None, :]).sum(axis=2) * axes).sum(axis=1)
        spreads: Floats = axes * np.sqrt(along / assignment.weights[chosen])[:, None]
        return spreads
