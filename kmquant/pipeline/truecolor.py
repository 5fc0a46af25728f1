"""The candidate for a still that no palette serves well enough."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from kmquant import tuning
from kmquant.dither.lattice import is_on_lattice, on_lattice
from kmquant.formats import writing
from kmquant.formats.registry import Format
from kmquant.metrics.report import Measures, Report, figures
from kmquant.model import Picture
from kmquant.pipeline.candidates import Candidate
from kmquant.pipeline.renderer import Renderer
from kmquant.spool import Data


@dataclass(eq=False, repr=False)
class Truecolor(Candidate):
    """Any number of colours, each rounded a little."""

    picture: Picture
    source: Picture
    format: Format
    request: writing.Request
    name: str = "truecolour"
    notes: tuple[str, ...] = ()
    packed: Data | None = None  # the file, if it has been made already

    def encode(self) -> Data:
        return self.packed or writing.encode_truecolor(self.picture, self.format, self.request)

    @property
    def figures(self) -> Report:
        given = self.request.measures
        measured = Measures.between(self.source, self.picture, given.input_bytes)
        return figures(
            self.picture.frames.shape[:3], None, measured._replace(quality=given.quality)
        )

    @property
    def shown_frames(self) -> Iterable[Picture]:
        return [self.picture]

    @property
    def is_changed(self) -> bool:
        return self.picture is not self.source

    @property
    def is_bulky(self) -> bool:
        return True

    @property
    def wears_down(self) -> bool:
        return self.is_changed and not is_on_lattice(self.picture.frames[0])

    def scored(self, score: float) -> "Truecolor":
        measures = self.request.measures._replace(quality=score)
        return replace(self, request=self.request._replace(measures=measures), packed=self.data)


def at_step(renderer: Renderer, step: int) -> Truecolor:
    """The renderer's still, rounded to multiples of `step`."""
    plan = renderer.plan
    (analysis,) = renderer.analyses
    source = analysis.picture
    picture = source
    if step > 1:
        if step <= tuning.Grain.kept_at_step:
            analysis = analysis.with_grain
        rounded = on_lattice(analysis, step, plan.recipe)
        if not all(map(np.array_equal, rounded, source.frames[0])):  # row by row, to stop early
            picture = replace(source, frames=rounded[None])
    is_lossless = picture is source and not plan.header.deep
    note = f"no palette would do, so it is {'lossless' if is_lossless else 'truecolour'}"
    name = f"truecolour in steps of {step}"
    return Truecolor(picture, source, plan.format, renderer.request(), name, (*source.notes, note))
