"""`--report`."""

import base64
import html
import io
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    encoded,
    frames_of,
    noise,
    photo,
    posix_only,
    put,
    records,
    refusal,
    run,
    shown,
    tree,
)
from PIL import Image

from kmquant.batch.records import Crop, Delivered, Look, record
from kmquant.batch.review import cropping
from kmquant.batch.review.advice import Adviser, SettingsFile
from kmquant.batch.review.collecting import Review
from kmquant.batch.review.gallery import Gallery
from kmquant.batch.review.rows import Row
from kmquant.model import Picture

MARKUP = "<img src=x onerror=alert(1)>|[a](b) `c` *d* &amp;\n\u202e.png"
ODD_NAMES = [
    "a[1].png",
    "a*.png",
    "a?.png",
    "-a 'b' \"c\" \\ $(touch x)!.png",
    "<b>\n\u202e\x7f.png",
]
LOOKALIKES = ["a1.png", "ab.png", "deep/a[1].png", "deep/a*.png"]


@pytest.fixture
def folder():
    spoiled = np.full((400, 600, 3), 200, np.uint8)
    spoiled[300:316, 496:512] = noise(16, 16, 3)
    put("in/a.png", spoiled, compress_level=0), put("in/b.png", photo(300, 200))
    put("in/c.jpg", photo()), put("in/d.png", b"broken")


def review_of(path, results):
    settings = SettingsFile("kmquant.toml", os.getcwd())
    alone = "kmquant compress {} --check --report review-one.html".format
    review = Review(path, [], Adviser("check", "", lambda _: settings, alone), force=False)
    for result in results:
        review.add(result)
    review.write()
    return Path(path).read_text(encoding="utf-8")


def page(name="r.html"):
    return Path(name).read_text(encoding="utf-8")


def pictures(text):
    return [base64.b64decode(each) for each in re.findall(r'base64,(.*?)"', text)]


def blocks(text, start):
    """What the page offers for copying, of that which starts so."""
    found = map(html.unescape, re.findall("<pre>(.*?)</pre>", text, re.DOTALL))
    return [each for each in dict.fromkeys(found) if each.startswith(start)]


def in_shell(line):
    prelude = f'kmquant() {{ {shlex.quote(sys.executable)} -m kmquant "$@"; }}; '
    return subprocess.run(
        ["bash", "-c", prelude + line], capture_output=True, timeout=120
    ).returncode


def test_a_check_lists_the_worst_first_and_changes_nothing(folder):
    before = tree("in")
    for name in ("review.html", "summary.md"):
        run("compress", "in", "--check", "-k", 4, "--report", name, code=1)
        text = Path(name).read_text(encoding="utf-8")
        listed = re.findall(r"(?:<b>|<code>)in.{1,5}([a-d])\.", text.rpartition("</h2>")[2])
        assert listed == ["d", "b", "a", "c"]
        assert "2 files could be smaller" in text and "this is JPEG" in text
    assert tree("in") == before


@pytest.mark.parametrize("format", ["png", "gif", "kmq", "raw", "h"])
def test_the_pictures_are_the_whole_and_the_worst_spot_of_source_and_result(folder, format):
    run("compress", "in/a.png", "-k", 4, "-o", f"a.{format}", "--report", "r.html")
    run("compress", "in/a.png", "-k", 4, "-o", "b.png")
    text = Path("r.html").read_text(encoding="utf-8")
    x, y = map(int, re.search(r"x (\d+), y (\d+)", text).groups())
    assert 496 <= x < 512 and 296 <= y < 316
    expected = [shown("in/a.png"), shown("b.png")]
    expected += [each[y - 24 : y + 24, x - 24 : x + 24] for each in expected]
    for picture, pixels in zip(pictures(text), expected, strict=True):
        assert np.array_equal(shown(picture), pixels)
    assert "Whole, 600 \u00d7 400" in text


def test_an_animation_is_shown_with_its_frames_and_delays():
    frames = [Image.fromarray(photo()[::step]) for step in (-1, 1)]
    put("a.png", photo(), save_all=True, append_images=frames, duration=40)
    run("compress", "a.png", "-o", "a.gif", "--resize", "48x", "--report", "r.html")
    text = Path("r.html").read_text(encoding="utf-8")
    assert float(re.search(r'<b class="\w+">([\d.]+)', text)[1]) > 50
    before, after = map(frames_of, pictures(text)[:2])
    assert np.array_equal(after[0], frames_of("a.gif")[0]) and before[0].shape == after[0].shape
    assert "All 3 frames play" in text
    with Image.open(io.BytesIO(pictures(text)[1])) as image:
        image.load()
        assert image.info["duration"] == 40


@pytest.mark.parametrize("frames", [1, 20])
def test_a_view_that_is_too_large_is_cut_and_says_so(frames, monkeypatch):
    monkeypatch.setattr(cropping, "_MOST_BYTES", 60_000)
    side = 200 if frames == 1 else 40
    grain = [Picture(noise(1, side, side, 3, seed=seed)) for seed in range(frames)]
    wide = cropping.widest([(each, each) for each in grain], side - 1, 0)
    assert wide.weight <= 60_000 and wide.left + wide.width == side
    expected = [each.frames[0, : wide.height, wide.left :] for each in grain[: wide.frames]]
    assert np.array_equal(frames_of(wide.after)[0][..., :3], expected)
    result = record("a", "written", width=side, height=side, frames=frames)
    text = review_of("r.html", [Delivered(result, True, Look(50, 0, 0, 0, wide, wide))])
    assert ("<b>A crop</b>" if frames == 1 else f"Only the first {wide.frames}</b> of 20") in text


def test_only_the_views_of_the_worst_are_held():
    close, wide = (Crop(0, 0, 1, 1, bytes(n), bytes(n)) for n in (100, 500_000))
    gallery = Gallery()
    for score in reversed(range(500)):
        look = Look(score, 0, 0, 0, close, wide)
        gallery.add(Row.of(Delivered(record("a", "written"), True, look)), look)
    held = [look for _, look in gallery.within(10**12)]
    assert [look.score for look in held if look.wide] == [*range(6)] and len(held) == 200


@posix_only
@pytest.mark.parametrize("heading", ["Keep it lossless", "Leave it alone"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("kmquant.toml", None),
        (
            "in/kmquant.toml",
            'strip = true\nexclude = ["x"]\n[[overrides]]\nfiles = "*"\nquality = 60',
        ),
        ("in/kmquant.toml", "[tool.kmquant]\nstrip = true\n"),
        ("pyproject.toml", "[tool.kmquant]\ncolors = 8\n[tool.other]\nexclude = []"),
    ],
)
def test_pasted_lines_apply_to_their_own_file_alone(name, text, heading):
    odd, others = ([f"in/{each}" for each in names] for names in (ODD_NAMES, LOOKALIKES))
    source = encoded(photo(), compress_level=0)
    for path in odd + others:
        put(path, source)
    if text:
        put(name, text)
    run("compress", "in", "--check", "--report", "r.html", "-j", 1, code=3)
    assert f"{'Add at the end of' if text else 'Create, or add at the end of,'} <b>{name}" in page()
    offered = blocks(page(), f"# {heading}")
    pasted = [each for each in offered if not re.search(r"deep/|a[1b]\.png", each)]
    assert len(pasted) == len(odd)
    put(name, (text or "") + "".join(pasted))
    run("compress", "in", "--in-place", "-j", 1)
    for path in odd + others:
        assert np.array_equal(shown(path), photo()) == (path in odd)
        assert (Path(path).read_bytes() == source) == (path in odd and "alone" in heading)


def test_lines_for_a_list_of_overrides_that_is_written_inline():
    put("a.png", photo(), compress_level=0), put("kmquant.toml", "overrides = []")
    run("compress", "a.png", "--check", "--report", "r.html", code=3)
    put("kmquant.toml", f"overrides = [{blocks(page(), '# Keep')[0]}]")
    assert (
        "list of overrides" in page() and records("compress", "a.png", "--in-place")[0]["lossless"]
    )


@pytest.mark.parametrize(
    "options", [["--no-lossless"], ["--no-config"], ["--no-leave-alone"], ["-k", "4"]]
)
def test_the_page_says_when_the_command_would_win_over_pasted_lines(options):
    run("compress", put("a.png", photo()), "--check", *options, "--report", "r.html", code=3)
    warnings = re.findall('<p class="fair">(.*?)</p>', page())
    assert [options[0] in each for each in warnings] == [True] * (options != ["-k", "4"])


@posix_only
def test_pasted_lines_hold_against_the_pages_own_command():
    put("a.png", photo(), compress_level=0)
    run("compress", ".", "--check", "--quality", 60, "--report", "r.html", code=3)
    put("kmquant.toml", blocks(page(), "# Keep")[0])
    assert in_shell(blocks(page(), "kmquant")[0]) == 0
    assert np.array_equal(shown("a.png"), photo())


@posix_only
@pytest.mark.parametrize("by_setting", [False, True])
def test_the_headers_command_applies_the_run(by_setting, tmp_path):
    for name in ODD_NAMES:
        put(name, encoded(photo()))
    put("kmquant.toml", "check = true" * by_setting)
    options = ["-qk8", "--exclude=--check", "--report=r.html", *["--check"] * (not by_setting)]
    run("compress", *options, "--", *ODD_NAMES, code=3)
    (command,) = blocks(page(), "kmquant")
    assert command.isprintable() and "--exclude --check" in command and str(tmp_path) not in page()
    before = set(tree("."))
    assert in_shell(command) == 0 and set(tree(".")) == before
    assert all(len(Image.open(name).getcolors()) == 8 for name in ODD_NAMES)


@posix_only
@pytest.mark.parametrize("options", [[], ["--skip-existing"]])
def test_the_headers_steps_redo_a_new_file(options):
    put("in/a.png", photo(), compress_level=0), put("in/b.png", photo(80), compress_level=0)
    put("kmquant.toml", "colors = 8\n")
    run("compress", "in", "-o", "out", *options, "--report", "r.html")
    (lines,) = (each for each in blocks(page(), "# Keep") if "in/a.png" in each)
    assert "paste its lines, delete its result, and run this again" in page()
    put("kmquant.toml", f"colors = 8\n{lines}")
    os.remove("out/a.png")
    assert in_shell(blocks(page(), "kmquant")[0]) == 0
    assert np.array_equal(shown("out/a.png"), photo())


def test_the_page_tells_neither_a_clusters_address_nor_where_the_run_was(tmp_path, monkeypatch):
    put("kmquant.toml", "strip = true"), put("a/" * 60 + "in/a.jpg", photo())
    monkeypatch.chdir("a/" * 60)
    # A JPEG is passed over without a job, so no cluster is ever asked for.
    cluster = "--no-strip", "--scheduler", "tcp://me:secret@127.0.0.1:1"
    run("compress", "in", "--check", *cluster, "--report", "r.html")
    assert "--in-place" in page() and "secret" not in page() and tmp_path.name not in page()


@posix_only
@pytest.mark.parametrize("mode", [["--check"], ["-o", "out", "--skip-existing"]])
def test_a_file_without_a_view_has_a_command_that_makes_one(mode):
    for number in range(2):
        put(f"golden/{number} '.png", photo(64 + number))
    # This is the command, but with a page that has no room for views.
    small = "import kmquant.cli as c, kmquant.batch.review.gallery as g; g._MOST_BYTES=9; c.main()"
    arguments = "compress", "golden", "-k", "4", *mode, "--report", "r.html"
    subprocess.run([sys.executable, "-c", small, *arguments], capture_output=True, timeout=120)
    before = tree(".")
    assert not pictures(page()) and in_shell(blocks(page(), "kmquant")[1]) in (0, 3)
    assert "Whole, 6" in page("review-one.html")
    assert tree(".") == before | {"review-one.html": Path("review-one.html").read_bytes()}


def test_only_a_review_is_replaced_without_force():
    source = put("a.png", photo())
    for name in ("r.html", "r.html", put("empty", "")):
        run("compress", source, "--check", "--report", name, code=3)
    before = tree(".") | {"README.md": b"mine"}
    assert "--force" in refusal(
        "compress", source, "--in-place", "--report", put("README.md", "mine"), code=2
    )
    assert ".html" in refusal("compress", source, "--report", source, "--force", code=2)
    assert tree(".") == before and b"a.png" in before["empty"]


@pytest.mark.parametrize(("name", "limit"), [("r.html", 10**7), ("r.md", 1 << 20)])
@pytest.mark.parametrize("length", [30, 100, 4000])
def test_ten_thousand_files_fit(name, limit, length):
    fill = "x" if length == 30 else "&"
    grain = encoded(noise(240, 320, 4))
    close = Crop(0, 0, 48, 48, grain[:5000], grain[:5000])
    crop, sizes = Crop(0, 0, 320, 240, grain, grain), {"input_bytes": 999, "output_bytes": 99}
    results = (
        Delivered(
            record(f"{n:{fill}>{length}}", "written", sizes),
            True,
            Look(n / 100, 0, 0, 0, close, crop),
        )
        for n in range(10_000)
    )
    text = review_of(name, results)
    assert len(text.encode()) < limit and "10,000 files written" in text
    is_listed = f"{html.escape(fill)}9999<" in text
    assert is_listed != ("not listed" in text)
    if name == "r.html":
        assert 'class="wide"' in text and is_listed == (length <= 100)
        assert ('9999"]\nleave-alone' in text) == (length == 30)


def test_names_stay_text_in_markdown():
    text = review_of("r.md", [Delivered(record(MARKUP, "failed", reason=MARKUP))])
    row = text.splitlines()[-1].replace("<code>", "").replace("</code>", "")
    assert row.count("|") == 8 and not set("<>[]`*\u202e") & set(row)
    assert html.unescape(row).count(MARKUP[:-6]) == 2
