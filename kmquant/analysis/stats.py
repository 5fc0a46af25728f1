"""All that palette design needs to know of some pictures, in bounded memory."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from kmquant import tuning
from kmquant.analysis import drawn, texture
from kmquant.analysis.exact import distinct_colors
from kmquant.analysis.flats import NONE, FlatAreas, find_flats, sampled, sampling_step
from kmquant.analysis.grain import without_grain
from kmquant.analysis.grounds import Grounds, find_grounds
from kmquant.analysis.hidden import Hidden
from kmquant.analysis.histogram import EMPTY, Histogram, histogram, merge
from kmquant.analysis.marks import Marks, Tiles, find_marks
from kmquant.analysis.nine_patch import nine_patch_colors
from kmquant.kernels.histogram import Weights
from kmquant.kernels.measure import TILE
from kmquant.lazy import lazy
from kmquant.model import ColorKeys, Mask, Picture, U8Array, distinct
from kmquant.recipe import Recipe
from kmquant.settings import MAX_COLORS

if TYPE_CHECKING:
    from kmquant.analysis.scan.page import Page

_SAMPLES = 1 << 16  # pixels, which are plenty for the few entries of a poster


@dataclass(frozen=True, eq=False, repr=False)
class ColorStats:
    """The colours of one picture, or of several that will share a palette."""

    histogram: Histogram
    flats: FlatAreas
    colors: ColorKeys | None  # every colour, if a palette could hold them all
    animated: bool = False  # whether any of the pictures is
    #: How many transparent pixels hide one colour, and that colour as `Hidden.color` gives it.
    hidden: tuple[int, int] = 0, 0
    marks: ColorKeys = field(default_factory=lambda: np.zeros(0, np.uint32))  # of nine-patches
    rendered: bool = False  # whether all of the pictures are drawings with no noise
    slack: int = 0  # as `drawn.slack` gives it; of several pictures, the most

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
            _most_hidden(self.hidden, other.hidden),
            distinct(self.marks, other.marks),
            self.rendered and other.rendered,
            max(self.slack, other.slack),
        )


def _most_hidden(first: tuple[int, int], second: tuple[int, int]) -> tuple[int, int]:
    """A palette has one transparent entry, so the colour of more pixels wins."""
    return (first[0] + second[0], first[1]) if first[1] == second[1] else max(first, second)


class Analysis:
    """A still, or one frame, with what has been measured of it. Its candidates share the work."""

    def __init__(self, picture: Picture, recipe: Recipe, smoothed: U8Array | None = None) -> None:
        #: What results are measured against.
        self.picture = picture
        #: What is quantized and analysed: its H x W x C pixels, or those `smoothed`.
        self.pixels = picture.frames[0] if smoothed is None else smoothed
        self._recipe = recipe
        self._is_smoothed = smoothed is not None

    def smoothed(self) -> "Analysis":
        """The analysis of the same picture without its faint grain, if it is a drawing with any."""
        if self._colors is not None or not (self.picture.has_alpha or self.grounds.is_drawing):
            return self
        pixels = without_grain(self.pixels, self._tiles)
        return self if pixels is None else Analysis(self.picture, self._recipe, pixels)

    @property
    def with_grain(self) -> "Analysis":
        """The analysis of the picture's very pixels."""
        return self._unsmoothed if self._is_smoothed else self

    @lazy
    def _unsmoothed(self) -> "Analysis":
        return Analysis(self.picture, self._recipe)

    @lazy
    def _flats(self) -> FlatAreas:
        return find_flats(self.pixels)

    @lazy
    def _colors(self) -> ColorKeys | None:
        return distinct_colors(self.pixels, MAX_COLORS)

    def has_at_most(self, colors: int) -> bool:
        """Whether it has no more distinct colours than this, which is at most 256."""
        return self._colors is not None and len(self._colors) <= colors

    @lazy
    def grounds(self) -> Grounds:
        return find_grounds(self.pixels, self._flats)

    @property
    def slack(self) -> int:
        return drawn.slack(self.grounds.noise, photographed=self.grounds.is_photographed)

    @lazy
    def _tiles(self) -> Tiles:
        return Tiles.of(self.pixels)

    @lazy
    def _marks(self) -> Marks | None:
        grounds = self.grounds
        return find_marks(self._tiles, grounds) if grounds.noise or grounds.are_flat else None

    @property
    def drawn(self) -> U8Array | None:
        """1 for each tile that holds text, lines or edges; None for a photo."""
        return self._marks.drawn if self._marks else None

    @property
    def photos(self) -> Mask | None:
        """Which tiles belong to photos, if anything is drawn beside them."""
        return self._marks.photos if self._marks else None

    @property
    def is_dense(self) -> bool:
        """Whether it is a drawing for a dense screen, which pages show at half its size."""
        grounds = self.grounds
        is_wide = self.pixels.shape[1] >= tuning.Dense.least_width
        return is_wide and not (grounds.is_photo or grounds.is_photographed)

    @lazy
    def levels(self) -> U8Array:
        """The texture level of each tile."""
        return texture.levels(self.pixels, self.drawn)

    @lazy
    def visibility(self) -> U8Array | None:
        """H x W, as `drawn.visibility` gives it; None for a photo."""
        if self.drawn is None:
            return None
        return drawn.visibility(self.pixels, self.drawn, self.grounds.noise, dense=self.is_dense)

    @lazy
    def page(self) -> "Page":
        """What `--scan` makes of it."""
        from kmquant.analysis.scan.page import find_page

        return find_page(self.pixels)

    @property
    def notes(self) -> tuple[str, ...]:
        """For the report."""
        return self.picture.notes + (self.page.notes if self._recipe.settings.scan else ())

    def _poster_histogram(self) -> Histogram:
        """Strokes count for the most. Of an opaque photo, a sample will do."""
        pixels = self.pixels
        visibility = self.visibility
        grounds = self.grounds
        recipe = self._recipe
        is_sampled = grounds.is_photo and not self.picture.has_alpha
        step = sampling_step(pixels, _SAMPLES) if is_sampled else 1
        if step > 1:
            pixels = sampled(pixels, step)
            visibility = None if visibility is None else visibility[::step, ::step].copy()
        by_visibility, plain = drawn.poster_weights(grounds.noise)
        tiles = np.full([-(-side // TILE) for side in pixels.shape[:2]], plain, np.uint8)
        weights = Weights(tiles, visibility, by_visibility, in_run=plain)
        limit = recipe.budget.bins
        if grounds.is_photo:  # it has no inks, whose colours finer bins would keep exact
            limit = limit * max(recipe.k, 8) // 32
        return histogram(pixels, weights, limit).scaled(step * step)

    @lazy
    def fine_histogram(self) -> Histogram:
        """In the bins that mending needs, to tell an ink from the colours that are close to it."""
        return self._histogram(tuning.Mending.finer_bins * self._recipe.budget.bins)

    def _histogram(self, bins: int) -> Histogram:
        recipe = self._recipe
        if recipe.poster:
            return self._poster_histogram()
        if not recipe.perceptual:
            return histogram(self.pixels, Weights(), bins)
        weights = Weights(texture.weights(self.levels), self.visibility, drawn.weights())
        is_large = self.pixels[..., 0].size >= tuning.Sampling.large_photo
        is_sampled = is_large and self.grounds.is_photo and not self.picture.has_alpha
        return histogram(self.pixels, weights, bins, tuning.Sampling.row_step if is_sampled else 1)

    @lazy
    def stats(self) -> ColorStats:
        pixels = self.pixels
        recipe = self._recipe
        if recipe.settings.scan:  # its palette is made of its pens, whatever the pixels were
            return ColorStats(EMPTY, self.page.pens, None)
        hidden = Hidden(pixels)
        marks = nine_patch_colors(pixels)
        return ColorStats(
            self._histogram(recipe.budget.bins),
            self._flats if recipe.visual else NONE,
            self._colors,
            hidden=(hidden.count, hidden.color),
            marks=NONE.keys if marks is None else marks,
            rendered=recipe.visual and self.grounds.is_rendered,
            slack=self.slack if recipe.visual else 0,
        )
