"""`--report`."""

import base64
import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import encoded, noise, photo, put, refusal, run, shown, tree
from PIL import Image

from kmquant.batch.records import Crop, Delivered, Look, record
from kmquant.batch.review.collecting import Review

MARKUP = "<img src=x onerror=alert(1)>|[a](b) `c` *d* &amp;\n\u202e.png"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
# The page runs no script, so another page holds it in a frame and tries it.
PROBE = """<iframe src="review.html" width="1100" height="900"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, card = page.querySelector("article");
  const showing = () => [...card.querySelectorAll("img")].filter(image => image.offsetWidth)
    .map(image => [image.alt, image.offsetWidth / image.naturalWidth]);
  const states = [showing()];
  for (const target of [".view img.after", ".switch"]) {
    card.querySelector(target).click();
    states.push(showing());
  }
  document.querySelector("pre").textContent = JSON.stringify({
    states,
    names: [...page.querySelectorAll("td:first-child")].map(cell => cell.firstChild.textContent),
    broken: [...page.images].filter(image => !image.naturalWidth).length,
    fetched: frames[0].performance.getEntriesByType("resource").length,
    overflows: page.documentElement.scrollWidth > frames[0].innerWidth,
  });
};
</script>"""


@pytest.fixture
def folder():
    spoiled = np.full((400, 600, 3), 200, np.uint8)
    spoiled[300:316, 496:512] = noise(16, 16, 3)
    put("in/a.png", spoiled, compress_level=0), put("in/b.png", photo(300, 200))
    put("in/c.jpg", photo()), put("in/d.png", b"broken")


def review_of(path, results):
    review = Review(path, [], force=False)
    for result in results:
        review.add(result)
    review.write()
    return Path(path).read_text(encoding="utf-8")


def test_a_check_lists_the_worst_first_and_changes_nothing(folder):
    before = tree("in")
    for name in ("review.html", "summary.md"):
        run("compress", "in", "--check", "-k", 4, "--report", name, code=1)
        text = Path(name).read_text(encoding="utf-8")
        listed = re.findall(r"in.{1,5}([a-d])\.(?:png|jpg)", text.rpartition("All files")[2])
        assert listed == ["d", "b", "a", "c"]
        assert "2 files could be smaller" in text and "only PNG and GIF" in text
    assert tree("in") == before


@pytest.mark.parametrize("format", ["png", "gif", "kmq"])
def test_the_pictures_are_the_worst_spot_of_source_and_result(folder, format):
    run("compress", "in/a.png", "-k", 4, "-o", f"a.{format}", "--report", "r.html")
    run("compress", "in/a.png", "-k", 4, "-o", "b.png")
    text = Path("r.html").read_text(encoding="utf-8")
    x, y = map(int, re.search(r"x (\d+), y (\d+)", text).groups())
    assert 496 <= x < 512 and 296 <= y < 316
    *_, before, after = (shown(base64.b64decode(t)) for t in re.findall(r'base64,(.*?)"', text))
    box = np.s_[y - 20 : y + 20, x - 32 : x + 32]
    assert np.array_equal(before, shown("in/a.png")[box])
    assert np.array_equal(after, shown("b.png")[box])


def test_a_resized_animation_is_scored():
    frames = [Image.fromarray(photo()[::step]) for step in (1, -1)]
    put("a.png", photo(), save_all=True, append_images=frames, duration=40)
    run("compress", "a.png", "-o", "a.gif", "--resize", "48x", "--report", "r.html")
    text = Path("r.html").read_text(encoding="utf-8")
    assert float(re.search(r'<b class="\w+">([\d.]+)', text)[1]) > 50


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
@pytest.mark.parametrize("length", [100, 4000])
def test_ten_thousand_files_fit(name, limit, length):
    grain = encoded(noise(240, 320, 4))
    crop, sizes = Crop(0, 0, 320, 240, grain, grain), {"input_bytes": 999, "output_bytes": 99}
    results = (
        Delivered(
            record(f"{n:&>{length}}", "written", sizes), True, Look(n / 100, 0, 0, 0, crop, crop)
        )
        for n in range(10_000)
    )
    text = review_of(name, results)
    assert len(text.encode()) < limit and "10,000 files written" in text
    assert ("&amp;9999<" in text) != ("not listed" in text)
    assert "&amp;9999<" in text or (name, length) != ("r.html", 100)


def test_names_stay_text_in_markdown():
    text = review_of("r.md", [Delivered(record(MARKUP, "failed", reason=MARKUP))])
    row = text.splitlines()[-1].replace("<code>", "").replace("</code>", "")
    assert row.count("|") == 8 and not set("<>[]`*\u202e") & set(row)
    assert html.unescape(row).count(MARKUP[:-6]) == 2


@pytest.mark.skipif(not CHROMIUM or os.name == "nt", reason="needs chromium, and any file name")
def test_the_page_in_a_browser(tmp_path):
    put(f"in/{MARKUP}", encoded(photo(400, 300))), put("in/b.jpg", photo())
    run("compress", "in", "--check", "-k", 8, "--report", "review.html", code=3)
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update", "--dump-dom"),
        *("--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"),
        *["--no-sandbox"] * (os.geteuid() == 0),
    ]
    address = put("probe.html", PROBE).resolve().as_uri()
    done = subprocess.run([CHROMIUM, *flags, address], capture_output=True, timeout=120, check=True)
    seen = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", done.stdout.decode())[1]))
    after, before = ([[name, 1], [name, 6]] for name in ("after", "before"))
    assert seen == {
        "states": [after, before, after],
        "names": ["in/" + MARKUP.encode("unicode_escape").decode(), "in/b.jpg"],
        "broken": 0,
        "fetched": 0,
        "overflows": False,
    }
