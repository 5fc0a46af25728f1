"""Which marks are writing.

What shows through from the other side may be as dark as pencil, but the paper has blurred it. So a
faint mark counts for less, the softer its edge is than that of the main writing. How faint is too
faint depends on the writing nearby, since glare and a dry pen fade a whole passage.
"""

import numpy as np

from kmquant import tuning
from kmquant.analysis.filters import median
from kmquant.analysis.scan.cells import Cells
from kmquant.analysis.scan.darkness import Darkness
from kmquant.analysis.scan.pieces import Nearby, Pieces, find_pieces
from kmquant.model import F64Array, I64Array, Mask, U8Array


def _sure(other_writing: F64Array, noise: float) -> F64Array:
    by_writing = np.clip(
        tuning.Strokes.sure * other_writing,
        tuning.Strokes.least_sure,
        tuning.Darkness.shows_through,
    )
    return np.asarray(np.maximum(by_writing, tuning.Strokes.above_noise * noise))


def _crispness(pieces: Pieces, darkness: Darkness) -> F64Array:
    """Each piece's sharpness over the main writing's. The insides of shapes have no edge."""
    is_main = (pieces.peak >= 0.75 * darkness.writing.darkness) & (pieces.sharpness > 0)
    main = median(pieces.sharpness[is_main]) if is_main.any() else tuning.Strokes.sharpness
    return np.asarray(np.clip(pieces.sharpness / main, 0, tuning.Strokes.most_crisp))


def _of_its_stroke(pieces: Pieces, values: F64Array | I64Array) -> F64Array:
    """For each piece, the sum of the values over its stroke."""
    return np.asarray(np.bincount(pieces.stroke, values)[pieces.stroke])


def _verdicts(pieces: Pieces, crispness: F64Array, sure: F64Array, darkness: Darkness) -> Mask:
    evidence = np.where(pieces.peak >= sure, pieces.peak, pieces.peak * np.square(crispness))
    made = pieces.area * (evidence >= tuning.Strokes.makes * sure)
    whole = _of_its_stroke(pieces, pieces.area)
    is_mostly_made = _of_its_stroke(pieces, made) >= tuning.Strokes.least_made * whole
    joins = (evidence >= tuning.Strokes.joins * sure) & is_mostly_made
    ink = _of_its_stroke(pieces, made * (pieces.peak - darkness.noise))
    scale = darkness.writing.scale
    return np.asarray(((made > 0) | joins) & (ink >= tuning.Strokes.least_dot * scale * scale))


def _are_writing(pieces: Pieces, sure: F64Array, darkness: Darkness) -> Mask:
    """Each piece is held against the whole page, or in a faded passage against that passage."""
    crispness = _crispness(pieces, darkness)
    main = darkness.writing.darkness
    nearby = Nearby(pieces, darkness)
    is_faded = (
        nearby.mean(crispness, of=pieces.peak < sure, otherwise=tuning.Strokes.soft)
        >= tuning.Strokes.faded
    )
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
