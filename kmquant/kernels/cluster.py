"""The binding of cluster.c: k-means passes over points in a few dimensions."""

import numpy as np
from numpy.typing import NDArray

from kmquant.kernels.library import F32, F64, I32, Int, Kernel, limit
from kmquant.model import F32Array, F64Array

Labels = NDArray[np.int32]

_assign = Kernel("assign", F32, F32, Int, Int, Int, F32, Int, Int, I32, F32, F64)


def planar(points: NDArray[np.floating]) -> F32Array:
    """N x d points in the layout of `assign`: a row for each dimension, in whole blocks."""
    block = limit("BLOCK")
    planes = np.empty((points.shape[1], -(-len(points) // block) * block), np.float32)
    planes[:, : len(points)] = points.T
    planes[:, len(points) :] = points[-1, :, None]
    return planes


def assign(
    planes: F32Array, weights: F32Array, centres: F64Array, *, removal: bool
) -> tuple[Labels, F32Array, F64Array]:
    """Put N planar points, with N weights, on the nearest of k x d centres.

    Returns N labels, N squared distances, and k rows of totals: the cluster's weight, its error,
    the error that its removal would add (only if `removal`), and its d weighted coordinate sums.
    """
    (dims, stride), count, k = planes.shape, len(weights), len(centres)
    if not (3 <= dims <= limit("MAX_DIMS") and 0 < k <= limit("MAX_CENTRES")):
        raise ValueError(f"no kernel for {k} centres in {dims} dimensions")
    labels, distances = np.empty(stride, np.int32), np.empty(stride, np.float32)
    totals, rows = np.zeros((k, dims + 3)), np.ascontiguousarray(centres, np.float32)
    _assign(planes, weights, count, stride, dims, rows, k, removal, labels, distances, totals)
    return labels[:count], distances[:count], totals
