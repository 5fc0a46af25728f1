"""Weighted colour histograms, with bins as fine as a budget allows.

A fixed bin size would be too coarse for a picture of narrow gamut, such as a grey one. Each
`level` drops one more bit, from blue, red and green in turn, and alpha goes with blue.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from kmquant.kernels.drawn import is_ink
from kmquant.kernels.histogram import Bins, Weights
from kmquant.lazy import lazy
from kmquant.machine import BAND_PIXELS, bands, in_threads
from kmquant.model import OPAQUE, ColorKeys, F64Array, I64Array, U8Array, unpack

T = TypeVar("T")

_SPREAD = np.array([int("000".join(f"{byte:08b}"), 2) for byte in range(256)], np.uint64)
_ALPHA_SHIFT = 24  # in a key, 0xAABBGGRR
_ROW_BITS = 32  # a bin's number rides below its place on the curve, so that one sort orders both
_ROW_MASK = (1 << _ROW_BITS) - 1


def are_opaque(keys: ColorKeys) -> np.typing.NDArray[np.bool_]:
    """Whether each of these colours is fully opaque."""
    return np.asarray(keys >> _ALPHA_SHIFT == OPAQUE)


def _mask(level: int) -> int:
    """The bits of a key that tell bins apart at this level."""
    drops = ((level + 1) // 3, level // 3, (level + 2) // 3, (level + 2) // 3)
    return sum((0xFF << drop & 0xFF) << 8 * channel for channel, drop in enumerate(drops))


@dataclass(frozen=True, eq=False, repr=False)
class Histogram:
    """Bins that hold their pixels' true mean. Transparent and opaque pixels keep to their own."""

    keys: ColorKeys
    sums: I64Array
    level: int
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def derived(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gives, which is worked out once for each `key`. Callers leave it as it is."""
        if key not in self._derived:
            self._derived[key] = make()
        value: T = self._derived[key]
        return value

    @property
    def counts(self) -> I64Array:
        return self.sums[:, 0]

    @lazy
    def weights(self) -> F64Array:
        return self.sums[:, 1].astype(np.float64)

    @property
    def solids(self) -> I64Array:
        """How many of each bin's pixels lie inside a shape or a ground, near something drawn."""
        return self.sums[:, 6]

    @property
    def visibility(self) -> U8Array:
        """The most that any of each bin's pixels has, as `drawn.visibility` counts it."""
        return self.sums[:, 7].astype(np.uint8)

    @lazy
    def is_edge(self) -> np.typing.NDArray[np.bool_]:
        """Whether each bin is drawn, and only ever as the blend at an edge."""
        return np.asarray((self.visibility > 0) & ~is_ink(self.visibility))

    @lazy
    def opaque(self) -> np.typing.NDArray[np.bool_]:
        return are_opaque(self.keys)

    @lazy
    def means(self) -> F64Array:
        """N x 4 RGBA, not premultiplied."""
        _, weights, *colors, alpha = self.sums.T[:6].astype(np.float64, order="C")
        return np.array([*(color / np.maximum(alpha, 1) for color in colors), alpha / weights]).T

    def part(self, *, opaque: bool) -> "Histogram":
        """The opaque bins, or the others."""
        wanted = self.opaque == opaque
        return self if wanted.all() else self.derived(("part", opaque), lambda: self.select(wanted))

    def select(self, rows: np.typing.NDArray[np.bool_] | I64Array) -> "Histogram":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        return Histogram(self.keys.take(rows), self.sums.take(rows, axis=0), self.level)

    def scaled(self, times: int) -> "Histogram":
        """As if each pixel were there so many `times`."""
        sums = self.sums.copy()
        sums[:, :-1] *= times
        return Histogram(self.keys, sums, self.level)

    def coarsened(self, limit: int) -> "Histogram":
        """At most `limit` bins."""
        if len(self.keys) <= limit:
            return self
        return self.derived(("coarse", limit), lambda: merge([self], limit, self.level + 1, step=1))

    def in_z_order(self) -> "Histogram":
        """Sorted along a Z-order curve, which puts similar colours together."""
        r, g, b, a = _SPREAD.take(unpack(self.keys).T)
        interleaved = a << 3 | g << 2 | r << 1 | b
        places = np.sort(interleaved << _ROW_BITS | np.arange(len(r), dtype=np.uint64))
        return self.select((places & _ROW_MASK).astype(np.int64))


EMPTY = Histogram(np.zeros(0, np.uint32), np.zeros((0, 8), np.int64), 0)


def _fill(parts: list[Histogram], limit: int, level: int, step: int) -> tuple[Bins, int]:
    while True:
        bins = Bins(limit, _mask(level))
        if all(bins.add_bins(part.keys, part.sums) for part in parts):
            return bins, level
        level += step


def merge(parts: list[Histogram], limit: int, level: int = 0, step: int = 3) -> Histogram:
    """One histogram of at most `limit` bins, no finer than `level` or any of its parts."""
    bins, level = _fill(parts, limit, max(level, *(part.level for part in parts)), step)
    return Histogram(*bins.contents(), level)


def _of_band(pixels: U8Array, weights: Weights, limit: int) -> Histogram:
    count = pixels.shape[0] * pixels.shape[1]
    limit = min(limit, count)
    bins = Bins(limit, _mask(0))
    level = 0
    done = 0
    while (done := bins.add_pixels(pixels, weights, done)) < count:
        bins, level = _fill([Histogram(*bins.contents(), level)], limit, level + 3, 3)
    return Histogram(*bins.contents(), level)


def histogram(pixels: U8Array, weights: Weights, limit: int, step: int = 1) -> Histogram:
    """H x W x C pixels, with their `weights`, in at most `limit` bins.

    With a `step`, only every so many rows are read, and each stands for that many.
    """

    def of_rows(rows: slice) -> Histogram:
        own = weights.of_rows(rows)
        if step == 1:
            return _of_band(pixels[rows], own, limit)
        return _of_band(pixels[rows][::step].copy(), own.thinned(step), limit).scaled(step)

    height, width, _ = pixels.shape
    parts = in_threads(of_rows, bands(height, width, step * BAND_PIXELS))
    return reduce(lambda whole, part: merge([whole, part], limit), parts)
