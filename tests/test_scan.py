"""--scan on pages with known strokes, pens, light and noise: what is lost, and what strays."""

import cv2
import numpy as np
import pytest
from helpers import noise

from kmquant import quantize
from kmquant.model import pack
from tools import pictures
from tools.pages import CHALKS, PENS, Page, written

WHITE = 0xFFFFFFFF


def near(mask, reach):
    return cv2.dilate(np.uint8(mask), np.ones((2 * reach + 1,) * 2)) > 0


def hue(color):
    return float(cv2.cvtColor(np.float32([[color]]), cv2.COLOR_RGB2HSV)[0, 0, 0])


def contrast(color):
    """Against white, as WCAG has it."""
    linear = ((np.array(color) / 255 + 0.055) / 1.055) ** 2.4
    return 1.05 / (linear @ (0.2126, 0.7152, 0.0722) + 0.05)


class Scan:
    """A page, photographed and scanned, beside the truth."""

    def __init__(self, page, k=None, photo=None, **light):
        self.page = page
        self.result = quantize(page.photo(**light) if photo is None else photo, k, scan=True)
        self.pixels = self.result.to_array()
        self.is_marked = pack(self.pixels) != WHITE

    def core(self, pen):
        """Where this pen is solid, and no other but a marker is near."""
        others = [c for name, c in self.page.cover.items() if name != pen and "marker" not in name]
        return (
            (self.page.cover[pen] > 200) & ~near(np.any(others, axis=0), 2)
            if others
            else (self.page.cover[pen] > 200)
        )

    def lost(self, pen):
        return 1 - near(self.is_marked, 1)[self.core(pen)].mean()

    def entry(self, pen):
        """The colour of most of this pen, and its share."""
        colors, counts = np.unique(
            self.pixels[self.core(pen) & self.is_marked], axis=0, return_counts=True
        )
        return tuple(colors[counts.argmax()].tolist()), counts.max() / counts.sum()

    @property
    def strays(self):
        """The marked pixels that are far from any pen."""
        inked = np.any([np.zeros(self.page.shape), *self.page.cover.values()], axis=0)
        return int((self.is_marked & ~near(inked, 3)).sum())

    @property
    def stops_lost(self):
        return sum(not near(self.is_marked, 1)[stop] for stop in self.page.stops)

    def assert_whole(self, most_lost=0.005, most_strays=0):
        for pen in self.page.cover:
            assert self.lost(pen) <= most_lost, pen
        assert self.stops_lost == 0 and self.strays <= most_strays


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
    assert Scan(written("pencil", stroke=3, size=26), blur=2).lost("pencil") < 0.02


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
