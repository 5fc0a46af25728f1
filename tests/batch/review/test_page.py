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
from PIL import Image, ImageOps

from kmquant.batch.records import Crop, Delivered, Look, Whole, record
from kmquant.batch.review import film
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


def run_changed(module, change, *arguments):
    """Run the command after a change to one of its modules, which is called `m`."""
    code = f"import kmquant.{module} as m; {change}; import kmquant.cli; kmquant.cli.main()"
    done = subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, timeout=120
    )
    assert done.returncode in (0, 3), done.stderr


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
def test_a_view_that_is_too_heavy_is_reduced_and_has_its_spot_at_full_size(frames):
    side = 900 if frames == 1 else 200
    first, *rest = (
        Image.fromarray(photo(side, side) | noise(side, side, 3, top=8, seed=n))
        for n in range(frames)
    )
    put("a.png", encoded(first, save_all=True, append_images=rest, duration=40, compress_level=1))
    arguments = "compress", "a.png", "-k", "64", "-o", "b.png", "--report", "r.html"
    run_changed("batch.review.views", "m._MOST_BYTES = 700_000", *arguments)
    assert f"Whole, {side} \u00d7 {side}" in page() and "lossy preview" in page()
    assert "Actual size<" not in page() and "closer look" not in page()
    preview, _, _, _, detail, _ = (frames_of(each)[0][..., :3] for each in pictures(page()))
    whole = np.array(first.resize(preview.shape[2:0:-1], Image.Resampling.BOX))
    assert len(preview) == frames and abs(preview[0] - whole.astype(int)).mean() < 5
    x, y, frame = re.search(r"x (\d+), y (\d+)(?: of frame (\d+))?", page()).groups("1")
    size = detail.shape[1]
    left, top = (np.clip(int(n) - size // 2, 0, side - size) for n in (x, y))
    source = np.array([first, *rest][int(frame) - 1])
    assert size >= 96 and np.array_equal(detail[0], source[top : top + size, left : left + size])


@pytest.mark.parametrize(("side", "count"), [(600, 9), (100, 201)])
def test_a_long_animation_is_held_in_bounded_memory_to_its_end(side, count, monkeypatch):
    monkeypatch.setattr(film, "_MOST_PIXELS", 500_000)
    held = film.Film()
    for number in range(count):
        frame = Picture(np.full((1, side, side, 3), number, np.uint8))
        held.add(frame, frame)
    assert sum(np.prod(each.after.size) for each in held.frames) <= 500_000 and not held.is_exact
    for frames, step in (held.frames, held.step), held.reduced(40_000, 100_000):
        assert [each.after.getpixel((0, 0))[0] for each in frames] == [*range(0, count, step)]
        assert sum(each.seconds for each in frames) * 10 == count


@pytest.mark.parametrize("strip", [[], ["--strip"]])
@pytest.mark.parametrize("turn", range(2, 9))
def test_a_turned_png_is_shown_the_right_way_up(turn, strip):
    pixels = np.full((100, 200, 3), 200, np.uint8)
    pixels[16:32, 160:176] = noise(16, 16, 3)
    exif = Image.Exif()
    exif[0x0112] = turn
    put("a.png", pixels, exif=exif, compress_level=0)
    run("compress", "a.png", "--check", "-k", 4, *strip, "--report", "r.html", code=3)
    upright = np.array(ImageOps.exif_transpose(Image.open("a.png")))
    whole, _, close, _ = map(shown, pictures(page()))
    assert np.array_equal(whole, upright) and np.count_nonzero((close != 200).any(axis=2)) == 256
    assert f"Whole, {upright.shape[1]} \u00d7 {upright.shape[0]}" in page()


def look_of(score, *weights):
    wholes = tuple(Whole(1, 1, bytes(weight), b"") for weight in weights)
    return Look(score, 1, 1, 0, 0, 0, Crop(0, 0, 1, 1, bytes(5000), b""), wholes)


@pytest.mark.parametrize(
    ("count", "expected"),
    [(12, {2_000_000, 200_000}), (28, {200_000}), (200, {50_000, 10_000}), (600, {10_000})],
)
def test_every_result_is_seen_whole_before_the_worst_are_seen_better(count, expected):
    gallery = Gallery()
    for score in reversed(range(count)):
        look = look_of(score, 10_000, 50_000, 200_000, 2_000_000)
        gallery.add(Row.of(Delivered(record("a", "written"), True, look)), look)
    held = [look for _, look in gallery.within(10**12)]
    weights = [look.wholes[-1].weight for look in held]
    assert [look.score for look in held] == [*range(len(held))] and len(held) == min(count, 453)
    assert weights == sorted(weights, reverse=True) and sum(weights) <= 6_800_000
    assert set(weights) == expected
    assert all(look.is_crowded == (look.wholes[-1].weight < 2_000_000) for look in held)


def test_the_worst_result_is_the_first_to_get_a_heavy_view():
    gallery = Gallery()
    for score in range(28):
        look = look_of(score, 10_000, 200_000, 550_000 if score else 700_000)
        gallery.add(Row.of(Delivered(record("a", "written"), True, look)), look)
    (_, worst), *_ = gallery.within(10**12)
    assert worst.wholes[-1].weight == 700_000


def test_a_file_that_the_settings_leave_alone_is_listed_with_their_file():
    put("in/sub/a.png", photo()), put("in/b.png", photo())
    put("in/sub/kmquant.toml", "colors = 8")
    put("in/kmquant.toml", '[[overrides]]\nfiles = ["a.png"]\nleave-alone = true')
    for name in "r.html", "r.md":
        assert len(records("compress", "in", "--check", "--report", name, code=3)) == 1
        line = re.search(r"a\.png.*left alone.*?as (\S+) says", page(name))
        assert Path(html.unescape(line[1])) == Path("in/kmquant.toml")
        assert "Passed over 2 files" in page(name)  # the settings files
    assert not any("a.png" in each for each in blocks(page(), "#"))
    log = run("compress", "in", "--check", code=3).stdout.decode()
    assert f"leave-alone covers: {Path('in/sub/a.png')}." in log and "over 2 files" in log


def test_only_what_would_change_something_is_offered(folder):
    put("in/e.png", noise(32, 32, top=2), compress_level=0)
    run("compress", "in", "--check", "-k", 4, "--report", "r.html", code=1)
    for heading, names in ("# Keep", "ab"), ("# Leave", "abcde"):
        assert sorted(re.findall(r"in/(.)\.", "".join(blocks(page(), heading)))) == [*names]
    run("compress", "in/c.jpg", "in/d.png", "--check", "--report", "r.html", code=1)
    assert "To apply" not in page() and not blocks(page(), "kmquant")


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
    put("kmquant.toml", "strip = true"), put("a/" * 60 + "in/a.png", photo())
    monkeypatch.chdir("a/" * 60)
    # The work is done here, so that no cluster is ever asked for.
    local = "real = m.start_workers; m.start_workers = lambda *_: real(1, 1, None)"
    cluster = "--no-strip", "--scheduler", "tcp://me:secret@127.0.0.1:1"
    arguments = "compress", "in", "--check", "-k", "4", *cluster, "--report", "r.html"
    run_changed("batch.jobs", local, *arguments)
    assert "--in-place" in page() and "secret" not in page() and tmp_path.name not in page()


@posix_only
@pytest.mark.parametrize("mode", [["--check"], ["-o", "out", "--skip-existing"]])
def test_a_file_without_a_view_has_a_command_that_makes_one(mode):
    for number in range(2):
        put(f"golden/{number} '.png", photo(64 + number))
    # This is the command, but with a page that has no room for views.
    arguments = "compress", "golden", "-k", "4", *mode, "--report", "r.html"
    run_changed("batch.review.gallery", "m._MOST_BYTES = 9", *arguments)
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
    whole, sizes = Whole(320, 240, grain, grain, True), {"input_bytes": 999, "output_bytes": 99}
    results = (
        Delivered(
            record(f"{n:{fill}>{length}}", "written", sizes),
            True,
            Look(n / 100, 320, 240, 0, 0, 0, close, (whole,)),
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
