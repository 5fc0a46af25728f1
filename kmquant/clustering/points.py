"""Weighted points, and the pass that puts each on its nearest centre."""

from abc import ABC, abstractmethod
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kmquant.kernels.kmeans import ERROR, REMOVAL_COST, SUMS, WEIGHT, Labels, Rows, padded
from kmquant.lazy import lazy
from kmquant.machine import in_threads
from kmquant.model import F64Array, I64Array

_PART_WORK = 4_000_000  # multiplications that make a part worth a thread of its own
_MOST_PARTS = 16
_SHORT_ROW = 4  # NumPy sums rows this short far more slowly than it adds their columns


class Assignment(NamedTuple):
    """Every point on its nearest centre; ties go to the lower index."""

    centres: F64Array
    labels: Labels
    distances: NDArray[np.floating]  # squared, by point
    weights: F64Array  # this and the rest are by cluster
    errors: F64Array
    removal_costs: F64Array  # error gained if the centre were gone; only if `removal` was asked for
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
        return self.assign(centre[None]).distances

    def parts(self, k: int) -> list[slice]:
        """The points in parts for threads. They depend on sizes alone, so results do too."""
        count = len(self.weights)
        number = min(max(count * self.dims * k // _PART_WORK, 1), _MOST_PARTS, count)
        number = 1 << number.bit_length() - 1
        return [slice(count * n // number, count * (n + 1) // number) for n in range(number)]

    def assign(
        self, centres: F64Array, labels: Labels | None = None, *, removal: bool = False
    ) -> Assignment:
        """Every point on the nearest of k x d centres, or on those that N `labels` give."""
        count = len(self.weights)
        k, dims = centres.shape
        labelled = labels is not None
        chosen = np.empty(count, np.int32) if labels is None else labels
        distances = np.empty(count)
        stored = self.stored
        # Points that are in order are compared with few centres, which is too little for threads.
        parts = [slice(0, count)] if stored.planes else self.parts(k)

        def of_part(part: slice) -> F64Array:
            return stored.assign(
                centres, part, chosen, distances, labelled=labelled, removal=removal
            )

        totals = reduce(np.add, in_threads(of_part, parts)) if len(parts) > 1 else of_part(parts[0])
        by_cluster = totals[:, WEIGHT], totals[:, ERROR], totals[:, REMOVAL_COST]
        return Assignment(centres, chosen, distances, *by_cluster, totals[:, SUMS : SUMS + dims])


class Points(Weighted):
    """N x d coordinates in double precision, with N weights."""

    def __init__(self, coordinates: F64Array, weights: F64Array, *, in_order: bool = False) -> None:
        """Points that are `in_order`, with similar ones together, are assigned sooner.

        Their distances are then found in single precision.
        """
        self._in_order = in_order
        self.coordinates = coordinates
        self.dims = coordinates.shape[1]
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
        rows = Rows(coordinates, self.weights, max(coordinates.max(), -coordinates.min()))
        if self._in_order:
            rows.note_order(self.rows)
        return rows

    def distances_to(self, centre: F64Array) -> F64Array:
        return squared_distances(self.coordinates, centre)
