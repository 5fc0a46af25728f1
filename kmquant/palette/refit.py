"""Moves a palette's entries to suit the indices that were chosen for them.

k-means makes each entry the mean of its own pixels. But a dither mixes entries, and what shows is
their mean light. With the indices fixed, getting that right costs no bytes.
"""

import numpy as np

from kmquant import tuning
from kmquant.color.space import SRGB_TO_LINEAR
from kmquant.kernels.refit import Tiles
from kmquant.model import OPAQUE, F64Array, U8Array, pack
from kmquant.palette.entries import Palette

_MOST_PIXELS = 1 << 18  # of a larger picture, only some rows are looked at
_STEPS = 3


def _solve(
    tiles: Tiles, start: F64Array, movable: U8Array, stiffness: float, large: float
) -> F64Array:
    """k x 3 moves in linear light, by conjugate gradients. `stiffness` ties entries to `start`."""
    first = tiles.misses(start, 1, large)
    weights = np.maximum(first[:, 3:], 1e-9)
    ties = stiffness * weights + tuning.Refit.rare_tie * weights.mean()
    weights = weights + ties
    move = np.zeros_like(start)
    residual = -first[:, :3] * movable[:, None]
    direction = residual / weights
    size = (residual * direction).sum(axis=0)
    for _ in range(_STEPS):
        response = tiles.misses(direction, 0, large)[:, :3] + ties * direction
        response *= movable[:, None]
        length = size / np.maximum((direction * response).sum(axis=0), 1e-30)
        move = move + length * direction
        residual = residual - length * response
        before = size
        size = (residual * residual / weights).sum(axis=0)
        direction = residual / weights + size / np.maximum(before, 1e-30) * direction
    return move


def refit(
    pixels: U8Array,
    indices: U8Array,
    palette: Palette,
    tile_weights: U8Array,
    *,
    stiffness: float,
    reach: float = 255,
) -> U8Array:
    """The palette's k x 4 colours, refitted to H x W `indices` of H x W x C `pixels`.

    Only opaque entries that are not locked colours move, by at most `reach` levels, and less the
    more `stiffness` there is. `tile_weights` says how much each tile counts.
    """
    colors = palette.colors.copy()
    locked = (pack(colors)[:, None] == palette.locked).any(axis=1)
    movable = ((colors[:, 3] == OPAQUE) & ~locked).view(np.uint8)
    every = -(-indices.size // _MOST_PIXELS)
    tiles = Tiles(pixels, indices, movable, tile_weights, SRGB_TO_LINEAR, tuning.Refit.bias, every)
    start = SRGB_TO_LINEAR[colors[:, :3]].astype(np.float64)
    light = start + _solve(tiles, start, movable, stiffness, tuning.Refit.large_share)
    levels = np.interp(light, SRGB_TO_LINEAR, np.arange(256))
    colors[:, :3] = np.rint(levels.clip(colors[:, :3] - float(reach), colors[:, :3] + float(reach)))
    return colors
