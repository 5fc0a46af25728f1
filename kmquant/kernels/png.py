"""The binding of png_filters.c: PNG's row filters."""

import numpy as np

from kmquant.kernels.library import I64, U8, Int, Kernel
from kmquant.model import I64Array, U8Array

_unfilter = Kernel("unfilter", U8, Int, Int, Int, U8, returns=Int)
_filter_rows = Kernel("filter_rows", U8, Int, Int, Int, U8, U8, U8)
_filter_costs = Kernel("filter_costs", U8, Int, Int, Int, U8, I64)


def unfilter(lines: U8Array, step: int) -> U8Array | None:
    """H x (1 + N) filtered rows as H x N raw ones, in the same memory; None if invalid.

    `step` is the bytes of one pixel, and at least 1.
    """
    height = len(lines)
    size = lines.shape[1] - 1
    valid = _unfilter(lines, height, size, step, np.zeros((3, size + 8), np.uint8))
    return lines.reshape(-1)[: height * size].reshape(height, size) if valid else None


def filter_rows(rows: U8Array, step: int, filters: U8Array) -> U8Array:
    """H x N raw rows as H x (1 + N) filtered ones, each by its own of the H `filters`."""
    height, size = rows.shape
    lines = np.empty((height, size + 1), np.uint8)
    _filter_rows(rows, height, size, step, filters, np.zeros(size, np.uint8), lines)
    return lines


def filter_costs(rows: U8Array, step: int) -> I64Array:
    """H x 5: for each row under each filter, its distinct pairs of adjacent bytes."""
    costs = np.empty((len(rows), 5), np.int64)
    _filter_costs(rows, *rows.shape, step, np.zeros((2, rows.shape[1]), np.uint8), costs)
    return costs
