"""Text is held to its colour. A photo's outline and an old dither are not."""

import numpy as np
import pytest
from helpers import encoded, noise, photo, rewrite_once
from PIL import Image, ImageDraw, ImageFont

from kmquant import quantize, tuning
from kmquant.analysis.flats import find_flats
from kmquant.analysis.grounds import find_grounds
from kmquant.analysis.stats import Analysis
from kmquant.model import Picture
from kmquant.recipe import Recipe
from kmquant.settings import Settings
from tools import pictures


def grounds_of(pixels):
    return find_grounds(pixels, find_flats(pixels))


def drawn(pixels):
    """H x W: whether each pixel is in a drawn tile."""
    visibility = Analysis(Picture(pixels[None]), Recipe.of(Settings())).visibility
    return np.zeros(pixels.shape[:2], bool) if visibility is None else visibility > 0


def on_white(*, oval):
    mask = Image.new("L", (240, 160), 0 if oval else 255)
    ImageDraw.Draw(mask).ellipse([0, 0, 239, 159], 255)
    page = Image.new("RGB", (360, 240), "white")
    page.paste(Image.fromarray(photo(240, 160)), (61, 41), mask)
    return np.array(page)


def dithered(pixels, colors):
    image = Image.fromarray(pixels)
    return np.array(image.quantize(palette=image.quantize(colors)).convert("RGB"))


@pytest.mark.parametrize("oval", [True, False])
def test_a_photos_outline_does_not_hold_its_score_up(oval):
    pixels = on_white(oval=oval)
    assert 55 <= quantize(pixels, quality=55).report["quality"] < 63
    assert drawn(pixels).mean() < 0.003


@pytest.mark.parametrize("top", range(208, 212))
def test_a_caption_close_to_a_photo_is_drawn(top):
    plain = on_white(oval=False)
    page = Image.fromarray(plain)
    font = ImageFont.load_default(13)
    ImageDraw.Draw(page).text((70, top), "Espresso, half price", "#1a7f37", font, anchor="lt")
    pixels = np.array(page)
    assert drawn(pixels)[(pixels != plain).any(axis=2)].mean() > 0.97


@pytest.mark.parametrize(("black", "gain"), [(45, 1.3), (0, 2.2), (30, 1.8)])
def test_clipped_light_is_not_drawn(black, gain):
    pixels = np.uint8(np.clip((pictures.portrait() - float(black)) * gain, 0, 255))
    assert find_flats(pixels).areas.sum() > 0.1 * 512 * 512
    assert grounds_of(pixels).is_photo and drawn(pixels).mean() < 0.03
    assert len(quantize(pixels, max_bytes=12_000).to_bytes()) <= 12_000


@pytest.mark.parametrize("picture", [pictures.text, pictures.chart, pictures.sign])
def test_a_drawing_is_drawn_with_or_without_noise(picture):
    clean = picture()
    noisy = pictures.as_jpeg(clean, 75)
    assert grounds_of(clean).is_rendered and grounds_of(noisy).noise > 0
    is_mark = abs(np.diff(clean.astype(int), axis=1, append=clean[:, -1:])).max(axis=2) > 60
    assert drawn(noisy)[is_mark].mean() > 0.97 * drawn(clean)[is_mark].mean()


def test_a_gradient_is_no_noise():
    page = Image.fromarray(np.tile(np.arange(256, dtype=np.uint8)[:, None] // 2 + 120, (64, 1, 3)))
    ImageDraw.Draw(page).text(
        (10, 20), "A label on a gradient", "black", ImageFont.load_default(20)
    )
    assert grounds_of(np.array(page)).is_rendered


def test_the_worst_spot_holds_the_pens_of_a_photographed_page_but_not_its_noise():
    pixels, strokes = pictures.notes()
    result = quantize(pixels, quality=30)
    assert len(result.palette) < 20
    for pen in strokes:
        assert abs(result.to_array()[pen].mean(axis=0) - pixels[pen].mean(axis=0)).max() < 15


def test_a_photographed_page_meets_a_small_budget():
    assert len(quantize(pictures.notes()[0], max_bytes=7000).to_bytes()) <= 7000


def test_in_place_a_photographed_page_is_held_to_no_finer_patch_than_a_photo(monkeypatch):
    monkeypatch.setattr(tuning.Spot, "unseen_patch", 0.01)
    _, report = rewrite_once(encoded(pictures.notes()[0]))
    assert not report["lossless"]


def test_a_budget_still_holds_the_caption_of_a_large_photo():
    page = Image.new("RGB", (400, 300), "white")
    page.paste(Image.fromarray(photo(400, 268)))
    ImageDraw.Draw(page).text((10, 278), "Sale", "#1a7f37", ImageFont.load_default(16))
    pixels = np.array(page)
    result = np.asarray(quantize(pixels, max_bytes=30_000))
    ink = (pixels == (0x1A, 0x7F, 0x37)).all(axis=2)
    assert abs(result[ink].mean(axis=0) - pixels[ink][0]).max() < 12


def test_the_rim_of_a_busy_drawing_is_not_taken_for_a_photos():
    pixels = np.full((200, 200, 3), 255, np.uint8)
    y, x = np.mgrid[:120, :120]
    pixels[40:160, 40:160][(x + y) % 3 == 0] = (200, 30, 30)
    assert drawn(pixels)[40:44, 40:160].all()


def test_the_flat_patches_of_a_dither_are_no_ground():
    pixels = dithered(photo(300, 200), 24)
    assert find_flats(pixels).solid(300 * 200).areas.sum() > 0.04 * 300 * 200
    assert not drawn(pixels).any()


def test_text_is_still_drawn_once_it_has_been_dithered():
    page = pictures.text()
    assert drawn(dithered(page, 24))[drawn(page)].mean() > 0.8


def test_a_small_panel_on_a_photo_is_a_ground():
    page = Image.fromarray(photo(400, 300))
    draw = ImageDraw.Draw(page)
    draw.rectangle([20, 20, 139, 75], "#204080")
    draw.text((50, 40), "Sale", "yellow", ImageFont.load_default(13))
    pixels = np.array(page)
    assert find_flats(pixels).areas[0] < 400 * 300 / 16
    assert drawn(pixels)[44:52, 52:72].all()


def test_the_grain_of_a_wallpaper_does_not_make_a_screenshot_noisy():
    pixels = pictures.gradient(600, 400) + noise(400, 600, 3, top=3)
    pixels[20:380:30] = 255
    pixels[100:220, 100:300] = pictures.text()[:120, :200]
    assert grounds_of(pixels).is_drawing and not grounds_of(pixels).is_clean
    assert grounds_of(pixels).noise == 0


def test_nor_does_a_rough_picture_beside_more_text():
    pixels = pictures.text()
    pixels[:, 352:] = 200 + noise(300, 128, 3, top=16)
    pixels[::32, 352:] = 0
    assert grounds_of(pixels).is_rendered


def test_faint_lines_are_drawn_though_nothing_has_contrast():
    pixels = np.full((100, 100, 3), 255, np.uint8)
    pixels[10::20] = 240, 235, 230
    assert drawn(pixels)[10::20].all()
