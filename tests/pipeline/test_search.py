"""`--quality` and `--max-bytes` are met, and keep the inks of a drawing."""

import numpy as np
import pytest
from helpers import (
    photo,
)

from kmquant import TargetError, quantize
from kmquant.metrics.ssimulacra2 import score as ssimulacra2
from tools import pictures


def moved(pixels, result, ink):
    """The most that the pixels of exactly this ink have changed."""
    inside = (pixels == list(bytes.fromhex(ink[1:]))).all(axis=2)
    return abs(result[inside].astype(int) - pixels[inside]).max()


@pytest.mark.parametrize(
    "goal", [{"quality": 70}, {"quality": 80, "k": 64}, {"min_quality": 60}, {"max_bytes": 9000}]
)
def test_lines_keep_their_inks(goal):
    pixels = pictures.chart()
    result = quantize(pixels, **goal).to_array()
    assert max(moved(pixels, result, ink) for ink in pictures.INKS) <= 12


def test_a_word_keeps_its_colour_and_greys_stay_grey():
    pixels = np.pad(pictures.text(), [(0, 500), (0, 700), (0, 0)], "edge")
    pixels[200:232, 420:452] = photo(32, 32)
    result = quantize(pixels, quality=70).to_array()
    word = np.s_[120:145, 395:460]
    darkest = pixels[word].sum(axis=2) < pixels[word].sum(axis=2).min() + 30
    assert abs(result[word][darkest].astype(int) - pixels[word][darkest]).max() <= 12
    assert np.ptp(result[36:300, :300].astype(int), axis=2).max() <= 9
    assert moved(pixels, result, "#fafafa") == 0


def test_a_size_is_not_met_by_merging_inks():
    with pytest.raises(TargetError, match="keeps its colours apart"):
        quantize(pictures.chart(), max_bytes=2500)


@pytest.mark.parametrize("quality", [30, 55, 70])
def test_quality_is_reached_and_not_wasted(quality):
    pixels = photo(300, 200)
    image = quantize(pixels, quality=quality)
    assert (
        quality <= image.report["quality"] == ssimulacra2(pixels, image.to_array()) <= quality + 5
    )


def test_quality_out_of_reach_gives_the_best_score():
    with pytest.raises(TargetError, match=r"best score is -?\d"):
        quantize(photo(), 4, quality=95)


@pytest.mark.parametrize("budget", [3000, 20_000, 26_000])
def test_max_bytes_fills_its_budget(tmp_path, budget):
    image = quantize(photo(300, 200), max_bytes=budget)
    image.save("a.png")
    size = (tmp_path / "a.png").stat().st_size
    assert size <= budget
    assert size >= 0.9 * budget or len(image.palette) <= 16


def test_a_budget_that_nothing_fits_gives_the_smallest_size():
    with pytest.raises(TargetError, match=r"smallest size is \d+ bytes"):
        quantize(photo(), max_bytes=20)
