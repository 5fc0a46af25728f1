"""Which marks are writing.

What shows through from the other side may be as dark as pencil, but the paper has blurred it. So a
faint mark counts for less, the softer its edge is than that of the main writing. That is judged on
pieces of about a letter's size, as one pixel says too little and ruled lines join everything.
"""

from typing import NamedTuple

import numpy as np

from kmquant.analysis.scan.cells import Cells
from kmquant.analysis.scan.darkness import SHOWS_THROUGH, Darkness
from kmquant.analysis.scan.filters import Numbers, pieces, regions
from kmquant.analysis.scan.outlines import margin_for, outlined
from kmquant.machine import each_band
from kmquant.model import F64Array, I64Array, Mask, U8Array

# These are in pixels of a sharp photo.
_PIECE = 32
_LEAST_DOT = 70  # its area times its darkness above the noise
_SHARPNESS = 0.33  # of its writing

#: A mark is sure to be writing if it has this share of the main writing's darkness, and this much.
_SURE, _LEAST_SURE = 0.36, 30
#: As shares of that: the darkness at which a mark is looked at; the evidence with which a piece
#: counts as part of a stroke; and the evidence with which it makes one.
_SEEN, _JOINS, _MAKES = 0.45, 0.45, 0.6
_LEAST_MADE = 0.2  # of a stroke's pixels
_MOST_CRISP = 1.2  # a dot is sharper than a line, and smoothing has taken more of its peak
_ABOVE_NOISE = 1.3


class _Pieces(NamedTuple):
    """The marks in some rows. After the first three, each field has a value for each piece."""

    rows: slice
    at: Numbers  # the place of each marked pixel in those rows
    piece: Numbers  # and its piece
    stroke: Numbers
    area: I64Array
    peak: F64Array
    sharpness: F64Array  # the step at its edge, over its peak


def _sure(darkness: Darkness) -> float:
    by_writing = np.clip(_SURE * darkness.writing.darkness, _LEAST_SURE, SHOWS_THROUGH)
    return max(float(by_writing), _ABOVE_NOISE * darkness.noise)


def _edge_steps(darkness: U8Array, is_inside: Mask, at: I64Array, piece: Numbers) -> F64Array:
    """For each piece, the mean step in darkness from a pixel of its rim to one outside."""
    width = darkness.shape[1]
    own = darkness.take(at).astype(np.int16)
    sides, steps = np.zeros_like(own), np.zeros_like(own)
    for offset in (-width, -1, 1, width):
        beside = at + offset
        is_outside = ~is_inside.take(beside, mode="clip")
        sides += is_outside
        steps += is_outside * (own - darkness.take(beside, mode="clip"))
    return np.asarray(np.bincount(piece, steps) / np.maximum(np.bincount(piece, sides), 1))


def _pieces_in(rows: slice, darkness: Darkness, cells: Cells) -> _Pieces:
    around, own = cells.with_margin(rows, margin_for(darkness.writing))
    marks = outlined(darkness.pixels[around], darkness.writing)
    least = round(max(_SEEN * _sure(darkness), darkness.noise))
    marks.is_inside[:] &= (marks.peak >= least) & (marks.darkness >= least * 3 // 5)

    at = np.flatnonzero(marks.is_inside[own])
    # What is faint is a piece apart from the dark stroke that it touches.
    is_faint = marks.top[own].take(at) < _sure(darkness)
    part = 2 * regions(marks.is_inside[own])[0].take(at) + is_faint
    side = round(_PIECE * darkness.writing.scale)
    piece, part_of_piece = pieces(part, at, cells.width, side)
    area = np.bincount(piece)
    peak = np.bincount(piece, marks.peak[own].take(at)) / area
    step = _edge_steps(
        darkness.pixels[around], marks.is_inside, at + own.start * cells.width, piece
    )
    return _Pieces(rows, at.astype(np.int32), piece, part_of_piece // 2, area, peak, step / peak)


def _main_sharpness(found: list[_Pieces], darkness: Darkness) -> float:
    """Slivers of an edge and the insides of shapes are left out, as they have no sharpness."""
    least_peak = 0.75 * darkness.writing.darkness
    main = np.concatenate(
        [band.sharpness[(band.peak >= least_peak) & (band.sharpness > 0)] for band in found]
    )
    return float(np.median(main)) if len(main) else _SHARPNESS


def _are_writing(band: _Pieces, darkness: Darkness, main_sharpness: float) -> Mask:
    """A verdict on each piece."""

    def of_its_stroke(values: F64Array | I64Array) -> F64Array:
        return np.asarray(np.bincount(band.stroke, values)[band.stroke])

    sure, scale = _sure(darkness), darkness.writing.scale
    crispness = np.clip(band.sharpness / main_sharpness, 0, _MOST_CRISP)
    evidence = np.where(band.peak >= sure, band.peak, band.peak * np.square(crispness))
    made = band.area * (evidence >= _MAKES * sure)
    is_mostly_made = of_its_stroke(made) >= _LEAST_MADE * of_its_stroke(band.area)
    joins = (evidence >= _JOINS * sure) & is_mostly_made
    ink = of_its_stroke(made * (band.peak - _ABOVE_NOISE * darkness.noise))
    return np.asarray(((made > 0) | joins) & (ink >= _LEAST_DOT * scale * scale))


def find_strokes(darkness: Darkness, cells: Cells) -> U8Array:
    """H x W: at each pixel of a stroke, how dark that is at its middle; elsewhere 0."""
    shape = darkness.pixels.shape
    found = each_band(lambda rows: _pieces_in(rows, darkness, cells), shape)
    main_sharpness = _main_sharpness(found, darkness)
    strokes = np.zeros(shape, np.uint8)
    for band in found:
        peaks = band.peak * _are_writing(band, darkness, main_sharpness)
        strokes[band.rows].put(band.at, peaks.astype(np.uint8)[band.piece])
    return strokes
