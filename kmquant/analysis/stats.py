"""All that palette design needs to know of some pictures, in bounded memory."""

from dataclasses import dataclass, field, replace

import numpy as np

from kmquant.analysis import drawn, texture
from kmquant.analysis.drawn_tiles import drawn_tiles
from kmquant.analysis.edges import edge_sums
from kmquant.analysis.exact import distinct_colors
from kmquant.analysis.flats import NONE, FlatAreas, find_flats
from kmquant.analysis.histogram import Histogram, histogram, merge
from kmquant.analysis.nine_patch import nine_patch_colors
from kmquant.kernels.histogram import Weights
from kmquant.lazy import lazy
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

    @lazy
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
    """A still, or one frame, with what has been measured of it. Its candidates share the work."""

    def __init__(self, picture: Picture, recipe: Recipe) -> None:
        self.picture, self.pixels = picture, picture.frames[0]
        self._recipe = recipe

    @lazy
    def _flats(self) -> FlatAreas:
        return find_flats(self.pixels)

    @lazy
    def _drawn(self) -> U8Array | None:
        return drawn_tiles(self.pixels, self._flats)

    @lazy
    def levels(self) -> U8Array:
        """The texture level of each tile."""
        return texture.levels(self.pixels, self._drawn)

    @lazy
    def visibility(self) -> U8Array | None:
        """H x W, as `drawn.visibility` gives it; None for a photo."""
        tiles = self._drawn
        return None if tiles is None else drawn.visibility(self.pixels, tiles, self._recipe.tuning)

    def _weights(self) -> Weights:
        recipe = self._recipe
        if not recipe.perceptual:
            return Weights(visibility=self.visibility if recipe.visual else None)
        tiles = texture.weights(self.levels, recipe.tuning)
        return Weights(tiles, self.visibility, drawn.weights(recipe.tuning))

    @lazy
    def stats(self) -> ColorStats:
        pixels, recipe = self.pixels, self._recipe
        stats = ColorStats(
            histogram(pixels, self._weights(), recipe.budget.bins),
            self._flats if recipe.visual else NONE,
            distinct_colors(pixels, MAX_COLORS),
            edges=edge_sums(pixels),
        )
        if (marks := nine_patch_colors(pixels)) is None:
            return stats
        # The frame is to stay as it is, down to the colour that it hides.
        return replace(stats, marks=marks, edges=np.array([*pixels[0, 0, :3], 1], np.int64))
