"""All that palette design needs to know of some pictures, in bounded memory."""

from dataclasses import dataclass
from functools import cached_property

from kmquant.color import texture
from kmquant.color.flats import NONE, Flats, find_flats
from kmquant.color.histogram import Histogram, distinct_colors, histogram, merge
from kmquant.color.recipe import Recipe
from kmquant.model import Bytes, Keys, Picture, distinct
from kmquant.settings import MAX_COLORS


@dataclass(frozen=True, eq=False)
class Survey:
    histogram: Histogram
    flats: Flats
    colors: Keys | None  # every colour, if a palette could hold them all

    @cached_property
    def visible(self) -> Histogram:
        return self.histogram.select(self.histogram.keys != 0).in_z_order()

    @property
    def has_clear(self) -> bool:
        return len(self.visible.keys) < len(self.histogram.keys)

    def joined(self, other: "Survey", recipe: Recipe) -> "Survey":
        """The survey of both sets of pictures."""
        colors = None
        if self.colors is not None and other.colors is not None:
            union = distinct(self.colors, other.colors)
            colors = union if len(union) <= MAX_COLORS else None
        both = merge([self.histogram, other.histogram], recipe.work.bins)
        return Survey(both, self.flats + other.flats, colors)


class Subject:
    """A picture with what has been measured of it, so that several tries share the work."""

    def __init__(self, picture: Picture, recipe: Recipe) -> None:
        self.picture = picture
        self._recipe = recipe

    @cached_property
    def levels(self) -> list[Bytes]:
        return [texture.levels(frame) for frame in self.picture.frames]

    @cached_property
    def survey(self) -> Survey:
        frames, recipe = self.picture.frames, self._recipe
        weights = map(texture.weights, self.levels) if recipe.perceptual else [None] * len(frames)
        return Survey(
            histogram(frames, weights, recipe.work.bins),
            sum(map(find_flats, frames), NONE) if recipe.visual else NONE,
            distinct_colors(frames, MAX_COLORS),
        )
