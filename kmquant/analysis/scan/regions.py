"""The regions of a mask, and figures for each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kmquant.analysis.filters import numbered, shrunk
from kmquant.model import F64Array, I64Array, Mask


class Regions:
    """Each method gives or takes one value for each region, and first one for what lies in none."""

    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        self._numbers, self._count = numbered(mask)
        # The regions are wide, so they are worked on by their runs of cells, and not cell by cell.
        flat = self._numbers.ravel()
        self._starts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
        self._lengths = np.diff(self._starts, append=len(flat))
        self._of_run = flat[self._starts]
        self.sizes = self._totals(self._lengths)

    def _totals(self, by_run: I64Array) -> F64Array:
        totals = np.bincount(self._of_run, by_run * (self._of_run > 0), self._count)
        return np.asarray(totals, np.float64)

    def sums(self, values: NDArray[Any]) -> F64Array:
        """Of whole numbers, given for every cell."""
        return self._totals(np.add.reduceat(values.ravel(), self._starts, dtype=np.int64))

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
        by_run = chosen[self._of_run] & (self._of_run > 0)
        return np.asarray(by_run.repeat(self._lengths).reshape(self._mask.shape))
