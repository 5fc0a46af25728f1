"""Finds text, lines and the edges of panels, which must keep their colour and stay undithered."""

import numpy as np

from kmquant.analysis.flats import FlatAreas
from kmquant.kernels.drawn import pixel_support, tile_runs
from kmquant.machine import each_band
from kmquant.model import U8Array
from kmquant.tuning import Tuning

#: The levels by which a drawn pixel's colour may move, by its `support`. A stroke's core keeps its
#: ink, a flat area barely moves, and an anti-aliased corner has room. At 0 nothing is drawn.
TOLERANCES = np.array([np.inf, 24, 18, 12, 12, 11, 9, 7, 6, 5], np.float32)

_LEAST_FLAT_SHARE = 0.04
_LEAST_RUN_PIXELS = 8  # of a tile's 16
_LEAST_RANGE = 8  # a gentler slope is a gradient, whose bands a dither has to hide
_ALIKE = 6


def drawn_tiles(frame: U8Array, flats: FlatAreas) -> U8Array | None:
    """1 for each tile of an H x W x C frame that has an edge beside runs of equal pixels.

    Returns None for a photo, which has neither transparency nor many of the `flats`.
    """
    pixels = frame.shape[0] * frame.shape[1]
    if frame.shape[2] == 3 and flats.solid(pixels).areas.sum() < _LEAST_FLAT_SHARE * pixels:
        return None
    parts = each_band(lambda rows: tile_runs(frame[rows]), frame.shape)
    runs, ranges = (np.concatenate(tiles) for tiles in zip(*parts, strict=True))
    plain = runs >= _LEAST_RUN_PIXELS
    for side in (plain, plain.T):  # spread to the neighbouring tiles
        before = side.copy()
        side[1:] |= before[:-1]
        side[:-1] |= before[1:]
    drawn: U8Array = (plain & (ranges >= _LEAST_RANGE)).view(np.uint8)
    return drawn


def support(frame: U8Array, drawn: U8Array) -> U8Array:
    """H x W: 0 outside the `drawn` tiles, and inside 1 + the number of like neighbours (of 8)."""
    return pixel_support(frame, drawn, _ALIKE)


def weights(tuning: Tuning) -> U8Array:
    """How much a drawn pixel counts in the palette, by its `support`."""
    rises = [round((alike / 8) ** tuning.support_curve, 6) for alike in range(9)]
    table = [0, *(255 * (tuning.lone_weight + (1 - tuning.lone_weight) * rise) for rise in rises)]
    return np.ceil(table).clip(0, 255).astype(np.uint8)
