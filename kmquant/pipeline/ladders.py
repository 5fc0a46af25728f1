"""The recipes that a search may try, from small files to good-looking ones.

Going down from the most colours allowed, k falls and bits get dearer. Going up, the dither trades
ever less error for bytes. Heights are in doublings of k.
"""

import math

from kmquant import tuning
from kmquant.analysis.drawn import INK_LEEWAY
from kmquant.pipeline.climb import Rung
from kmquant.recipe import Recipe
from kmquant.settings import FEW_COLORS

_PRICE_RUNGS = 16
_FADING_RUNGS = 32


def top_of(recipe: Recipe) -> Recipe:
    """The recipe with all the colours allowed, and no need to be visually lossless."""
    return recipe._replace(auto=False, leeway=max(recipe.leeway or 0, INK_LEEWAY))


def _with_colors(top: Recipe, k: int) -> Rung[Recipe]:
    # At the same score, dearer bits and more colours make a smaller file than fewer colours.
    weight = min(top.k / k, tuning.Ladders.dearest_bits) if top.dither.priced else 1
    height = math.log2(k) - tuning.Ladders.dearer_bits * math.log2(weight)
    return Rung(top._replace(k=k, rate_weight=weight), height)


def cheaper_bits(top: Recipe) -> list[Rung[Recipe]]:
    """The rung of `top` itself, and those above it."""
    rungs = []
    for step in range(_PRICE_RUNGS + 1 if top.dither.priced else 1):
        share = step / _PRICE_RUNGS
        height = math.log2(top.k) + tuning.Ladders.free_bits * share
        rungs.append(Rung(top._replace(rate_weight=1 - share), height))
    return rungs


def for_score(top: Recipe, fewest: int) -> list[Rung[Recipe]]:
    """Every k from the `fewest` up, and then cheaper bits."""
    return [_with_colors(top, k) for k in range(fewest, top.k)] + cheaper_bits(top)


def _fading(top: Recipe, fewest: int, most: int) -> list[Rung[Recipe]]:
    """Rungs on which the dither comes in, while the colours rise from `fewest` towards `most`."""
    faintest = tuning.Ladders.faintest_dither
    rungs = []
    for step in range(_FADING_RUNGS):
        along = step / _FADING_RUNGS
        recipe, height = _with_colors(top, round(fewest + (most - fewest) * along * along))
        share = faintest + (1 - faintest) * along
        lost = tuning.Ladders.whole_dither * (1 - share)
        rungs.append(Rung(recipe._replace(dither_share=share), height - lost))
    return rungs


def _posters(top: Recipe, fewest: int, above: Rung[Recipe]) -> list[Rung[Recipe]]:
    """Undithered rungs, with fewer colours than the one `above` them has."""
    rungs = []
    for k in range(fewest, above.choice.k):
        lost = tuning.Ladders.poster_steepness * math.log2(above.choice.k / k)
        rungs.append(Rung(top._replace(k=k, perceptual=False), above.height - lost))
    return rungs


def for_size(top: Recipe, fewest: int, fades_at: int | None) -> list[Rung[Recipe]]:
    """The ladder for a budget. With few colours, flat regions look best and cost least.

    A whole dither takes about twice their bytes, however few its colours. So that there are rungs
    between the two, it can fade as the colours fall to `fades_at`.
    """
    if top.k <= FEW_COLORS:
        return for_score(top, fewest)
    dithered = for_score(top, max(fewest, FEW_COLORS + 1))
    if fades_at and top.dither.priced:
        first, last = (min(max(k, fewest), top.k) for k in (fades_at, tuning.Ladders.whole_from))
        dithered = _fading(top, first, last) + for_score(top, last)
    return _posters(top, fewest, dithered[0]) + dithered
