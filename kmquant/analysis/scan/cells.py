"""A page at low resolution, where light and colour are judged."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import cv2
import numpy as np

from kmquant.machine import each_band
from kmquant.model import U8Array

Result = TypeVar("Result")

_CELLS_A_SIDE = 700  # of a square page; on A4 a cell is about a third of a millimetre
_BAND_PIXELS = 1 << 19  # each needs some twenty bytes while its band is worked on
_LEAST_SIDE = 2  # a JPEG has no finer colour


class Cells(NamedTuple):
    """A grid of squares over a picture. Those at the right and at the bottom may be cut short."""

    height: int  # of the picture, in pixels
    width: int
    side: int

    @classmethod
    def over(cls, height: int, width: int) -> "Cells":
        side = round(math.sqrt(height * width) / _CELLS_A_SIDE)
        return cls(height, width, max(side, _LEAST_SIDE))

    def each_band(self, work: Callable[[slice], Result]) -> list[Result]:
        """Runs `work` on every band of the picture's rows."""
        return each_band(work, (self.height, self.width), _BAND_PIXELS)

    def means(self, picture: U8Array) -> U8Array:
        """The mean of each cell. One that is cut short repeats its last pixels."""
        side = self.side

        def of_band(rows: slice) -> U8Array:
            band = picture[side * rows.start : side * rows.stop]
            below = -len(band) % side
            beside = -self.width % side
            whole = cv2.copyMakeBorder(band, 0, below, 0, beside, cv2.BORDER_REPLICATE)
            size = whole.shape[1] // side, whole.shape[0] // side
            return np.asarray(cv2.resize(whole, size, interpolation=cv2.INTER_AREA), np.uint8)

        down = -(-self.height // side)
        return np.concatenate(each_band(of_band, (down, self.width * side), _BAND_PIXELS))

    def with_margin(self, rows: slice, margin: int) -> tuple[slice, slice]:
        """These rows with up to `margin` more on each side, and where they lie within those."""
        top = max(rows.start - margin, 0)
        around = slice(top, min(rows.stop + margin, self.height))
        return around, slice(rows.start - top, rows.stop - top)

    def spread(self, values: U8Array, rows: slice, *, smooth: bool = True) -> U8Array:
        """A value for each pixel in these `rows`, from one for each cell."""
        side = self.side
        first = max(rows.start // side - 1, 0)
        part = values[first : -(-rows.stop // side) + 1]
        size = part.shape[1] * side, part.shape[0] * side
        method = cv2.INTER_LINEAR_EXACT if smooth else cv2.INTER_NEAREST_EXACT
        pixels = np.asarray(cv2.resize(part, size, interpolation=method), np.uint8)
        return pixels[rows.start - first * side : rows.stop - first * side, : self.width]
