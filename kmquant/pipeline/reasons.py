"""Says why each trial won or lost, and why a run failed, going by the judge's table alone."""

from collections.abc import Iterator

from kmquant.pipeline.candidates import Indexed
from kmquant.pipeline.cuts import too_large
from kmquant.pipeline.judge import SPOT_FAULT, Judge
from kmquant.pipeline.trial import Trial


def _still_too_large(judge: Judge, by_size: list[Trial], budget: int) -> str | None:
    least = next((trial for trial in by_size if judge.strain(trial) <= 1), by_size[0].as_set)
    if least.size <= budget and judge.goal.score is not None:
        return None
    has_inks = least.renderer.has_drawing and least.renderer.has_sure_inks
    what = "size that keeps its colours apart" if has_inks else "size"
    return f"nothing fits in {budget:,} bytes; the smallest {what} is {least.size:,} bytes"


def _animation_too_large(judge: Judge, by_size: list[Trial], budget: int) -> str | None:
    least = next((trial for trial in by_size if isinstance(trial.candidate, Indexed)), None)
    if least is None or least.size <= budget:
        return None
    return too_large(judge.plan, least.name, least.candidate.figures["k"], f"{least.size:,}")


def why_none_passes(judge: Judge, trials: list[Trial]) -> str:
    """Why none of these trials, which are some or all of the table, meets the goal."""
    goal = judge.goal
    if goal.aim == "exact":
        name = judge.plan.format.name
        return f"an indexed .{name} cannot hold this picture without loss, and lossless is set"
    if judge.why_untried or not trials:
        return judge.why_untried or "no result can stand in for it"
    limit = ""
    if goal.budget is not None:
        by_size = sorted(trials, key=lambda trial: trial.size)
        why_too_large = _animation_too_large if judge.plan.animated else _still_too_large
        if reason := why_too_large(judge, by_size, goal.budget):
            return reason
        trials = [trial for trial in trials if trial.size <= goal.budget]
        if not trials:
            return f"nothing fits in {goal.budget:,} bytes; it takes {by_size[0].size:,}"
        limit = f" in {goal.budget:,} bytes"
    assert goal.score is not None
    best = max(trial.score for trial in trials)
    why = SPOT_FAULT if best >= goal.score else f"the best score is {best:.2f}"
    return f"quality {goal.score:g} is out of reach{limit}; {why}"


def _saving_needed(judge: Judge, trial: Trial, winner: Trial) -> str:
    return f"{1 - judge.weight(winner) / judge.weight(trial):.0%}"


def why_source_won(judge: Judge, source: Trial) -> str:
    results = [trial for trial in judge.table if trial is not source]
    if not results:
        return judge.why_untried or "there is nothing else to do to it"
    best = judge.best_of(results)
    if best is None:
        return why_none_passes(judge, results)
    if best.size > source.size:
        return "the result would be larger"
    if best.size == source.size:
        return f"the result would not be smaller ({best.size:,} bytes)"
    needed = _saving_needed(judge, best, source)
    return f"the result would save under {needed} ({best.size:,} bytes)"


def _why_beaten(judge: Judge, trial: Trial, winner: Trial) -> str:
    """For a trial that passes."""
    if judge.goal.aim != "best fit":
        if trial.size >= winner.size:
            return f"it is no smaller than {winner.name}"
        return f"it saves under {_saving_needed(judge, trial, winner)} on {winner.name}"
    if judge.plan.animated and trial.pixels < winner.pixels:
        return f"it keeps fewer frames or pixels than {winner.name}"
    if not judge.goes_by_score(trial):
        return f"it fills less of the size than {winner.name}"
    return f"it scores no more than {winner.name}"


def _verdict(judge: Judge, trial: Trial, winner: Trial | None) -> str:
    if trial is winner:
        what = "best that fits" if judge.goal.aim == "best fit" else "smallest worth having"
        return f"won, as the {what}" if len(judge.table) > 1 else "won, as the only one tried"
    if fault := judge.fault(trial):
        return f"lost: {fault}"
    assert winner is not None
    return f"lost: {_why_beaten(judge, trial, winner)}"


def log(judge: Judge) -> Iterator[str]:
    """A line for each trial. This makes and measures whatever was ruled out without."""
    winner = judge.leader
    for trial in judge.table:
        score = f"score {trial.score:.1f}" if trial.is_measurable else "no score"
        spot = f" (worst spot {trial.spot:.2f})" if trial.spot else ""
        yield f"{trial.name}: {trial.size:,} bytes, {score}; {_verdict(judge, trial, winner)}{spot}"
        if trial is not winner:
            trial.release()
