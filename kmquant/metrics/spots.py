"""The worst spot of a result: what a score, being a mean, would hide.

It is the place that is furthest beyond what may change there, as a multiple of that. Text, lines
and panels may move only so far from their colour. And no patch of a few pixels may stand out, which
is measured much as Butteraugli does, in a small part of its time.
"""

from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.color.space import SRGB_TO_LINEAR
from kmquant.kernels.drawn import Limits
from kmquant.kernels.measure import TILE
from kmquant.kernels.score import CELL_WIDTH, survey_cells
from kmquant.kernels.spots import Eye, Sparing, halved, squared_patches, worst_marks
from kmquant.machine import each_band
from kmquant.maps import grown, pooled
from kmquant.model import F32Array, Mask, U8Array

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
_LIGHT_PAGE = 255
_DARK_PAGE = 26
_STRIP_PIXELS = 1 << 16
_LEAST_STRIP_ROWS = 128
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


def _squared_in_columns(source: U8Array, result: U8Array, wanted: Mask, ground: int) -> F32Array:
    """The squared patch of each cell of a strip, in the `wanted` columns of `survey_cells`.

    The others are cut out, but for those beside them, and get 0.
    """
    width = source.shape[1]
    kept = grown(wanted[None], across=1)[0].repeat(CELL_WIDTH)[:width]
    if kept.all():
        return squared_patches(source, result, ground, EYE)
    cells = np.zeros(((len(source) + 1) // 2, (width + 1) // 2), np.float32)
    bounds = np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2).tolist()
    if bounds:
        before, after = (
            np.concatenate([strip[:, left:right] for left, right in bounds], axis=1)
            for strip in (source, result)
        )
        cells[:, kept[::2]] = squared_patches(before, after, ground, EYE)
    return cells


def _squared_in_strip(source: U8Array, result: U8Array) -> F32Array:
    """The squared patch of each cell, over the worse ground. Only alpha lets the second be seen."""
    differs, is_translucent = (cells.max(axis=0) for cells in survey_cells(source, result))
    light = _squared_in_columns(source, result, differs, _LIGHT_PAGE)
    dark = _squared_in_columns(source, result, differs & is_translucent, _DARK_PAGE)
    return np.maximum(light, dark)


def of_patches(source: U8Array, result: U8Array, *, dense: bool) -> F32Array:
    """By tile of an H x W x C `result`, how much a patch shows, over the most that it may.

    The picture of a `dense` screen is seen at half its size.
    """
    height, width, _ = source.shape
    scale = 2 if dense else 1
    tiles = np.zeros((-(-height // TILE), -(-width // TILE)), np.float32)

    def fill(rows: slice) -> None:
        top = max(rows.start - scale * _SURROUNDINGS, 0)
        seen = slice(top, rows.stop + scale * _SURROUNDINGS)
        before, after = (halved(one[seen]) if dense else one[seen] for one in (source, result))
        cells = _squared_in_strip(before, after)
        own = tiles[rows.start // TILE : -(-rows.stop // TILE)]
        found = cells if dense else pooled(cells)
        own[:] = np.sqrt(found[(rows.start - top) // TILE :][: len(own)])

    each_band(fill, source.shape, scale * max(_STRIP_PIXELS, _LEAST_STRIP_ROWS * width))
    tiles /= tuning.Spot.unseen_patch
    return tiles
