"""Cuts a page's marks into pieces of about a letter's size, and measures each.

One pixel says too little of a mark, and a whole stroke too much, since ruled lines join everything.
"""

from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.analysis.filters import Numbers, cut_by_grid, numbered
from kmquant.analysis.scan.cells import Cells
from kmquant.analysis.scan.darkness import Darkness
from kmquant.analysis.scan.outlines import margin_for, outlined
from kmquant.model import F64Array, I64Array, Mask, U8Array


class Pieces(NamedTuple):
    """Each field has a value for each piece."""

    stroke: I64Array  # the same for pieces that touch
    row: I64Array  # of its first pixel
    column: I64Array
    area: I64Array
    peak: F64Array  # the darkness at its middle
    sharpness: F64Array  # the step at its edge, over its peak


class Band(NamedTuple):
    """The marks in some rows."""

    rows: slice
    at: Numbers  # the place of each marked pixel in those rows
    piece: Numbers  # and its piece
    pieces: Pieces


def _side(darkness: Darkness) -> int:
    return round(tuning.Strokes.piece_side * darkness.writing.scale)


def _edge_steps(darkness: U8Array, is_inside: Mask, at: I64Array, piece: Numbers) -> F64Array:
    """For each piece, the mean step in darkness from a pixel of its rim to one outside."""
    width = darkness.shape[1]
    own = darkness.take(at).astype(np.int16)
    sides = np.zeros_like(own)
    steps = np.zeros_like(own)
    for offset in (-width, -1, 1, width):
        beside = at + offset
        is_outside = ~is_inside.take(beside, mode="clip")
        sides += is_outside
        steps += is_outside * (own - darkness.take(beside, mode="clip"))
    return np.asarray(np.bincount(piece, steps) / np.maximum(np.bincount(piece, sides), 1))


def find_pieces(rows: slice, darkness: Darkness, cells: Cells, sure: float) -> Band:
    """The marks in these rows. What is fainter than `sure` is cut off from a dark stroke."""
    around, own = cells.with_margin(rows, margin_for(darkness.writing))
    marks = outlined(darkness.pixels[around], darkness.writing)
    least = round(max(tuning.Strokes.seen * sure, darkness.noise))
    is_inside = marks.is_inside & (marks.peak >= least) & (marks.darkness >= least * 3 // 5)

    at = np.flatnonzero(is_inside[own])
    stroke = numbered(is_inside[own])[0].take(at)
    is_faint = marks.top[own].take(at) < sure
    piece, first = cut_by_grid(2 * stroke + is_faint, at, cells.width, _side(darkness))
    area = np.bincount(piece)
    peak = np.bincount(piece, marks.peak[own].take(at)) / area
    step = _edge_steps(darkness.pixels[around], is_inside, at + own.start * cells.width, piece)
    row, column = np.divmod(at[first], cells.width)
    pieces = Pieces(
        stroke[first].astype(np.int64), row + rows.start, column, area, peak, step / peak
    )
    return Band(rows, at.astype(np.int32), piece, pieces)


class Nearby:
    """For each piece, figures of those within a few letters of it."""

    def __init__(self, pieces: Pieces, darkness: Darkness) -> None:
        side = _side(darkness)
        rows = pieces.row // side + tuning.Strokes.nearby
        columns = pieces.column // side + tuning.Strokes.nearby
        self._width = int(columns.max()) + tuning.Strokes.nearby + 1
        self._count = (int(rows.max()) + tuning.Strokes.nearby + 1) * self._width
        self._squares = rows * self._width + columns
        self._area = pieces.area
        self._few = tuning.Strokes.few * darkness.writing.scale * darkness.writing.scale

    def _total(self, values: F64Array | Mask) -> F64Array:
        """The sum over their pixels."""
        sums = np.bincount(self._squares, self._area * values, self._count)
        steps = range(-tuning.Strokes.nearby, tuning.Strokes.nearby + 1)
        around = (sums[self._squares + y * self._width + x] for y in steps for x in steps)
        return np.asarray(sum(around))

    def mean(self, values: F64Array, of: Mask, otherwise: float) -> F64Array:
        """The mean `of` some of them; or `otherwise`, where those are few."""
        return (self._total(values * of) + self._few * otherwise) / (self._total(of) + self._few)
