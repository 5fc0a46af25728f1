"""--scan on what is wider than a stroke: highlighters, filled shapes, shadows and desks."""

import cv2
import numpy as np
import pytest
from helpers import noise
from scans import Scan, contrast, hue, near

from kmquant.analysis.flats import FlatAreas
from kmquant.model import pack, to_hex
from kmquant.palette.pens import pens_palette
from kmquant.settings import Settings
from tools.pages import PENS, Page, written


def highlighted(marker):
    page = Page(1400, 1000).line(marker, [(100, 160), (900, 166)], 44)
    for top in range(40, 900, 55):
        page.write("black", 40, top, 1200)
    return page


@pytest.mark.parametrize("marker", ["yellow marker", "pink marker", "green marker"])
def test_a_highlighter_and_the_text_under_it_both_survive(marker):
    scan = Scan(highlighted(marker), 3, back=written("black", width=1400, height=1000, seed=5))
    (tint, share), (ink, _) = scan.entry(marker), scan.entry("black")
    assert share > 0.99 and scan.lost(marker) < 0.01 and scan.strays < 250
    assert abs(hue(tint) - hue(PENS[marker])) < 15 and contrast(ink) / contrast(tint) > 7
    under = (scan.page.cover[marker] > 0) & scan.core("black")
    assert (scan.pixels[under] == ink).all(axis=1).mean() > 0.95


def test_a_highlighter_with_no_entry_is_outlined_and_hides_nothing():
    scan = Scan(highlighted("yellow marker"), 2)
    marker = scan.page.cover["yellow marker"] > 128
    far_from_text = ~near(scan.page.cover["black"], 3)
    assert not scan.is_marked[~near(~marker, 4) & far_from_text].any()
    assert near(scan.is_marked, 2)[marker & near(~marker, 1)].mean() > 0.95


def test_text_on_a_dark_band_stays_readable():
    page = highlighted("pink marker")
    page.cover["slate"] = page.cover.pop("pink marker")
    scan = Scan(page)
    assert contrast(scan.entry("black")[0]) / contrast(scan.entry("slate")[0]) > 7
    assert scan.lost("slate") < 0.01


@pytest.mark.parametrize("pen", ["black", "red", "pencil", "yellow marker"])
@pytest.mark.parametrize("radius", [9, 30, 200])
def test_a_filled_shape_stays_filled(pen, radius):
    scan = Scan(Page().write("black", 40, 40, 900).disc(pen, 300, 400, radius))
    most_lost = 0.05 if pen == "pencil" else 0.002  # a finger's shadow ends inside it, as grey
    assert scan.lost(pen) < most_lost and scan.entry(pen)[1] > 0.97 and scan.strays < 20


def test_a_shape_may_fill_most_of_the_page_or_run_off_it():
    page = Page().write("red", 40, 10, 900).write("red", 40, 700, 900)
    scan = Scan(page.box("black", 60, 70, 760, 600).box("blue", 900, 300, 100, 100), shadow=0)
    scan.assert_whole()


@pytest.mark.parametrize("left", [0.55, 0.25])
def test_a_hard_shadow_from_one_side_is_no_shape(left):
    page = written("black")
    photo = page.photo(shadow=0).copy()
    photo[400:, 300:560] = photo[400:, 300:560] * left
    Scan(page, photo=photo).assert_whole(most_lost=0.02, most_strays=300)


def marked_up():
    """A page whose lower half has a highlighter, a box and a line as wide as a marker's."""
    page = written("black", width=1400, height=1000)
    page.cover["black"][760:] = 0
    page.stops = []
    page.line("yellow marker", [(100, 660), (700, 660)], 44).box("red", 100, 800, 150, 150)
    return page.line("green", [(400, 820), (900, 940)], 24)


@pytest.mark.parametrize("divider", ["a shadow", "a gutter", "a marker"])
def test_shapes_survive_in_a_part_of_the_page_that_is_cut_off(divider):
    page = marked_up()
    if divider != "a shadow":
        page.cover["black"][470:590] = 0
        page.line("blue", [(0, 520), (1400, 530)], 60 if divider == "a gutter" else 20)
    photo = page.photo(shadow=0).copy()
    if divider == "a shadow":
        photo[530:] = photo[530:] * 0.55
    Scan(page, photo=photo).assert_whole(most_lost=0.01, most_strays=100)


@pytest.mark.parametrize("pen", ["black", "red", "blue"])
def test_bold_writing_survives_a_tight_crop(pen):
    page = Page(900, 150).print(pen, -8, -70, "Bold one", 230).line(pen, [(0, 138), (900, 142)], 16)
    assert Scan(page, shadow=0).lost(pen) < 0.02


@pytest.mark.parametrize(("pen", "bottom"), [("blue", 130), ("black", 330), ("pencil", 130)])
def test_light_writing_on_a_banner_survives_beside_dark_writing(pen, bottom):
    letters = Page()
    for top in range(30, bottom - 60, 60):
        letters.print("black", 60, top, "A light title on a banner, and more", 56)
    inset = 40 * (pen == "pencil")  # a grey band along the border would be a shadow
    page = Page().box(pen, inset, inset // 2, 1000 - 2 * inset, bottom).write("red", 40, 500, 900)
    page.cover[pen] -= np.minimum(letters.cover["black"], page.cover[pen])
    scan = Scan(page, shadow=0)
    assert scan.lost(pen) < 0.02 and scan.entry(pen)[1] > 0.99 and scan.lost("red") == 0
    assert scan.is_marked[letters.cover["black"] == 255].mean() < 0.1


def test_a_narrow_highlighter_is_still_no_pen():
    page = Page(2100, 1500).line("yellow marker", [(100, 124), (1200, 126)], 16)
    for top in range(100, 1400, 70):
        page.print("black", 60, top, "Words under a narrow highlighter. " * 3, 38)
    scan = Scan(page)
    assert len(scan.result.palette) == 3 and contrast(scan.entry("yellow marker")[0]) < 1.5


def test_a_pale_highlighter_may_run_off_the_page():
    page = written("black", stroke=2).box("pale marker", 600, 146, 400, 36)
    assert Scan(page).lost("pale marker") < 0.02


def test_black_on_coloured_paper_stays_black_when_a_jpeg_has_smeared_its_colour():
    page = written("black", stroke=1)
    luma, *colour = cv2.split(cv2.cvtColor(page.photo(paper=(235, 220, 110)), cv2.COLOR_RGB2YCrCb))
    smeared = cv2.merge([luma, *(cv2.medianBlur(plane, 41) for plane in colour)])
    scan = Scan(page, photo=cv2.cvtColor(smeared, cv2.COLOR_YCrCb2RGB))
    assert scan.result.report["palette"] == ["#ffffff", "#191919"]


def test_a_soft_page_of_pencil_alone_survives():
    assert Scan(written("pencil", stroke=3, size=26), blur=2).lost("pencil") < 0.03


@pytest.mark.parametrize("grain", [0, 90])
@pytest.mark.parametrize("desk", [(25, 20, 18), (190, 140, 70)])
def test_the_desk_around_a_page_turns_white(desk, grain):
    page = written("black", "red").box("blue", 880, 300, 80, 80)
    streaks = noise(1350 // 3, 18, 1, top=grain + 1).repeat(3, axis=0).repeat(100, axis=1)
    photo = np.uint8(np.array(desk) * (1 - streaks / 255))
    photo[300:-300, 400:-400] = page.photo()
    page.cover = {pen: np.pad(c, ((300, 300), (400, 400))) for pen, c in page.cover.items()}
    page.shape, page.stops = photo.shape[:2], []
    Scan(page, photo=photo).assert_whole()


def test_a_highlighter_keeps_its_pointed_end():
    page = highlighted("yellow marker")
    tip = np.array([(900, 144), (930, 144), (900, 188)])
    cv2.fillConvexPoly(page.cover["yellow marker"], tip, 255)
    for left in range(100, 1200, 120):
        diamond = np.array([(left, 950), (left + 40, 910), (left + 80, 950), (left + 40, 990)])
        cv2.fillConvexPoly(page.cover["yellow marker"], diamond, 255)
    scan = Scan(page, shadow=0)
    assert len(scan.result.palette) == 3 and scan.entry("yellow marker")[1] > 0.999


def test_a_highlighter_ends_where_its_colour_does_though_a_shadow_and_the_back_go_on():
    page = Page().line("pink marker", [(400, 440), (800, 446)], 32)
    for top, pen in zip(range(40, 480, 55), ["black"] * 8, strict=True):
        page.write(pen, 40, top, 800)
    scan = Scan(page, back=written("black", seed=3, size=27, stroke=4))
    is_tint = (scan.pixels == scan.entry("pink marker")[0]).all(axis=2)
    assert (is_tint & ~near(page.cover["pink marker"], 3)).sum() < 100


def test_a_highlighter_over_most_of_the_text_is_not_the_paper():
    page = written("black", stroke=2).box("yellow marker", 25, 25, 900, 450)
    scan = Scan(page, shadow=0)
    assert scan.lost("yellow marker") < 0.01 and scan.lost("black") < 0.01


def test_a_black_shape_that_touches_a_highlighter_stays_black():
    scan = Scan(highlighted("yellow marker").box("black", 880, 120, 60, 60), shadow=0)
    assert (scan.pixels[125:175, 885:935] == scan.entry("black")[0]).all()


def test_a_dark_shape_is_no_tint_for_having_darker_strokes_on_it():
    page = Page().write("black", 40, 40, 900).box("green", 100, 300, 400, 120)
    page.write("black", 110, 320, 380).write("black", 110, 370, 380)
    assert contrast(Scan(page, shadow=0).entry("green")[0]) >= 3


def test_bold_letters_of_a_middle_tone_are_no_tint():
    page = Page().write("black", 40, 40, 900)
    for left in range(100, 900, 70):  # each is a square with two small eyes
        cover = page.box("orange", left, 500, 44, 44).cover["orange"]
        cover[512:520, left + 10 : left + 34] = cover[528:532, left + 10 : left + 34] = 0
    color, share = Scan(page, shadow=0).entry("orange")
    assert contrast(color) >= 3 and share > 0.99


def test_a_thin_strip_of_desk_turns_white():
    page = written("black")
    photo = page.photo().copy()
    photo[:, :24] = 90, 50, 25
    Scan(page, photo=photo).assert_whole()


@pytest.mark.parametrize("marker", ["green marker", "pink marker"])
def test_a_highlighter_in_a_shadow_is_not_more_shadow(marker):
    page = Page(1400, 1000).write("black", 40, 40, 1200).line(marker, [(200, 700), (600, 740)], 30)
    photo = page.photo(shadow=0).copy()
    photo[530:] = photo[530:] * (0.45, 0.48, 0.55)
    assert Scan(page, photo=photo).lost(marker) < 0.01


def test_a_grey_marker_may_run_off_the_page():
    page = written("black").line("slate", [(900, 300), (1000, 420)], 20)
    assert Scan(page, shadow=0).lost("slate") < 0.05


def test_noise_in_the_depth_of_a_shadow_makes_no_marks():
    page = Page().write("black", 40, 40, 900)
    scan = Scan(page, shadow=0.8, penumbra=0.04, noise=6)
    assert scan.strays == 0


def test_glints_on_a_light_board_do_not_make_it_a_dark_one():
    page = Page().write("blue", 40, 40, 100, width=1)
    photo = page.photo(paper=(185, 185, 180), falloff=0, shadow=0).copy()
    for left in range(100, 900, 40):
        photo[100:740, left : left + 12] = 255
    assert Scan(page, photo=photo).lost("blue") == 0


def test_one_word_on_a_large_tint_keeps_the_only_pen():
    colors = np.uint8([(255, 245, 110), (25, 25, 25)])
    pens = FlatAreas(pack(colors), np.array([1e6, 100]))
    palette = pens_palette(pens, 2, Settings(scan=True))
    assert to_hex(palette.colors) == ["#191919", "#ffffff"]
