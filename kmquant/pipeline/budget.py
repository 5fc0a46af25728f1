"""The ladders that an animation climbs to meet `--max-bytes`.

Colours go first, down to a number that still looks like the source. Then the frame rate goes, and
then the size. A whole result takes long to make, so a sample forecasts which choice has a given
size. What is climbed with whole results is the size that the forecast is asked for.
"""

import math
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from kmquant import tuning
from kmquant.pipeline import ladders
from kmquant.pipeline.candidates import Indexed
from kmquant.pipeline.climb import Rung, Window, climb, climb_until, nearest
from kmquant.pipeline.cuts import Cut, ladder_of_cuts, too_large
from kmquant.pipeline.forecast import Sample
from kmquant.pipeline.goal import LEEWAY_FOR_SIZE
from kmquant.pipeline.judge import Judge
from kmquant.pipeline.renderer import Renderer
from kmquant.pipeline.trial import Trial, Trials
from kmquant.recipe import Recipe

#: The logarithms of the multiples of the budget that a forecast may be asked for.
_AIMS = [step / 25 for step in range(-50, 51)]


class _Choice(NamedTuple):
    cut: Cut
    recipe: Recipe


def _thrifty(recipe: Recipe) -> Recipe:
    """The recipe with more leeway for drawn things, and at most k more entries to hold them."""
    return recipe._replace(leeway=LEEWAY_FOR_SIZE, most=min(2 * recipe.k, recipe.most))


class _Forecast:
    """Finds the choice that should fill some bytes, going by the sample."""

    def __init__(self, renderer: Renderer, judge: Judge) -> None:
        plan = renderer.plan
        top = ladders.top_of(plan.recipe)
        self.sample = Sample(renderer.source, plan)
        self._judge = judge
        self._cuts = ladder_of_cuts(plan, self.sample.size)
        self._recipes = [
            Rung(_thrifty(recipe) if recipe.k < top.k else recipe, height)
            for recipe, height in ladders.for_size(top, self.sample.fewest_colors(top), None)
        ]
        self._decent = self._lowest_sound(Cut(), tuning.Fitting.decent_colors)

    def _lowest_sound(self, cut: Cut, colors: int) -> int:
        """The rung with that many colours, or twice as many and so on until the sample passes."""
        counts = [rung.choice.k for rung in self._recipes]
        colors = max(colors, counts[0])
        doublings = [colors << n for n in range(8) if colors << n < counts[-1]]
        top = counts.index(counts[-1])

        def is_sound(number: int) -> bool:
            if number == top:
                return True
            pairs = self.sample.trials(cut, self._recipes[number].choice)
            return not any(map(self._judge.flaw, pairs))

        return climb_until([*map(counts.index, doublings), top], is_sound)

    def floors(self) -> list[int]:
        """The numbers of some rungs from 0 up, of which each looks clearly better than the last."""
        height = self._recipes[self._decent].height
        numbers = [0]
        while numbers[-1] < len(self._recipes) - 1:
            height += tuning.Fitting.clearly_better
            numbers.append(nearest(self._recipes, height))
        return numbers

    def choice(self, aim: float, least: int = 0) -> _Choice:
        """The mildest cut that should fit in `aim` bytes, with the most colours it has room for.

        No recipe below the rung `least` is taken.
        """

        def log_share(choice: _Choice) -> float:
            return math.log(self.sample.likely_bytes(*choice) / aim)

        most = math.log(tuning.Fitting.most_aim)
        lowest = max(self._decent, least)
        decent = self._recipes[lowest]
        cuts = [Rung(_Choice(cut, decent.choice), height) for cut, height in self._cuts]
        window = Window(math.log(tuning.Fitting.least_aim_for_cut), most, tuning.Fitting.cut_slope)
        mildest = climb(cuts, cuts[-1].height, log_share, window).highest_within
        cut = mildest.cut
        if log_share(mildest) > most:  # nothing but colours is left to spend
            fewest = self._lowest_sound(cut, tuning.Fitting.fewest_colors if cut.size else 1)
            lowest = max(min(fewest, lowest), least)
        recipes = [Rung(_Choice(cut, recipe), height) for recipe, height in self._recipes[lowest:]]
        window = Window(math.log(tuning.Fitting.least_aim), most, tuning.Search.size_slope)
        return climb(recipes, decent.height, log_share, window).highest_within


def _why_hopeless(forecast: _Forecast, judge: Judge, budget: int) -> str | None:
    sample = forecast.sample
    choice = forecast.choice(budget)
    if sample.hopeful_bytes(*choice) <= tuning.Fitting.hopeless * budget:
        return None
    roughly = float(f"{sample.likely_bytes(*choice):.2g}")
    colors = sample.colors(*choice)
    return too_large(judge.plan, choice.cut.described(colors), colors, f"about {roughly:,.0f}")


def _rendered(renderer: Renderer, choice: _Choice) -> Indexed:
    result = renderer.render(choice.recipe)
    name = choice.cut.described(len(result.colors))
    return replace(result, name=name, notes=(*result.notes, f"to fit the size, chose {name}"))


def up_to_size(renderer: Renderer, judge: Judge, budget: int) -> None:
    """Enters whole results near the budget, unless the sample shows that none can fit."""
    forecast = _Forecast(renderer, judge)
    judge.why_untried = _why_hopeless(forecast, judge, budget)
    if judge.why_untried:
        return
    aims = [Rung(budget * math.exp(aim), aim) for aim in _AIMS]

    @cache
    def trials_for(cut: Cut) -> Trials:
        return Trials(renderer.under(cut.applied_to(renderer.plan)))

    @cache
    def whole(choice: _Choice) -> Trial:
        trials = trials_for(choice.cut)
        return judge.enter(trials.of(partial(_rendered, trials.renderer, choice)))

    def is_settled(least: int) -> bool:
        """Fills the budget with no rung below `least`. It is not settled if the score is missed."""

        def log_share(aim: float) -> float:
            return math.log(whole(forecast.choice(aim, least)).size / budget)

        search = climb(aims, 0, log_share, Window(math.log(tuning.Fitting.enough), 0))
        return judge.leader is not None or log_share(search.highest_within) > 0

    # If the whole misses a score that the sample reached, frames and size give way to colours.
    climb_until(forecast.floors(), is_settled)
