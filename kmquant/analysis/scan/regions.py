"""The regions of a mask, and figures for each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmquant.analysis.scan.filters import numbered, shrunk
from kmquant.model import F64Array, I64Array, Mask


class Regions:
    """Each method gives or takes one value for each region, and first one for what lies in none."""

    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        self._numbers, self._count = numbered(mask)
        self.sizes = self.sums(mask)

    def sums(self, values: NDArray[Any]) -> F64Array:
        """Of whole numbers, given for every cell."""
        at = np.flatnonzero(self._mask & (values > 0))
        return np.bincount(self._numbers.take(at), values.take(at), self._count).astype(np.float64)

    def have(self, share: float, cells: Mask) -> Mask:
        """Whether at least this share of a region is among these cells."""
        return np.asarray(self.sums(cells) >= share * self.sizes)

    def _along_sides(self) -> I64Array:
        numbers = self._numbers
        sides = numbers[0], numbers[-1], numbers[:, 0], numbers[:, -1]
        return np.array([np.bincount(side, minlength=self._count) for side in sides])

    def sides_reached(self) -> I64Array:
        """Of the picture's four."""
        return np.asarray(np.count_nonzero(self._along_sides(), axis=0))

    def on_border(self) -> F64Array:
        """The share of a region's outline that is the border of the picture."""
        border = self._along_sides().sum(axis=0)
        inner = self.sums(~shrunk(self._mask, 1))
        return np.asarray(border / np.maximum(border + inner, 1))

    def cells(self, chosen: Mask) -> Mask:
        """The cells of the chosen regions."""
        return chosen.take(self._numbers) & self._mask
