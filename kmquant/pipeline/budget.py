"""Chooses the colours, frame rate and size with which an animation meets `--max-bytes`.

Colours go first, down to a number that still looks like the source. Then the frame rate goes, and
then the size. A sample predicts each choice's bytes, and every whole result corrects the sample.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from kmquant.errors import TargetError
from kmquant.formats.header import ARRAY, SEQUENCE, VIDEOS
from kmquant.model import Picture
from kmquant.pipeline.forecast import Cut, Sample
from kmquant.pipeline.goal import LEEWAY_FOR_SIZE
from kmquant.pipeline.judge import Judge
from kmquant.pipeline.ladder import SIZE_SLOPE, Rung, climb, for_size, nearest, top_of
from kmquant.pipeline.plan import Plan
from kmquant.pipeline.renderer import Renderer
from kmquant.recipe import Recipe

_DECENT_COLORS = 32  # fewer look worse than a lower frame rate or a smaller picture does
_FEWEST_COLORS = 8  # in a picture that has shrunk as far as it may; with fewer, nothing is left
_RATES = (15, 10)
#: The last rate is jerky, so it waits until the picture has shrunk to half.
_LAST_RATE, _LEAST_SMOOTH_RATE, _SCALE_FOR_LAST_RATE = 5, 7, 0.5
_SCALES = (0.9, 0.8, 0.7, 0.6, 0.5, 0.42, 0.35, 0.3, 0.25)
_LEAST_SIDE = 120  # the longer one
_CUT_SLOPE = 0.8  # of log(bytes) against log(pixels a second)
_LEAST, _MOST = 0.89, 0.96  # the shares of the budget that a prediction aims between
_LEAST_FOR_CUT = 0.8  # a milder cut would take too much
_ENOUGH = 0.83  # a whole result that takes this share ends the search
_MOST_RESULTS = 4  # once one fits
_CLEARLY_BETTER = 0.8  # doublings of k
_HOPELESS = 1.5  # times the budget, in a hopeful prediction


def _may_cut(plan: Plan) -> bool:
    """An animated image keeps its size and frames, as a still keeps its size."""
    return plan.header.kind in (*VIDEOS, SEQUENCE, ARRAY) and plan.goal.fallback == "none"


def _lower_rates(plan: Plan) -> list[float]:
    """Rates that keep every second frame, or every third and so on, so that motion stays even."""
    if plan.settings.fps or not _may_cut(plan):
        return []
    own = plan.header.fps * (plan.settings.speed or 1)
    strides = sorted({round(own / rate) for rate in (*_RATES, _LAST_RATE)} - {0, 1})
    return [round(own / stride, 3) for stride in strides]


def _cuts(plan: Plan, size: tuple[int, ...], rates: list[float]) -> list[Rung[Cut]]:
    """The ladder of frame rates and sizes, from the smallest up to the source's own."""
    is_fixed = plan.settings.resize or plan.settings.fill or not _may_cut(plan)
    scales = [] if is_fixed else [one for one in _SCALES if one * max(size) >= _LEAST_SIDE]
    steps: list[tuple[float | None, float]] = [(None, 1)]
    steps += [(rate, 1) for rate in rates if rate >= _LEAST_SMOOTH_RATE]
    steps += [(steps[-1][0], scale) for scale in scales if scale >= _SCALE_FOR_LAST_RATE]
    steps += [(rate, steps[-1][1]) for rate in rates if rate < _LEAST_SMOOTH_RATE]
    steps += [(steps[-1][0], scale) for scale in scales if scale < _SCALE_FOR_LAST_RATE]
    own_rate, rungs = plan.header.fps * (plan.settings.speed or 1), []
    for rate, scale in reversed(steps):
        width, height = (max(round(side * scale), 1) for side in size)
        share = scale**2 * (rate / own_rate if rate else 1)
        rungs.append(Rung(Cut(rate, (width, height) if scale < 1 else None), math.log(share)))
    return rungs


def _with_cut(plan: Plan, cut: Cut) -> Plan:
    settings = replace(plan.settings, fps=cut.fps or plan.settings.fps)
    if cut.size:
        settings = replace(settings, resize=cut.size, fit=None)
    return plan._replace(settings=settings)


def _described(cut: Cut, colors: int) -> str:
    parts = [f"{colors} colour{'s' * (colors > 1)}"]
    parts += [f"{cut.fps:g} frames a second"] if cut.fps else []
    parts += [f"{cut.size[0]} x {cut.size[1]} pixels"] if cut.size else []
    return ", ".join(parts)


def _advice(plan: Plan, colors: int) -> str:
    """The options that would make it smaller still."""
    settings, ways = plan.settings, ["--from and --to", "--crop"]
    if settings.fps or not _may_cut(plan):
        ways.append("a lower --fps")
    if settings.resize or settings.fill:
        ways.append(f"a smaller {'--resize' if settings.resize else '--fill'}")
    elif not _may_cut(plan):
        ways.append("--fit")
    if colors > _FEWEST_COLORS:
        ways.append("a lower -k")
    if plan.goal.score is not None:
        ways.append("a lower --min-quality")
    return f"try {', '.join(ways[:-1])} or {ways[-1]}"


def _thrifty(recipe: Recipe) -> Recipe:
    """The recipe with more leeway for drawn things, and at most k more entries to hold them."""
    return recipe._replace(leeway=LEEWAY_FOR_SIZE, most=min(2 * recipe.k, recipe.most))


class _Choice(NamedTuple):
    cut: Cut
    recipe: Recipe


class _Forecast:
    """Finds the choice that should fill the budget, going by the sample."""

    def __init__(self, source: Iterable[Picture], plan: Plan, budget: int) -> None:
        rates, top = _lower_rates(plan), top_of(plan.recipe)
        self.sample, self._budget = Sample(source, plan, rates), budget
        self._cuts = _cuts(plan, self.sample.size, rates)
        self._ladder = [
            Rung(_thrifty(recipe) if recipe.k < top.k else recipe, height)
            for recipe, height in for_size(top, min(self.sample.fewest_colors(top), top.k))
        ]
        self._decent = self._lowest_rung(Cut(), _DECENT_COLORS)
        self._least = 0  # the lowest rung that may yet reach the goal's score
        self._corrections: dict[Cut, float] = {}
        self._latest_correction = 1.0  # serves the cuts that have had no whole result

    def learn(self, choice: _Choice, size: int) -> None:
        """Correct later predictions by the size of a whole result."""
        self._latest_correction = size / self.sample.likely_bytes(*choice)
        self._corrections[choice.cut] = self._latest_correction

    def rule_out(self, recipe: Recipe) -> None:
        """Choose only recipes that look clearly better than this one, which missed the score."""
        missed = next(height for own, height in self._ladder if own == recipe)
        rungs = range(self._least, len(self._ladder))
        self._least = nearest(self._ladder, missed + _CLEARLY_BETTER, rungs)
        self._decent = max(self._decent, self._least)

    def _lowest_rung(self, cut: Cut, colors: int) -> int:
        """The rung with that many colours, or twice as many and so on until it looks sound."""
        counts = [rung.choice.k for rung in self._ladder]
        while (colors := max(colors, counts[0])) < counts[-1]:
            if self.sample.looks_sound(cut, self._ladder[counts.index(colors)].choice):
                break
            colors *= 2
        return counts.index(min(colors, counts[-1]))

    def _share(self, choice: _Choice) -> float:
        """The logarithm of the share of the budget that it is likely to take."""
        correction = self._corrections.get(choice.cut, self._latest_correction)
        return math.log(correction * self.sample.likely_bytes(*choice) / self._budget)

    def _highest_to_fit(
        self, ladder: list[Rung[_Choice]], start: int, least: float, slope: float
    ) -> _Choice:
        """The highest that should fit, or the first to take a share of `least`; else the lowest."""
        tried = climb(ladder, start, self._share, (math.log(least), math.log(_MOST)), slope)
        fitting = (one for one in reversed(tried) if self._share(one) <= math.log(_MOST))
        return next(fitting, tried[0])

    def _mildest(self) -> _Choice:
        """The mildest cut that should fit with decent colours, or else the hardest."""
        decent = self._ladder[self._decent].choice
        cuts = [Rung(_Choice(cut, decent), height) for cut, height in self._cuts]
        return self._highest_to_fit(cuts, len(cuts) - 1, _LEAST_FOR_CUT, _CUT_SLOPE)

    def has_milder_cut(self, cut: Cut) -> bool:
        """Whether a milder cut than this one should fit."""
        heights = dict(self._cuts)
        return heights[self._mildest().cut] > heights[cut]

    def choice(self) -> _Choice:
        """The mildest cut that should fit, with the most colours that it has room for."""
        mildest = self._mildest()
        cut, lowest = mildest.cut, self._decent
        if self._share(mildest) > math.log(_MOST):  # nothing but colours is left to spend
            lowest = min(self._lowest_rung(cut, _FEWEST_COLORS if cut.size else 1), lowest)
            lowest = max(lowest, self._least)
        recipes = [Rung(_Choice(cut, recipe), height) for recipe, height in self._ladder[lowest:]]
        return self._highest_to_fit(recipes, self._decent - lowest, _LEAST, SIZE_SLOPE)


def _too_large(plan: Plan, cut: Cut, colors: int, size: str) -> TargetError:
    least = f"with {_described(cut, colors)} it takes {size} bytes"
    advice = _advice(plan, colors)
    return TargetError(f"nothing fits in {plan.goal.budget:,} bytes: {least}; {advice}")


def renderer_within(source: Iterable[Picture], plan: Plan, input_bytes: int) -> Renderer:
    """A renderer whose own candidate, `as_set`, fits. Raises `TargetError` if nothing does."""
    budget = plan.goal.budget
    assert budget is not None
    forecast, tried = _Forecast(source, plan, budget), set[_Choice]()
    choice, best = forecast.choice(), None
    if forecast.sample.hopeful_bytes(*choice) > _HOPELESS * budget:
        roughly = float(f"{forecast.sample.likely_bytes(*choice):.2g}")
        colors = forecast.sample.colors(*choice)
        raise _too_large(plan, choice.cut, colors, f"about {roughly:,.0f}")

    @lru_cache(1)
    def renderer_for(cut: Cut) -> Renderer:
        return Renderer(source, _with_cut(plan, cut), input_bytes)

    while choice not in tried and (best is None or len(tried) < _MOST_RESULTS):
        cut, renderer = choice.cut, renderer_for(choice.cut)
        result = renderer.render(choice.recipe)
        size, colors = len(result.data), len(result.colors)
        tried.add(choice)
        forecast.learn(choice, size)
        is_enough = size >= _ENOUGH * budget
        if size <= budget and Judge(renderer).fault(result):
            forecast.rule_out(choice.recipe)
        elif size <= budget and (is_enough or best is None or size > len(best.as_set.data)):
            note = f"to fit the size, chose {_described(cut, colors)}"
            best, renderer.as_set = renderer, replace(result, notes=(*result.notes, note))
            if is_enough and not forecast.has_milder_cut(cut):
                break
        choice = forecast.choice()
    if best is None and size > budget:
        raise _too_large(plan, cut, colors, f"{size:,}")
    if best is None:  # it fits but misses the score, and the judge will say by how much
        best, renderer.as_set = renderer, result
    return best
