"""The alternatives that the judge picks from, and what makes them."""

from dataclasses import dataclass
from functools import cached_property

from kmquant.analysis.stats import Analysis, ColorStats
from kmquant.dither.remap import remap
from kmquant.formats import writing
from kmquant.formats.registry import Format
from kmquant.metrics.report import Measures, Report, figures
from kmquant.model import IndexedImage, Picture
from kmquant.palette.design import design
from kmquant.palette.entries import Palette, imposed, tidied
from kmquant.pipeline.plan import Plan
from kmquant.pipeline.prepare import fitted, prepare
from kmquant.recipe import Recipe
from kmquant.settings import MAX_COLORS


@dataclass(frozen=True, eq=False)
class Candidate:
    """One possible result. It is encoded when its bytes are first asked for."""

    image: IndexedImage  # with nothing that the format cannot hold
    format: Format
    request: writing.Request
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        image: IndexedImage,
        format: Format,
        request: writing.Request,
        notes: tuple[str, ...] = (),
    ) -> "Candidate":
        """The candidate for any image, which is first fitted to the format."""
        image, changes = fitted(image, format)
        return cls(image, format, request, tuple(dict.fromkeys(notes + changes)))

    @cached_property
    def data(self) -> bytes:
        """The whole file."""
        return writing.encode(self.image, self.format, self.request)

    @property
    def figures(self) -> Report:
        """The report's fields that need no encoding."""
        return figures(self.image.frames.shape, self.image.colors, self.request.measures)

    def scored(self, score: float) -> "Candidate":
        """The same candidate, with its score in the report."""
        measures = self.request.measures._replace(quality=score)
        return Candidate(
            self.image, self.format, self.request._replace(measures=measures), self.notes
        )


def palette_for(stats: ColorStats, recipe: Recipe, format: Format) -> Palette:
    """The palette for one picture or for several, as `format` will store them.

    An animation marks unchanged pixels with a transparent entry, which is worth a colour: where
    the palette would be full without one, the last place is left free.
    """
    wanted = stats.animated and format.marks_unchanged and not stats.has_clear
    full = recipe.k == MAX_COLORS > len(recipe.settings.keep) and stats.colors is None
    return design(stats, recipe._replace(k=MAX_COLORS - 1) if wanted and full else recipe)


class Renderer:
    """Makes candidates of one picture, and shares its analysis between them."""

    def __init__(self, source: Picture, plan: Plan, input_bytes: int) -> None:
        """Prepare `source`, whose file has `input_bytes`, as the plan says."""
        self.plan, self.picture, self._input_bytes = plan, prepare(source, plan), input_bytes
        self._analysis = Analysis(self.picture, plan.recipe)
        given = plan.settings.palette
        self._fixed = imposed(self.picture, given) if given else plan.shared
        converted = self.picture.tags != source.tags
        self._original = plan.original and plan.original._replace(converted=converted)

    @property
    def stats(self) -> ColorStats:
        return self._analysis.stats

    def render(self, recipe: Recipe) -> Candidate:
        """The picture on the plan's fixed palette, or else on one designed by this recipe."""
        picture, plan = self.picture, self.plan
        palette = self._fixed or palette_for(self.stats, recipe, plan.format)
        indices = remap(self._analysis, palette, recipe)
        image = IndexedImage(indices, palette.colors, picture.tags, picture.timing)
        if not self._fixed:
            image = tidied(image, plan.settings.keep)
        measures = Measures.of(picture, image, self._input_bytes)
        request = writing.Request(measures, plan.settings.effort, self._original)
        return Candidate.of(image, plan.format, request, picture.notes)
