"""Search for the result that reaches a quality, or fits a size.

Both walk one ladder of recipes, from small to good: k rises to its ceiling, and the dither trades
ever less error for bytes.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from kmquant.color.design import fewest_colors
from kmquant.color.palette import reindexed
from kmquant.color.recipe import Recipe
from kmquant.color.score import Scorer, over
from kmquant.color.survey import Subject
from kmquant.errors import TargetError
from kmquant.formats.profiles import in_srgb, to_srgb
from kmquant.model import IndexedImage
from kmquant.settings import FEW_COLORS

Render = Callable[[Recipe], IndexedImage]
Size = Callable[[IndexedImage], int]

_GROUNDS = (128, 26, 230)  # any one ground hides the edges of artwork in its own colour
_MOST_THRIFT = 2.5
_THRIFT_STEPS = 16
_THRIFT_OCTAVES = 1.0  # giving up all thrift does about as much as this many doublings of k
# Typical change in log(100 - score) and log(bytes) when k doubles; only the first guess uses them.
_LOSS_SLOPE = 0.27
_SIZE_SLOPE = 0.22
_QUALITY_MARGIN = 0.8
_SIZE_MARGIN = 0.97


def _ladder(subject: Subject, top: Recipe) -> tuple[list[Recipe], list[float], int]:
    """The recipes, their heights in doublings of k, and which of them is `top`."""
    ladder = [replace(top, k=k) for k in range(fewest_colors(subject.survey, top), top.k)] + [top]
    heights, plain = [math.log2(recipe.k) for recipe in ladder], len(ladder) - 1
    if top.method == "thrifty":
        # At the same score, more thrift and more colours make a smaller file than fewer colours.
        for rung, recipe in enumerate(ladder):
            ladder[rung] = replace(recipe, thrift=min(top.k / recipe.k, _MOST_THRIFT))
            heights[rung] -= 0.8 * math.log2(ladder[rung].thrift)
        for step in range(1, _THRIFT_STEPS + 1):
            ladder.append(replace(top, thrift=1 - step / _THRIFT_STEPS))
            heights.append(heights[plain] + _THRIFT_OCTAVES * step / _THRIFT_STEPS)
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


def reach_quality(
    subject: Subject, top: Recipe, quality: float, render: Render, size: Size
) -> tuple[IndexedImage, float]:
    """The smallest result whose every frame scores at least `quality`, and its score."""
    ladder, heights, _ = _ladder(subject, top)
    has_alpha = subject.picture.has_alpha  # then soft edges, which are fine detail, must count
    grounds = _GROUNDS if has_alpha else _GROUNDS[:1]
    originals = enumerate(in_srgb(subject.picture).frames)
    scorers = {
        (n, ground): Scorer(over(frame, ground), all_scales=has_alpha)
        for n, frame in originals
        for ground in grounds
    }
    scores: dict[Recipe, float] = {}
    passing: dict[Recipe, IndexedImage] = {}

    def rising(score: float) -> float:
        return -math.log(101 - min(score, 100))

    def attempt(recipe: Recipe) -> float:
        if recipe not in scores:
            image = render(recipe)
            colors = to_srgb(image.colors, image.tags)
            scores[recipe] = min(
                scorer.score(reindexed(image.frames[number], over(colors, ground)))
                for (number, ground), scorer in scorers.items()
            )
            if scores[recipe] >= quality:
                passing[recipe] = image
        return rising(scores[recipe])

    def lowest_passing(rungs: list[Recipe], heights: list[float], start: int) -> Recipe | None:
        window = rising(quality), rising(quality + _QUALITY_MARGIN)
        _bracket(heights, start, lambda rung: attempt(rungs[rung]), window, _LOSS_SLOPE)
        return next((recipe for recipe in rungs if recipe in passing), None)

    first = 8 + (rising(quality) - rising(75)) / _LOSS_SLOPE  # a photo scores 75 at 256 colours
    best = lowest_passing(
        ladder, heights, min(range(len(ladder)), key=lambda n: abs(heights[n] - first))
    )
    if best and top.method == "thrifty" and scores[best] > quality + 2 * _QUALITY_MARGIN:
        # One more colour can lift the score by several points. Spend the surplus on bytes.
        finer = [replace(best, thrift=best.thrift * (1 + step / 8)) for step in range(4, -1, -1)]
        best = lowest_passing(finer, [n / 8 for n in range(len(finer))], len(finer) - 1)
    # Dither can make a few colours cost more than all of them.
    if (every := subject.survey.colors) is not None and len(every) <= top.k:
        attempt(top)
        if top in passing and (best is None or size(passing[top]) <= size(passing[best])):
            best = top
    if best is None:
        most = max(scores.values())
        raise TargetError(f"quality {quality:g} is out of reach; the best score is {most:.2f}")
    return passing[best], scores[best]


def fit_size(
    subject: Subject, top: Recipe, budget: int, render: Render, size: Size
) -> IndexedImage:
    """The best-looking result of at most `budget` bytes."""
    ladder, heights, plain = _ladder(subject, top)
    ladder = [rung if rung.k > FEW_COLORS else replace(rung, perceptual=False) for rung in ladder]
    sizes: dict[int, int] = {}
    fitting: dict[int, IndexedImage] = {}

    def attempt(rung: int) -> float:
        image = render(ladder[rung])
        sizes[rung] = size(image)
        if sizes[rung] <= budget:
            fitting[rung] = image
        return math.log(sizes[rung])

    _bracket(
        heights, plain, attempt, (math.log(budget * _SIZE_MARGIN), math.log(budget)), _SIZE_SLOPE
    )
    if not fitting:
        raise TargetError(
            f"nothing fits in {budget:,} bytes; the smallest size is {min(sizes.values()):,} bytes"
        )
    return fitting[max(fitting)]
