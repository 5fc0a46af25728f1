"""Where a picture is smooth, so that errors show, and where grain hides them."""

import numpy as np

from kmquant.kernels.measure import texture
from kmquant.machine import each_band
from kmquant.model import F64Array, U8Array
from kmquant.tuning import Tuning

#: The level of a tile with text, a line or a sharp edge, which has no grain and is not dithered.
DRAWN = 255


def levels(frame: U8Array, drawn: U8Array | None = None) -> U8Array:
    """The grain of each 4 x 4 tile, in quarter levels of brightness, or DRAWN where `drawn` is set.

    A tile counts as no grainier than its surroundings, or a lone corner would pass for texture.
    """
    tiles = np.concatenate(each_band(lambda rows: texture(frame[rows]), frame.shape))
    tiles = np.minimum(tiles >> 4, DRAWN - 1)
    around = np.pad(tiles, 1, mode="edge")
    around = around[:-2] + around[1:-1] + around[2:]
    around = around[:, :-2] + around[:, 1:-1] + around[:, 2:]
    grain = np.asarray(np.minimum(tiles, around // 9), np.uint8)
    return grain if drawn is None else np.maximum(grain, drawn * np.uint8(DRAWN))


def blend(smooth: float, grainy: float, knee: float) -> F64Array:
    """A value for each level: `smooth` at 0, halfway at `knee`, and tending to `grainy`."""
    level = np.arange(256.0)
    return smooth + (grainy - smooth) * level / (level + knee)


def weights(tile_levels: U8Array, tuning: Tuning) -> U8Array:
    """How much each tile counts in the palette."""
    table = np.rint(255 * blend(1, tuning.weight_floor, tuning.weight_knee))
    return table.astype(np.uint8).take(tile_levels)
