"""Predicts the size of an animation from a sample of its frames.

A file is about one whole frame, and then a change for each further one. So the sample is of pairs:
a frame, and the one that would follow it at each frame rate that may be chosen. They give the
bytes that motion costs, and the motion itself is measured on all frames: in a screen recording,
most of it lies in a few.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from kmquant import tuning
from kmquant.formats import writing
from kmquant.model import Picture
from kmquant.pipeline.candidates import Indexed
from kmquant.pipeline.cuts import Cut, lower_rates, own_rate
from kmquant.pipeline.plan import Plan, for_prepared
from kmquant.pipeline.prepare import prepare, retimed
from kmquant.pipeline.renderer import Renderer
from kmquant.pipeline.trial import Trial, Trials
from kmquant.recipe import Recipe

_FRAMES_A_PAIR = 16
_FEWEST_PAIRS = 3
_MOST_PAIRS = 8
_HELD_PIXELS = 40_000_000
_STRIDE = 6  # motion is counted on every sixth pixel
_JITTER = Fraction(1, 100)  # GIF's delays have been rounded to this


def _thumbnail(frame: Picture) -> NDArray[np.int16]:
    return frame.frames[0, ::_STRIDE, ::_STRIDE, 1].astype(np.int16)


class _Moment(NamedTuple):
    time: Fraction
    thumbnail: NDArray[np.int16]

    def is_due(self, now: "_Moment", rate: float | None) -> bool:
        """Whether the frame of `now` is late enough to follow this one at that rate."""
        return rate is None or now.time - self.time + _JITTER >= 1 / rate

    def motion(self, now: "_Moment") -> float:
        """The share of the picture that has changed."""
        return float(np.mean(abs(now.thumbnail - self.thumbnail) > tuning.Fitting.noise))


class _Spot(NamedTuple):
    moment: _Moment
    first: Picture
    following: dict[float | None, tuple[Picture, float]]  # at each rate, with its motion

    def second(self, rate: float | None) -> tuple[Picture, float]:
        return self.following.get(rate, (self.first, 0))


class Sample:
    """Pairs of frames from all over an animation, taken in one pass."""

    def __init__(self, source: Iterable[Picture], plan: Plan) -> None:
        """The pairs are for the plan's own frame rate, and for each lower one that it allows."""
        rates = lower_rates(plan)
        self._plan = plan
        self._spots = list[_Spot]()
        self._by_cut: dict[Cut, list[Trials]] = {}
        self._by_choice: dict[tuple[Cut, Recipe], list[float]] = {}
        self._motions = {rate: list[float]() for rate in (None, *rates)}  # of each frame
        time = Fraction(0)
        for number, frame in enumerate(retimed(source, plan)):
            now = _Moment(time, _thumbnail(frame))
            if number == 0:
                self.size = prepare(frame, plan).frames.shape[2:0:-1]
                places = self._places(len(rates) + 2)
                shown = dict.fromkeys(self._motions, now)
            for rate, last in shown.items():
                if number and last.is_due(now, rate):
                    self._motions[rate].append(last.motion(now))
                    shown[rate] = now
            self._take(frame, now, starts_pair=number in places)
            time += frame.timing.shown_for

    def _places(self, held_each: int) -> set[int]:
        """The numbers of the frames that start a pair: the first, and the rest evenly spread."""
        settings = self._plan.settings
        header = self._plan.header
        rate = own_rate(self._plan)
        shown = min(settings.fps or math.inf, 50) / rate if rate else 1
        frames = max(int(header.frames * min(shown, 1)), 1)
        room = _HELD_PIXELS // (held_each * math.prod(self.size))
        count = max(min(frames // _FRAMES_A_PAIR, _MOST_PAIRS, room), _FEWEST_PAIRS)
        return {frames * number // count for number in range(count)}

    def _take(self, frame: Picture, now: _Moment, *, starts_pair: bool) -> None:
        due = [
            (spot, rate)
            for spot in self._spots
            for rate in self._motions
            if rate not in spot.following and spot.moment.is_due(now, rate)
        ]
        if due or starts_pair:
            picture = prepare(frame, self._plan)
            for spot, rate in due:
                spot.following[rate] = picture, spot.moment.motion(now)
            if starts_pair:
                self._spots.append(_Spot(now, picture, {}))

    def _pairs(self, cut: Cut) -> list[Trials]:
        if cut not in self._by_cut:
            plan = for_prepared(self._plan, resize=cut.size)
            plan = plan._replace(header=plan.header._replace(frames=2))
            pairs = [[spot.first, spot.second(cut.fps)[0]] for spot in self._spots]
            self._by_cut[cut] = [Trials(Renderer(pair, plan, 0)) for pair in pairs]
        return self._by_cut[cut]

    def trials(self, cut: Cut, recipe: Recipe) -> list[Trial]:
        """What becomes of each pair."""
        return [pair.by(recipe) for pair in self._pairs(cut)]

    def _rendered(self, cut: Cut, recipe: Recipe) -> list[Indexed]:
        return [cast(Indexed, trial.candidate) for trial in self.trials(cut, recipe)]

    def _estimates(self, cut: Cut, recipe: Recipe) -> list[float]:
        """The size of the file, as each pair foretells it.

        Motion is taken to cost its share of a whole frame. What a pair's change costs beyond that,
        or less, is taken to hold for every frame.
        """
        if (cut, recipe) in self._by_choice:
            return self._by_choice[cut, recipe]
        results = self._rendered(cut, recipe)
        wholes = [
            len(writing.encode_animation([one.image], one.format, one.request)) for one in results
        ]
        whole = sum(wholes) / len(wholes)
        motions = self._motions[cut.fps]
        estimates = []
        for spot, result, own in zip(self._spots, results, wholes, strict=True):
            surplus = len(result.data) - own - whole * spot.second(cut.fps)[1]
            changes = whole * sum(motions) + surplus * len(motions)
            estimates.append(wholes[0] + max(changes, 0))
        self._by_choice[cut, recipe] = estimates
        return estimates

    def likely_bytes(self, cut: Cut, recipe: Recipe) -> float:
        estimates = self._estimates(cut, recipe)
        return sum(estimates) / len(estimates)

    def hopeful_bytes(self, cut: Cut, recipe: Recipe) -> float:
        return min(self._estimates(cut, recipe))

    def colors(self, cut: Cut, recipe: Recipe) -> int:
        """The entries of the largest palette, with those that hold drawn things."""
        return max(len(result.colors) for result in self._rendered(cut, recipe))

    def fewest_colors(self, recipe: Recipe) -> int:
        return max(pair.renderer.fewest_colors(recipe) for pair in self._pairs(Cut()))
