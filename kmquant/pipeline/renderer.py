"""Makes candidates of one source, a frame at a time."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial, reduce
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.analysis.emphasis import Emphasised
from kmquant.analysis.stats import Analysis, ColorStats
from kmquant.dither.retouch import retouched
from kmquant.formats import writing
from kmquant.lazy import lazy
from kmquant.metrics.report import Measures
from kmquant.model import F32Array, IndexedImage, Picture, Tags, U8Array
from kmquant.palette.design import fewest_colors
from kmquant.palette.entries import Palette
from kmquant.palette.given import imposed
from kmquant.pipeline.candidates import Animation, Indexed, in_words
from kmquant.pipeline.plan import Plan
from kmquant.pipeline.prepare import fitted, prepared
from kmquant.pipeline.scenes import Scene, find_scenes, sharing_palettes
from kmquant.pipeline.still import exact_image, palette_for, quantized
from kmquant.recipe import Recipe
from kmquant.replay import Replay

#: An animation of up to this many pixels is decoded once. A longer one is, for every pass.
KEPT_PIXELS = 12_000_000


def _pixels(image: Picture | IndexedImage) -> int:
    return int(image.frames.shape[1] * image.frames.shape[2])


def _described(colors: int, recipe: Recipe) -> str:
    """The name of a recipe's candidate, for the log."""
    name = in_words(colors)
    if recipe.rate_weight != 1:
        name += f" at bit price {recipe.rate_weight:.2g}"
    if recipe.dither_share != 1:
        name += f" with {recipe.dither_share:.0%} dither"
    if colors > recipe.k:
        name += f" ({recipe.k}, and more for inks)"
    return name


class _Stretch(NamedTuple):
    """Some frames in a row that are made alike."""

    frames: int
    palette: Palette
    recipe: Recipe


class _Tally:
    """What a candidate's frames add up to."""

    def __init__(self, input_bytes: int) -> None:
        self.measures = Measures(input_bytes, 0, 3)
        self.frames = 0
        self.notes: dict[str, None] = {}

    def add(self, analysis: Analysis, image: IndexedImage) -> None:
        picture = analysis.picture
        whole = self.measures
        part = Measures.of(picture, image, 0)
        channels = max(whole.channels, part.channels)
        self.measures = Measures(whole.input_bytes, whole.error + part.error, channels)
        self.frames += 1
        self.notes |= dict.fromkeys(analysis.notes)


class Renderer:
    """Makes candidates of one source, and shares its analysis between them."""

    def __init__(self, source: Iterable[Picture], plan: Plan, input_bytes: int) -> None:
        """`source` yields the same frames on every pass, and its file has `input_bytes`."""
        self.plan = plan
        self.source = source
        self._input_bytes = input_bytes
        self._original = plan.original

    def under(self, plan: Plan) -> "Renderer":
        """A renderer of the same source for another plan."""
        return Renderer(self.source, plan, self._input_bytes)

    @lazy
    def analyses(self) -> Iterable[Analysis]:
        """Each frame as it is quantized, and as errors are measured against."""
        frames = Replay(self._analysed, lambda analysis: _pixels(analysis.picture), KEPT_PIXELS)
        return frames if self.plan.animated else list(frames)

    @lazy
    def has_drawing(self) -> bool:
        """Whether any frame has text, lines or panels."""
        return any(analysis.visibility is not None for analysis in self.analyses)

    @lazy
    def has_sure_inks(self) -> bool:
        """Whether what seems drawn really is. In a noisy still, a twig passes for a line."""
        return self.plan.animated or next(iter(self.analyses)).grounds.is_clean

    @lazy
    def tags(self) -> Tags:
        """Those of the frames as they are quantized."""
        return next(iter(self.analyses)).picture.tags

    def _analysed(self) -> Iterator[Analysis]:
        original = self.plan.original
        keeps_grain = self.plan.animated or self.plan.header.indexed
        is_smoothed = self.plan.recipe.smooths_grain and not keeps_grain
        for source, picture in prepared(self.source, self.plan):
            self._original = original and original._replace(converted=picture.tags != source.tags)
            analysis = Analysis(picture, self.plan.recipe)
            yield analysis.smoothed() if is_smoothed else analysis

    @lazy
    def _fixed(self) -> Palette | None:
        if not self.plan.settings.palette:
            return self.plan.shared
        return imposed(self.analyses, self.plan.recipe)

    @lazy
    def _scenes(self) -> list[Scene]:
        return find_scenes(self.analyses, self.plan)

    @lazy
    def stats(self) -> ColorStats:
        """The colours of the whole source."""
        parts = (scene.stats for scene in self._scenes)
        return reduce(lambda whole, part: whole.joined(part, self.plan.recipe), parts)

    def fewest_colors(self, recipe: Recipe) -> int:
        """The least k that is worth a try. With a fixed palette, k changes nothing."""
        return recipe.k if self._fixed else min(fewest_colors(self.stats, recipe), recipe.k)

    def request(self, measures: Measures | None = None) -> writing.Request:
        """What a writer is told of a candidate with these measures."""
        measures = measures or Measures(self._input_bytes, 0, 3)
        settings = self.plan.settings
        return writing.Request(measures, settings.effort, self._original, settings.bits)

    def _still(self, recipe: Recipe, tally: _Tally, emphasis: F32Array | None) -> Indexed:
        (analysis,) = self.analyses
        if not recipe.smooths_grain:
            analysis = analysis.with_grain
        if emphasis is not None:
            analysis = Emphasised(analysis, emphasis)
            recipe = recipe._replace(finer=tuning.Mending.finer_bins)
        format = self.plan.format
        exact = None if self._fixed else exact_image(analysis.picture, recipe, format)
        image = exact or quantized(analysis, recipe, format, self._fixed)
        tally.add(analysis, image)
        return Indexed.of(image, format, self.request(tally.measures), (*tally.notes,))

    def _frames(self, stretches: list[_Stretch], tally: _Tally) -> Iterator[IndexedImage]:
        """Each frame on the palette of its stretch. Each is also added to `tally`."""
        from kmquant.dither.screen import Screen  # which a still would load for nothing

        by_frame = chain.from_iterable(
            repeat(Screen(palette, recipe), frames) for frames, palette, recipe in stretches
        )
        for analysis, screen in zip(self.analyses, by_frame, strict=False):
            image = screen.show(analysis)
            tally.add(analysis, image)
            result, changes = fitted(image, self.plan.format)
            tally.notes |= dict.fromkeys(changes)
            yield result

    def _stretch(self, scene: Scene, recipe: Recipe) -> _Stretch:
        return _Stretch(scene.frames, palette_for(scene.stats, recipe, self.plan.format), recipe)

    def _stretches(self, recipe: Recipe) -> list[_Stretch]:
        if self._fixed:
            return [_Stretch(sys.maxsize, self._fixed, recipe)]
        scenes = sharing_palettes(self._scenes, recipe.k, self.plan)
        return [self._stretch(scene, recipe) for scene in scenes]

    def _animation(self, stretches: list[_Stretch], tally: _Tally) -> Indexed:
        """The frames are encoded as they are made, so that one pass gives bytes and figures."""
        format = self.plan.format
        images = Replay(partial(self._frames, stretches, tally), _pixels, KEPT_PIXELS)
        rest = iter(images)
        tables = list[U8Array]()
        first = next(rest)

        def noting_palettes() -> Iterator[IndexedImage]:
            for image in chain([first], rest):
                if not tables or not np.array_equal(tables[-1], image.colors):
                    tables.append(image.colors)
                yield image

        data = writing.encode_animation(noting_palettes(), format, self.request(tally.measures))
        notes = (*tally.notes,)
        if len(tables) > 1:
            notes += (f"{len(tables)} scenes, each with its own palette",)
        animation = Animation(images, tally.frames, tables)
        return Indexed(first, format, self.request(tally.measures), notes, animation, packed=data)

    def render(self, recipe: Recipe, emphasis: F32Array | None = None) -> Indexed:
        """The source on the plan's fixed palette, or else on those designed by this recipe.

        In a still, each tile gains the weight of its `emphasis`.
        """
        tally = _Tally(self._input_bytes)
        if self.plan.animated:
            made = self._animation(self._stretches(recipe), tally)
        else:
            made = self._still(recipe, tally, emphasis)
        name = _described(len(made.colors), recipe)
        return replace(made, name=name if emphasis is None else f"{name}, mended")

    def retouched(self, still: Indexed, spots: F32Array) -> Indexed | None:
        """A still on the same palette, with bits spent on its `spots`; None if that cannot help."""
        (analysis,) = self.analyses
        image = retouched(analysis, still.image, spots, self.plan.recipe.space)
        if image is None:
            return None
        tally = _Tally(self._input_bytes)
        tally.add(analysis, image)
        request = self.request(tally.measures)
        return replace(still, image=image, request=request, name=f"{still.name}, retouched")

    @property
    def scene_lengths(self) -> list[int]:
        """The frames in each scene that could have a recipe of its own."""
        return [] if self._fixed else [scene.frames for scene in self._scenes]

    def render_scenes(self, recipes: tuple[Recipe, ...]) -> Indexed:
        """An animation with one recipe for each of the `scene_lengths`."""
        stretches = list(map(self._stretch, self._scenes, recipes))
        made = self._animation(stretches, _Tally(self._input_bytes))
        return replace(made, name=f"up to {len(made.colors)} colours, by scene")
