"""What a dither may mix on a given palette, and what it leaves alone."""

from pathlib import Path

import numpy as np
import pytest
from helpers import noise, photo, put, refusal, run
from PIL import Image, ImageDraw

from kmquant import quantize

PICO = (
    "#000,#1d2b53,#7e2553,#008751,#ab5236,#5f574f,#c2c3c7,#fff1e8,"
    "#ff004d,#ffa300,#ffec27,#00e436,#29adff,#83769c,#ff77a8,#fca"
)
PICO_VIVID = {2, 3, 8, 11, 12, 14}
SIX_INKS = "#000,#fff,#f00,#ff0,#00f,#0f0"
DULL_INKS = "#191e21,#b9c7c9,#a01e1e,#c1bb1e,#233f8e,#35563a"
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


@pytest.mark.parametrize("dither", ["auto", "ordered", "none"])
@pytest.mark.parametrize(
    "options",
    [
        {"palette": SIX_INKS},
        {"palette": SIX_INKS, "shown_as": DULL_INKS},
        {"palette": DULL_INKS},
        {"palette": "#000,#fff,#f00"},
    ],
)
def test_a_grey_photo_is_made_of_black_and_white(dither, options):
    pixels = photo(200, 140)[..., 1]
    assert np.mean(quantize(pixels, dither=dither, **options).indices > 1) < 0.015


@each_dither
@pytest.mark.parametrize("color", ["#333", "#555", "#374151"])
@pytest.mark.parametrize(("palette", "shown_as"), [(SIX_INKS, DULL_INKS), (DULL_INKS, None)])
def test_a_flat_dark_grey_does_not_take_a_dull_green(dither, color, palette, shown_as):
    image = Image.new("RGB", (200, 100), "white")
    image.paste("black", (0, 0, 50, 100))
    image.paste(color, (70, 20, 170, 80))
    result = quantize(np.array(image), palette=palette, shown_as=shown_as, dither=dither)
    assert np.mean(result.indices[20:80, 70:170] == 5) < 0.02


@each_dither
@pytest.mark.parametrize(("color", "foreign"), [((200, 150, 120), {4, 5}), ((70, 110, 50), {2, 4})])
def test_skin_and_leaves_get_hardly_any_dots_of_a_far_hue(dither, color, foreign):
    pixels = np.uint8(color) + noise(96, 96, 3, top=6)
    result = quantize(pixels, palette=SIX_INKS, dither=dither)
    assert np.isin(result.indices, list(foreign)).mean() < 0.04  # in RGB, 0.1 to 0.3
    assert result.to_array().mean(axis=(0, 1)) == pytest.approx(pixels.mean(axis=(0, 1)), abs=9)


def test_without_a_dither_a_dull_colour_takes_the_ink_of_its_hue():
    patches = np.uint8([[[51, 136, 204], [44, 160, 44], [190, 60, 60], [124, 120, 128]]])
    assert quantize(patches, palette=SIX_INKS, dither="none").indices.tolist() == [[4, 5, 2, 0]]


def test_a_palette_without_a_white_shows_white_as_its_lightest():
    pixels = greys([0, 200, 255])
    indices = quantize(pixels, palette="#000,#0f0,#f00,#ff0", dither="none").indices
    assert indices[0].tolist() == [0, 3, 3]


def test_the_middle_of_a_tinted_ramp_is_used_although_its_ends_are_grey():
    indices = quantize(greys([128] * 32), palette="#000,#8e7c68,#fff").indices
    assert np.mean(indices == 1) > 0.9


@pytest.mark.parametrize("dither", ["auto", "ordered"])
@pytest.mark.parametrize("palette", [GAME_BOY, "#404040,#b0b0b0", DULL_INKS])
def test_a_whole_ramp_stays_in_order_on_a_dim_palette(dither, palette):
    result = quantize(greys(np.linspace(0, 255, 400), 64), palette=palette, dither=dither)
    tenths = (result.to_array() @ LUMA).reshape(64, 10, 40).mean(axis=(0, 2))
    assert np.diff(tenths).min() > 5


@pytest.mark.parametrize("top", [170, 190])
def test_tones_change_only_near_an_end_that_sticks_out(top):
    pixels = greys(np.linspace(70, top, 400), 64) + noise(64, 400, 1, top=3)
    result = quantize(pixels, palette="#404040,#b0b0b0").to_array()
    errors = (result - pixels.astype(float)).reshape(64, 10, -1).mean(axis=(0, 2))
    assert abs(errors[: 10 if top == 170 else 6]).max() < 1


def test_a_few_stray_pixels_do_not_change_the_tones():
    pixels = greys([150] * 100, 100) + noise(100, 100, 1, top=9)
    pixels[5, 5:10] = 255
    assert quantize(pixels, palette="#404040,#b0b0b0").to_array().mean() == pytest.approx(
        154, abs=1
    )


def test_the_frames_of_an_animation_share_their_tones():
    dim = greys([150] * 64, 64) + noise(64, 64, 1, top=9)
    bright = dim.copy()
    bright[:, :8] = 255
    frames = quantize(np.stack([dim, bright]), palette="#404040,#b0b0b0", fps=5).to_array()
    assert frames[0, :, 16:].mean() == pytest.approx(frames[1, :, 16:].mean(), abs=1)
    assert frames[0].mean() < 140


@pytest.mark.parametrize("dither", ["auto", "ordered", "none"])
@pytest.mark.parametrize("shown_as", [None, "#222,#999,#999,#777"])
def test_a_pixel_that_equals_an_entry_gets_it_whatever_becomes_of_the_rest(dither, shown_as):
    colors = np.uint8([[60] * 3, [110, 90, 90], [170] * 3, [200] * 3])
    pixels = greys(np.linspace(0, 255, 64), 64)
    numbers = noise(8, 64, top=4)
    pixels[4::8] = colors[numbers]
    result = quantize(pixels, palette=colors, shown_as=shown_as, dither=dither)
    assert np.array_equal(result.indices[4::8], numbers)


def test_a_display_is_dithered_as_it_looks_and_written_as_its_driver_expects():
    pixels = np.uint8([120, 90, 85]) + noise(96, 96, 3, top=6)
    result = quantize(pixels, palette=SIX_INKS, shown_as=DULL_INKS)
    assert np.array_equal(result.palette, quantize(pixels, palette=SIX_INKS).palette)
    seen = quantize(pixels, palette=DULL_INKS).palette[result.indices]
    assert seen.mean(axis=(0, 1)) == pytest.approx(pixels.mean(axis=(0, 1)), abs=2.5)


def test_a_flat_area_of_nearly_an_entrys_written_colour_is_plain():
    pixels = greys([255] * 64, 64)
    pixels[16:48, 16:48] = 8, 245, 10
    indices = quantize(pixels, palette=SIX_INKS, shown_as=DULL_INKS).indices
    assert used(indices[16:48, 16:48]) == {5}


def test_that_holds_however_much_hue_counts_for_the_dull_inks():
    pixels = np.full((64, 64, 3), (232, 24, 24), np.uint8)
    assert used(quantize(pixels, palette=SIX_INKS, shown_as=DULL_INKS).indices) == {2}


def test_a_tone_that_is_fitted_is_not_taken_for_the_entry_that_looks_like_it():
    indices = quantize(greys(range(256), 128), palette="#000,#fff", shown_as="#222,#aaa").indices
    assert indices[:, 0xAA].mean() < 0.9


def test_a_palette_without_greys_mixes_them():
    result = quantize(greys([85] * 64, 64), palette="#f00,#0f0,#00f").to_array()
    assert result.mean(axis=(0, 1)) == pytest.approx([85] * 3, abs=12)


def test_swapping_the_two_palettes_previews_a_result():
    put("dull.hex", DULL_INKS.replace(",", "\n"))
    run(
        "compress",
        put("a.png", photo()),
        "--palette",
        SIX_INKS,
        "--shown-as",
        "dull.hex",
        "-o",
        "b.png",
    )
    run("compress", "b.png", "--palette", "dull.hex", "--shown-as", SIX_INKS, "-o", "c.png")
    written, preview = Image.open("b.png"), Image.open("c.png")
    assert np.array_equal(written, preview) and preview.getpalette()[:3] == [0x19, 0x1E, 0x21]


def test_shown_as_is_read_from_beside_its_settings_file_and_is_never_overwritten():
    put("in/a.png", photo())
    put("in/dull.png", quantize(photo(), palette=DULL_INKS).to_bytes())
    put("in/kmquant.toml", f'palette = "{SIX_INKS}"\nshown-as = "dull.png"')
    run("compress", "in/a.png", "-o", "b.png")
    expected = quantize(photo(), palette=SIX_INKS, shown_as=DULL_INKS).indices
    assert np.array_equal(Image.open("b.png"), expected)
    before = Path("in/dull.png").read_bytes()
    run("compress", "in/a.png", "-o", "in/dull.png", "--force", code=1)
    assert Path("in/dull.png").read_bytes() == before
    run("compress", "in/a.png", "-k", 2, "-o", "c.png")  # which sets both aside


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--shown-as red", "needs --palette"),
        ("--palette red,blue --shown-as red", "it has 1, and --palette has 2"),
        ("--palette red,blue --shown-as red,blue --scan", "--scan"),
    ],
)
def test_shown_as_must_fit_the_palette(options, words):
    assert words in refusal("compress", put("a.png", photo()), *options.split(), code=2)
