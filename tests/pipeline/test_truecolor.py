"""Between 256 colours and lossless."""

import io

import numpy as np
import pytest
from helpers import (
    encoded,
    put,
    records,
    refusal,
    rewrite_once,
    scored,
    shown,
)
from PIL import Image, ImageDraw

from kmquant import TargetError, quantize
from tools import pictures


@pytest.mark.parametrize("format", ["png", "webp"])
def test_a_high_quality_is_reached_without_a_palette(format):
    pixels = pictures.photo()[:250, 100:400]
    source = put("a.png", pixels)
    (record,) = records("compress", source, "--quality", 90, "-o", f"b.{format}")
    (exact,) = records("compress", source, "--lossless", "-o", f"c.{format}")
    result = shown(f"b.{format}")
    assert 90 <= record["quality"] == scored(pixels[None], result[None]) < 93
    assert record["k"] is None and record["output_bytes"] < 0.75 * exact["output_bytes"]
    assert record["wcss"] == np.square(result.astype(int) - pixels).sum()


def test_k_the_library_and_gif_stay_indexed():
    source = put("a.png", pictures.photo())
    for options in (["-k", 256], ["--format", "gif"], ["--keep", "red"]):
        assert "out of reach" in refusal("compress", source, "--quality", 92, *options)
    with pytest.raises(TargetError):
        quantize(source, quality=92)


@pytest.mark.parametrize("format", ["PNG", "WEBP"])
@pytest.mark.parametrize("options", [{}, {"min_quality": 88}, {"quality": 60}])
def test_editing_and_rerunning_does_not_wear_a_picture_down(format, options):
    saved = encoded(pictures.photo()[:250, 100:400], format, lossless=True)
    first, _ = rewrite_once(saved, **options)
    assert first != saved and rewrite_once(first, **options)[0] == first
    image = Image.open(io.BytesIO(first)).convert("RGB")
    for round in range(4):
        image = image.transpose(Image.Transpose.ROTATE_180)
        ImageDraw.Draw(image).text((9 + 20 * round, 4), "note", "#2288ff")
        edited = encoded(image, format, lossless=True)
        image = Image.fromarray(shown(rewrite_once(edited, **options)[0]))
    before, after = shown(first)[30:-30], np.array(image)[30:-30]
    assert scored(before[None], after[None]) > (70 if "quality" in options else 92)


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_what_was_erased_from_a_cut_out_does_not_reach_a_truecolour_result(name):
    pixels = np.dstack([pictures.photo()[:200, 100:400], np.full((200, 300), 255, np.uint8)])
    pixels[:, :120, 3] = 0
    (record,) = records("compress", put("in.png", pixels), "--quality", 94, "-o", name)
    hidden = shown(name, "RGBA")[:, :120].reshape(-1, 4)
    assert record["k"] is None and not record["lossless"]
    assert len(np.unique(hidden, axis=0)) == 1
    assert abs(hidden[0, :3] - pixels[:, 120, :3].mean(axis=0)).max() <= 1
