"""The judge: one table of trials, one test of whether each passes, and one key to pick by."""

import math
from collections.abc import Iterable

from kmquant.analysis.drawn import INK_LEEWAY
from kmquant.pipeline.goal import LEEWAY_FOR_SIZE
from kmquant.pipeline.plan import Plan
from kmquant.pipeline.trial import Trial

SPOT_FAULT = "text, a line or a patch would change colour"
#: A smaller saving is not worth a rewrite, or every upgrade would fail every `--check`.
_WORTH_A_REWRITE = 0.02
#: A loss that nobody asked for must save this share of a file without it.
_WORTH_A_LOSS = 0.1


class Judge:
    """Of the trials that pass, the least by the key wins. Their order only settles a tie."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.goal = plan.goal
        self.table: list[Trial] = []
        #: Why no result was made at all, if a forecast showed that none could pass.
        self.why_untried: str | None = None
        self._patch_limit = 1.0

    def settle_for(self, closest: Trial) -> None:
        """Let patches show as much as in a trial that mending could not better.

        The next choice is truecolour, at twice the bytes. Drawn things keep their limits.
        """
        self._patch_limit = max(closest.spot, 1)

    def enter(self, trial: Trial) -> Trial:
        """Add a trial to the table. Bulky ones that have lost so far give up their memory."""
        if trial not in self.table:
            leader = self.leader
            for earlier in self.table:
                if earlier is not leader:
                    earlier.release()
            self.table.append(trial)
        return trial

    @property
    def leader(self) -> Trial | None:
        """The winner so far, if any trial passes."""
        return self.best_of(self.table)

    def best_of(self, trials: Iterable[Trial]) -> Trial | None:
        """The least that passes. Each is measured only while it can still be that."""
        best = None
        for trial in trials:
            if best is None:
                wins = not self.fault(trial)
            elif self.goal.aim == "best fit":
                wins = not self.fault(trial) and self._by_looks(trial) < self._by_looks(best)
            elif trial.is_measured:  # so the test is quicker than encoding it
                wins = not self.fault(trial) and self._is_smaller(trial, best)
            else:
                wins = self._is_smaller(trial, best) and not self.fault(trial)
            if wins:
                best = trial
        return best

    # The test.

    def fault(self, trial: Trial) -> str | None:
        """How the trial misses the goal, if it does. The cheapest questions come first."""
        goal = self.goal
        if goal.aim == "exact" and not trial.is_lossless:
            return "it changes samples"
        if goal.budget is not None and trial.is_over(goal.budget):
            return f"it is over {goal.budget:,} bytes"
        if goal.score is None and (goal.budget is None or self.plan.animated):
            return None  # under a budget, a sample of the frames has had its spots checked
        if goal.fallback != "none" and trial.wears_down:
            return "a second run would not recognize it, and would round it again"
        return self.flaw(trial)

    def flaw(self, trial: Trial) -> str | None:
        """The part of that test that is about looks."""
        if self.strain(trial) > 1:
            return SPOT_FAULT
        if self.goal.score is not None and trial.score < self.goal.score:
            return f"it scores under {self.goal.score:g}"
        return None

    def strain(self, trial: Trial) -> float:
        """The worst spot, in multiples of the most that passes."""
        recipe = self.plan.recipe
        if recipe.settings.palette or recipe.dither.speckles:
            return 0  # the user has asked for other colours, or for speckles
        leeway = recipe.leeway or INK_LEEWAY
        if self.goal.budget is not None:
            if not trial.renderer.has_sure_inks:
                return 0
            leeway = LEEWAY_FOR_SIZE
        limit = max(leeway / INK_LEEWAY, 1)
        if trial.spot > limit and not self.goal.unasked:
            # Where even all the colours allowed cannot hold it, as close as they come is enough.
            limit = max(limit, trial.as_set.spot)
        if self._patch_limit > 1 and trial.spot and trial.spots:
            return max(trial.spots.drawn, trial.spot / self._patch_limit)
        return trial.spot / limit

    # The key, for every aim but the best fit.

    def weight(self, trial: Trial) -> float:
        """What each of its bytes counts for. A file that changes less has a head start."""
        weight = 1.0
        # A file that may be our own result takes no further loss for a small gain either.
        if not trial.is_changed and (self.goal.unasked or self.plan.header.takes_one_loss):
            weight *= 1 - _WORTH_A_LOSS
        if trial.is_untouched:
            weight *= 1 - _WORTH_A_REWRITE
        return weight

    def _is_smaller(self, trial: Trial, other: Trial) -> bool:
        tie = other.size * self.weight(other) / self.weight(trial)
        # Whole bytes below it; equal weights must round to a tie.
        most = math.ceil(round(tie, 6)) - 1
        return not trial.is_over(most)

    # The key for the best fit.

    def goes_by_score(self, trial: Trial) -> bool:
        """If not, its bytes stand in. Scoring an animation takes far longer than making it."""
        return not (self.plan.animated and self.goal.score is None) and trial.is_measurable

    def _by_looks(self, trial: Trial) -> tuple[float, ...]:
        """Scores compare only at one size and frame rate, so an animation's pixels come first."""
        pixels = trial.pixels if self.plan.animated else 0
        if not trial.is_changed:
            return -pixels, -math.inf, trial.size
        merit = trial.score if self.goes_by_score(trial) else trial.size
        return -pixels, -merit, trial.size
