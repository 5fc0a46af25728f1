"""Searches for the candidates that come closest to a quality or a size.

Both walk one ladder of recipes, from small to good: k rises to its ceiling, and the dither trades
ever less error for bytes.
"""

import math
from collections.abc import Callable
from functools import cache

from kmquant.analysis.drawn import SOUND
from kmquant.palette.design import fewest_colors
from kmquant.pipeline.candidates import Candidate
from kmquant.pipeline.judge import LEEWAY_FOR_SIZE, Judge
from kmquant.pipeline.renderer import Renderer
from kmquant.recipe import Recipe
from kmquant.settings import FEW_COLORS

_MOST_RATE_WEIGHT = 2.5
_RATE_STEPS = 16
_RATE_OCTAVES = 1.0  # a rate weight of 0 does about as much as this many doublings of k
# Typical change in log(100 - score) and log(bytes) when k doubles; only the first guess uses them.
_LOSS_SLOPE = 0.27
_SIZE_SLOPE = 0.22
_QUALITY_MARGIN = 0.8
_MISSED_SPOT = 3  # a candidate that fails its worst spot counts as scoring this much too little
_SIZE_MARGIN = 0.97


def _top(renderer: Renderer) -> Recipe:
    """The plan's recipe with all the colours allowed, and no need to be visually lossless."""
    recipe = renderer.plan.recipe
    return recipe._replace(auto=False, leeway=max(recipe.leeway or 0, SOUND))


def _ladder(renderer: Renderer, top: Recipe) -> tuple[list[Recipe], list[float], int]:
    """The recipes, their heights in doublings of k, and which of them is `top`."""
    ladder = [top._replace(k=k) for k in range(fewest_colors(renderer.stats, top), top.k)] + [top]
    heights, plain = [math.log2(recipe.k) for recipe in ladder], len(ladder) - 1
    if top.method == "priced":
        # At the same score, dearer bits and more colours make a smaller file than fewer colours.
        for rung, recipe in enumerate(ladder):
            ladder[rung] = recipe._replace(rate_weight=min(top.k / recipe.k, _MOST_RATE_WEIGHT))
            heights[rung] -= 0.8 * math.log2(ladder[rung].rate_weight)
        for step in range(1, _RATE_STEPS + 1):
            ladder.append(top._replace(rate_weight=1 - step / _RATE_STEPS))
            heights.append(heights[plain] + _RATE_OCTAVES * step / _RATE_STEPS)
    return ladder, heights, plain


def _bracket(
    heights: list[float],
    start: int,
    value: Callable[[int], float],
    window: tuple[float, float],
    slope: float,
) -> None:
    """Try rungs, by the secant method, until a rising `value` is in the window or cannot be."""
    below, above, rung, aim = -1, len(heights), start, sum(window) / 2
    previous = None
    while True:
        found = value(rung)
        if window[0] <= found <= window[1]:
            return
        below, above = (rung, above) if found < window[0] else (below, rung)
        if above - below == 1:
            return
        guess = heights[rung] + (aim - found) / slope
        if previous is not None:
            measured = (found - previous[1]) / (heights[rung] - previous[0])
            guess = heights[rung] + (aim - found) / max(measured, slope / 8)
        if below >= 0 and above < len(heights) and not heights[below] < guess < heights[above]:
            guess = (heights[below] + heights[above]) / 2
        previous = heights[rung], found
        rung = min(range(below + 1, above), key=lambda other: abs(heights[other] - guess))


def _rising(score: float) -> float:
    """The score on a scale where each doubling of k adds about the same."""
    return -math.log(101 - min(score, 100))


class _QualitySearch:
    """Renders and judges each recipe once."""

    def __init__(self, renderer: Renderer, judge: Judge, quality: float) -> None:
        self._judge, self._quality = judge, quality
        self.render = cache(renderer.render)
        self.tried: list[Recipe] = []

    def _attempt(self, recipe: Recipe) -> float:
        self.tried.append(recipe)
        candidate = self.render(recipe)
        score = self._judge.score(candidate)
        if not self._judge.holds(candidate):
            score = min(score, self._quality - _MISSED_SPOT)
        return _rising(score)

    def lowest_passing(
        self, rungs: list[Recipe], heights: list[float], start: int
    ) -> Recipe | None:
        window = _rising(self._quality), _rising(self._quality + _QUALITY_MARGIN)
        _bracket(heights, start, lambda rung: self._attempt(rungs[rung]), window, _LOSS_SLOPE)
        tried = (recipe for recipe in rungs if recipe in self.tried)
        return next((recipe for recipe in tried if self._judge.passes(self.render(recipe))), None)

    def offer(self, *recipes: Recipe | None) -> list[Candidate]:
        """The candidates of these recipes or, if the last is None, also all that were tried."""
        others = self.tried if recipes[-1] is None else []
        return [self.render(recipe) for recipe in (*recipes, *others) if recipe]


def above_floor(renderer: Renderer, judge: Judge, floor: float) -> list[Candidate]:
    """The plan's own candidate if it passes, or else ones that spend more bytes to pass."""
    if judge.passes(renderer.plain):
        return [renderer.plain]
    top, search = _top(renderer), _QualitySearch(renderer, judge, floor)
    ladder, heights, plain = _ladder(renderer, top)
    plain += not renderer.plan.recipe.auto or len(renderer.plain.colors) > 0.9 * top.k
    if plain == len(ladder):
        return [renderer.plain]
    short = max(_rising(floor) - _rising(judge.score(renderer.plain)), 0) / _LOSS_SLOPE
    start = min(int(short / _RATE_OCTAVES * _RATE_STEPS), len(ladder) - plain - 1)
    return search.offer(search.lowest_passing(ladder[plain:], heights[plain:], start))


def near_quality(renderer: Renderer, judge: Judge, quality: float) -> list[Candidate]:
    """The candidates that may be the smallest to score `quality`, best-looking first."""
    top, search = _top(renderer), _QualitySearch(renderer, judge, quality)
    ladder, heights, _ = _ladder(renderer, top)
    first = 8 + (_rising(quality) - _rising(75)) / _LOSS_SLOPE  # a photo scores 75 at 256 colours
    start = min(range(len(ladder)), key=lambda rung: abs(heights[rung] - first))
    best = search.lowest_passing(ladder, heights, start)
    surplus = judge.score(search.render(best)) - quality if best else 0
    if best and top.method == "priced" and surplus > 2 * _QUALITY_MARGIN:
        # One more colour can lift the score by several points. Spend the surplus on bytes.
        weights = [best.rate_weight * (1 + step / 8) for step in range(4, -1, -1)]
        finer = [best._replace(rate_weight=weight) for weight in weights]
        best = search.lowest_passing(finer, [n / 8 for n in range(len(finer))], len(finer) - 1)
    # Dither can make a few colours cost more than all of them.
    every = renderer.stats.colors
    offered = search.offer(top if every is not None and len(every) <= top.k else None, best)
    # Where the worst spot decides, and not the score, the plan's own recipe may be the smallest.
    if surplus > _MISSED_SPOT and not renderer.plan.animated:
        return [renderer.plain, *offered]
    return offered


def near_size(renderer: Renderer, budget: int) -> list[Candidate]:
    """Candidates on both sides of `budget` bytes, best-looking first.

    Only if none fits are drawn things given more leeway.
    """
    top = _top(renderer)
    tried = _around_size(renderer, top, budget)
    if all(len(one.data) > budget for one in tried) and renderer.stats.visible.visibility.any():
        tried += _around_size(renderer, top._replace(leeway=LEEWAY_FOR_SIZE), budget)
    return tried


def _around_size(renderer: Renderer, top: Recipe, budget: int) -> list[Candidate]:
    ladder, heights, plain = _ladder(renderer, top)
    ladder = [rung if rung.k > FEW_COLORS else rung._replace(perceptual=False) for rung in ladder]
    tried: dict[int, Candidate] = {}

    def attempt(rung: int) -> float:
        tried[rung] = renderer.render(ladder[rung])
        return math.log(len(tried[rung].data))

    window = math.log(budget * _SIZE_MARGIN), math.log(budget)
    _bracket(heights, plain, attempt, window, _SIZE_SLOPE)
    return [tried[rung] for rung in sorted(tried, reverse=True)]
