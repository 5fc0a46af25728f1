"""The alternatives that the judge picks from, and what makes them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kmquant.analysis.stats import Analysis, ColorStats
from kmquant.formats import writing
from kmquant.formats.registry import Format
from kmquant.metrics.report import Measures, Report, figures
from kmquant.model import IndexedImage, Picture
from kmquant.palette.entries import imposed
from kmquant.pipeline.plan import Plan
from kmquant.pipeline.prepare import fitted, prepare
from kmquant.pipeline.still import exact_image, quantized
from kmquant.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Candidate:
    """One possible result. It is encoded when its bytes are first asked for."""

    image: IndexedImage  # with nothing that the format cannot hold
    format: Format
    request: writing.Request
    notes: tuple[str, ...] = ()
    lossless: bool = False  # whether every sample of the source is as it was

    @classmethod
    def of(
        cls,
        image: IndexedImage,
        format: Format,
        request: writing.Request,
        notes: tuple[str, ...] = (),
        *,
        lossless: bool = False,
    ) -> "Candidate":
        """The candidate for any image, which is first fitted to the format."""
        result, changes = fitted(image, format)
        lossless = lossless and np.array_equal(result.colors, image.colors)
        return cls(result, format, request, tuple(dict.fromkeys(notes + changes)), lossless)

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
        return replace(self, request=self.request._replace(measures=measures))


class Renderer:
    """Makes candidates of one picture, and shares its analysis between them."""

    def __init__(self, source: Picture, plan: Plan, input_bytes: int) -> None:
        """Prepare `source`, whose file has `input_bytes`, as the plan says."""
        self.plan, self.picture, self._input_bytes = plan, prepare(source, plan), input_bytes
        self.analysis = Analysis(self.picture, plan.recipe)
        given = plan.settings.palette
        self._fixed = imposed(self.picture, given) if given else plan.shared
        self._untouched = self.picture.frames is source.frames and not plan.header.deep
        converted = self.picture.tags != source.tags
        self._original = plan.original and plan.original._replace(converted=converted)

    @property
    def stats(self) -> ColorStats:
        return self.analysis.stats

    @cached_property
    def plain(self) -> Candidate:
        """The candidate of the plan's own recipe."""
        return self.render(self.plan.recipe)

    def render(self, recipe: Recipe) -> Candidate:
        """The picture on the plan's fixed palette, or else on one designed by this recipe."""
        picture, plan = self.picture, self.plan
        exact = None if self._fixed else exact_image(picture, recipe, plan.format)
        image = exact or quantized(self.analysis, recipe, plan.format, self._fixed)
        measures = Measures.of(picture, image, self._input_bytes)
        # The error takes no notice of colours under alpha 0.
        same = exact or (measures.error == 0 and image.colors[:, 3].all())
        request = writing.Request(measures, plan.settings.effort, self._original)
        lossless = bool(same) and self._untouched
        return Candidate.of(image, plan.format, request, picture.notes, lossless=lossless)
