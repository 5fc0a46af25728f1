"""Measures candidates against their source, each at most once."""

import math
from collections.abc import Iterator, MutableMapping
from dataclasses import replace
from itertools import chain, count, islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kmquant import progress
from kmquant.analysis.drawn import INK_LEEWAY, limits
from kmquant.analysis.stats import Analysis
from kmquant.color.icc import is_measurable
from kmquant.color.profiles import in_srgb
from kmquant.errors import TargetError
from kmquant.metrics.spots import marks_error, patch_error
from kmquant.metrics.ssimulacra2 import LEAST_SIDE
from kmquant.metrics.verdict import worst_score
from kmquant.model import OPAQUE, Picture
from kmquant.pipeline.candidates import Candidate
from kmquant.pipeline.renderer import Renderer

#: A loss that nobody asked for may leave no patch that shows more. Butteraugli's 2 is the aim,
#: and this leaves room for the difference between the two measures.
_UNSEEN_PATCH = 1.85


def _stacked(pictures: tuple[Picture, ...]) -> Picture:
    if len(pictures) == 1:
        return pictures[0]
    frames = np.full((len(pictures), *pictures[0].frames.shape[1:3], 4), OPAQUE, np.uint8)
    for frame, picture in zip(frames, pictures, strict=True):
        frame[..., : picture.frames.shape[3]] = picture.frames[0]
    return replace(pictures[0], frames=frames)


def in_batches(
    pairs: Iterator[tuple[Picture, Picture]],
) -> Iterator[tuple[int, Picture, Picture]]:
    """The pairs of a source's and a result's frames, all of one size, as numbered pictures.

    Frames that are too small for the metric come several to a picture. A pair that only repeats the
    one before it is passed over.
    """
    first, last = next(pairs), None
    size = math.prod(math.ceil(LEAST_SIDE / side) for side in first[0].frames.shape[1:3])
    rest = chain([first], pairs)
    for number in count():
        if not (batch := [*islice(rest, size)]):
            return
        source, result = map(_stacked, zip(*batch, strict=True))
        if not (last and all(map(np.array_equal, last, (source.frames, result.frames)))):
            yield number, source, result
        last = source.frames, result.frames


class Measured(NamedTuple):
    """What one pass over a candidate's frames found."""

    spot: float  # the most that anything drawn has changed, in multiples of its tolerance
    by_batch: dict[int, float]  # the scores, as `in_batches` numbers them; empty until asked for


class Scores:
    """The score and the worst spot of each candidate for one renderer's source."""

    def __init__(self, renderer: Renderer, *, remember: bool = False) -> None:
        """Unless it is to `remember` them for a log, it does not keep candidates in memory."""
        self._renderer = renderer
        self.known: MutableMapping[Candidate, Measured] = {} if remember else WeakKeyDictionary()

    @property
    def has_drawing(self) -> bool:
        """Whether there is any worst spot to hold."""
        return self._renderer.has_drawing

    def _spot(self, analysis: Analysis, shown: Picture) -> float:
        picture, plan = analysis.picture, self._renderer.plan
        if analysis.visibility is None:
            return 0
        source = picture if shown.tags == picture.tags else in_srgb(picture)
        pair, allowed = (
            (source.frames[0], shown.frames[0]),
            limits(INK_LEEWAY, analysis.slack),
        )
        worst = marks_error(*pair, analysis.visibility, allowed)
        if analysis.grounds.is_photographed or not plan.goal.unasked:
            return worst
        return max(worst, patch_error(*pair) / _UNSEEN_PATCH)

    def _measured(self, candidate: Candidate, *, scored: bool) -> Measured:
        """One pass finds both, since making the frames again costs as much as measuring them."""
        known, frames = self.known.get(candidate), candidate.changed_frames
        if frames is None:
            return Measured(0, {0: 100.0})
        if known and (known.by_batch or not scored):
            return known
        progress.step("candidates")
        spots = [known.spot] if known else []

        def pairs() -> Iterator[tuple[Picture, Picture]]:
            for analysis, shown in zip(self._renderer.analyses, frames, strict=True):
                if not is_measurable(shown.tags) and scored:
                    raise TargetError("quality cannot be measured in HDR or unusual colour")
                if not known:
                    spots.append(self._spot(analysis, shown))
                yield analysis.picture, shown

        by_batch = {
            number: worst_score(source, result)
            for number, source, result in in_batches(pairs())
            if scored
        }
        self.known[candidate] = Measured(max(spots), by_batch)
        return self.known[candidate]

    def by_batch(self, candidate: Candidate) -> dict[int, float]:
        return self._measured(candidate, scored=True).by_batch

    def of(self, candidate: Candidate) -> float:
        """The candidate's worst SSIMULACRA2 score, over all frames and grounds."""
        return min(self.by_batch(candidate).values())

    def spot(self, candidate: Candidate) -> float:
        """The candidate's worst spot. Where the goal has a score, that is found on the way."""
        if not self.has_drawing:
            return 0
        return self._measured(candidate, scored=self._renderer.plan.goal.score is not None).spot
