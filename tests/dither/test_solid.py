"""Letters and lines on a given palette."""

import numpy as np
import pytest
from helpers import photo
from PIL import Image, ImageDraw, ImageFont

from kmquant import quantize
from kmquant.analysis.lettering import find_lettering
from tools.pictures import as_jpeg

BLACK_AND_WHITE = "#000,#fff"
SIX_INKS = "#000,#fff,#f00,#ff0,#00f,#0f0"
DULL_INKS = "#191e21,#b9c7c9,#a01e1e,#c1bb1e,#233f8e,#35563a"


def words(ink, ground="white", size=22):
    """A line of text, and how much of each pixel it covers."""
    mask = Image.new("L", (200, 80))
    ImageDraw.Draw(mask).text((16, 16), "Rain at 6", 255, ImageFont.load_default(size))
    image = Image.new("RGBA", mask.size, ground)
    image.paste(ink, mask=mask)
    return np.array(image), np.array(mask) / 255


def used(indices):
    return set(np.unique(indices).tolist())


@pytest.mark.parametrize("dither", ["auto", "ordered", "none"])
@pytest.mark.parametrize("size", [14, 22, 44])
@pytest.mark.parametrize(
    ("ink", "ground", "entry"), [("#666", "white", 0), ("#aaa", "white", 0), ("#777", "black", 1)]
)
def test_grey_letters_are_solid_beside_a_dithered_photo(dither, size, ink, ground, entry):
    pixels, cover = words(ink, ground, size)
    both = np.hstack([pixels[..., :3], photo(100, 80)])
    indices = quantize(both, palette=BLACK_AND_WHITE, dither=dither).indices
    assert used(indices[:, :200][cover > 0.6]) == {entry}
    assert used(indices[:, :200][cover < 0.15]) == {1 - entry}
    assert (np.mean(np.diff(indices[:, 200:]) != 0) > 0.25) == (dither != "none")


@pytest.mark.parametrize("dither", ["auto", "none"])
@pytest.mark.parametrize("shown_as", [None, DULL_INKS])
@pytest.mark.parametrize(
    ("ink", "entry"), [("#000", 0), ("#777", 0), ("#d22", 2), ("#e80", 2), ("#24c", 4)]
)
def test_letters_take_one_ink_that_can_be_read(dither, shown_as, ink, entry):
    pixels, cover = words(ink)
    indices = quantize(pixels, palette=SIX_INKS, shown_as=shown_as, dither=dither).indices
    assert used(indices[cover > 0.6]) == {entry} and used(indices) == {entry, 1}


@pytest.mark.parametrize("ink", ["#333", "#555", "#fff"])
def test_grey_letters_on_black_take_no_dark_colour(ink):
    pixels, cover = words(ink, "black", size=30)
    indices = quantize(pixels, palette=SIX_INKS, shown_as=DULL_INKS).indices
    assert used(indices[cover > 0.6]) == {1} and used(indices) == {0, 1}


@pytest.mark.parametrize("ground", ["#ff8c00", "#8f8", "#fcc", "#9cf"])
def test_black_letters_stay_black_on_a_coloured_ground(ground):
    pixels, cover = words("black", ground, size=30)
    indices = quantize(pixels, palette=SIX_INKS, shown_as=DULL_INKS).indices
    assert used(indices[cover > 0.7]) == {0}


def test_grey_letters_take_a_colour_where_no_grey_stands_out():
    pixels, cover = words("#888", "black")
    assert used(quantize(pixels, palette="#000,#fb0").indices[cover > 0.6]) == {1}


def test_letters_that_differ_from_their_ground_only_in_hue_do_not_vanish():
    pixels, cover = words("#964f66", "#666")
    assert used(quantize(pixels, palette="#666,#f06,#0f0,#00f").indices[cover > 0.9]) == {1}


def test_letters_that_no_entry_can_show_are_mixed_whatever_the_palettes_order():
    pixels, cover = words("#cc0")
    inks = ["#000", "#888", "#fff", "#ff0"]
    first, second = (quantize(pixels, palette=each).to_array() for each in (inks, inks[::-1]))
    assert len(np.unique(first[cover > 0.9], axis=0)) > 1 and np.array_equal(first, second)


def test_the_soft_edges_of_letters_take_translucent_entries():
    pixels, cover = words("black")
    pixels[..., :3] = 0
    pixels[..., 3] = 255 * cover
    indices = quantize(pixels, palette="#000,#00000080,transparent", dither="none").indices
    assert used(indices[abs(cover - 0.5) < 0.2]) == {1}


def test_there_is_no_lettering_without_a_ground():
    pixels = np.full((32, 32, 3), 255, np.uint8)
    pixels[4::8, 4::8] = 0
    pixels[1::2] -= 8
    assert find_lettering(pixels, np.ones((32, 32), bool), alike=4) is None


def test_the_fringes_of_a_screens_letters_do_not_colour_them():
    _, cover = words("black", size=16)
    beside = (
        (cover + np.roll(cover, 1, axis=1)) / 2,
        cover,
        (cover + np.roll(cover, -1, axis=1)) / 2,
    )
    pixels = np.uint8(255 - 200 * np.dstack(beside))
    indices = quantize(pixels, palette=SIX_INKS).indices
    assert np.count_nonzero(indices > 1) < 0.03 * np.count_nonzero(indices == 0)


def test_letters_are_solid_in_a_jpeg():
    pixels, cover = words("#777")
    indices = quantize(as_jpeg(pixels[..., :3], 80), palette=BLACK_AND_WHITE).indices
    assert indices[cover > 0.7].mean() < 0.03 and indices[cover == 0].mean() > 0.99


def test_letters_are_solid_on_a_dithered_ground_and_on_none():
    pixels, cover = words("#444", "#bbb")
    result = quantize(pixels, palette=BLACK_AND_WHITE).to_array()
    assert result[cover > 0.6].max() == 0 and result[60:].mean() == pytest.approx(0xBB, abs=6)
    pixels[..., :3] = 0x55
    pixels[..., 3] = 255 * cover
    assert used(quantize(pixels, palette=BLACK_AND_WHITE).indices[cover > 0.6]) == {0}


def test_a_grey_title_does_not_vanish_into_a_dim_white():
    pixels, cover = words("#bbb", size=40)
    assert used(quantize(pixels, palette="#222,#aaa").indices[cover > 0.6]) == {0}


def test_a_palette_with_shades_keeps_edges_smooth():
    pixels, cover = words("black")
    indices = quantize(pixels, palette="#000,#555,#aaa,#fff").indices
    assert used(indices[abs(cover - 0.33) < 0.08]) == {2}
    assert used(indices[abs(cover - 0.67) < 0.08]) == {1}


def test_a_rich_palette_keeps_the_colours_of_neighbouring_lines():
    pixels = np.full((64, 64, 3), 255, np.uint8)
    pixels[30, 16:48] = 200, 3, 3
    pixels[31, 16:48] = 3, 3, 200
    indices = quantize(pixels, palette="#fff,#c80000,#0000c8,#640064").indices
    assert used(indices[30, 16:48]) == {1} and used(indices[31, 16:48]) == {2}


@pytest.mark.parametrize("is_plain", [True, False])
def test_a_wide_shape_is_dithered_right_up_to_its_edge(is_plain):
    large = Image.new("L", (320, 320), 255)
    ImageDraw.Draw(large).ellipse((60, 60, 260, 260), 150)
    pixels = np.array(large.reduce(4))
    if not is_plain:
        pixels[::2][pixels[::2] == 150] = 130
    result = quantize(pixels, palette=BLACK_AND_WHITE).to_array()
    edge = (pixels > 150) & (pixels < 215)
    assert result[edge].mean() > 120 and result[pixels <= 150].mean() > 120


def test_a_faint_rule_is_not_made_black():
    pixels = np.full((64, 200), 255, np.uint8)
    pixels[30] = 225
    pixels[50, :20] = 0
    assert quantize(pixels, palette=BLACK_AND_WHITE).indices[30].mean() > 0.7


def test_letters_that_appear_in_an_animation_are_solid():
    pixels, cover = words("#888", size=12)
    frames = np.stack([np.full_like(pixels, 255), pixels])
    indices = quantize(frames, palette=BLACK_AND_WHITE, fps=5, format="gif").indices
    assert used(indices[1][cover > 0.6]) == {0}


def test_the_textbook_method_only_takes_the_nearest_entry():
    pixels, _ = words("#aaa")
    assert used(quantize(pixels, palette=BLACK_AND_WHITE, tune="mse").indices) == {1}
