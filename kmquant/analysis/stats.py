"""All that palette design needs to know of some pictures, in bounded memory."""

from dataclasses import dataclass
from functools import cached_property

from kmquant.analysis import texture
from kmquant.analysis.flats import NONE, FlatAreas, find_flats
from kmquant.analysis.histogram import Histogram, distinct_colors, histogram, merge
from kmquant.model import ColorKeys, Picture, U8Array, distinct
from kmquant.recipe import Recipe
from kmquant.settings import MAX_COLORS


@dataclass(frozen=True, eq=False)
class ColorStats:
    """The colours of one picture, or of several that will share a palette."""

    histogram: Histogram
    flats: FlatAreas
    colors: ColorKeys | None  # every colour, if a palette could hold them all
    animated: bool = False  # whether any of the pictures is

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
        return ColorStats(both, self.flats + other.flats, colors, self.animated or other.animated)


class Analysis:
    """A picture with what has been measured of it, so that several candidates share the work."""

    def __init__(self, picture: Picture, recipe: Recipe) -> None:
        self.picture = picture
        self._recipe = recipe

    @cached_property
    def levels(self) -> list[U8Array]:
        """For each frame, the texture level of each tile."""
        return [texture.levels(frame) for frame in self.picture.frames]

    @cached_property
    def stats(self) -> ColorStats:
        frames, recipe = self.picture.frames, self._recipe
        weights = (
            texture.weights(self.levels[number], recipe.tuning) if recipe.perceptual else None
            for number in range(len(frames))
        )
        return ColorStats(
            histogram(frames, weights, recipe.budget.bins),
            sum(map(find_flats, frames), NONE) if recipe.visual else NONE,
            distinct_colors(frames, MAX_COLORS),
            animated=len(frames) > 1,
        )
