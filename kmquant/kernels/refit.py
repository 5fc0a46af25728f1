"""The binding of refit.c: how the means of small squares depend on the palette's entries."""

import numpy as np

from kmquant.kernels.library import F32, SCRATCH, U8, Int, Kernel, Real
from kmquant.kernels.measure import TILE
from kmquant.model import F32Array, F64Array, U8Array

_tile_bytes = Kernel("refit_tile_bytes", returns=Int)
_gather = Kernel(
    "gather_tiles", U8, Int, Int, Int, U8, U8, U8, F32, Real, Int, SCRATCH, returns=Int
)
_sum_misses = Kernel("sum_misses", SCRATCH, Int, F32, Int, Real, Real, F32)


class Tiles:
    """The opaque tiles of a picture, with their indices and the light that they should show."""

    def __init__(
        self,
        pixels: U8Array,
        indices: U8Array,
        movable: U8Array,
        tile_weights: U8Array,
        curve: F32Array,
        bias: float,
        every: int,
    ) -> None:
        """From H x W x C pixels, which the 256 values of `curve` make linear, and H x W indices.

        `movable` is 1 for each entry that may move. `bias` is added to light before a weight is
        divided by it, and one row of tiles in `every` is taken.
        """
        most = -(-(len(pixels) // TILE) // every) * (pixels.shape[1] // TILE)
        self._memory = np.empty(max(most, 1) * _tile_bytes(), np.uint8)
        given = indices, movable, tile_weights, curve, bias, every
        self._count = _gather(pixels, *pixels.shape, *given, self._memory)

    def misses(self, values: F64Array, aim: float, large: float) -> F64Array:
        """k x 4: for each of k x 3 `values`, its squares' weighted misses, and their weight."""
        table = np.ones((len(values), 4), np.float32)
        sums = np.zeros((len(values), 4), np.float32)
        table[:, :3] = values
        _sum_misses(self._memory, self._count, table, len(table), aim, large, sums)
        return sums.astype(np.float64)
