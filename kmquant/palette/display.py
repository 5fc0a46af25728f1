"""A given palette as a display shows it."""

from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.clustering.points import squared_distances
from kmquant.color.space import LUMA, Space
from kmquant.kernels.gamut import Gamut
from kmquant.machine import each_band
from kmquant.model import OPAQUE, ColorKeys, F64Array, I64Array, Mask, U8Array, pack, unpack
from kmquant.palette.gamut import are_grey


class Display(NamedTuple):
    """What a dither needs to know of a given palette, and of the source that is mapped to it."""

    colors: U8Array  # k x 4, as they are written
    shown: U8Array  # k x 4, as they are seen
    gamut: Gamut | None  # None if no entry is opaque, or each pixel just takes the nearest
    for_drawing: bool = False  # whether the source is drawn, and not mostly a photo
    plain: ColorKeys = np.zeros(0, np.uint32)  # the sorted colours of areas that get no dither
    space: Space = LUMA  # which weighs hue, and in which flat areas and letters choose entries

    @property
    def opaque(self) -> I64Array:
        """The numbers of the opaque entries."""
        return np.flatnonzero(self.colors[:, 3] == OPAQUE)

    @property
    def is_grey(self) -> Mask:
        """Which of the opaque entries are written as greys."""
        return are_grey(self.colors[self.opaque])

    @property
    def _moves(self) -> F64Array:
        """How far each luma moves when the source's tones are fitted."""
        return np.asarray(self.gamut.tones) - np.arange(256.0) if self.gamut else np.zeros(256)

    @property
    def keeps_tones(self) -> bool:
        """Whether the source lies within the range of the palette, to a level."""
        return bool(abs(self._moves).max() < 1)

    def fitted(self, pixels: U8Array) -> U8Array:
        """A copy of H x W x C pixels, in colours that the palette can mix."""
        result = pixels.copy()
        if gamut := self.gamut:
            each_band(lambda rows: gamut.fit(result[rows]), result.shape)
        return result

    def nearest(self, keys: ColorKeys) -> tuple[I64Array, F64Array]:
        """For N colours of the source, their nearest opaque entries and their squared distances.

        A colour is near if it would look like the entry, or if it is nearly what is written for it.
        An entry is passed over if it is far in `space`, and another is less so.
        """
        opaque = self.opaque
        colors = unpack(keys)
        moves = self._moves[np.rint(LUMA.points(colors)[:, 0]).astype(np.int64)]

        def distances_in(space: Space) -> F64Array:
            points = space.points(colors)
            from_written = squared_distances(points[:, None], space.points(self.colors[opaque]))
            points[:, 0] += moves
            from_shown = squared_distances(points[:, None], space.points(self.shown[opaque]))
            return np.asarray(np.minimum(from_written, from_shown))

        weighted = distances_in(self.space)
        most = np.maximum(weighted.min(axis=1, keepdims=True), tuning.Given.far_hue**2)
        distances = np.where(weighted <= most, distances_in(LUMA), np.inf)
        return opaque[distances.argmin(axis=1)], distances.min(axis=1)

    def exact(self) -> tuple[ColorKeys, U8Array]:
        """The sorted colours that always get one entry, and those entries.

        They are the entries' own. A source within the range may also have them as they are shown.
        """
        keys = pack(np.vstack([self.colors, self.shown]) if self.keeps_tones else self.colors)
        sorted_keys, first = np.unique(keys, return_index=True)
        return sorted_keys, (first % len(self.colors)).astype(np.uint8)
