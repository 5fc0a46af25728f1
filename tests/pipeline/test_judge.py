"""One table, one test and one key: what wins, and what the run says of why."""

import io
import os
import re
import weakref
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
from helpers import encoded, photo, put, records, refusal, rewrite_once, run, shown, with_chunks
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from kmquant import TargetError, quantize, tuning
from kmquant.batch import work
from kmquant.batch.runner import Failure
from kmquant.formats import reading, writing
from kmquant.formats.header import Header
from kmquant.formats.registry import FORMATS
from kmquant.model import Picture
from kmquant.palette import design
from kmquant.pipeline.judge import Judge
from kmquant.pipeline.plan import make_plan
from kmquant.pipeline.renderer import Renderer
from kmquant.pipeline.trial import Trials
from kmquant.pipeline.truecolor import at_step
from kmquant.settings import Settings
from tools import pictures


@pytest.mark.parametrize("name", ["gradient", "text", "chart", "shadow"])
def test_asking_for_a_lower_quality_never_gives_a_larger_file(name):
    source = encoded(getattr(pictures, name)(), compress_level=0)
    assert len(rewrite_once(source, quality=70)[0]) <= len(rewrite_once(source)[0])


@pytest.mark.parametrize("goal", [{"quality": 70}, {"max_bytes": 9000}])
def test_a_low_floor_changes_nothing(goal):
    plain, floored = (quantize(pictures.chart(), **goal, **f) for f in ({}, {"min_quality": 30}))
    assert plain.to_bytes() == floored.to_bytes()


def test_a_budget_does_not_drop_the_floor():
    source = put("a.jpg", pictures.photo(), quality=95)
    line = refusal("compress", source, "-o", "out/", "--keep-original", "--max-bytes", "12kB")
    assert "quality 80" in line and "12,000 bytes" in line and not os.path.exists("out")
    with pytest.raises(TargetError, match="quality 60 is out of reach in 12,000 bytes"):
        quantize(source, max_bytes=12_000, min_quality=60)


def test_a_word_that_changes_colour_loses_however_well_it_scores(monkeypatch):
    """With a palette that cannot help it, and so no other palette to do better."""
    pixels = np.pad(pictures.portrait(), [(0, 300), (0, 0), (0, 0)], constant_values=250)
    pixels[560:580, 100:400:9] = (0, 200, 120)
    source, real = encoded(pixels, compress_level=0), design.hold_drawn

    def without_green(*arguments):
        keys = real(*arguments)
        return keys[(keys >> 8 & 255).astype(int) - (keys & 255) < 100]

    monkeypatch.setattr(design, "hold_drawn", without_green)
    after, report = rewrite_once(source, min_quality=10)
    assert abs(shown(after).astype(int) - pixels)[560:580, 100:400:9].max() <= 12
    assert report["k"] is None


def test_the_log_has_a_line_for_each_candidate():
    put("a.png", pictures.text())
    lines = run("compress", "a.png", "--check", "-vv", code=3).stdout.decode().splitlines()
    log = [line.strip() for line in lines if line.startswith("    ")]
    assert all(" bytes, score " in line for line in log)
    assert sum("; won" in line for line in log) == 1
    assert {"lossless", "the source"} <= {line.split(":")[0] for line in log if "; lost: " in line}
    failed = run("compress", "a.png", "-k", 2, "--quality", 99, "-vv", code=1)
    assert b"lost: " in failed.stdout
    assert len(records("compress", "a.png", "-vv")) == 1


def row(size, score, spot):
    """A trial with these figures. A score of 100 changes nothing."""
    trial = Mock(size=size, score=score, spot=spot if score < 100 else 0, is_changed=score < 100)
    trial.configure_mock(is_untouched=False, wears_down=False, is_measurable=True)
    trial.as_set.spot = 0
    trial.is_over = lambda most: size > most
    return trial


ROWS = st.tuples(st.integers(90, 130), st.sampled_from([60, 75, 82, 90, 100]), st.floats(0, 3.5))
GOALS = [
    ({}, "left alone"),
    ({"quality": 70}, "none"),
    ({"quality": 80}, "left alone"),
    ({"max_bytes": 115}, "none"),
    ({"max_bytes": 115}, "handed on"),
]


@pytest.mark.parametrize(("options", "fallback"), GOALS)
@given(st.lists(ROWS, min_size=2, max_size=9), st.randoms())
def test_no_winner_is_larger_and_worse_whatever_the_order(options, fallback, figures, random):
    plan = make_plan(Settings(**options), Header("PNG", 8, 8), FORMATS["png"], fallback=fallback)
    judge = Judge(plan)
    for each in figures:
        judge.enter(row(*each))
    passing = [trial for trial in judge.table if not judge.fault(trial)]
    winner = judge.leader
    assert (winner is None) == (not passing)
    for trial in passing:
        assert not (trial.size < winner.size and trial.score >= winner.score)
        assert "max_bytes" not in options or trial.score <= winner.score
    other = judge.best_of(random.sample(judge.table, len(judge.table)))
    assert winner is None or other.size * judge.weight(other) == winner.size * judge.weight(winner)


LINE = re.compile(r": ([\d,]+) bytes, score (-?[\d.]+); (won|lost: it (is no|saves|scores no))")
PICTURES = {"chart": pictures.chart, "shadow": pictures.shadow, "photo": lambda: photo(200, 150)}


@settings(max_examples=15)
@given(
    st.sampled_from(sorted(PICTURES)),
    st.sampled_from(["quality", "max_bytes", "in place"]),
    st.floats(0, 1),
)
def test_nor_is_one_among_the_trials_of_a_real_search(name, aim, share):
    source = encoded(PICTURES[name]())
    if aim == "max_bytes":
        whole = len(quantize(source).to_bytes())
        options = Settings(max_bytes=round(whole * (0.3 + 0.7 * share)))
    else:
        options = Settings(**{aim.replace("in place", "min_quality"): 60 + 35 * share})
    data, header = reading.load(io.BytesIO(source), options)
    if aim == "in place":
        made = work.rewritten(data, header, options, strip=False, explain=True)
    else:
        made = work.new_file(data, header, options, FORMATS["png"], explain=True)
    assume(not isinstance(made, Failure))
    passing = [found for line in made.log if (found := LINE.search(line))]
    figures = [(int(found[1].replace(",", "")), float(found[2])) for found in passing]
    size, score = figures[[found[3] for found in passing].index("won")]
    assert size == len(made.data)
    assert not any(other < size and its_score > score for other, its_score in figures)
    assert aim != "max_bytes" or score == max(its_score for _, its_score in figures)


def test_an_estimate_cannot_refuse_a_saving(monkeypatch):
    monkeypatch.setattr(tuning.Lossless, "least_of_survey", 100)
    source = encoded(photo()[..., 1], compress_level=0)
    assert len(rewrite_once(source)[0]) < 0.9 * len(source)


def test_the_reason_and_the_log_agree_on_a_small_saving():
    whole, _ = rewrite_once(encoded(photo()[..., 1]))
    put("a.png", with_chunks(whole, IDAT=b""))
    said = run("compress", "a.png", "--check", "-vv").stdout.decode()
    assert "would save under 2%" in said and "lost: it saves under 2% on the source" in said


def test_a_loser_gives_up_its_memory_and_keeps_its_figures():
    plan = make_plan(Settings(quality=90), Header("PNG", 96, 64), FORMATS["png"])
    trials = Trials(Renderer([Picture(photo()[None])], plan, 0))
    judge = Judge(plan)
    coarse = judge.enter(trials.of(partial(at_step, trials.renderer, 32)))
    candidate = weakref.ref(coarse.candidate)
    judge.enter(trials.of(partial(at_step, trials.renderer, 2)))
    assert coarse.score < 90 and candidate() is None


def test_a_rounding_that_a_second_run_would_repeat_does_not_pass():
    header = Header("PNG", 96, 64)
    faults = []
    for fallback in ("none", "left alone"):
        plan = make_plan(Settings(quality=90), header, FORMATS["png"], fallback=fallback)
        trials = Trials(Renderer([Picture(photo()[None])], plan, 0))
        faults.append(Judge(plan).fault(trials.of(partial(at_step, trials.renderer, 2))))
    assert faults[0] is None and "second run" in faults[1]


def test_a_trial_that_has_failed_is_not_encoded(monkeypatch):
    plan = make_plan(Settings(quality=90), Header("PNG", 96, 64), FORMATS["png"])
    trials = Trials(Renderer([Picture(photo()[None])], plan, 0))
    judge = Judge(plan)
    fine, coarse = (trials.of(partial(at_step, trials.renderer, step)) for step in (2, 32))
    assert judge.enter(fine).score > 90 > judge.enter(coarse).score
    monkeypatch.delattr(writing, "encode_truecolor")
    assert judge.leader is fine


def test_an_animation_keeps_its_frames_and_size_before_its_score():
    settings = Settings(max_bytes=115, min_quality=70)
    judge = Judge(make_plan(settings, Header("GIF", 8, 8, frames=4), FORMATS["gif"]))
    halved, whole = row(100, 90, 0), row(110, 75, 0)
    halved.pixels, whole.pixels = 128, 256
    assert judge.best_of([halved, whole]) is whole
