"""Which marks are writing.

What shows through from the other side may be as dark as pencil, but the paper has blurred it. So a
faint mark counts for less, the softer its edge is than that of the main writing. How faint is too
faint depends on the writing nearby, since glare and a dry pen fade a whole passage.
"""

import numpy as np

from kmquant.analysis.scan.cells import Cells
from kmquant.analysis.scan.darkness import SHOWS_THROUGH, Darkness
from kmquant.analysis.scan.filters import median
from kmquant.analysis.scan.pieces import Nearby, Pieces, find_pieces
from kmquant.model import F64Array, I64Array, Mask, U8Array

# These are in pixels of a sharp photo.
_SHARPNESS = 0.33  # of its writing
_LEAST_DOT = 90  # its area times its darkness above the noise

#: A mark is sure to be writing if it has this share of other writing's darkness, and this much.
_SURE, _LEAST_SURE = 0.36, 24
#: As shares of that: the evidence with which a piece counts as part of a stroke, and with which it
#: makes one.
_JOINS, _MAKES = 0.45, 0.6
_LEAST_MADE = 0.2  # of a stroke's pixels
_MOST_CRISP = 1.2  # a dot is sharper than a line, and smoothing has taken more of its peak
_SOFT, _FADED = 0.55, 0.73  # the usual crispness of what shows through; the least of faded writing
_ABOVE_NOISE = 1.3


def _sure(other_writing: F64Array, noise: float) -> F64Array:
    by_writing = np.clip(_SURE * other_writing, _LEAST_SURE, SHOWS_THROUGH)
    return np.asarray(np.maximum(by_writing, _ABOVE_NOISE * noise))


def _crispness(pieces: Pieces, darkness: Darkness) -> F64Array:
    """Each piece's sharpness over the main writing's. The insides of shapes have no edge."""
    is_main = (pieces.peak >= 0.75 * darkness.writing.darkness) & (pieces.sharpness > 0)
    main = median(pieces.sharpness[is_main]) if is_main.any() else _SHARPNESS
    return np.asarray(np.clip(pieces.sharpness / main, 0, _MOST_CRISP))


def _of_its_stroke(pieces: Pieces, values: F64Array | I64Array) -> F64Array:
    """For each piece, the sum of the values over its stroke."""
    return np.asarray(np.bincount(pieces.stroke, values)[pieces.stroke])


def _verdicts(pieces: Pieces, crispness: F64Array, sure: F64Array, darkness: Darkness) -> Mask:
    evidence = np.where(pieces.peak >= sure, pieces.peak, pieces.peak * np.square(crispness))
    made = pieces.area * (evidence >= _MAKES * sure)
    whole = _of_its_stroke(pieces, pieces.area)
    is_mostly_made = _of_its_stroke(pieces, made) >= _LEAST_MADE * whole
    joins = (evidence >= _JOINS * sure) & is_mostly_made
    ink = _of_its_stroke(pieces, made * (pieces.peak - darkness.noise))
    scale = darkness.writing.scale
    return np.asarray(((made > 0) | joins) & (ink >= _LEAST_DOT * scale * scale))


def _are_writing(pieces: Pieces, sure: F64Array, darkness: Darkness) -> Mask:
    """Each piece is held against the whole page, or in a faded passage against that passage."""
    crispness, main = _crispness(pieces, darkness), darkness.writing.darkness
    nearby = Nearby(pieces, darkness)
    is_faded = nearby.mean(crispness, of=pieces.peak < sure, otherwise=_SOFT) >= _FADED
    passage = nearby.mean(pieces.peak, of=pieces.area > 0, otherwise=main)
    by_passage = np.minimum(_sure(passage, darkness.noise), sure)
    return _verdicts(pieces, crispness, np.where(is_faded, by_passage, sure), darkness)


def _joined(parts: list[Pieces]) -> Pieces:
    """The pieces of all bands, whose strokes are numbered apart."""
    apart = [p._replace(stroke=p.stroke * len(parts) + number) for number, p in enumerate(parts)]
    return Pieces(*map(np.concatenate, zip(*apart, strict=True)))


def find_strokes(darkness: Darkness, cells: Cells) -> U8Array:
    """H x W: at each pixel of a stroke, how dark that is at its middle; elsewhere 0."""
    strokes = np.zeros_like(darkness.pixels)
    sure = _sure(np.array(darkness.writing.darkness), darkness.noise)
    found = cells.each_band(lambda rows: find_pieces(rows, darkness, cells, float(sure)))
    pieces = _joined([band.pieces for band in found])
    if len(pieces.area) == 0:
        return strokes
    peaks = (pieces.peak * _are_writing(pieces, sure, darkness)).astype(np.uint8)
    for band in found:
        strokes[band.rows].put(band.at, peaks[band.piece])
        peaks = peaks[len(band.pieces.area) :]
    return strokes
