"""--min-area: no region is smaller than asked."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from helpers import frames_of, noise, photo, put, records, refusal, run, shown, soft_disc

from kmquant import KmquantError, UsageError, load, quantize
from kmquant.kernels import regions
from kmquant.model import pack
from tools import pictures


def smallest_region(pixels):
    keys = pack(pixels)
    return min(
        cv2.connectedComponentsWithStats(np.uint8(keys == key), connectivity=4)[2][1:, 4].min()
        for key in np.unique(keys)
    )


@pytest.mark.parametrize(
    "options",
    [
        {"k": 4},
        {"k": 4, "tune": "mse"},
        {"k": 40},
        {},
        {"palette": "#000,#fff,#c60"},
        {"k": 8, "bits": 222},
        {"k": 8, "keep": ["#00f"]},
        {"max_bytes": 3000},
        {"k": 5, "format": "gif"},
    ],
)
@pytest.mark.parametrize(
    "pixels", [photo(), soft_disc(), pictures.sign()[80:140, 100:200]], ids=range(3)
)
def test_no_region_is_smaller(pixels, options):
    result = quantize(pixels, min_area=12, **options)
    assert smallest_region(frames_of(result.to_bytes())[0][0]) >= 12


def test_a_picture_that_fits_its_palette_is_cleaned_too():
    pixels = np.zeros((20, 20, 3), np.uint8)
    pixels[:, 10:] = 255
    clean = pixels.copy()
    pixels[3, 9:11], pixels[9, 9:11] = 100, 160
    result = quantize(pixels, 8, min_area=3)
    clean[3, 9:11], clean[9, 9:11] = 0, 255
    assert np.array_equal(result.to_array(), clean)
    assert len(result.palette) == 2 and not result.report["lossless"]


def test_an_opaque_speck_stays_opaque_unless_nothing_opaque_touches_it():
    pixels = np.zeros((20, 20, 4), np.uint8)
    pixels[:, 10:] = 255
    pixels[5, 9] = pixels[12, 3] = 0, 0, 0, 255
    result = quantize(pixels, 4, min_area=2).to_array()
    assert (result[5, 9].tolist(), result[12, 3, 3]) == ([255] * 4, 0)


def test_an_area_beyond_the_picture_leaves_one_colour():
    assert len(quantize(photo(), 8, min_area=10**30).palette) == 1


def test_every_frame_of_an_animation_is_cleaned():
    clip = np.array([photo(120, 64)[:, 5 * step : 5 * step + 96] for step in range(4)])
    frames = frames_of(quantize(clip, fps=10, format="gif", min_area=9).to_bytes())[0]
    assert len(frames) == 4 and min(map(smallest_region, frames)) >= 9


def test_the_command_and_its_bundle():
    run("compress", put("a.png", photo()), "-k", 4, "--min-area", 30, "-o", "a.kmq")
    assert smallest_region(load("a.kmq").to_array()) >= 30


def test_a_floor_is_not_reached_by_giving_up_the_regions():
    path = put("a.png", noise(120, 120, 3))
    assert "score" in refusal("compress", path, "--min-area", 9, "--min-quality", 80)


@pytest.mark.parametrize("spatial", [0, 0.5])
def test_segments(spatial):
    path = put("a.png", pictures.portrait()[::4, ::4])
    run("segment", path, "-k", 5, "--min-area", 25, "--spatial", spatial, "-o", "parts")
    assert smallest_region(shown("parts/labels.png")) >= 25
    clusters = json.loads(Path("parts/segments.json").read_text())["clusters"]
    assert sum(cluster["area"] for cluster in clusters) == 128 * 128


@pytest.mark.parametrize(
    "other",
    ["--dither diffusion", "--dither ordered", "--lossless", "--in-place", "--keep-original -o b"],
)
def test_what_it_cannot_be_combined_with(other):
    message = refusal("compress", put("a.png", photo()), "--min-area", 5, *other.split(), code=2)
    assert "--min-area" in message and other.split()[0] in message


@pytest.mark.parametrize(
    "options", [{"min_area": 0}, {"min_area": 2.5}, {"min_area": 4, "dither": "ordered"}]
)
def test_the_library_refuses_the_same(options):
    with pytest.raises(UsageError, match=r"min.area"):
        quantize(photo(), 4, **options)


def test_it_overrides_the_dither_of_a_settings_file():
    Path("kmquant.toml").write_text('dither = "diffusion"\n')
    (record,) = records("compress", put("a.png", photo()), "-k", 4, "--min-area", 9)
    assert smallest_region(shown(record["output"])) >= 9


@pytest.mark.parametrize("options", [{"k": 40}, {"palette": "#000,#fff,#c60"}])
def test_nothing_is_dithered_first(options):
    default, plain = (quantize(photo(), min_area=2, dither=d, **options) for d in ("auto", "none"))
    assert default.to_bytes() == plain.to_bytes()


def test_more_pixels_than_can_be_numbered_are_refused(monkeypatch):
    monkeypatch.setattr(regions, "_MOST_PIXELS", 1000)
    with pytest.raises(KmquantError, match="at most 1,000 pixels"):
        quantize(photo(), 4, min_area=9)


def test_what_grows_slowly_shows_once_it_is_large_enough():
    clip = np.full((12, 20, 60, 3), 255, np.uint8)
    for step, frame in enumerate(clip):
        frame[8:12, : 4 * step] = 0
    frames = frames_of(quantize(clip, 4, fps=10, format="gif", min_area=50).to_bytes())[0]
    assert np.array_equal(frames[-1][..., :3], clip[-1])


def test_segment_says_so_if_nothing_is_left():
    pixels = np.zeros((20, 20, 4), np.uint8)
    pixels[5:8, 5:8] = 255
    assert "--min-area" in refusal("segment", put("a.png", pixels), "--min-area", 50, "-o", "parts")
