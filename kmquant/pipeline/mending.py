"""Further tries at a still whose worst spot fails, before it is given up to truecolour."""

from itertools import count

from kmquant import tuning
from kmquant.pipeline.judge import Judge
from kmquant.pipeline.trial import Trial, Trials


def _is_bearable(trial: Trial) -> bool:
    """Whether drawn things keep their colour in it, and no patch is far beyond its limit."""
    assert trial.spots is not None
    return trial.spots.drawn <= 1 and trial.spot <= tuning.Mending.most_unmended


def _is_spent(tried: list[Trial], rounds: int, most_colors: int) -> bool:
    """Whether a further round is not worth its time."""
    bearable = [trial for trial in tried if _is_bearable(trial)]
    if not bearable:
        return rounds >= tuning.Mending.most_rounds
    is_full = tried[-1].candidate.figures["k"] > tuning.Search.nearly_full * most_colors
    is_close = min(trial.spot for trial in bearable) <= tuning.Mending.close_enough
    return rounds >= (1 if is_full and is_close else tuning.Mending.rounds)


def mended(trials: Trials, judge: Judge, floor: float) -> Trials:
    """Enters rounds in which ever more weight goes to the spots. Returns the one that came closest.

    Each round's result is first retouched, which is far quicker than a new palette. If none gets
    every patch within its limit, the judge settles for the closest that is bearable.
    """
    recipe = judge.plan.recipe
    last = trials.as_set
    rounds = {last: trials}
    for done in count():
        if judge.strain(last) > 1 and (retouched := trials.retouched(last)):
            rounds[judge.enter(retouched)] = trials
            last = min(last, retouched, key=judge.strain)
        is_mendable = 1 < judge.strain(last) < tuning.Mending.hopeless
        if not is_mendable or _is_spent(list(rounds), done, recipe.most):
            break
        trials = trials.mending(last)
        last = judge.enter(trials.by(recipe))
        rounds[last] = trials
    if judge.leader:
        return rounds[last]
    by_spot = sorted(rounds, key=lambda trial: trial.spot)
    bearable = [trial for trial in by_spot if trial.spot <= 1 or _is_bearable(trial)]
    if not bearable:
        return rounds[by_spot[0]]
    closest = next((trial for trial in bearable if trial.score >= floor), bearable[0])
    judge.settle_for(closest)
    return rounds[closest]
