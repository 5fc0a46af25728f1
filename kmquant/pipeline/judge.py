"""The judge: holds candidates to the goal, picks the winner, and can say why."""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar, cast

from kmquant.analysis.drawn import INK_LEEWAY
from kmquant.errors import TargetError
from kmquant.lazy import lazy
from kmquant.pipeline.candidates import Candidate
from kmquant.pipeline.goal import LEEWAY_FOR_SIZE
from kmquant.pipeline.renderer import Renderer

if TYPE_CHECKING:
    from kmquant.pipeline.scoring import Scores

C = TypeVar("C", bound=Candidate)
_SPOT_FAULT = "text, a line or a patch would change colour"


class Judge:
    """Weighs the candidates for one source, each against the best so far.

    A score is a mean, which hides a small thing gone wrong. So a candidate must also hold its
    worst spot: text, lines and flat areas stay within their tolerance of their colour.
    """

    def __init__(self, renderer: Renderer, *, logged: bool = False) -> None:
        self._renderer, self._goal = renderer, renderer.plan.goal
        self._logged = logged
        self.leader: Candidate | None = None
        #: For each other candidate that was offered, its fault or the candidate that beat it.
        self.verdicts: dict[Candidate, str | Candidate] = {}

    @lazy
    def scores(self) -> "Scores":
        from kmquant.pipeline.scoring import Scores

        return Scores(self._renderer, remember=self._logged)

    def strain(self, candidate: Candidate, leeway: float | None = None) -> float:
        """The worst spot, in multiples of what the plan's leeway, or the one given, allows."""
        recipe = self._renderer.plan.recipe
        leeway = leeway or recipe.leeway
        if not leeway or recipe.settings.palette or recipe.dither.speckles:
            return 0  # the user has asked for other colours, or for speckles
        return self.scores.spot(candidate) / max(leeway / INK_LEEWAY, 1)

    def holds(self, candidate: Candidate, leeway: float | None = None) -> bool:
        """Whether the worst spot is within that leeway."""
        if self.strain(candidate, leeway) <= 1:
            return True
        # Where even all the colours allowed cannot hold it, as close as they come is enough.
        spot = self.scores.spot
        return not self._goal.unasked and spot(candidate) <= spot(self._renderer.as_set)

    @lazy
    def guards_inks(self) -> bool:
        """Whether a budget is missed sooner than let drawn things go past `LEEWAY_FOR_SIZE`.

        Where there is noise it is not, since a twig against the sky cannot be told from a line.
        """
        renderer = self._renderer
        return renderer.plan.animated or next(iter(renderer.analyses)).grounds.is_clean

    def _is_sound(self, candidate: Candidate) -> bool:
        """Whether the worst spot is within the most leeway that the goal can give."""
        if self._goal.budget is None:
            return self.holds(candidate)
        return self.holds(candidate, LEEWAY_FOR_SIZE) or not self.guards_inks

    def fault(self, candidate: Candidate) -> str | None:
        """How the candidate misses the goal, if it does. The cheapest tests come first."""
        goal = self._goal
        if goal.aim == "exact" and not candidate.lossless:
            return "it changes samples"
        if goal.budget is not None and len(candidate.data) > goal.budget:
            return f"it is over {goal.budget:,} bytes"
        if goal.score is None and (goal.budget is None or self._renderer.plan.animated):
            return None  # under a budget, a sample of the frames has had its spots checked
        return self.flaw(candidate)

    def flaw(self, candidate: Candidate) -> str | None:
        """How the candidate's looks miss the goal, if they do."""
        goal = self._goal
        if not self._is_sound(candidate):
            return _SPOT_FAULT
        if goal.score is not None and self.scores.of(candidate) < goal.score:
            return f"it scores under {goal.score:g}"
        return None

    def _is_smaller(self, challenger: Candidate, leader: Candidate) -> bool:
        """Whether it is smaller, given its head start. A file that cannot be is not encoded."""
        share = 1 - challenger.head_start
        if challenger.is_made:
            size = len(challenger.data)
            is_twin = not leader.is_over(size) and leader.data == challenger.data
            return leader.is_over(size * share) and not is_twin
        # One that is not made yet is asked, since it may be able to tell from an estimate.
        return not challenger.is_over(math.ceil(len(leader.data) / share) - 1)

    def _beats(self, challenger: Candidate, leader: Candidate) -> bool:
        if self._goal.aim == "best fit" and not challenger.lossless:
            # These come best-looking first, so a later one can only win by keeping its inks.
            return not self.holds(leader) and self.holds(challenger)
        return self._is_smaller(challenger, leader)

    def _consider(self, candidate: Candidate) -> None:
        leader = self.leader
        if leader is not None and not self._beats(candidate, leader):
            self.verdicts[candidate] = leader
        elif fault := self.fault(candidate):
            self.verdicts[candidate] = fault
        else:
            self.leader = candidate
            if leader is not None:
                self.verdicts[leader] = candidate

    def pick(self, candidates: Iterable[C]) -> C:
        """The winner, with its score in its report. Raises `TargetError` if none meets the goal."""
        for candidate in candidates:
            if candidate is not self.leader:
                self._consider(candidate)
        if self.leader is None:
            raise TargetError(self.shortfall())
        if self._goal.score is None:
            return cast(C, self.leader)
        return cast(C, self.leader.scored(self.scores.of(self.leader)))

    def why_no_result(self) -> str:
        """Why the leader, which is the source, was not beaten."""
        beaten = [one for one, verdict in self.verdicts.items() if verdict is self.leader]
        if not self.verdicts:
            return "there is nothing else to do to it"
        if not beaten or self.leader is None:
            return self.shortfall()
        result, size = beaten[0], len(self.leader.data)
        if result.is_over(size):
            return "the result would be larger"
        if len(result.data) >= size:
            return f"the result would not be smaller ({len(result.data):,} bytes)"
        return (
            f"the result would save under {self.leader.head_start:.0%} ({len(result.data):,} bytes)"
        )

    def shortfall(self) -> str:
        """Why none of the candidates so far would do."""
        goal, tried = self._goal, list(self.verdicts)
        if goal.aim == "exact":
            name = self._renderer.plan.format.name
            return f"an indexed .{name} cannot hold this picture without loss, and lossless is set"
        if not tried:
            return "no result can stand in for it"
        limit = ""
        if goal.budget is not None:
            sound = [one for one in tried if self._is_sound(one)] or tried
            least = min(len(one.data) for one in sound)
            if least > goal.budget or goal.score is None:
                has_inks = self.scores.has_drawing and self.guards_inks
                what = "size that keeps its colours apart" if has_inks else "size"
                return (
                    f"nothing fits in {goal.budget:,} bytes; the smallest {what} is {least:,} bytes"
                )
            tried = [one for one in sound if len(one.data) <= goal.budget]
            limit = f" in {goal.budget:,} bytes"
        assert goal.score is not None
        best = max(map(self.scores.of, tried))
        why = f"the best score is {best:.2f}"
        if best >= goal.score:
            why = _SPOT_FAULT
        return f"quality {goal.score:g} is out of reach{limit}; {why}"

    def _why(self, one: Candidate) -> str:
        is_for_size, winner = self._goal.aim == "best fit", self.verdicts.get(one)
        if one is self.leader:
            if not self.verdicts:
                return "won, as the first to meet the goal"
            return f"won, as the {'best that fits' if is_for_size else 'smallest worth having'}"
        if not isinstance(winner, Candidate):
            return f"lost: {winner or self.fault(one) or 'the search came closer to the goal'}"
        if is_for_size and not winner.lossless:
            return f"lost: {winner.name} looks better, and fits"
        if len(one.data) < len(winner.data):
            return f"lost: it saves under {winner.head_start:.0%} on {winner.name}"
        return f"lost: it is no smaller than {winner.name}"

    def log(self) -> Iterator[str]:
        """A line for each candidate. This encodes and scores those that were ruled out without."""
        for one in dict.fromkeys(filter(None, [*self.scores.known, *self.verdicts, self.leader])):
            try:
                score = f"score {self.scores.of(one):.1f}"
            except TargetError:
                score = "no score"
            yield f"{one.name}: {len(one.data):,} bytes, {score}; {self._why(one)}"
