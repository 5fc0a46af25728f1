"""The binding of histogram.c: colour bins in a hash table."""

from ctypes import POINTER, Structure, c_int32, c_uint32
from typing import NamedTuple

import numpy as np

from kmquant.kernels.library import I64, OPTIONAL_U8, U8, U32, Int, Kernel, pointer
from kmquant.kernels.measure import TILE
from kmquant.model import ColorKeys, I64Array, U8Array


class Weights(NamedTuple):
    """How much each of H x W pixels counts. With no `tiles`, all count the same."""

    tiles: U8Array | None = None  # a weight for each tile
    visibility: U8Array | None = None  # H x W, as `analysis.drawn.visibility` gives it
    by_visibility: U8Array | None = None  # the weights of the pixels that have any
    in_run: int = 255  # the weight of a pixel in a long run of equal ones

    def of_rows(self, rows: slice) -> "Weights":
        """For a band that starts on a whole tile."""
        tiles = None if self.tiles is None else self.tiles[rows.start // TILE :]
        visibility = None if self.visibility is None else self.visibility[rows]
        return self._replace(tiles=tiles, visibility=visibility)

    def thinned(self, step: int) -> "Weights":
        """For every so many of the rows."""
        tiles = None if self.tiles is None else self.tiles[::step].copy()
        visibility = None if self.visibility is None else self.visibility[::step].copy()
        return self._replace(tiles=tiles, visibility=visibility)


class Bins(Structure):
    """A hash table of at most `capacity` colour bins, told apart by the bits in `mask`."""

    _fields_ = (
        ("slots", POINTER(c_int32)),
        ("keys", POINTER(c_uint32)),
        ("sums", POINTER(Int)),
        ("bits", Int),
        ("capacity", Int),
        ("used", Int),
        ("mask", Int),
    )

    def __init__(self, capacity: int, mask: int) -> None:
        bits = (2 * capacity).bit_length()
        self._slots = np.zeros(1 << bits, np.int32)
        self._keys = np.empty(capacity, np.uint32)
        self._sums = np.empty((capacity, 8), np.int64)
        super().__init__(
            slots=pointer(self._slots, c_int32),
            keys=pointer(self._keys, c_uint32),
            sums=pointer(self._sums, Int),
            bits=bits,
            capacity=capacity,
            mask=mask,
        )

    def add_pixels(self, pixels: U8Array, weights: Weights, start: int) -> int:
        """Add H x W x C pixels from number `start` on.

        Returns the number of the first pixel that found no room, or else H x W.
        """
        return _bin_pixels(self, pixels, *pixels.shape, *weights, start)

    def add_bins(self, keys: ColorKeys, sums: I64Array) -> bool:
        """Add finer bins, as `contents` gives them, and say whether all found room."""
        return _bin_bins(self, keys, sums, len(keys)) == len(keys)

    def contents(self) -> tuple[ColorKeys, I64Array]:
        """N keys, and N x 8: pixels, weight, weighted R a, G a, B a and a, solids, visibility."""
        return self._keys[: self.used], self._sums[: self.used]


_bin_pixels = Kernel(
    "bin_pixels", POINTER(Bins), U8, Int, Int, Int, *[OPTIONAL_U8] * 3, Int, Int, returns=Int
)
_bin_bins = Kernel("bin_bins", POINTER(Bins), U32, I64, Int, returns=Int)
