"""The review page in Chromium and Firefox, at two widths, by touch, mouse and keyboard."""

import os
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from helpers import encoded, noise, photo, put, run, shown, soft_disc, visible
from PIL import Image

playwright = pytest.importorskip("playwright.sync_api")
BROWSERS = {
    "chromium": shutil.which("chromium") or shutil.which("chromium-browser"),
    "firefox": shutil.which("firefox-esr") or shutil.which("firefox"),
}
pytestmark = pytest.mark.skipif(
    os.name == "nt" or "KMQUANT_EMULATED" in os.environ, reason="needs any file name"
)
MARKUP = "<img src=x onerror=alert(1)>&amp;\n\u202e.png"
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
DESKTOP = {"viewport": {"width": 1280, "height": 720}}
both_widths = pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["phone", "desktop"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    white = soft_disc()
    white[..., :3] = 255 - noise(64, 64, 3, top=20)
    white = visible(white)
    first, *rest = (Image.fromarray(np.roll(photo(), 9 * n, axis=1)) for n in range(4))
    put(folder / "in/moving.png", encoded(first, save_all=True, append_images=rest, duration=90))
    put(folder / "in/large.png", photo(700, 900)), put(folder / "in/white.png", white)
    put(folder / "in" / MARKUP, encoded(photo())), put(folder / "in/broken.png", b"broken")
    put(folder / "in/photo.jpg", photo(1500, 1000), quality=98)
    run("compress", "in", "--check", "-k", 8, "--report", "r.html", code=1, cwd=folder)
    text = (folder / "r.html").read_text(encoding="utf-8")
    put(folder / "no-script.html", text.partition("<script>")[0].encode())
    return folder


@pytest.fixture(scope="module", params=BROWSERS)
def browser_name(request):
    if not BROWSERS[request.param]:
        pytest.skip(f"needs {request.param}")
    return request.param


def wait_until_drawn(page):
    """Captions get their scale, and lines that come into view their height, only with a frame."""
    for _ in range(3):
        page.evaluate("() => new Promise(requestAnimationFrame)")


@pytest.fixture(scope="module")
def opened(folder, browser_name):
    """Opens the page, and checks afterwards that it fetched nothing and met no error."""

    @contextmanager
    def open_page(name="r.html", **options):
        with browser.new_context(**options) as context:
            page, troubles = context.new_page(), []
            page.on("request", lambda r: r.url.startswith(("file:", "data:")) or troubles.append(r))
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda trouble: troubles.append(trouble))
            page.goto((folder / name).as_uri())
            wait_until_drawn(page)
            yield page
            assert not troubles

    with playwright.sync_playwright() as driver:
        # This channel drives a Firefox that is not Playwright's own build.
        channel = "moz-firefox" if browser_name == "firefox" else None
        browser = driver[browser_name].launch(
            executable_path=BROWSERS[browser_name], channel=channel
        )
        yield open_page
        browser.close()


def card_of(page, name):
    return page.locator("article", has=page.locator("h3", has_text=name))


def on_top(card):
    """Which side's name can be seen on the enlarged picture."""
    return card.locator(".close b").first.evaluate("""name => {
        name.scrollIntoView({block: "center"});
        const box = name.getBoundingClientRect();
        return document.elementFromPoint(box.x + 9, box.y + 9).textContent;
    }""")


@both_widths
@pytest.mark.parametrize("script", [True, False])
def test_a_tap_flips_a_picture_and_leaves_it_where_it_is(opened, browser_name, device, script):
    with opened("r.html" if script else "no-script.html", **device) as page:
        card, press = card_of(page, "large"), page.mouse.click
        if device is PHONE and browser_name == "chromium":  # Firefox makes no click of such a tap
            press = page.touchscreen.tap
        picture = card.locator(".close img").first
        picture.evaluate("image => image.scrollIntoView({block: 'end'})")
        for side in ("Before", "After"):
            box = picture.bounding_box()
            press(box["x"] + 100, box["y"] + 200)
            page.wait_for_timeout(100)
            assert picture.bounding_box() == box
            assert 0 <= card.locator(".switch").bounding_box()["y"] < 600
            assert on_top(card) == side
        card.get_by_role("radio", name="After").click()
        assert on_top(card) == "After"
        assert page.evaluate("document.documentElement.scrollWidth") <= device["viewport"]["width"]
        assert page.locator("#tools").is_visible() == script
        line = page.locator("#list details", has_text="white.png")
        line.scroll_into_view_if_needed()
        wait_until_drawn(page)
        line.locator("summary").click()
        assert "lossless = true" in line.inner_text()


@both_widths
def test_the_keyboard_reaches_each_switch_in_view(opened, device):
    with opened(**device) as page:
        flipped = 0
        while not page.locator("#tools :focus").count():
            page.keyboard.press("Tab")
            assert page.evaluate("""() => {
                const box = document.activeElement.getBoundingClientRect();
                const it = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
                return !document.activeElement.matches("input, summary")
                    || document.activeElement.contains(it);
            }""")
            if page.locator(".switch :focus").count():
                card, flipped = page.locator("article:focus-within"), flipped + 1
                box = card.locator(".wide img").first.bounding_box()
                assert 0 < box["y"] < box["y"] + box["height"] <= device["viewport"]["height"]
                for key, side in (("Space", "Before"), ("ArrowRight", "After")):
                    page.keyboard.press(key)
                    assert on_top(card) == side
        assert flipped == 4


def test_actual_size_shows_the_sources_pixels_and_a_scaled_view_says_so(opened, folder):
    with opened(viewport={"width": 1280, "height": 1020}) as page:
        card = card_of(page, "large")
        playwright.expect(card).to_contain_text("Scaled to")
        card.get_by_label("Actual size").check(), card.get_by_role("radio", name="Before").check()
        playwright.expect(card).to_contain_text("At actual size")
        card.evaluate("card => card.scrollIntoView()")
        seen = shown(card.locator(".wide img").first.screenshot())
        source = shown(folder / "in/large.png")  # its place may not be a whole pixel
        # Firefox scrolls for the screenshot, which takes the first rows under the card's bar.
        assert any(np.array_equal(seen[y + 4 : y + 900, :700], source[4:]) for y in (0, 1))


def test_both_sides_of_an_animation_play(opened):
    with opened(**DESKTOP) as page:
        card = card_of(page, "moving")
        assert "4 frames" in card.inner_text()
        for side in ("Before", "After"):
            card.get_by_role("radio", name=side).check()
            picture = card.locator(".wide img").first
            first = picture.screenshot()
            assert any(picture.screenshot() != first for _ in range(20))


def test_forced_colours_keep_the_dark_ground_and_tell_the_sides_apart(opened):
    with opened(**DESKTOP, forced_colors="active") as page:
        card = card_of(page, "white")
        assert shown(card.locator(".wide img").first.screenshot())[3:6, 3:6].max() < 64
        looks = "all => new Set(all.map(each => getComputedStyle(each).backgroundColor)).size"
        assert card.locator(".switch label").evaluate_all(looks) == 2
        assert card.locator(".close b").evaluate_all(looks) == 2


@both_widths
def test_failures_lead_and_the_list_is_filtered_and_sorted(opened, device):
    with opened(**device, permissions=["clipboard-read", "clipboard-write"]) as page:
        page.get_by_role("button", name="Copy").first.click()
        copied = page.evaluate("navigator.clipboard.readText()")
        assert copied == "kmquant compress in -k 8 --in-place"
        page.locator("h1 a").click()
        assert page.locator("main > :first-child:target").inner_text() == "Failures"
        names = page.locator("#list details:not([hidden]) summary > b")
        assert names.first.text_content() == "in/broken.png"
        assert "in/" + MARKUP.encode("unicode_escape").decode() in names.all_text_contents()
        page.get_by_label("Sort").select_option("remaining")
        assert names.all_text_contents()[:2] == ["in/photo.jpg", "in/large.png"]
        page.get_by_label("Show").select_option("lossy")
        assert names.count() == 4
        page.get_by_label("Filter").fill("WHITE")
        assert names.all_text_contents() == ["in/white.png"]


def listed(page):
    return page.locator("#list details:not([hidden]) summary > b")


@both_widths
def test_the_filter_takes_words_and_globs_and_stays_where_it_is(opened, device):
    with opened(**device) as page:
        search = page.get_by_label("Filter")
        search.evaluate("box => box.scrollIntoView({block: 'center'})")
        place = search.bounding_box()
        for typed, found in {
            " white ": ["in/white.png"],
            "*.jpg": ["in/photo.jpg"],
            "in/l?r*": ["in/large.png"],
            "png moving": ["in/moving.png"],
            "*.pn": [],
            "[(\\": [],
        }.items():
            search.fill(typed)
            assert listed(page).all_text_contents() == found
            assert search.bounding_box() == place


def test_after_back_the_list_is_as_its_controls_say(opened, folder, browser_name):
    with opened(**DESKTOP) as page:
        page.get_by_label("Filter").fill("png")
        page.get_by_label("Show").select_option("lossy")
        page.get_by_label("Sort").select_option("name")
        before = listed(page).all_text_contents()
        if browser_name == "chromium":
            put(folder / "other.html", "<!doctype html><meta charset=utf-8>")
            page.goto((folder / "other.html").as_uri())
            page.go_back()
        else:  # Firefox keeps a page alive for Back, and fills in the controls after a reload
            page.reload()
        playwright.expect(page.get_by_label("Filter")).to_have_value("png")
        playwright.expect(listed(page)).to_have_text(before)
