"""The worst spot of a result: what a score, being a mean, would hide.

It is the place that is furthest beyond what may change there, as a multiple of that. Text, lines
and panels may move only so far from their colour. And no patch of a few pixels may stand out, which
is measured much as Butteraugli does, in a small part of its time.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.color.space import SRGB_TO_LINEAR
from kmquant.kernels.drawn import Limits
from kmquant.kernels.measure import TILE
from kmquant.kernels.spots import Eye, Sparing, halved, squared_patches, worst_marks
from kmquant.machine import each_band
from kmquant.model import F32Array, U8Array

SPARING = Sparing(tuning.Spot.spared, tuning.Spot.spared_share, tuning.Spot.lone_limit)
EYE = Eye(
    curve=tuple(SRGB_TO_LINEAR.tolist()),
    pixel=tuning.Spot.pixel,
    cell=tuning.Spot.cell,
    line=tuning.Spot.line,
    masking=tuning.Spot.masking,
    broad=tuning.Spot.broad,
    brightness=tuning.Spot.brightness,
)
_GROUNDS = (255, 26)  # a light and a dark page
_STRIP_PIXELS = 1 << 16
_LEAST_STRIP_ROWS = 64
_SURROUNDINGS = 8  # rows, on each side of a strip


class Spot(NamedTuple):
    """A place in a picture, and how bad it is there. An excess of 1 is just allowed."""

    excess: float = 0
    x: int = 0
    y: int = 0

    @classmethod
    def worst_of(cls, tiles: F32Array) -> "Spot":
        """The worst, given the excess of each tile."""
        row, column = divmod(int(tiles.argmax()), tiles.shape[1])
        return cls(float(tiles[row, column]), TILE * column, TILE * row)


def of_marks(source: U8Array, result: U8Array, visibility: U8Array, limits: Limits) -> F32Array:
    """By tile of an H x W x C `result`, how far what is drawn has moved, over its `limits`."""

    def of_band(rows: slice) -> F32Array:
        return worst_marks(source[rows], result[rows], visibility[rows], limits, SPARING)

    return np.concatenate(each_band(of_band, source.shape))


def _by_tile(cells: F32Array) -> F32Array:
    """The greatest of each 2 x 2 cells."""
    for _ in range(2):  # down the columns, and then along the rows
        pairs = cells[::2].copy(order="K")
        np.maximum(pairs[: len(cells) // 2], cells[1::2], out=pairs[: len(cells) // 2])
        cells = pairs.T
    return cells


def of_patches(source: U8Array, result: U8Array, *, dense: bool) -> F32Array:
    """By tile of an H x W x C `result`, how much a patch shows, over the most that it may.

    The picture of a `dense` screen is seen at half its size.
    """
    height, width, channels = source.shape
    grounds = _GROUNDS if channels == 4 else _GROUNDS[:1]
    scale = 2 if dense else 1
    tiles = np.zeros((-(-height // TILE), -(-width // TILE)), np.float32)

    def fill(rows: slice) -> None:
        if np.array_equal(source[rows], result[rows]):
            return
        top = max(rows.start - scale * _SURROUNDINGS, 0)
        seen = slice(top, rows.stop + scale * _SURROUNDINGS)
        before, after = (halved(one[seen]) if dense else one[seen] for one in (source, result))
        by_ground = (squared_patches(before, after, ground, EYE) for ground in grounds)
        cells = reduce(np.maximum, by_ground)
        own = tiles[rows.start // TILE : -(-rows.stop // TILE)]
        found = cells if dense else _by_tile(cells)
        own[:] = np.sqrt(found[(rows.start - top) // TILE :][: len(own)])

    each_band(fill, source.shape, scale * max(_STRIP_PIXELS, _LEAST_STRIP_ROWS * width))
    tiles /= tuning.Spot.unseen_patch
    return tiles
