"""Weighted points, and the two passes over them that k-means needs.

`Points` is plain NumPy in double precision, for any data. `KernelPoints` does the same passes in
C and single precision, for a few dimensions of modest range.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmquant.kernels import cluster as kernels
from kmquant.model import F64Array, I64Array

_CHUNK_CELLS = 1 << 16  # point-to-centre distances held at a time
_POWER_STEPS = 6


class Assignment(NamedTuple):
    """Every point on its nearest centre; ties go to the lower index."""

    centres: F64Array
    labels: kernels.Labels
    distances: NDArray[np.floating]  # squared, by point
    weights: F64Array  # this and the rest are by cluster
    errors: F64Array
    removal_costs: F64Array  # error gained if the centre were gone; zeros unless asked for
    sums: F64Array

    @property
    def error(self) -> float:
        return float(self.errors.sum())

    def means(self) -> F64Array:
        """The mean of each cluster. An empty one keeps its centre."""
        weights = self.weights[:, None]
        means: F64Array = np.divide(self.sums, weights, out=self.centres.copy(), where=weights > 0)
        return means


def squared_distances(points: F64Array, centre: F64Array) -> F64Array:
    distances: F64Array = np.square(points - centre).sum(axis=-1)
    return distances


def _unit(vectors: F64Array) -> F64Array:
    vectors = vectors / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-300)
    units: F64Array = vectors / np.sqrt(
        np.maximum(np.square(vectors).sum(axis=1, keepdims=True), 1)
    )
    return units


def principal_axes(scatter: F64Array) -> F64Array:
    """The unit axis of most variance of each d x d matrix.

    This is power iteration by squaring, since LAPACK's result depends on the CPU.
    """
    for _ in range(4):
        scatter = scatter / np.maximum(scatter.trace(axis1=1, axis2=2), 1e-300)[:, None, None]
        scatter = (scatter[:, :, :, None] * scatter[:, None, :, :]).sum(axis=2)
    widest = scatter.diagonal(axis1=1, axis2=2).argmax(axis=1)
    return _unit(scatter[np.arange(len(scatter)), widest])


def _nearest_two(points: F64Array, centres: F64Array) -> tuple[I64Array, I64Array]:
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

    def __init__(self, coordinates: F64Array, weights: F64Array) -> None:
        self.coordinates = coordinates
        self.weights = weights

    def assign(self, centres: F64Array, *, removal: bool = False) -> Assignment:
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

        def total(values: F64Array | float) -> F64Array:
            return np.bincount(labels, self.weights * values, k).astype(np.float64)

        sums = np.stack([total(column) for column in self.coordinates.T], axis=1)
        return Assignment(centres, labels, best, total(1.0), total(best), total(margins), sums)

    def spreads(self, assignment: Assignment, chosen: I64Array) -> F64Array:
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
        spreads: F64Array = axes * np.sqrt(along / assignment.weights[chosen])[:, None]
        return spreads


class KernelPoints(Points):
    """Points in 3 to 5 dimensions. Fastest when similar points are next to each other."""

    def __init__(self, coordinates: F64Array, weights: F64Array) -> None:
        super().__init__(coordinates, weights)
        self._planes = kernels.planar(coordinates)
        self._weights = weights.astype(np.float32)

    def assign(self, centres: F64Array, *, removal: bool = False) -> Assignment:
        labels, best, totals = kernels.assign(self._planes, self._weights, centres, removal=removal)
        weights, errors, removal_costs = totals[:, :3].T
        return Assignment(centres, labels, best, weights, errors, removal_costs, totals[:, 3:])

    def spreads(self, assignment: Assignment, chosen: I64Array) -> F64Array:
        centres, labels = assignment.centres, assignment.labels
        scatter = kernels.scatter(self._planes, self._weights, centres, labels, chosen)
        axes = principal_axes(scatter)
        along = ((scatter * axes[:, None, :]).sum(axis=2) * axes).sum(axis=1)
        spreads: F64Array = axes * np.sqrt(along / assignment.weights[chosen])[:, None]
        return spreads
