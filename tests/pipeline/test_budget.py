"""`--max-bytes` on a video or on frames."""

import io
import json
from functools import cache

import numpy as np
import pytest
from helpers import photo, run, write_video
from PIL import Image, ImageSequence

from kmquant import TargetError, quantize
from kmquant.pipeline import budget
from kmquant.pipeline.renderer import Renderer


@cache
def pan():
    wide = photo(320, 120)
    return np.stack([wide[:, 3 * n : 3 * n + 200] for n in range(30)])


@pytest.fixture
def plain():
    """The bytes of a plain run on one second of video."""
    write_video("in.mov", pan(), 30)
    return len(quantize("in.mov", format="gif").to_bytes())


def milliseconds(data):
    return sum(one.info["duration"] for one in ImageSequence.Iterator(Image.open(io.BytesIO(data))))


def within(size, **options):
    result = quantize("in.mov", format="gif", max_bytes=int(size), **options)
    assert 0.8 * size <= len(result.to_bytes()) <= size
    assert milliseconds(result.to_bytes()) == 1000
    return result.report


def test_colours_go_first_and_then_frames_and_then_size(plain):
    mild, harder, hard = (within(plain * share) for share in (0.8, 0.25, 0.08))
    assert (mild["frames"], mild["width"]) == (30, 200)
    assert harder["frames"] < 30 and harder["width"] == 200
    assert hard["frames"] < 30 and hard["width"] < 200 and hard["k"] >= 30
    assert f"frames a second, {hard['width']} x {hard['height']} pixels" in hard["note"]


def test_what_the_user_fixed_stays(plain):
    assert within(plain / 4, fps=30)["frames"] == 30
    assert within(plain / 12, resize=(200, None))["width"] == 200
    assert within(plain / 4, fps=30, resize=(200, None))["k"] < 32


def test_an_animated_image_keeps_its_frames_and_size():
    data = quantize(pan(), fps=10, format="gif").to_bytes()
    result = quantize(data, format="gif", max_bytes=len(data) // 4)
    assert result.indices.shape == pan().shape[:3]


def test_what_cannot_fit_fails_on_the_sample_alone(plain, monkeypatch):
    render, frames = Renderer.render, []
    monkeypatch.setattr(
        Renderer,
        "render",
        lambda self, *how: frames.append(self.plan.header.frames) or render(self, *how),
    )
    with pytest.raises(TargetError, match=r"about .* --from and --to, --crop or a lower --fps"):
        quantize("in.mov", format="gif", max_bytes=plain // 500, fps=30)
    assert set(frames) == {2}


def test_a_floor_is_met_by_giving_up_frames_and_not_colours(plain):
    assert within(plain / 3, min_quality=60)["quality"] >= 60


def test_the_review_compares_what_was_chosen(plain):
    arguments = "in.mov", "-o", "a.gif", "--max-bytes", str(plain // 12), "--json"
    result = run("compress", *arguments, "--report", "r.html")
    assert json.loads(result.stdout)["width"] < 200
    with open("r.html", encoding="utf-8") as page:
        assert "data:image/" in page.read()


def test_a_floor_that_only_the_whole_misses_is_met_all_the_same(plain, monkeypatch):
    monkeypatch.setattr(budget._Forecast, "_lowest_sound", lambda *_: 31)  # 32 colours
    result = quantize("in.mov", format="gif", max_bytes=plain // 3, min_quality=72)
    assert result.report["quality"] >= 72 and len(result.to_bytes()) <= plain // 3


def test_a_recording_that_idles_has_its_bursts_thinned():
    write_video("in.mov", pan(), 30, times=[*range(15), *range(300, 315)])
    plain = len(quantize("in.mov", format="gif").to_bytes())
    report = quantize("in.mov", format="gif", max_bytes=plain // 4).report
    assert report["frames"] < 20 and report["width"] == 200
