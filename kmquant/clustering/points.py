"""Weighted points, and the pass that puts each on its nearest centre.

`Points` is exact in double precision, for any data. `KernelPoints` works in single precision, and
is quicker for a few dimensions of modest range.
"""

from abc import ABC, abstractmethod
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmquant.kernels import cluster as kernels
from kmquant.kernels.kmeans import ERROR, REMOVAL_COST, SUMS, WEIGHT, Rows, padded
from kmquant.lazy import lazy
from kmquant.machine import in_threads
from kmquant.model import F64Array, I64Array

_PART_WORK = 4_000_000  # multiplications that make a part worth a thread of its own
_MOST_PARTS = 16
_SHORT_ROW = 4  # NumPy sums rows this short far more slowly than it adds their columns


class Assignment(NamedTuple):
    """Every point on its nearest centre; ties go to the lower index."""

    centres: F64Array
    labels: kernels.Labels
    distances: NDArray[np.floating]  # squared, by point
    weights: F64Array  # this and the rest are by cluster
    errors: F64Array
    removal_costs: F64Array  # error gained if the centre were gone; may be zeros unless asked for
    sums: F64Array

    @property
    def error(self) -> float:
        return float(self.errors.sum())

    def means(self) -> F64Array:
        """The mean of each cluster. An empty one keeps its centre."""
        weights = self.weights[:, None]
        if weights.all():
            return self.sums / weights
        means: F64Array = np.divide(self.sums, weights, out=self.centres.copy(), where=weights > 0)
        return means


def squared_distances(points: F64Array, centre: F64Array) -> F64Array:
    squares = np.square(points - centre)
    if squares.shape[-1] > _SHORT_ROW:
        return np.asarray(squares.sum(axis=-1))
    return np.asarray(reduce(np.add, squares.T).T)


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


class Weighted(ABC):
    """N weighted points in `dims` dimensions, however they are stored."""

    weights: F64Array
    dims: int

    @abstractmethod
    def at(self, chosen: I64Array | slice | int) -> F64Array:
        """The coordinates of the points with these numbers."""

    @abstractmethod
    def _for_kernels(self) -> Rows: ...

    @lazy
    def stored(self) -> Rows:
        """The points as the exact kernels read them."""
        return self._for_kernels()

    def whole(self) -> "Points":
        """All the points, as coordinates in double precision."""
        return Points(self.at(slice(None)), self.weights)

    def distances_to(self, centre: F64Array) -> NDArray[np.floating]:
        """Each point's squared distance from one centre."""
        return self.measure(centre[None]).distances

    def parts(self, k: int) -> list[slice]:
        """The points in parts for threads. They depend on sizes alone, so results do too."""
        count = len(self.weights)
        number = min(max(count * self.dims * k // _PART_WORK, 1), _MOST_PARTS, count)
        number = 1 << number.bit_length() - 1
        return [slice(count * n // number, count * (n + 1) // number) for n in range(number)]

    def measure(self, centres: F64Array, labels: kernels.Labels | None = None) -> Assignment:
        """The exact assignment to k x d centres; with N `labels`, if those are already known."""
        count, (k, dims), labelled = len(self.weights), centres.shape, labels is not None
        chosen = np.empty(count, np.int32) if labels is None else labels
        stored, distances, parts = self.stored, np.empty(count), self.parts(k)

        def assign(part: slice) -> F64Array:
            return stored.assign(centres, part, chosen, distances, labelled=labelled)

        totals = reduce(np.add, in_threads(assign, parts)) if len(parts) > 1 else assign(parts[0])
        by_cluster = totals[:, WEIGHT], totals[:, ERROR], totals[:, REMOVAL_COST]
        return Assignment(centres, chosen, distances, *by_cluster, totals[:, SUMS : SUMS + dims])

    def assign(self, centres: F64Array, *, removal: bool = False) -> Assignment:
        """Every point on the nearest of k x d centres; `removal` insists on removal costs."""
        return self.measure(centres)


class Points(Weighted):
    """N x d coordinates in double precision, with N weights."""

    def __init__(self, coordinates: F64Array, weights: F64Array) -> None:
        self.coordinates, self.dims = coordinates, coordinates.shape[1]
        self.weights = np.ascontiguousarray(weights, np.float64)

    @lazy
    def rows(self) -> F64Array:
        """The coordinates as the splitting kernel takes them."""
        return padded(self.coordinates)

    def at(self, chosen: I64Array | slice | int) -> F64Array:
        return self.coordinates[chosen]

    def whole(self) -> "Points":
        return self

    def _for_kernels(self) -> Rows:
        coordinates = self.coordinates.astype(np.float64, copy=False)
        return Rows(coordinates, self.weights, max(coordinates.max(), -coordinates.min()))

    def distances_to(self, centre: F64Array) -> F64Array:
        return squared_distances(self.coordinates, centre)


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
