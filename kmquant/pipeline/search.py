"""Searches for the indexed candidates that come closest to the goal.

Each climbs a `ladder` of recipes. A search only offers candidates; the judge picks.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import accumulate, pairwise

from kmquant.errors import TargetError
from kmquant.palette.design import fewest_colors
from kmquant.pipeline.candidates import Indexed
from kmquant.pipeline.goal import LEEWAY_FOR_SIZE
from kmquant.pipeline.judge import Judge
from kmquant.pipeline.ladder import (
    RATE_OCTAVES,
    RATE_STEPS,
    SIZE_SLOPE,
    Rung,
    cheaper_bits,
    climb,
    fewer_colors,
    for_size,
    nearest,
    top_of,
)
from kmquant.pipeline.renderer import Renderer
from kmquant.recipe import Recipe

# The typical change in log(100 - score) when k doubles; only the first guess uses it.
_LOSS_SLOPE = 0.27
_PHOTO_SCORE = 75  # typically, at 256 colours
_QUALITY_MARGIN = 0.8
_MISSED_SPOT = 3  # a candidate that fails its worst spot counts as scoring this much too little
_SIZE_MARGIN = 0.97
_NEARLY_FULL = 0.9
_MENDABLE_STRAIN = 1.15
_BLIND_STRIDE = 4  # rungs
_WORTH_LEEWAY = 5  # points of score, for which drawn things may move further to meet a size
_SCENE_ROUNDS = 3
_LONGEST_DROP = 2  # doublings of k in one round: a score near 100 says little of how far to go
_WORTH_A_ROUND = 3  # points of score that some scene has to spare


def _rising(score: float) -> float:
    """The score on a scale where each doubling of k adds about the same."""
    return -math.log(101 - min(score, 100))


class _ScoreSearch:
    """Looks for a score, and renders each recipe once."""

    def __init__(self, renderer: Renderer, judge: Judge, score: float) -> None:
        self._judge, self._score = judge, score
        self.render = cache(renderer.render)

    def _measure(self, recipe: Recipe) -> float:
        candidate = self.render(recipe)
        score = self._judge.scores.of(candidate)
        if not self._judge.holds(candidate):
            score = min(score, self._score - _MISSED_SPOT)
        return _rising(score)

    def finalists(self, ladder: list[Rung[Recipe]], start: int) -> list[Recipe]:
        """The lowest rung that was found to pass or, if none was, all that were tried."""
        window = _rising(self._score), _rising(self._score + _QUALITY_MARGIN)
        tried = climb(ladder, start, self._measure, window, _LOSS_SLOPE)
        passing = (recipe for recipe in tried if not self._judge.fault(self.render(recipe)))
        lowest = next(passing, None)
        return [lowest] if lowest else tried


def _above_floor(renderer: Renderer, judge: Judge, floor: float) -> Iterator[Indexed]:
    """The plan's own candidate and, unless it passes, ones that spend more bytes to pass."""
    yield renderer.as_set
    if judge.leader:
        return
    top = top_of(renderer.plan.recipe)
    ladder = cheaper_bits(top)
    octaves_short = (_rising(floor) - _rising(judge.scores.of(renderer.as_set))) / _LOSS_SLOPE
    if octaves_short <= 0:  # only the worst spot fails, and that says nothing of how far to go
        ladder = ladder[::_BLIND_STRIDE]
    if not renderer.plan.recipe.auto or len(renderer.as_set.colors) > _NEARLY_FULL * top.k:
        del ladder[0]  # it would be the same candidate again
        # Cheaper bits add little, and hardly mend a spot that lacks a colour.
        is_far = octaves_short > RATE_OCTAVES or judge.strain(renderer.as_set) > _MENDABLE_STRAIN
        if is_far and renderer.plan.allows_truecolor and renderer.plan.goal.unasked:
            return
    if ladder:
        start = min(int(max(octaves_short, 0) / RATE_OCTAVES * RATE_STEPS), len(ladder) - 1)
        search = _ScoreSearch(renderer, judge, floor)
        yield from map(search.render, search.finalists(ladder, start))


def _scene_scores(renderer: Renderer, judge: Judge, candidate: Indexed) -> list[float]:
    """The score of each scene's worst frame. A frame that has scenes is a batch by itself."""
    scores = judge.scores.by_batch(candidate)
    return [
        min(scores.get(frame, 100) for frame in range(start, end))
        for start, end in pairwise(accumulate(renderer.scene_lengths, initial=0))
    ]


def _by_scene(
    renderer: Renderer,
    judge: Judge,
    ladder: list[Rung[Recipe]],
    start: int,
    passed: Indexed,
    score: float,
) -> Iterator[Indexed]:
    """Takes each scene down the ladder, from the rung of a candidate that has `passed`.

    One recipe has to suit the hardest scene, and spends more than the score needs on the others.
    """
    scores = _scene_scores(renderer, judge, passed)
    if max(scores) < score + _WORTH_A_ROUND:
        return
    render = cache(lambda rungs: renderer.render_scenes(tuple(ladder[n].choice for n in rungs)))
    lowest = rungs = (start,) * len(scores)

    def next_rung(rung: int, got: float, lowest_passed: int) -> int:
        step = (_rising(score + _QUALITY_MARGIN) - _rising(got)) / _LOSS_SLOPE
        height = ladder[rung].height + max(step, -_LONGEST_DROP)
        return nearest(ladder, height, range(lowest_passed + 1))

    for _ in range(_SCENE_ROUNDS):
        rungs = tuple(map(next_rung, rungs, scores, lowest))
        scores = _scene_scores(renderer, judge, render(rungs))
        lowest = tuple(
            rung if got >= score else low
            for rung, got, low in zip(rungs, scores, lowest, strict=True)
        )
    yield render(lowest)


def _near_score(renderer: Renderer, judge: Judge, score: float) -> Iterator[Indexed]:
    """The candidates that may be the smallest to reach `score`."""
    top, search = top_of(renderer.plan.recipe), _ScoreSearch(renderer, judge, score)
    ladder = fewer_colors(top, fewest_colors(renderer.stats, top)) + cheaper_bits(top)
    guess = 8 + (_rising(score) - _rising(_PHOTO_SCORE)) / _LOSS_SLOPE
    finalists = search.finalists(ladder, nearest(ladder, guess, range(len(ladder))))
    best, surplus = finalists[0], 0.0
    if not judge.fault(search.render(best)):
        surplus = judge.scores.of(search.render(best)) - score
        if renderer.plan.by_scenes and len(renderer.scene_lengths) > 1:
            rung = [one.choice for one in ladder].index(best)
            yield from _by_scene(renderer, judge, ladder, rung, search.render(best), score)
    if top.dither.priced and surplus > 2 * _QUALITY_MARGIN:
        # One more colour can lift the score by several points. Spend the surplus on bytes.
        dearer = [
            Rung(best._replace(rate_weight=best.rate_weight * (1.5 - step / 8)), step / 8)
            for step in range(5)
        ]
        finalists = search.finalists(dearer, len(dearer) - 1)
    # Where the worst spot decides, and not the score, the plan's own recipe may be the smallest.
    if not renderer.plan.animated and (surplus > _MISSED_SPOT or renderer.has_drawing):
        yield renderer.as_set
    # Dither can make a few colours cost more than all of them.
    if renderer.stats.colors is not None and len(renderer.stats.colors) <= top.k:
        yield search.render(top)
    yield from map(search.render, finalists)


def _around_size(renderer: Renderer, top: Recipe, budget: int) -> list[Indexed]:
    """Candidates on both sides of `budget` bytes, best-looking first."""
    ladder = for_size(top, fewest_colors(renderer.stats, top))
    render = cache(renderer.render)

    def measure(recipe: Recipe) -> float:
        return math.log(len(render(recipe).data))

    window = math.log(budget * _SIZE_MARGIN), math.log(budget)
    tried = climb(
        ladder, nearest(ladder, math.log2(top.k), range(len(ladder))), measure, window, SIZE_SLOPE
    )
    return [render(recipe) for recipe in reversed(tried)]


def _best_score(judge: Judge, tried: list[Indexed], budget: int) -> float:
    """The score of the first that fits, if there is one and it can be measured."""
    with suppress(TargetError, StopIteration):
        return judge.scores.of(next(one for one in tried if len(one.data) <= budget))
    return -math.inf


def _near_size(renderer: Renderer, judge: Judge, budget: int) -> Iterator[Indexed]:
    """Drawn things get more leeway only if nothing else fits, or holding them starves the rest."""
    top = top_of(renderer.plan.recipe)
    strict = _around_size(renderer, top, budget)
    if not renderer.has_drawing or _best_score(judge, strict, budget) >= _PHOTO_SCORE:
        yield from strict
        return
    leeways = [LEEWAY_FOR_SIZE] if judge.guards_inks else [LEEWAY_FOR_SIZE, None]
    looser = [_around_size(renderer, top._replace(leeway=each), budget) for each in leeways]
    searches = [strict, *looser]
    merits = [
        _best_score(judge, tried, budget) - steps * _WORTH_LEEWAY
        for steps, tried in enumerate(searches)
    ]
    for steps in sorted(range(len(searches)), key=lambda steps: -merits[steps]):
        if judge.leader is None:
            yield from searches[steps]


def for_goal(renderer: Renderer, judge: Judge) -> Iterator[Indexed]:
    """The candidates for a goal that has a score or a budget."""
    goal = renderer.plan.goal
    if goal.budget is not None and renderer.plan.animated:
        yield renderer.as_set  # `budget` has chosen its plan
    elif goal.budget is not None:
        yield from _near_size(renderer, judge, goal.budget)
    elif goal.score is not None:
        find = _near_score if goal.aim == "smallest" else _above_floor
        yield from find(renderer, judge, goal.score)
