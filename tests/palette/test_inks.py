"""An ink keeps its exact colour."""

import numpy as np
import pytest
from helpers import put, run
from inputs import INKS, wordmark
from PIL import Image, ImageDraw, ImageFont

from kmquant import quantize
from tools import pictures


@pytest.mark.parametrize("k", [*range(5, 18), 24, 64])
@pytest.mark.parametrize("size", [40, 90])
def test_inks_that_fit_are_exact_entries(k, size):
    assert {*INKS, "#ffffff"} <= set(quantize(wordmark(size), k).report["palette"])


@pytest.mark.parametrize("k", [5, 6, 8, 12])
def test_the_ringing_of_a_resized_picture_is_no_ink(k):
    pixels = np.array(Image.fromarray(wordmark(400)).resize((600, 240), Image.Resampling.LANCZOS))
    assert {*INKS, "#ffffff"} <= set(quantize(pixels, k).report["palette"])


@pytest.mark.parametrize("k", [13, 16, 40])
def test_so_are_those_of_thin_lines(k):
    assert set(pictures.INKS) <= set(quantize(pictures.chart(), k).report["palette"])


def test_palette_lists_the_inks_and_no_shade_of_them():
    pixels = np.vstack([wordmark(), np.full((60, 450, 3), 247), np.full((50, 450, 3), 248)])
    listed = run("palette", put("a.png", pixels.astype(np.uint8)), "-k", 6, "--format", "hex")
    assert set(listed.stdout.decode().split()) == {*INKS, "#ffffff", "#f7f7f7"}


def test_the_inks_of_a_sharply_resized_logo_are_exact():
    image, inks = (
        Image.new("RGB", (1200, 600), "#202428"),
        ["#e0205a", "#30b87d", "#f0f0f0", "#ecb030"],
    )
    for number, ink in enumerate(inks):
        font = ImageFont.load_default(300)
        ImageDraw.Draw(image).text((60 + 270 * number, 120), "LOGS"[number], ink, font)
    pixels = np.array(image.resize((400, 200), Image.Resampling.LANCZOS))
    assert set(inks) <= set(quantize(pixels, 9).report["palette"])
