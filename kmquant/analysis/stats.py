"""All that palette design needs to know of some pictures, in bounded memory."""

from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from operator import add

import numpy as np

from kmquant.analysis import drawn, texture
from kmquant.analysis.data import nine_patch_colors
from kmquant.analysis.edges import edge_sums
from kmquant.analysis.exact import distinct_colors
from kmquant.analysis.flats import NONE, FlatAreas, find_flats
from kmquant.analysis.histogram import Histogram, histogram, merge
from kmquant.kernels.histogram import Weights
from kmquant.model import ColorKeys, I64Array, Picture, U8Array, distinct
from kmquant.recipe import Recipe
from kmquant.settings import MAX_COLORS


@dataclass(frozen=True, eq=False)
class ColorStats:
    """The colours of one picture, or of several that will share a palette."""

    histogram: Histogram
    flats: FlatAreas
    colors: ColorKeys | None  # every colour, if a palette could hold them all
    animated: bool = False  # whether any of the pictures is
    edges: I64Array = field(default_factory=lambda: np.zeros(4, np.int64))  # as `edge_sums` adds
    marks: ColorKeys = field(default_factory=lambda: np.zeros(0, np.uint32))  # of nine-patches

    @cached_property
    def visible(self) -> Histogram:
        """The histogram without its transparent bin, and with similar colours together."""
        return self.histogram.select(self.histogram.keys != 0).in_z_order()

    @property
    def has_clear(self) -> bool:
        """Whether any pixel is fully transparent."""
        return len(self.visible.keys) < len(self.histogram.keys)

    def joined(self, other: "ColorStats", recipe: Recipe) -> "ColorStats":
        """The statistics of both sets of pictures, in as many bins as the recipe allows."""
        colors = None
        if self.colors is not None and other.colors is not None:
            union = distinct(self.colors, other.colors)
            colors = union if len(union) <= MAX_COLORS else None
        both = merge([self.histogram, other.histogram], recipe.budget.bins)
        return ColorStats(
            both,
            self.flats + other.flats,
            colors,
            self.animated or other.animated,
            self.edges + other.edges,
            distinct(self.marks, other.marks),
        )


class Analysis:
    """A picture with what has been measured of it, so that several candidates share the work."""

    def __init__(self, picture: Picture, recipe: Recipe) -> None:
        self.picture = picture
        self._recipe = recipe

    @cached_property
    def _flats(self) -> list[FlatAreas]:
        return [find_flats(frame) for frame in self.picture.frames]

    @cached_property
    def _drawn(self) -> list[U8Array | None]:
        return list(map(drawn.drawn_tiles, self.picture.frames, self._flats))

    @cached_property
    def levels(self) -> list[U8Array]:
        """For each frame, the texture level of each tile."""
        return list(map(texture.levels, self.picture.frames, self._drawn))

    @cached_property
    def support(self) -> list[U8Array | None]:
        """For each frame, `drawn.support`; None where it is a photo."""
        return [
            None if tiles is None else drawn.support(frame, tiles)
            for frame, tiles in zip(self.picture.frames, self._drawn, strict=True)
        ]

    def _weights(self, number: int) -> Weights:
        recipe = self._recipe
        if not recipe.perceptual:
            return Weights(support=self.support[number] if recipe.visual else None)
        tiles = texture.weights(self.levels[number], recipe.tuning)
        return Weights(tiles, self.support[number], drawn.weights(recipe.tuning))

    @cached_property
    def stats(self) -> ColorStats:
        frames, recipe = self.picture.frames, self._recipe
        stats = ColorStats(
            histogram(frames, map(self._weights, range(len(frames))), recipe.budget.bins),
            reduce(add, self._flats) if recipe.visual else NONE,
            distinct_colors(frames, MAX_COLORS),
            animated=len(frames) > 1,
            edges=reduce(add, map(edge_sums, frames)),
        )
        if stats.animated or (marks := nine_patch_colors(frames[0])) is None:
            return stats
        # The frame is to stay as it is, down to the colour that it hides.
        return replace(stats, marks=marks, edges=np.append(frames[0, 0, 0, :3], 1).astype(np.int64))
