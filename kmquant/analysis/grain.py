"""Faint grain in a drawing, which nobody sees and which can take most of its bytes.

Screens add it to shadows and translucent panels to hide their bands, and lossy coders leave it on
grounds. Without it such an area is flat or a clean gradient, and is treated as one.
"""

import numpy as np

from kmquant import tuning
from kmquant.analysis.marks import Tiles
from kmquant.kernels.grain import Grain, smooth_grain
from kmquant.kernels.measure import TILE
from kmquant.machine import each_band
from kmquant.maps import grown
from kmquant.model import U8Array


def without_grain(frame: U8Array, tiles: Tiles) -> U8Array | None:
    """A smoothed copy of an H x W x C frame, or None if too few of its `tiles` have faint grain."""
    is_faint = tiles.ranges <= tuning.Grain.widest_range
    is_grainy = is_faint & (tiles.runs <= tuning.Grain.most_run_pixels)
    if np.count_nonzero(is_grainy) <= tuning.Grain.least_share * is_grainy.size:
        return None
    # Within a grainy area, some tiles have runs by chance.
    is_grainy = grown(is_grainy, down=1, across=1) & (tiles.ranges > 0)
    is_read = grown(is_grainy, down=1, across=1) & is_faint
    grain = Grain(
        reach=tuning.Grain.reach,
        rounding=tuning.Grain.rounding,
        agreement=tuning.Grain.agreement,
        lag=tuning.Grain.lag,
        faintest=tuning.Grain.faintest,
    )
    smoothed = frame.copy()

    def smooth(rows: slice) -> None:
        own = slice(rows.start // TILE, rows.stop // TILE)
        smooth_grain(smoothed[rows], is_read[own], is_grainy[own], grain)

    each_band(smooth, frame.shape)
    return smoothed
