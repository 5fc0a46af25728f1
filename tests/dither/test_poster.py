"""Up to 16 undithered colours: which get an entry, and which pixels take each."""

import cv2
import numpy as np
import pytest
from helpers import noise, photo, put, run, soft_disc
from PIL import Image, ImageColor, ImageDraw, ImageFont

from kmquant import machine, quantize
from kmquant.dither import mapping
from kmquant.model import pack
from tools import pictures


def lab(pixels):
    colors = np.float32(pixels).reshape(1, -1, 3) / 255
    return cv2.cvtColor(colors, cv2.COLOR_RGB2Lab)[0]


def hue_lost(before, after):
    """The share of some pixels' mean colourfulness by which it has moved."""
    was, now = (lab(pixels).mean(axis=0)[1:] for pixels in (before, after))
    return np.linalg.norm(now - was) / np.linalg.norm(was)


def rgb(color):
    return np.array(ImageColor.getrgb(color))


def grey_photo(width=300, height=200):
    return np.array(Image.fromarray(photo(width, height)).convert("L").convert("RGB"))


def with_patch(pixels, color, place):
    pixels[place] = color + noise(*pixels[place].shape, top=12)
    return pixels


def test_a_small_area_of_a_hue_of_its_own_gets_an_entry():
    place = np.s_[60:76, 100:116]
    pixels = with_patch(photo(300, 200), (40, 120, 50), place)
    assert hue_lost(pixels[place], quantize(pixels, 8).to_array()[place]) < 0.25
    assert hue_lost(pixels[place], quantize(pixels, 8, tune="mse").to_array()[place]) > 0.75


def test_two_hues_of_one_lightness_stay_apart_at_four_colours():
    red, green = np.s_[20:70, 20:70], np.s_[120:170, 200:250]
    pixels = grey_photo() // 2 + np.uint8(120)
    pixels = with_patch(with_patch(pixels, (130, 50, 50), red), (60, 90, 45), green)
    own, textbook = (quantize(pixels, 4, tune=tune).to_array() for tune in ("visual", "mse"))
    assert all(hue_lost(pixels[place], own[place]) < 0.3 for place in (red, green))
    assert hue_lost(pixels[green], textbook[green]) > 0.75


def test_two_colours_show_shapes_before_hues():
    pixels = grey_photo() // 2 + 60
    pixels[:, :150, 0] += 40
    pixels[:, 150:, 2] += 40
    is_light = lab(pixels)[:, 0] > lab(pixels)[:, 0].mean()
    labels = quantize(pixels, 2).indices.ravel()
    assert abs(np.corrcoef(labels, is_light)[0, 1]) > 0.7


@pytest.mark.parametrize("k", [4, 8])
@pytest.mark.parametrize("place", [np.s_[:3], np.s_[90:94, 90:94], np.s_[40:64, 40:64]])
def test_a_border_a_glint_or_a_highlight_gets_no_entry_by_right(k, place):
    pixels = np.maximum(photo(300, 200), 30)
    pixels[..., 2] |= 64
    pixels[place] = 255
    assert "#ffffff" not in quantize(pixels, k).report["palette"]


def test_a_clipped_shadow_does_not_blacken_its_whole_entry():
    assert quantize(pictures.portrait(), 2).palette.max(axis=1).min() > 15


def test_a_wide_ground_beside_a_photo_stays_exact():
    pixels = photo(192, 128)
    pixels[:, 96:] = 250
    assert (quantize(pixels, 4).to_array()[:, 96:] == 250).all()


def test_a_shadow_does_not_take_the_entry_of_an_ink():
    logo = np.array(Image.open(pictures.SAMPLES / "logo.png"))
    assert len(set(quantize(logo, 5).report["palette"])) == 5
    assert sorted(quantize(logo, 5).palette[:, 3]) == [0, 255, 255, 255, 255]


@pytest.mark.parametrize("k", [4, 8, 16])
def test_a_photo_takes_far_fewer_bytes_for_about_as_much_error(k):
    pixels = pictures.photo()
    own, textbook = quantize(pixels, k), quantize(pixels, k, tune="mse")
    errors = [np.linalg.norm(lab(one.to_array()) - lab(pixels), axis=1) for one in (own, textbook)]
    assert errors[0].mean() < 1.03 * errors[1].mean()
    for format in ("png", "kmq"):
        assert len(own.to_bytes(format)) < 0.75 * len(textbook.to_bytes(format))


def test_no_seam_shows_where_bands_of_labels_meet(monkeypatch):
    whole = quantize(pictures.photo(), 4).indices
    monkeypatch.setattr(mapping, "bands", lambda *shape: machine.bands(*shape, 600 * 40))
    assert (quantize(pictures.photo(), 4).indices != whole).mean() < 0.0002


def third_inks(pixels, result, inks):
    """The share of the blended pixels that took an ink which is not within two pixels."""
    is_edge, is_third = True, False
    for ink in map(rgb, inks):
        has_it = (pixels == ink).all(axis=2)
        is_near = cv2.dilate(np.uint8(has_it), np.ones((5, 5), np.uint8)) > 0
        is_edge, is_third = is_edge & ~has_it, is_third | (result == ink).all(axis=2) & ~is_near
    return is_third[is_edge].mean()


@pytest.mark.parametrize(
    "inks",
    [
        pictures.SIGN_INKS,
        ("#ffb703", "#3a86ff", "#e63946", "#ff7f11", "#fdf6e3"),  # orange lies between two others
        ("#ffb703", "#ffffff", "#111111", "#2a9d8f", "#6a4c93"),
    ],
)
def test_an_edge_takes_one_of_its_two_inks(inks):
    pixels = pictures.sign(inks)
    result = quantize(pixels, 5)
    assert set(result.report["palette"]) == set(inks)
    assert third_inks(pixels, result.to_array(), inks) < 0.01


def test_not_even_an_ink_that_is_their_exact_blend():
    inks = ("#ffffff", "#000000", "#808080")
    image = Image.new("RGB", (400, 200), inks[0])
    for left, ink in ((10, inks[1]), (210, inks[2])):
        ImageDraw.Draw(image).ellipse([left, 10, left + 180, 190], ink)
    pixels = np.array(image.reduce(3))  # which leaves so few colours that it could be pixel art
    assert third_inks(pixels, quantize(pixels, 3).to_array(), inks) == 0


def test_spare_entries_smooth_the_edges():
    pixels = pictures.sign()
    errors = [quantize(pixels, k).report["wcss"] for k in (5, 16)]
    assert errors[1] < errors[0] / 4


def test_a_diluted_line_stays_whole_and_keeps_its_ink():
    image = Image.new("RGB", (800, 400), "#1d3557")
    draw = ImageDraw.Draw(image)
    draw.rectangle([0, 0, 200, 80], "#ffb703")
    draw.rectangle([600, 0, 800, 80], "#2a9d8f")
    draw.line([0, 150, 800, 330], "#ffb703", 4)
    result = quantize(np.array(image.reduce(4)), 3).to_array()[30:]
    assert (result == rgb("#ffb703")).all(axis=2).any(axis=0).all()
    assert not (result == rgb("#2a9d8f")).all(axis=2).any()


def test_a_rendered_picture_has_no_grain_to_vote_away():
    pixels, shaded = pictures.sign(), np.s_[:60, 180:]
    pixels[shaded] = pictures.gradient(140, 60)
    keys, labels = (each[shaded][8:-8, 8:] for each in (pack(pixels), quantize(pixels, 8).indices))
    assert all(np.ptp(labels[keys == key]) == 0 for key in np.unique(keys))


def test_a_large_photo_keeps_its_one_transparent_pixel():
    pixels = np.dstack([photo(720, 480), np.full((480, 720), 255, np.uint8)])
    pixels[100, 101, 3] = 0
    assert quantize(pixels, 4).to_array()[100, 101, 3] == 0


@pytest.mark.parametrize("ground", [None, (0, 0, 0, 0), (60, 90, 200, 255)])
def test_pixel_art_gives_each_colour_one_entry(ground):
    art = Image.fromarray(photo(40, 40)).quantize(40).convert("RGBA")
    if ground:
        sprite, art = art, Image.new("RGBA", (200, 200), ground)
        art.paste(sprite, (30, 30))
    art = np.array(art)
    labels = quantize(art, 6).indices
    assert all(np.ptp(labels[pack(art) == key]) == 0 for key in np.unique(pack(art)))


@pytest.mark.parametrize("k", [3, 6, 16])
def test_labels_leave_transparent_and_opaque_pixels_so(k):
    pixels = np.dstack([photo(128, 128), soft_disc(128)[..., 3]])
    extreme = np.isin(pixels[..., 3], (0, 255))
    assert np.array_equal(quantize(pixels, k).to_array()[extreme][:, 3], pixels[extreme][:, 3])


@pytest.mark.parametrize("quality", [75, 90])
def test_palette_finds_the_inks_of_a_logo_saved_as_jpeg(quality):
    inks = ("#0b6e4f", "#f2b705", "#ffffff")
    image = Image.new("RGB", (1440, 800), inks[0])
    ImageDraw.Draw(image).ellipse([60, 220, 440, 600], inks[1])
    font = ImageFont.load_default(190)
    ImageDraw.Draw(image).text((520, 290), "Fernwood", inks[2], font, stroke_width=3)
    path = put("a.png", pictures.as_jpeg(np.array(image.reduce(4)), quality))
    listed = run("palette", path, "-k", 3, "--format", "hex").stdout.decode().split()
    assert abs(np.array([*map(rgb, listed)]) - [*map(rgb, inks)]).max() <= 12


def test_lettering_keeps_the_colour_that_it_has_in_a_jpeg():
    clean = pictures.sign(size=18)
    pixels, letters = pictures.as_jpeg(clean, 80), abs(clean - rgb("#ffb703")).max(axis=2) < 50
    moved = quantize(pixels, 8).to_array()[letters].mean(axis=0) - pixels[letters].mean(axis=0)
    assert abs(moved).max() < 12


@pytest.mark.parametrize("k", [4, 8])
def test_pens_keep_their_hues_on_unevenly_lit_paper(k):
    pixels, (black, *pens) = pictures.notes()
    result = quantize(pixels, k).to_array()
    assert all(hue_lost(pixels[pen], result[pen]) < 0.3 for pen in pens)
    assert np.hypot(*lab(result[black]).mean(axis=0)[1:]) < 8


@pytest.mark.parametrize("spatial", [0, 0.1])
def test_segment_keeps_hues_apart_too(spatial):
    pixels = with_patch(photo(300, 200), (40, 120, 50), np.s_[60:80, 100:120])
    run("segment", put("a.png", pixels), "-k", 6, "--spatial", spatial, "-o", "parts")
    labels = np.array(Image.open("parts/labels.png"))
    assert (labels[60:80, 100:120] == 5).all() and np.count_nonzero(labels == 5) < 420


@pytest.mark.parametrize("top", [300, 301, 302])
def test_one_thin_line_on_a_large_noisy_page_keeps_its_hue(top):
    pixels = np.tile(pictures.notes()[0][:56], (12, 2, 1))
    pixels[top] = 190, 20, 20
    assert hue_lost(pixels[top], quantize(pixels, 8).to_array()[top]) < 0.2


def test_ruled_paper_keeps_its_colour():
    pixels, (pen, *_) = pictures.notes()
    page = np.full((600, 800, 3), 225, np.uint8) + noise(600, 800, 3, top=7)
    page[::40], page[1::40], page[2::40], page[3::40] = 190, 205, 205, 205
    page[:300, :400][pen] = pixels[pen]
    assert abs(quantize(page, 2).palette.max(axis=0) - page[300:].mean()).max() < 2


def test_a_budget_above_the_largest_poster_buys_back_its_grain():
    pixels = pictures.photo()
    plain = len(quantize(pixels, 16).to_bytes())
    assert len(quantize(pixels, max_bytes=plain * 6 // 5).to_bytes()) > 1.1 * plain
