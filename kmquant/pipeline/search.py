"""Which ladders are climbed for each aim. Every rung that is tried goes into the judge's table."""

import math
from functools import partial
from itertools import accumulate, pairwise

from kmquant import tuning
from kmquant.dither.lattice import MOST_STEP
from kmquant.pipeline import ladders
from kmquant.pipeline.climb import Climb, Rung, Window, climb, climb_until
from kmquant.pipeline.goal import LEEWAY_FOR_SIZE
from kmquant.pipeline.judge import Judge
from kmquant.pipeline.mending import mended
from kmquant.pipeline.trial import Trial, Trials
from kmquant.pipeline.truecolor import at_step
from kmquant.recipe import Recipe
from kmquant.settings import MAX_COLORS


def _above(score: float, wanted: float) -> float:
    """How far a score lies above another, in doublings of k. Each divides the loss about alike."""
    return math.log((101 - min(wanted, 100)) / (101 - score)) / tuning.Search.loss_slope


def _score_window(wanted: float) -> Window:
    return Window(0, _above(min(wanted + tuning.Search.score_margin, 100), wanted))


def _headroom(judge: Judge, trial: Trial, wanted: float) -> float:
    """The height that a trial has to spare; or, below 0, that it lacks."""
    if (strain := judge.strain(trial)) > 1:
        return -max(math.log(strain) / tuning.Search.loss_slope, tuning.Search.missed_spot)
    return _above(trial.score, wanted)


def _climb_to_score(
    trials: Trials, judge: Judge, ladder: list[Rung[Recipe]], start: float, wanted: float
) -> Recipe:
    """Returns the lowest rung that was found to pass, if any was."""

    def headroom(recipe: Recipe) -> float:
        return _headroom(judge, judge.enter(trials.by(recipe)), wanted)

    return climb(ladder, start, headroom, _score_window(wanted)).lowest_to_reach


def _above_floor(trials: Trials, judge: Judge, floor: float) -> None:
    """The plan's own recipe and, unless that passes, ones that are mended or spend more bytes."""
    plan = judge.plan
    judge.enter(trials.as_set)
    if plan.goal.unasked and not plan.animated:
        trials = mended(trials, judge, floor)
    if judge.leader:
        return
    first = trials.by(plan.recipe)
    top = ladders.top_of(plan.recipe)
    ladder = ladders.cheaper_bits(top)
    lacking = -_headroom(judge, first, floor)
    start = ladder[0].height
    if not plan.recipe.auto or first.candidate.figures["k"] > tuning.Search.nearly_full * top.k:
        del ladder[0]  # it would be the same candidate again
        start += lacking
        is_far = lacking > tuning.Ladders.free_bits or judge.strain(first) > 1
        if is_far and plan.allows_truecolor and plan.goal.unasked:
            return
    if ladder:
        _climb_to_score(trials, judge, ladder, start, floor)


def _scene_scores(trial: Trial) -> list[float]:
    """The score of each scene's worst frame. A frame that has scenes is a batch by itself."""
    bounds = accumulate(trial.renderer.scene_lengths, initial=0)
    return [
        min(trial.scores.get(frame, 100) for frame in range(start, end))
        for start, end in pairwise(bounds)
    ]


def _by_scene(trials: Trials, judge: Judge, ladder: list[Rung[Recipe]], wanted: float) -> None:
    """Takes each scene down a ladder whose top rung has passed. They share each rendering.

    One recipe has to suit the hardest scene, and spends more than the score needs on the others.
    """
    top = ladder[-1]
    scores = _scene_scores(trials.by(top.choice))
    if max(scores) < wanted + tuning.Search.worth_a_round:
        return
    climbs = [Climb(ladder, top.height, _score_window(wanted)) for _ in scores]
    tried = {(top.choice,) * len(scores): trials.by(top.choice)}

    def trial_of(recipes: tuple[Recipe, ...]) -> Trial:
        if recipes not in tried:
            tried[recipes] = trials.of(partial(trials.renderer.render_scenes, recipes))
        return judge.enter(tried[recipes])

    for _ in range(tuning.Search.scene_rounds + 1):
        recipes = tuple(one.lowest_to_reach if one.is_done else one.choice for one in climbs)
        for one, score in zip(climbs, _scene_scores(trial_of(recipes)), strict=True):
            if not one.is_done:
                one.tell(min(_above(score, wanted), tuning.Search.longest_drop))
    trial_of(tuple(one.lowest_to_reach for one in climbs))


def _down_to_score(trials: Trials, judge: Judge, wanted: float) -> None:
    """The trials that may be the smallest to reach the score."""
    renderer = trials.renderer
    top = ladders.top_of(judge.plan.recipe)
    ladder = ladders.for_score(top, renderer.fewest_colors(top))
    start = math.log2(MAX_COLORS) - _above(tuning.Search.photo_score, wanted)
    lowest = _climb_to_score(trials, judge, ladder, start, wanted)
    if judge.plan.by_scenes and len(renderer.scene_lengths) > 1 and judge.leader:
        number = [rung.choice for rung in ladder].index(lowest)
        _by_scene(trials, judge, ladder[: number + 1], wanted)
    # The plan's own recipe may be the smallest where the worst spot decides and not the score, or
    # where it holds every colour: a dither can make a few cost more than all of them.
    colors = renderer.stats.colors
    holds_all = colors is not None and len(colors) <= top.k
    is_in_reach = judge.leader or judge.strain(trials.by(lowest)) > 1
    if holds_all or (not judge.plan.animated and renderer.has_drawing and is_in_reach):
        judge.enter(trials.as_set)


def _is_starved(judge: Judge, trials: Trials, recipe: Recipe) -> bool:
    """Whether holding drawn things leaves this recipe too few bytes for the rest."""
    trial = trials.by(recipe)
    if judge.fault(trial):
        return True
    if trial.candidate.figures["k"] <= tuning.Search.costly_inks * recipe.k:
        return False
    return not trial.is_measurable or trial.score < tuning.Search.photo_score


def _up_to_size(trials: Trials, judge: Judge, most_bytes: int) -> None:
    """Trials on both sides of the budget. Drawn things get more leeway if the rest is starved."""
    renderer = trials.renderer
    strict = ladders.top_of(judge.plan.recipe)
    fades_at = tuning.Ladders.faintest_in_photos
    leeways = [strict.leeway]
    if renderer.has_drawing:
        leeways.append(LEEWAY_FOR_SIZE)
        if renderer.has_sure_inks:
            fades_at = tuning.Ladders.faintest_in_drawings
        else:
            leeways.append(None)
    least = math.log(most_bytes * tuning.Search.size_share)
    window = Window(least, math.log(most_bytes), tuning.Search.size_slope, tuning.Search.size_aim)
    start = math.log2(strict.k)

    def log_size(recipe: Recipe) -> float:
        return math.log(judge.enter(trials.by(recipe)).size)

    def will_do(leeway: float | None) -> bool:
        nonlocal start
        top = strict._replace(leeway=leeway)
        fewest = renderer.fewest_colors(top)
        if leeway != leeways[-1] and renderer.has_sure_inks:
            # Strict inks take so many more entries that a poster would be no smaller.
            fewest = max(fewest, min(fades_at, top.k))
        search = climb(ladders.for_size(top, fewest, fades_at), start, log_size, window)
        start = search.height  # for the next leeway
        return leeway == leeways[-1] or not _is_starved(judge, trials, search.highest_within)

    climb_until(leeways, will_do)


def on_palettes(trials: Trials, judge: Judge) -> None:
    """The indexed trials for the goal, which are all that the library offers."""
    goal = judge.goal
    if goal.budget is not None and judge.plan.animated:
        from kmquant.pipeline import budget  # which a still would load for nothing

        budget.up_to_size(trials.renderer, judge, goal.budget)
    elif goal.budget is not None:
        _up_to_size(trials, judge, goal.budget)
    elif goal.score is None or goal.aim == "exact":
        judge.enter(trials.as_set)
    elif goal.aim == "smallest":
        _down_to_score(trials, judge, goal.score)
    else:
        _above_floor(trials, judge, goal.score)


def in_truecolor(trials: Trials, judge: Judge) -> None:
    """Trials around the largest step that passes. A step of 1 changes nothing."""
    goal = judge.goal
    wanted = goal.score
    assert wanted is not None
    finest = 2 if goal.offers_lossless and not judge.plan.header.deep else 1
    ladder = [Rung(step, -math.log(step)) for step in range(MOST_STEP, finest - 1, -1)]
    guess = max((100 - wanted) / tuning.Search.loss_per_level, 1)
    # Only a step that passes is encoded, which takes far longer than the rest. So the window is
    # wide, and the first step to pass is mostly the last.
    window = Window(0, tuning.Search.step_margin, aim=tuning.Search.step_aim)
    if goal.unasked and trials.renderer.has_drawing:  # a larger step would save little
        ladder = [rung for rung in ladder if rung.choice <= tuning.Search.drawn_step]

    def headroom(step: int) -> float:
        """Both the loss of score and the worst spot grow about in proportion to the step."""
        trial = judge.enter(trials.of(partial(at_step, trials.renderer, step)))
        used = judge.strain(trial)
        if used <= 1:
            used = max(
                used, (100 - trial.score) / max(100 - wanted, 0.01), 1 / tuning.Search.longest_leap
            )
        return -math.log(used)

    climb(ladder, -math.log(guess), headroom, window)
