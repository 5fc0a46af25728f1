"""The score, on small, transparent and large pictures."""

import numpy as np
import pytest
from helpers import (
    noise,
    photo,
    scored,
    soft_disc,
)

from kmquant import quantize
from kmquant.kernels.score import compare_planes, survey_cells
from kmquant.maps import grown
from kmquant.metrics import ssimulacra2
from tools import pictures


def test_small_frames_are_scored_in_sheets_and_the_worst_counts():
    frames = np.stack([soft_disc(32)] * 40)
    spoilt = frames.copy()
    spoilt[-1, ..., 0] //= 2
    assert scored(frames, spoilt) < 70 < scored(frames, frames)


@pytest.mark.parametrize("pixels", [photo(150, 901), soft_disc(601)], ids=["photo", "alpha"])
def test_strips_give_the_score_of_the_whole(pixels, monkeypatch):
    result = pixels ^ noise(*pixels.shape, top=4)
    whole = ssimulacra2.score(pixels, result)
    monkeypatch.setattr(ssimulacra2, "_STRIP_PIXELS", 1)
    monkeypatch.setattr(ssimulacra2, "_LEAST_STRIP_ROWS", 64)
    assert ssimulacra2.score(pixels, result) == pytest.approx(whole, abs=0.011)


def test_passing_over_equal_areas_changes_no_sum(each_path):
    first = noise(70, 99).astype("f4") / 255
    second, taps = first.copy(), ssimulacra2._TAPS
    second[[0, 21, 44, 69], [98, 16, 63, 0]] += 0.2
    bell = np.r_[taps[:0:-1], taps]

    def blur(plane):
        for axis in (0, 1):
            plane = np.apply_along_axis(np.convolve, axis, plane, bell, "same")
        return plane

    a, b = first.astype(float), second.astype(float)
    shift, spread = (blur(a) - blur(b)) ** 2, blur(a * a + b * b) - blur(a) ** 2 - blur(b) ** 2
    ssim = 1 - (1 - shift) * (1 - (blur((a - b) ** 2) - shift) / (spread + 0.0009))
    edges = (1 + abs(b - blur(b))) / (1 + abs(a - blur(a))) - 1
    errors = np.maximum([ssim, edges, -edges], 0)[:, 20:66]
    expected = np.r_[errors.sum(axis=(1, 2)), (errors**4).sum(axis=(1, 2))]
    planes = [np.pad(plane, [(0, 0), (0, 13)], constant_values=9) for plane in (first, second)]
    differs = (planes[0] != planes[1]).reshape(35, 2, 7, 16).any(axis=(1, 3))
    compared = grown(differs, down=3, across=1)
    compared[:10] = compared[33:] = False
    found = compare_planes(*planes, 99, compared, grown(compared, down=3), taps)
    assert np.allclose(found, expected, rtol=0.002)


def test_the_survey_finds_changed_and_translucent_cells(each_path):
    first = noise(7, 37, 3)
    second = np.dstack([first, np.full((7, 37), 255, "u1")])
    second[6, 36, 1] ^= 1
    second[1, 16, 3] = 254
    differs, is_translucent = survey_cells(first, second)
    assert np.argwhere(differs).tolist() == [[0, 1], [3, 2]]
    assert np.argwhere(is_translucent).tolist() == [[0, 1]]


def test_the_cells_that_are_passed_over_hold_no_error(each_path, monkeypatch):
    source = pictures.shadow()
    result = source.copy()
    result[100:130, 120:170, :3] ^= noise(30, 50, 3, top=16)
    result[250:260, 200:230, 3] ^= noise(10, 30, top=16)
    sparing = scored(source[None], result[None])
    monkeypatch.setattr(ssimulacra2, "survey_cells", lambda *pair: np.ones((2, 150, 25), bool))
    assert sparing == scored(source[None], result[None]) < 99


@pytest.mark.parametrize(
    ("size", "least"),
    [
        ((1, 32), 28),
        ((3, 1), 28),
        ((4000, 2), 28),
        ((16, 16), 23),
    ],
)
def test_quality_means_something_for_icons_and_strips(size, least):
    """A whole photo in 16 x 16 pixels is all grain to the metric, which lets 23 dB score 70."""
    report = quantize(photo(*size), quality=70).report
    assert report["psnr"] is None or report["psnr"] > least


def test_quality_sees_the_edges_of_grey_artwork():
    disc = soft_disc(128)
    disc[..., :3] = 128
    assert len(quantize(disc, quality=90).palette) >= 5
