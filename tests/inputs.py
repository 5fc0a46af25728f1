"""Pictures and files that the tests of several modules use."""

import numpy as np
from helpers import (
    encoded,
    noise,
    photo,
    raw_png,
    rewrite_once,
    scored,
)
from PIL import Image, ImageDraw, ImageFont

from kmquant import quantize
from kmquant.analysis.drawn import INK_LEEWAY, limits
from kmquant.analysis.stats import Analysis
from kmquant.model import Picture
from kmquant.recipe import Recipe
from kmquant.settings import Settings

RED = ((255, 0, 0, 255),)


def loose(image, **options):
    """A PNG that any rewrite makes smaller."""
    return encoded(image, compress_level=0, **options)


def rewritten(data, **options):
    """The file after `--in-place`, and the report. A second run must change nothing."""
    after, report = rewrite_once(data, **options)
    assert rewrite_once(after, **options)[0] == after
    return after, report


def deep_png(pixels, scale=257):
    """H x W x 3 or 4 pixels in a PNG of 16 bits."""
    rows = [row.tobytes() for row in (pixels.astype(int) * scale).astype(">u2")]
    return raw_png(pixels.shape[1], rows, 16, {1: 0, 3: 2, 4: 6}[pixels.shape[2]])


def padded_sprite(colors):
    pixels = np.dstack([noise(40, 40, 3, top=colors), np.zeros((40, 40), np.uint8)])
    pixels[10:30, 10:30] = (255, 220, 60, 255)
    return pixels


def animated(**options):
    rest = [Image.fromarray(np.roll(photo(), shift, 1)) for shift in (2, 4)]
    return loose(photo(), save_all=True, append_images=rest, duration=50, **options)


INKS = ["#4285f4", "#ea4335", "#fbbc05", "#34a853"]


def wordmark(size=90):
    image = Image.new("RGB", (5 * size, 2 * size), "white")
    for place, (letter, ink) in enumerate(zip("Qoge", INKS, strict=True)):
        font = ImageFont.load_default(size)
        ImageDraw.Draw(image).text(((place + 0.4) * size, size / 3), letter, ink, font)
    return np.array(image)


def score(pixels, **options):
    return scored(pixels[None], quantize(pixels, **options).to_array()[None])


COLORS = ((255, 0, 0, 255), (0, 0, 0, 255), (0, 87, 184, 255))


RECIPE = Recipe.of(Settings())
LIMITS = limits(INK_LEEWAY, 0)


def analysed(pixels):
    return Analysis(Picture(pixels[None]), RECIPE)
