"""Where a picture is smooth, so that errors show, and where grain hides them."""

import numpy as np

from kmquant import tuning
from kmquant.kernels.measure import texture
from kmquant.kernels.pixels import renumber
from kmquant.machine import bands, each_band
from kmquant.model import F64Array, U8Array

#: The level of a tile with text, a line or a sharp edge, which has no grain and is not dithered.
DRAWN = 255
_TILES_AT_ONCE = 1 << 17


def levels(frame: U8Array, drawn: U8Array | None = None) -> U8Array:
    """The grain of each 4 x 4 tile, in quarter levels of brightness, or DRAWN where `drawn` is set.

    A tile counts as no grainier than its surroundings, or a lone corner would pass for texture.
    """

    def own_levels(rows: slice) -> U8Array:
        return np.asarray(np.minimum(texture(frame[rows]) >> 4, DRAWN - 1), np.uint8)

    tiles = np.concatenate(each_band(own_levels, frame.shape))
    padded = np.pad(tiles, 1, mode="edge")

    def capped(rows: slice) -> U8Array:
        around = padded[rows.start : rows.stop + 2].astype(np.uint16)
        around = around[:-2] + around[1:-1] + around[2:]
        around = around[:, :-2] + around[:, 1:-1] + around[:, 2:]
        return np.asarray(np.minimum(tiles[rows], around // 9), np.uint8)

    down, across = tiles.shape
    grain = np.concatenate([capped(rows) for rows in bands(down, across, _TILES_AT_ONCE)])
    return grain if drawn is None else np.maximum(grain, drawn * np.uint8(DRAWN))


def blend(smooth: float, grainy: float, knee: float) -> F64Array:
    """A value for each level: `smooth` at 0, halfway at `knee`, and tending to `grainy`."""
    level = np.arange(256.0)
    return smooth + (grainy - smooth) * level / (level + knee)


def weights(tile_levels: U8Array) -> U8Array:
    """How much each tile counts in the palette."""
    table = np.rint(255 * blend(1, tuning.Weights.weight_floor, tuning.Weights.weight_knee))
    return renumber(tile_levels, table.astype(np.uint8))
