"""Makes candidates of one source, a frame at a time."""

from collections.abc import Iterable, Iterator
from functools import partial, reduce
from itertools import chain, repeat

import numpy as np

from kmquant.analysis.stats import Analysis, ColorStats
from kmquant.formats import writing
from kmquant.lazy import lazy
from kmquant.metrics.report import Measures
from kmquant.model import IndexedImage, Picture, U8Array, reindexed
from kmquant.palette.entries import Palette, imposed
from kmquant.pipeline.candidates import Animation, Candidate
from kmquant.pipeline.plan import Plan
from kmquant.pipeline.prepare import fitted, prepared
from kmquant.pipeline.scenes import Scene, find_scenes
from kmquant.pipeline.still import exact_image, palette_for, quantized
from kmquant.recipe import Recipe
from kmquant.replay import Replay

#: An animation of up to this many pixels is decoded once. A longer one is, for every pass.
KEPT_PIXELS = 12_000_000


def _pixels(image: Picture | IndexedImage) -> int:
    return int(image.frames.shape[1] * image.frames.shape[2])


class _Tally:
    """What a candidate's frames add up to."""

    def __init__(self, input_bytes: int) -> None:
        self.measures, self.frames, self.exact = Measures(input_bytes, 0, 3), 0, True
        self.notes: dict[str, None] = {}

    def add(self, picture: Picture, image: IndexedImage) -> None:
        whole, part = self.measures, Measures.of(picture, image, 0)
        channels = max(whole.channels, part.channels)
        self.measures = Measures(whole.input_bytes, whole.error + part.error, channels)
        self.frames += 1
        self.notes |= dict.fromkeys(picture.notes)
        self.exact &= part.error == 0
        if self.exact and picture.has_alpha:  # the error takes no notice of colours under alpha 0
            self.exact = np.array_equal(reindexed(image.frames, image.colors), picture.frames)


class Renderer:
    """Makes candidates of one source, and shares its analysis between them."""

    def __init__(self, source: Iterable[Picture], plan: Plan, input_bytes: int) -> None:
        """`source` yields the same frames on every pass, and its file has `input_bytes`."""
        self.plan, self._source, self._input_bytes = plan, source, input_bytes
        self._untouched, self._original = not plan.header.deep, plan.original
        #: Each frame as it is quantized, and as errors are measured against.
        self.analyses: Iterable[Analysis] = Replay(
            self._analysed, lambda analysis: _pixels(analysis.picture), KEPT_PIXELS
        )
        if not plan.animated:
            self.analyses = [*self.analyses]

    def _analysed(self) -> Iterator[Analysis]:
        original = self.plan.original
        for source, picture in prepared(self._source, self.plan):
            self._untouched &= picture.frames is source.frames
            self._original = original and original._replace(converted=picture.tags != source.tags)
            yield Analysis(picture, self.plan.recipe)

    @lazy
    def _fixed(self) -> Palette | None:
        if not (given := self.plan.settings.palette):
            return self.plan.shared
        bits = self.plan.settings.bits
        palettes = (imposed(analysis.picture, given, bits) for analysis in self.analyses)
        return max(palettes, key=lambda palette: len(palette.colors))

    @lazy
    def _scenes(self) -> list[Scene]:
        return find_scenes(self.analyses, self.plan)

    @lazy
    def stats(self) -> ColorStats:
        """The colours of the whole source."""
        parts = (scene.stats for scene in self._scenes)
        return reduce(lambda whole, part: whole.joined(part, self.plan.recipe), parts)

    @lazy
    def plain(self) -> Candidate:
        """The candidate of the plan's own recipe."""
        return self.render(self.plan.recipe)

    def _request(self, tally: _Tally) -> writing.Request:
        return writing.Request(tally.measures, self.plan.settings.effort, self._original)

    def _still(self, recipe: Recipe, tally: _Tally) -> Candidate:
        (analysis,), format = self.analyses, self.plan.format
        exact = None if self._fixed else exact_image(analysis.picture, recipe, format)
        image = exact or quantized(analysis, recipe, format, self._fixed)
        tally.add(analysis.picture, image)
        lossless = tally.exact and self._untouched
        return Candidate.of(image, format, self._request(tally), (*tally.notes,), lossless=lossless)

    def _frames(
        self, recipe: Recipe, palettes: list[Palette], tally: _Tally
    ) -> Iterator[IndexedImage]:
        """Each frame on the palette of its scene. Each is also added to `tally`."""
        from kmquant.dither.screen import Screen

        screens = (Screen(palette, recipe) for palette in palettes)
        by_frame: Iterable[Screen] = (
            repeat(next(screens))
            if self._fixed
            else chain.from_iterable(map(repeat, screens, [scene.frames for scene in self._scenes]))
        )
        for analysis, screen in zip(self.analyses, by_frame, strict=False):
            image = screen.show(analysis)
            tally.add(analysis.picture, image)
            result, changes = fitted(image, self.plan.format)
            tally.notes |= dict.fromkeys(changes)
            tally.exact &= np.array_equal(result.colors, image.colors)
            yield result

    def _animation(self, recipe: Recipe, tally: _Tally) -> Candidate:
        """The frames are encoded as they are made, so that one pass gives bytes and figures."""
        format = self.plan.format
        palettes = (
            [self._fixed]
            if self._fixed
            else [palette_for(scene.stats, recipe, format) for scene in self._scenes]
        )
        images = Replay(partial(self._frames, recipe, palettes, tally), _pixels, KEPT_PIXELS)
        rest, tables = iter(images), list[U8Array]()
        first = next(rest)

        def noting_palettes() -> Iterator[IndexedImage]:
            for image in chain([first], rest):
                if not tables or not np.array_equal(tables[-1], image.colors):
                    tables.append(image.colors)
                yield image

        data = writing.encode_animation(noting_palettes(), format, self._request(tally))
        notes = (*tally.notes,)
        if len(tables) > 1:
            notes += (f"{len(tables)} scenes, each with its own palette",)
        lossless = tally.exact and self._untouched and tally.frames == self.plan.header.frames
        animation = Animation(images, tally.frames, tables, data)
        return Candidate(first, format, self._request(tally), notes, lossless, animation)

    def render(self, recipe: Recipe) -> Candidate:
        """The source on the plan's fixed palette, or else on those designed by this recipe."""
        make = self._animation if self.plan.animated else self._still
        return make(recipe, _Tally(self._input_bytes))
