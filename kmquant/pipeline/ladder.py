"""The recipes that a search may try, from small files to good-looking ones, and how it climbs them.

First k rises to its ceiling, and then the dither trades ever less error for bytes.
"""

import math
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from kmquant.analysis.drawn import INK_LEEWAY
from kmquant.recipe import Recipe
from kmquant.settings import FEW_COLORS

T = TypeVar("T")

RATE_STEPS = 16
RATE_OCTAVES = 1.0  # a rate weight of 0 does about as much as this many doublings of k
SIZE_SLOPE = 0.22  # the typical change in log(bytes) when k doubles
_GRAINIER = (0.5, 0.2, 0.02)  # rate weights
_MOST_RATE_WEIGHT = 2.5
_DEARER_BITS = 0.8  # doublings of k that are lost when the rate weight doubles


class Rung(NamedTuple, Generic[T]):
    choice: T
    height: float  # how good it should look; for a recipe, in doublings of k


def top_of(recipe: Recipe) -> Recipe:
    """The recipe with all the colours allowed, and no need to be visually lossless."""
    return recipe._replace(auto=False, leeway=max(recipe.leeway or 0, INK_LEEWAY))


def fewer_colors(top: Recipe, fewest: int) -> list[Rung[Recipe]]:
    """The rungs below `top`."""
    rungs = []
    for k in range(fewest, top.k):
        # At the same score, dearer bits and more colours make a smaller file than fewer colours.
        weight = min(top.k / k, _MOST_RATE_WEIGHT) if top.dither.priced else 1
        height = math.log2(k) - _DEARER_BITS * math.log2(weight)
        rungs.append(Rung(top._replace(k=k, rate_weight=weight), height))
    return rungs


def cheaper_bits(top: Recipe) -> list[Rung[Recipe]]:
    """The rung of `top` itself, and those above it."""
    shares = [step / RATE_STEPS for step in range(RATE_STEPS + 1)] if top.dither.priced else [0]
    return [
        Rung(top._replace(rate_weight=1 - share), math.log2(top.k) + RATE_OCTAVES * share)
        for share in shares
    ]


def for_size(top: Recipe, fewest: int) -> list[Rung[Recipe]]:
    """The whole ladder for a budget. With few colours, flat regions look best and cost least.

    A dither takes twice the bytes of the largest poster. Between them, it keeps more grain.
    """
    rungs = []
    for recipe, height in fewer_colors(top, fewest) + cheaper_bits(top):
        if recipe.k <= FEW_COLORS:
            recipe = recipe._replace(perceptual=False)
        rungs.append(Rung(recipe, height))
        if recipe.k == FEW_COLORS and recipe.poster:
            rungs += [
                Rung(recipe._replace(rate_weight=w), height + (1 - w) / 20) for w in _GRAINIER
            ]
    return rungs


def nearest(ladder: Sequence[Rung[T]], height: float, among: range) -> int:
    return min(among, key=lambda number: abs(ladder[number].height - height))


def climb(
    ladder: Sequence[Rung[T]],
    start: int,
    measure: Callable[[T], float],
    window: tuple[float, float],
    slope: float,
) -> list[T]:
    """Try rungs until a `measure` that rises with height is in the window, or cannot be.

    Each guess follows the line through the last two tries, or at first the given `slope`.
    Returns the choices that were tried, from the lowest up.
    """
    too_low, too_high, number = -1, len(ladder), start
    found: dict[int, float] = {}
    while True:
        previous = next(reversed(found), None)
        value = found[number] = measure(ladder[number].choice)
        if value < window[0]:
            too_low = number
        elif value > window[1]:
            too_high = number
        if window[0] <= value <= window[1] or too_high - too_low == 1:
            return [ladder[tried].choice for tried in sorted(found)]
        height, steepness = ladder[number].height, slope
        if previous is not None:
            measured = (value - found[previous]) / (height - ladder[previous].height)
            steepness = max(measured, slope / 8)  # a level line would lead nowhere
        guess = height + (sum(window) / 2 - value) / steepness
        if too_low >= 0 and too_high < len(ladder):
            lowest, highest = ladder[too_low].height, ladder[too_high].height
            if not lowest < guess < highest:
                guess = (lowest + highest) / 2
        number = nearest(ladder, guess, range(too_low + 1, too_high))
