"""Animations under `--quality` and `--max-bytes`, as new files and in place."""

import numpy as np
import pytest
from helpers import encoded, frames_of, noise, photo, rewrite_once
from PIL import Image

from kmquant import quantize
from kmquant.analysis.drawn import INK_LEEWAY, limits
from kmquant.analysis.stats import Analysis
from kmquant.dither.screen import Screen
from kmquant.formats.gif.blocks import REDUCED
from kmquant.formats.gif.strip import strip
from kmquant.kernels.drawn import mend
from kmquant.metrics.ssimulacra2 import score as ssimulacra2
from kmquant.model import Picture
from kmquant.palette.design import design
from kmquant.recipe import Recipe
from kmquant.settings import Settings
from tools import pictures


def pan(pixels, count=3):
    return [pixels[:, 4 * step : 4 * (step - count)] for step in range(count)]


def old_gif(frames, **options):
    """Dithered to one palette, as most programs would."""
    palette = Image.fromarray(np.vstack(frames)).quantize(255)
    first, *rest = (Image.fromarray(frame).quantize(palette=palette) for frame in frames)
    return encoded(first, "GIF", save_all=True, append_images=rest, duration=100, **options)


def scores(sources, data):
    shown = frames_of(data)[0]
    return [
        ssimulacra2(a[..., :3].copy(), b[..., :3].copy())
        for a, b in zip(sources, shown, strict=True)
    ]


@pytest.mark.parametrize("stripping", [False, True])
def test_a_quality_reduces_a_gif_in_place_once(stripping):
    source = old_gif(pan(photo(200, 140)), comment=b"by me")
    once, _ = rewrite_once(source, stripping, quality=60)
    assert len(once) < 0.7 * len(source)
    assert 60 <= min(scores(frames_of(source)[0], once)) < 64
    assert (b"by me" in once) != stripping
    assert rewrite_once(once, stripping, quality=60)[0] == once
    bare, _ = rewrite_once(once, True, quality=40)
    assert np.array_equal(frames_of(bare)[0], frames_of(once)[0])
    assert rewrite_once(bare, True, quality=40)[0] == bare
    assert REDUCED in strip(once)


@pytest.mark.parametrize(
    ("frames", "options"),
    [
        (pan(photo(200, 140)), {}),
        (pan(photo(200, 140)), {"min_quality": 60}),
        (pan(photo(200, 140), 1), {"quality": 60}),
        (pan(noise(140, 200, 3)), {"quality": 40}),
    ],
    ids=["unasked", "a floor", "a still", "data"],
)
def test_other_gifs_keep_their_pixels_and_get_no_mark(frames, options):
    source = old_gif(frames)
    result, _ = rewrite_once(source, **options)
    assert np.array_equal(frames_of(result)[0], frames_of(source)[0])
    assert REDUCED not in result


def test_an_easy_scene_gets_no_more_than_the_score_needs():
    frames = np.array(pan(photo(200, 140)) + pan(pictures.gradient(200, 140)))
    found = scores(frames, quantize(frames, fps=10, format="gif", quality=70).to_bytes())
    assert 70 <= min(found[:3]) < 76
    assert 70 <= min(found[3:]) < 76


def test_scenes_of_a_gif_with_one_palette_get_their_own_when_it_shrinks():
    source = old_gif(pan(photo(200, 140)) + pan(photo(200, 140)[..., ::-1]))
    assert "2 scenes" in rewrite_once(source, k=32)[1]["note"]


def test_a_budget_does_as_well_on_a_recording_as_few_colours_do():
    page = pictures.text()
    page[150:290, 20:300] = photo(280, 140)
    frames = np.array(pan(page) + pan(pictures.portrait()[:300, :480]))
    few = quantize(frames, fps=10, format="gif", k=32).to_bytes()
    fitted = quantize(frames, fps=10, format="gif", max_bytes=len(few)).to_bytes()
    assert len(fitted) <= len(few)
    assert min(scores(frames, fitted)) > min(scores(frames, few)) - 5
    red, green, _, _ = frames_of(fitted)[0][0, 124:140, 400:440].astype(int).T
    assert (green - red).max() > 60  # the one green word


def test_text_in_an_animation_is_as_close_as_its_palette_allows():
    recipe = Recipe.of(Settings(), "lzw")._replace(k=40, auto=False, leeway=INK_LEEWAY)
    frames = [Analysis(Picture(frame[None].copy()), recipe) for frame in pan(pictures.chart())]
    screen = Screen(design(frames[0].stats, recipe), recipe._replace(rate_weight=2.5))
    for frame in frames:
        image = screen.show(frame)
        mended, allowed = image.frames[0].copy(), limits(INK_LEEWAY, 0)
        mend(frame.pixels, frame.visibility, image.colors, mended, allowed)
        assert np.array_equal(mended, image.frames[0])
