"""The binding of kmeans.c, split.c and merge.c: k-means on points in any number of dimensions."""

import math
from ctypes import POINTER, Structure, c_float, c_int32

import numpy as np

from kmquant.kernels.library import F64, I32, I64, Int, Kernel, Real, limit, pointer
from kmquant.model import F64Array

Labels = np.typing.NDArray[np.int32]
Coordinates = np.typing.NDArray[np.floating]  # N x d, in single or double precision

#: The columns of a table of totals, which has a row for each cluster. Coordinate sums follow.
WEIGHT, ERROR, REMOVAL_COST, MEMBERS, SUMS = range(5)


def padded(points: F64Array) -> F64Array:
    """N x d points as the kernels take them: with zeros, up to a multiple of four dimensions."""
    count, dims = points.shape
    if dims % 4 == 0:
        return np.ascontiguousarray(points, np.float64)
    rows = np.zeros((count, -(-dims // 4) * 4))
    rows[:, :dims] = points
    return rows


class Rows(Structure):
    """Weighted points, which the kernels read in place; kmeans.c describes the fields."""

    _fields_ = (
        ("doubles", POINTER(Real)),
        ("singles", POINTER(c_float)),
        ("weights", POINTER(Real)),
        ("origin", POINTER(Real)),
        ("factor", POINTER(Real)),
        ("count", Int),
        ("dims", Int),
        ("padded", POINTER(Real)),
        ("planes", POINTER(c_float)),
        ("scale", Real),
    )

    def __init__(
        self,
        coordinates: Coordinates,
        weights: F64Array,
        extent: float,
        origin: F64Array | float = 0,
        factor: float = 1,
    ) -> None:
        """The points are `(coordinates - origin) * factor`, and reach no further than `extent`."""
        count, dims = coordinates.shape
        self._width = -(-dims // 4) * 4
        frame = np.zeros((2, self._width))
        frame[0, :dims] = origin
        frame[1, :dims] = factor
        coordinates = np.ascontiguousarray(coordinates)
        self._arrays = coordinates, weights, frame
        single = coordinates.dtype == np.float32
        super().__init__(
            doubles=None if single else pointer(coordinates, Real),
            singles=pointer(coordinates, c_float) if single else None,
            weights=pointer(weights, Real),
            origin=pointer(frame[0], Real),
            factor=pointer(frame[1], Real),
            count=count,
            dims=dims,
            scale=math.ldexp(1, -max(math.frexp(extent)[1], -500)),
        )

    def note_order(self, rows: F64Array) -> None:
        """Say that similar points are together, and give their `padded` rows."""
        self._rows = rows
        self.padded = pointer(rows, Real)
        block = limit("BLOCK")
        planes = np.empty((-(-self.count // block) * block, self.dims), np.float32)
        planes[: self.count] = rows[:, : self.dims] * self.scale
        planes[self.count :] = planes[self.count - 1]
        self._planes = planes.reshape(-1, block, self.dims).swapaxes(1, 2).copy()
        self.planes = pointer(self._planes, c_float)

    def _run(
        self, kernel: Kernel, centres: F64Array, part: slice, *others: object
    ) -> tuple[int, F64Array]:
        k = len(centres)
        centres = np.ascontiguousarray(centres, np.float64)
        scratch = np.zeros(2 * (k + 3 + limit("BLOCK")) * self._width)
        totals = np.zeros((k, SUMS + self._width))
        return kernel(self, centres, k, part.start, part.stop, scratch, totals, *others), totals

    def assign(
        self,
        centres: F64Array,
        part: slice,
        labels: Labels,
        distances: F64Array,
        *,
        labelled: bool,
        removal: bool,
    ) -> F64Array:
        """Fill in a part of N squared `distances` and, unless `labelled`, of N `labels`.

        Returns the part's totals for the k x d `centres`. They lack their `MEMBERS`, and their
        `REMOVAL_COST` means nothing without `removal`.
        """
        return self._run(_assign, centres, part, labelled, removal, labels, distances)[1]

    def reassign(
        self, centres: F64Array, part: slice, drift: F64Array, labels: Labels, safe_until: F64Array
    ) -> tuple[int, F64Array]:
        """Redo the labels that `drift` puts in doubt. Returns the changes, counted and summed."""
        return self._run(_reassign, centres, part, drift, labels, safe_until)


class Splitting(Structure):
    """Clusters that are being cut; split.c describes the fields."""

    _fields_ = (
        ("points", POINTER(Real)),
        ("weights", POINTER(Real)),
        ("groups", Int),
        ("centres", POINTER(Real)),
        ("work", POINTER(Real)),
        ("order", POINTER(c_int32)),
        ("bounds", POINTER(Int)),
        ("gains", POINTER(Real)),
        ("pinned", Int),
        ("power_steps", Int),
        ("settling_steps", Int),
    )


_PASS = POINTER(Rows), F64, Int, Int, Int, F64, F64
_assign = Kernel("assign_exactly", *_PASS, Int, Int, I32, F64)
_reassign = Kernel("reassign", *_PASS, F64, I32, F64, returns=Int)
_merge = Kernel("merge_clusters", F64, F64, Int, Int, Int, I64, F64)
_split = Kernel("split_clusters", POINTER(Splitting), Int, Int, Int, Real, F64, returns=Int)


def split_clusters(
    rows: F64Array,
    weights: F64Array,
    labels: Labels,
    centres: F64Array,
    wanted: int,
    *,
    pinned: int,
    steps: tuple[int, int],
    only: np.typing.NDArray[np.integer] | None = None,
    enough: float = math.inf,
) -> tuple[F64Array, F64Array]:
    """Cut the clusters that `labels` gives N `padded` rows, from k x d `centres` to `wanted`.

    `steps` are those of power iteration and of settling, for each cut. With `only`, just those
    clusters are cut, once each. It stops early once `enough` error is gone.
    Returns the centres, and the error that each added one removed.
    """
    count, dims = centres.shape
    width = rows.shape[1]
    result = np.zeros((wanted, width))
    work = np.empty((2 * (wanted + 2), width))
    result[:count, :dims] = centres
    order = np.argsort(labels.astype(np.min_scalar_type(count)), kind="stable").astype(np.int32)
    sizes = np.bincount(labels, minlength=count)
    bounds = np.zeros((wanted, 2), np.int64)
    bounds[:count, 1] = sizes.cumsum()
    bounds[1:count, 0] = bounds[: count - 1, 1]
    gains = np.zeros(wanted)
    made = np.empty(wanted)
    if only is not None:
        gains[:] = -1
        gains[only] = 0
    state = Splitting(
        points=pointer(rows, Real),
        weights=pointer(weights, Real),
        groups=width // 4,
        centres=pointer(result, Real),
        work=pointer(work, Real),
        order=pointer(order, c_int32),
        bounds=pointer(bounds, Int),
        gains=pointer(gains, Real),
        pinned=pinned,
        power_steps=steps[0],
        settling_steps=steps[1],
    )
    reached = _split(state, count, wanted, only is None, enough, made)
    return result[:reached, :dims].copy(), made[: reached - count]


def merge_clusters(means: F64Array, weights: F64Array, wanted: int) -> F64Array:
    """M x d means with their M weights, joined by Ward's method until `wanted` are left."""
    rows = padded(means).copy()
    left = weights.copy()
    count = len(means)
    _merge(
        rows, left, rows.shape[1] // 4, count, wanted, np.zeros(count, np.int64), np.zeros(count)
    )
    return rows[left >= 0, : means.shape[1]]
