"""What a dither may mix on a given palette, and what it leaves alone."""

import numpy as np
import pytest
from helpers import noise, photo
from PIL import Image, ImageDraw

from kmquant import quantize

PICO = (
    "#000,#1d2b53,#7e2553,#008751,#ab5236,#5f574f,#c2c3c7,#fff1e8,"
    "#ff004d,#ffa300,#ffec27,#00e436,#29adff,#83769c,#ff77a8,#fca"
)
PICO_VIVID = {2, 3, 8, 11, 12, 14}
SIX_INKS = "#000,#fff,#f00,#ff0,#00f,#0f0"
GAME_BOY = "#0f380f,#306230,#8bac0f,#9bbc0f"
LUMA = [0.299, 0.587, 0.114]
each_dither = pytest.mark.parametrize("dither", ["auto", "diffusion", "ordered"])


def penguin(ground=(0, 0, 0, 0)):
    image = Image.new("RGBA", (256, 256), ground)
    draw = ImageDraw.Draw(image)
    draw.ellipse((30, 10, 226, 246), (38, 38, 42))
    draw.ellipse((70, 90, 186, 236), (235, 235, 235))
    draw.polygon([(104, 50), (152, 50), (128, 80)], (245, 160, 30))
    return np.array(image.resize((64, 64), Image.Resampling.LANCZOS))


def greys(levels, height=32):
    return np.tile(np.uint8(levels)[None, :, None], (height, 1, 3))


def used(indices):
    return set(np.unique(indices).tolist())


@each_dither
@pytest.mark.parametrize("ground", [(0, 0, 0, 0), "white"])
def test_a_sprite_gets_no_confetti_and_its_flat_areas_no_dither(dither, ground):
    indices = quantize(penguin(ground), palette=PICO, dither=dither).indices
    assert not used(indices) & PICO_VIVID
    assert used(indices[28:54, 25:39]) == {7} and len(used(indices[24:40, 11:16])) == 1


@each_dither
def test_nor_does_an_animation(dither):
    frames = np.stack([np.roll(penguin(), shift, axis=1) for shift in (0, 3, 5)])
    result = quantize(frames, palette=PICO, dither=dither, fps=10, format="gif")
    assert not used(result.indices) & PICO_VIVID
    assert used(result.indices[:, 30:50, 30:38]) == {7}


@each_dither
def test_the_greys_of_a_drawing_are_not_mixed_from_coloured_inks(dither):
    assert used(quantize(penguin(), palette=SIX_INKS, dither=dither).indices[24:]) == {0, 1, 6}


@each_dither
def test_nor_are_grainy_greys_where_the_palette_has_greys(dither):
    pixels = greys(np.linspace(30, 230, 200)) + noise(32, 200, 3, top=4)
    indices = quantize(pixels, palette=PICO, dither=dither).indices
    assert np.isin(indices, list(PICO_VIVID)).mean() < 0.01


def test_a_photo_on_a_panel_keeps_its_faint_tints():
    pixels = np.uint8([134, 124, 124]) + noise(96, 96, 3, top=6)
    result = quantize(pixels, palette=SIX_INKS).to_array()
    assert result.mean(axis=(0, 1)) == pytest.approx(pixels.mean(axis=(0, 1)), abs=1.5)


def test_a_white_border_does_not_make_a_photo_a_drawing():
    pixels = np.pad(photo(160, 120), ((40, 40), (0, 0), (0, 0)), constant_values=255)
    framed, bare = (quantize(each, palette=SIX_INKS).indices for each in (pixels, pixels[40:-40]))
    assert np.array_equal(framed[40:-40], bare)


@each_dither
@pytest.mark.parametrize("level", [40, 128, 215])
def test_a_flat_grey_that_is_far_from_every_entry_is_dithered(dither, level):
    result = quantize(greys([level] * 64, 64), palette="#000,#fff", dither=dither)
    assert result.to_array().mean() == pytest.approx(level, abs=5)


@each_dither
@pytest.mark.parametrize("levels", [range(232, 250), range(256)])
def test_the_bands_of_a_gradient_are_no_flat_areas(dither, levels):
    pixels = greys(np.repeat(levels, 16), 64)
    result = quantize(pixels, palette="#000,#fff", dither=dither).to_array()
    pale = (pixels > 232) & (pixels < 250)
    assert result[pale].mean() == pytest.approx(pixels[pale].mean(), abs=4)


def test_a_pale_bar_does_not_vanish_into_its_ground():
    pixels = greys([255] * 32 + [236] * 32 + [255] * 32)
    assert used(quantize(pixels, palette="#000,#fff").indices[:, 32:64]) == {0, 1}


def test_the_rim_of_a_flat_area_is_as_plain_as_the_area():
    pixels = greys([0] * 8 + [232, 233] + [238] * 40 + [0] * 8)
    pixels[:, :8] = noise(32, 8, 3, top=9)
    assert used(quantize(pixels, palette="#000,#fff").indices[:, 8:50]) == {1}


@pytest.mark.parametrize("level", [110, 130])
def test_a_tinted_ramp_keeps_the_lightness_of_greys(level):
    result = quantize(greys([level] * 64, 64), palette=GAME_BOY).to_array()
    assert result.mean(axis=(0, 1)) @ LUMA == pytest.approx(level, abs=3)
