"""A picture analysed once more, with more weight on the places where a result has failed."""

from dataclasses import replace

import numpy as np

from kmquant import tuning
from kmquant.analysis import texture
from kmquant.analysis.histogram import Histogram, histogram, merge
from kmquant.analysis.stats import Analysis, ColorStats
from kmquant.kernels.drawn import scaled
from kmquant.kernels.histogram import Weights
from kmquant.kernels.measure import TILE
from kmquant.lazy import lazy
from kmquant.model import F32Array, I64Array, U8Array


def emphasis_for(spots: F32Array, earlier: F32Array | None) -> F32Array:
    """The weight that each tile gains, given its excess in a result with the `earlier` gains."""
    failing = spots * (spots > tuning.Mending.least_excess)
    gains = tuning.Mending.weight * failing * failing
    if earlier is not None:
        gains += earlier * np.maximum(failing * failing, 1)
    return np.minimum(gains, tuning.Mending.most_weight)


def pixels_at(tiles_at: tuple[I64Array, ...], shape: tuple[int, ...]) -> tuple[I64Array, I64Array]:
    """The rows and the columns of some tiles' pixels, laid out as one row of tiles."""
    rows, columns = (TILE * at.repeat(TILE) for at in tiles_at)
    steps = np.arange(TILE)
    rows = rows + steps[:, None]
    columns = columns + np.resize(steps, len(columns))
    return np.minimum(rows, shape[0] - 1), np.minimum(columns, shape[1] - 1)


class Emphasised(Analysis):
    """Some tiles count for more in the palette, and the dither trades less of them for bytes."""

    def __init__(self, plain: Analysis, emphasis: F32Array) -> None:
        # It shares all that has been measured, but for what it works out anew.
        vars(self).update(vars(plain))
        for name in ("levels", "visibility", "stats"):
            vars(self).pop(name, None)
        self._plain = plain
        self._tiles_at = emphasis.nonzero()
        self._pixels_at = pixels_at(self._tiles_at, plain.pixels.shape)
        self._gains = emphasis[self._tiles_at]

    @lazy
    def levels(self) -> U8Array:
        levels = self._plain.levels.copy()
        own = levels[self._tiles_at]
        levels[self._tiles_at] = np.where(
            own == texture.DRAWN, own, np.minimum(own, tuning.Mending.level)
        )
        return levels

    @lazy
    def visibility(self) -> U8Array | None:
        if self._plain.visibility is None:
            return None
        visibility = self._plain.visibility.copy()
        visibility[self._pixels_at] = scaled(visibility[self._pixels_at], tuning.Mending.visibility)
        return visibility

    @lazy
    def stats(self) -> ColorStats:
        whole = self._plain.fine_histogram
        shares = self._gains[None] / tuning.Mending.most_weight
        weights = Weights(np.ceil(255 * shares).astype(np.uint8), in_run=1)
        own = histogram(self.pixels[self._pixels_at], weights, len(whole.keys))
        sums = own.sums * round(tuning.Mending.most_weight)
        # No colour there may pass for a stray one, which would get no entry of its own.
        sums[:, 0] = own.counts * tuning.Sight.rare_pixels
        both = merge([whole, Histogram(own.keys, sums, own.level)], len(whole.keys))
        return replace(self._plain.stats, histogram=both)
