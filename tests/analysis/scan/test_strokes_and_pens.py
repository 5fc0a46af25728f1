"""--scan on pages with known strokes, pens, light and noise: what is lost, and what strays."""

import cv2
import numpy as np
import pytest
from helpers import noise
from scans import Scan, contrast, hue, near

from kmquant import quantize
from kmquant.analysis.scan import pens
from kmquant.analysis.scan.labels import labelled
from kmquant.color.pens import places
from tools import pictures
from tools.pages import CHALKS, PENS, Page, written

LIGHTS = {
    "a scanner": {"paper": (255, 255, 255), "falloff": 0, "shadow": 0, "noise": 0, "blur": 0},
    "a lamp and a hand": {},
    "a dim corner": {"falloff": 0.65, "shadow": 0.5},
    "a hard shadow": {"shadow": 0.5, "penumbra": 0.004},
    "a noisy phone": {"noise": 8, "quality": 70},
    "yellow paper": {"paper": (232, 232, 165)},
    "a grey board": {"paper": (140, 135, 120), "noise": 2},
}


@pytest.mark.parametrize("light", LIGHTS)
def test_each_pen_gets_one_entry_on_white_in_any_light(light):
    scan = Scan(written("black", "red", "blue", "green", width=1400, height=1000), **LIGHTS[light])
    # The border of the picture cuts a sliver off the arm's shadow, which is as sharp as a stroke.
    scan.assert_whole(most_strays=50 if light == "a hard shadow" else 0)
    assert len(scan.result.palette) == 5 and scan.result.report["note"] is None
    for pen in scan.page.cover:
        color, share = scan.entry(pen)
        assert share > 0.995 and contrast(color) >= 3, pen
        if pen == "black":
            assert max(color) == min(color) < 40
        else:
            assert abs((hue(color) - hue(PENS[pen]) + 180) % 360 - 180) < 15, pen


@pytest.mark.parametrize("count", range(1, 7))
def test_it_finds_how_many_pens_there_are(count):
    scan = Scan(written(*("blue", "red", "black", "green", "purple", "orange")[:count]))
    assert len(scan.result.palette) == count + 1
    assert len({scan.entry(pen)[0] for pen in scan.page.cover}) == count
    assert min(contrast(scan.entry(pen)[0]) for pen in scan.page.cover) >= 3


@pytest.mark.parametrize("k", [2, 3, 4, 9])
def test_k_counts_the_paper_and_whole_pens_merge(k):
    scan = Scan(written("black", "pencil", "red", "green"), k)
    scan.assert_whole()
    assert len(scan.result.palette) == min(k, 5)
    assert all(scan.entry(pen)[1] > 0.995 for pen in scan.page.cover)
    if k >= 4:  # hues matter more than pencil against ink
        assert len({scan.entry(pen)[0] for pen in ("black", "red", "green")}) == 3


def test_one_red_tick_on_a_black_page_gets_an_entry():
    page = written("black", width=1600, height=1200)
    scan = Scan(page.line("red", [(1500, 100), (1515, 120), (1550, 70)]))
    assert len(scan.result.palette) == 3 and scan.entry("red")[0][0] > 180


def test_a_speck_of_another_colour_gets_none():
    scan = Scan(written("black").disc("green", 960, 400, 2))
    assert len(scan.result.palette) == 2 and scan.lost("green") == 0


def test_crossing_strokes_keep_their_pens_and_make_no_third():
    page = written("red", width=1400, height=1000)
    for top in range(58, 950, 55):
        page.line("blue", [(0, top), (1400, top + 3)], 2)
    scan = Scan(page)
    assert len(scan.result.palette) == 3
    assert scan.entry("red")[1] > 0.98 and scan.entry("blue")[1] > 0.95


def test_a_stroke_keeps_one_pen_through_colour_noise():
    page = written("black", "green", stroke=2)
    blotches = cv2.GaussianBlur(np.float32(noise(*page.shape, 3)) - 127.5, (0, 0), 2)
    blotches -= blotches.mean(axis=2, keepdims=True)
    is_ink = near(np.any([*page.cover.values()], axis=0), 0)[..., None]
    scan = Scan(page, photo=np.uint8((page.photo() + 1.3 * blotches * is_ink).clip(0, 255)))
    assert scan.entry("black")[1] > 0.995 and scan.entry("green")[1] > 0.995


@pytest.mark.parametrize("stroke", [1, 2, 3])
def test_faint_pencil_survives_beside_black_ink(stroke):
    scan = Scan(written("black", "pencil", stroke=stroke), blur=0.6)
    scan.assert_whole(most_lost=0.01)
    (pencil, share), (black, _) = scan.entry("pencil"), scan.entry("black")
    assert share > 0.99 and 3 <= contrast(pencil) < contrast(black) / 3


def test_small_print_stays_black_on_a_page_that_has_pencil():
    page = Page().write("black", 40, 40, 900).write("pencil", 40, 100, 900)
    scan = Scan(page.print("black", 40, 200, "Small print, thinner than any pen here.", 24))
    printed = scan.pixels[190:240][scan.is_marked[190:240]]
    assert (printed == scan.entry("black")[0]).all(axis=1).mean() > 0.97


def test_a_pen_alone_is_made_strong_however_faint_it_was():
    scan = Scan(written("pencil", stroke=2))
    scan.assert_whole()
    assert contrast(scan.entry("pencil")[0]) > 10


def test_a_passage_that_glare_has_faded_survives():
    page = written("black", width=1400, height=1000, stroke=2)
    bare, inked = (np.float32(each.photo(shadow=0)) for each in (Page(1400, 1000), page))
    strength = np.interp(np.arange(1400), (0, 200, 900), (0.15, 0.15, 0.8))[:, None]
    blurred = cv2.GaussianBlur(inked - bare, (0, 0), 0.8)
    faded = np.where(strength < 0.3, blurred, inked - bare) * strength
    assert Scan(page, photo=np.uint8(bare + faded)).lost("black") < 0.02


def test_what_shows_through_goes():
    page = written("black", "red", width=1400, height=1000, stroke=2)
    back = written("black", width=1400, height=1000, seed=3, size=27)
    assert (np.int16(page.photo()) - page.photo(back=back) > 20).all(axis=2).sum() > 30_000
    scan = Scan(page, back=back)
    assert scan.strays < 200 and scan.lost("black") < 0.002 and scan.lost("red") < 0.002


def test_the_blank_back_of_a_page_comes_out_blank_and_the_report_says_so():
    scan = Scan(Page(), back=written("black", stroke=1), shadow=0)
    assert not scan.is_marked.any()
    assert "found no writing" in scan.result.report["note"]


def test_a_page_of_soft_marks_that_could_be_writing_keeps_them_and_the_report_says_so():
    scan = Scan(Page(), back=written("black"), shadow=0)
    assert scan.result.report["palette"] == ["#ffffff", "#858585"]
    assert "may be showing through" in scan.result.report["note"]


@pytest.mark.parametrize("amount", [2, 6, 12])
def test_noise_alone_leaves_no_dot(amount):
    assert Scan(Page().write("blue", 40, 40, 300), noise=amount).strays == 0


def test_fine_print_in_pencil_survives():
    page = written("black", height=400, stroke=2)
    page.print("pencil", 40, 345, "i t   i s   a   l i t t l e   l i s t .   " * 4, 18)
    page.cover["pencil"] = np.uint8(page.cover["pencil"] > 100) * 255
    assert Scan(page, blur=0.5, shadow=0).lost("pencil") < 0.05


def test_the_tiny_full_stops_of_pencil_survive_beside_black_ink():
    page = written("black", stroke=2)
    for top in range(60, 700, 55):
        page.stops.append((top, 960))
        page.box("pencil", 959, top - 1, 2, 3)
    assert Scan(page, blur=0.6, shadow=0, noise=2).stops_lost == 0


def test_dim_thin_writing_is_smoothed_enough_to_leave_no_specks():
    page = written("pencil", stroke=1)
    assert Scan(page, blur=0.5, noise=7).strays < 20


def test_dense_bold_print_is_still_a_page():
    page = Page()
    for top in range(20, 480, 34):
        page.print("black", 20, top, "Black letter, set very close " * 3, 40)
    page.cover["black"] = cv2.dilate(page.cover["black"], np.ones((3, 3)))
    assert Scan(page, blur=2, noise=6).result.report["note"] is None


def test_a_thin_dark_mark_is_ink_and_not_pencil():
    covers, at = np.full((1, 1), 255, np.uint8), np.array([0])
    black, pencil = places(np.ones((2, 3)), np.array([0.85, 0.25]))
    thin = places(np.ones((1, 3)), np.array([0.45]))
    assert labelled(covers, at, thin, np.array([black, pencil])).tolist() == [[1]]


def test_a_pen_that_varies_does_not_swallow_a_distant_one():
    random = np.random.default_rng(0)
    wide = random.uniform(-0.14, 0.14, (400, 1)) * (1, 0, 0)
    small = (0.36, 0, 0) + random.uniform(-0.14, 0.14, (40, 1)) * (1, 0, 0)
    group = pens._grouped(np.vstack([wide, small]), np.ones(440))
    assert not set(group[:400][wide[:, 0] < 0]) & set(group[400:][small[:, 0] > 0.36])


@pytest.mark.parametrize("board", [(40, 70, 55), (30, 30, 34)])
def test_chalk_on_a_dark_board_becomes_ink_on_white(board):
    scan = Scan(written("white", "yellow", "pink").disc("white", 930, 600, 40), paper=board)
    scan.assert_whole()
    assert len(scan.result.palette) == 4 and max(scan.entry("white")[0]) < 40
    for chalk in ("yellow", "pink"):
        color, _ = scan.entry(chalk)
        assert abs(hue(color) - hue(CHALKS[chalk])) < 15 and contrast(color) >= 3


def test_a_blurred_photo_keeps_its_strokes_whole():
    page = written("black", "red", width=2100, height=1400, size=60, stroke=9)
    Scan(page, blur=3.5).assert_whole()


def test_fine_print_keeps_the_eye_of_each_e():
    page = Page(600, 200).print("black", 20, 80, "e " * 30, 20)
    scan = Scan(page, **LIGHTS["a scanner"])
    assert cv2.connectedComponents(np.uint8(~scan.is_marked), connectivity=4)[0] == 2 + 30


@pytest.mark.parametrize("picture", [pictures.photo, pictures.portrait])
def test_the_report_says_when_a_picture_is_no_page(picture):
    assert "not look like writing on a plain" in quantize(picture(), scan=True).report["note"]


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 1), (3, 3), (9, 4000), (65, 67)])
@pytest.mark.parametrize("top", [1, 256])
def test_any_size_and_any_pixels_give_a_page(shape, top):
    result = quantize(noise(*shape, 3, top=top), 4, scan=True)
    assert result.indices.shape == shape and len(result.palette) <= 4
