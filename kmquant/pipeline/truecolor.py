"""The candidate for a still that no palette serves well enough, and the search for its step."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from kmquant.dither.lattice import MOST_STEP, is_on_lattice, on_lattice
from kmquant.formats import writing
from kmquant.formats.registry import Format
from kmquant.metrics.report import Measures, Report, figures
from kmquant.model import Picture
from kmquant.pipeline.candidates import Candidate
from kmquant.pipeline.judge import Judge
from kmquant.pipeline.renderer import Renderer
from kmquant.spool import Data

#: A photo loses about this much of its score for each level of the step.
_LOSS_PER_LEVEL = 1.3
_WORTH_ANOTHER_TRY = 1.3  # levels of the step
_DRAWN_GUESS = 7  # where the worst spot decides, and not the score


@dataclass(frozen=True, eq=False)
class Truecolor(Candidate):
    """Any number of colours, each rounded a little."""

    picture: Picture
    source: Picture
    format: Format
    request: writing.Request
    name: str = "truecolour"
    notes: tuple[str, ...] = ()
    lossless: bool = False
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
    def changed_frames(self) -> Iterable[Picture] | None:
        return None if self.picture is self.source else [self.picture]

    def scored(self, score: float) -> "Truecolor":
        measures = self.request.measures._replace(quality=score)
        return replace(self, request=self.request._replace(measures=measures), packed=self.data)


def _at_step(renderer: Renderer, step: int) -> Truecolor:
    plan, (analysis,) = renderer.plan, renderer.analyses
    source = picture = analysis.picture
    if step > 1:
        picture = replace(source, frames=on_lattice(analysis, step, plan.recipe)[None])
    is_exact = all(map(np.array_equal, picture.frames[0], source.frames[0]))  # row by row
    return Truecolor(
        source if is_exact else picture,
        source,
        plan.format,
        renderer.request(),
        f"truecolour in steps of {step}",
        (
            *source.notes,
            f"no palette would do, so it is {'lossless' if is_exact else 'truecolour'}",
        ),
        is_exact and renderer.is_untouched,
    )


def coarsest(renderer: Renderer, judge: Judge) -> Iterator[Truecolor]:
    """The candidate with the largest step that was found to meet the goal."""
    goal = renderer.plan.goal
    assert goal.score is not None
    passing, failing, candidate = 1, MOST_STEP + 1, None  # a step of 1 changes nothing
    guess = (100 - goal.score) / _LOSS_PER_LEVEL
    if goal.unasked and renderer.has_drawing:
        guess = min(guess, _DRAWN_GUESS)
    while failing - passing > 1:
        step = min(max(math.floor(guess), passing + 1), failing - 1)
        del candidate  # only one is held at a time
        candidate = _at_step(renderer, step)
        # Both the loss of score and the worst spot grow about in proportion to the step.
        lost = (100 - judge.scores.of(candidate)) / max(100 - goal.score, 0.01)
        guess = step / max(lost, judge.strain(candidate), 0.25)
        if lost > 1 or not judge.holds(candidate):
            failing = step
            continue
        passing = step
        if guess < step + _WORTH_ANOTHER_TRY:
            break
    if passing != step:
        del candidate
        candidate = _at_step(renderer, passing)
    # A second run has to recognize the result, or it would round it again.
    assert candidate is not None
    if passing > 1 and (goal.fallback == "none" or is_on_lattice(candidate.picture.frames[0])):
        yield candidate
    elif not goal.offers_lossless:
        yield _at_step(renderer, 1)
