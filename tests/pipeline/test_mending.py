"""A spot that fails is mended on a palette, and only what no palette holds is truecolour."""

import colorsys
import json
import re

import numpy as np
import pytest
from helpers import noise, photo, put, rewrite_once, run, shown, visible
from inputs import loose, rewritten
from PIL import Image

from kmquant import quantize
from kmquant.pipeline import search, trial
from kmquant.pipeline.mending import mended
from kmquant.pipeline.scoring import Spots
from tools import pictures


def page_with_badges(side, count):
    """Text, a photo with a glint that is nearly the page's white, and badges in other hues."""
    page = np.vstack([pictures.text(), np.full((340, 480, 3), 250, "u1")])
    page[320:620, 20:460] = Image.fromarray(pictures.portrait()).resize((440, 300))
    y, x = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j]
    badge = np.dstack([20 + 90 * x, 120 + 120 * y, 250 - 100 * x])
    for number in range(count):
        page[160 + 30 * number :, 410:][:side, :side] = np.roll(badge, number, 2)
    return page


def icon_with_a_shadow():
    y, x = np.mgrid[:400, :400] - 200
    radius = (x**4 + y**4) ** 0.25
    shape = np.clip(160 - radius, 0, 1)
    alpha = shape + (1 - shape) * 0.3 * np.exp(-np.square(np.clip(radius - 156, 0, None) / 6))
    colors = np.dstack([255 - abs(x) / 3, 255 - abs(y) / 2, 250 + 0 * x])
    pixels = np.dstack([colors * (shape / alpha.clip(1e-9))[..., None], 255 * alpha]).round()
    return visible(pixels.astype("u1"))


def tried(pixels):
    """The name and the worst spot of each lossy candidate of a check, and the report."""
    done = run("compress", put("a.png", loose(pixels)), "--check", "-vv", "--json", code=3)
    found = re.findall(r"    (.+?): .*worst spot ([\d.]+)", done.stderr.decode())
    return [(name, float(spot)) for name, spot in found], json.loads(done.stdout)


def page_with_a_chart():
    """A thousand cells, each plain and of its own colour."""
    cells = [[colorsys.hls_to_rgb(x / 80, 0.15 + y / 20, 1) for x in range(80)] for y in range(14)]
    chart = (np.array(cells) * 255).astype("u1").repeat(8, 0).repeat(6, 1)
    grain = np.pad(photo(440, 200), [(20, 20), (20, 20), (0, 0)], constant_values=250)
    return np.vstack([pictures.text(), chart, grain])


@pytest.mark.parametrize("badges", [0, 1, 3])
def test_a_glint_or_a_badge_is_mended_and_costs_no_truecolour(badges):
    (first, *later), record = tried(page_with_badges(12, badges))
    assert first[1] > 2 and all("mended" in name for name, _ in later)
    assert min(spot for _, spot in later) < 1.2 and record["k"] and record["quality"] >= 80


def test_a_spot_that_the_dither_made_needs_no_new_palette():
    ((_, before), (name, after)), _ = tried(icon_with_a_shadow())
    assert before > 1 > after and name == "256 colours, retouched"


def passing(tries, monkeypatch):
    """Which tries pass in the end, if they leave these worst patches and inks."""
    real, remaining, judges = trial.spots_in, iter(tries), []

    def spots_in(*arguments, **options):
        patch, drawn = next(remaining, (0.5, 0.5))
        tiles = real(*arguments, **options).tiles * 0
        tiles[20, 20] = max(patch, drawn)
        return Spots(tiles, drawn)

    def noting(trials, judge, floor):
        judges.append(judge)
        return mended(trials, judge, floor)

    monkeypatch.setattr(trial, "spots_in", spots_in)
    monkeypatch.setattr(trial.Trials, "retouched", lambda *_: None)
    monkeypatch.setattr(search, "mended", noting)
    rewrite_once(loose(page_with_badges(12, 0)))
    return [n for n, one in enumerate(judges[0].table[: len(tries)]) if not judges[0].fault(one)]


@pytest.mark.parametrize(
    ("tries", "expected"),
    [
        ([(1.9, 0.9), (1.6, 0.9), (1.8, 0.9)], [1]),
        ([(1.2, 1.2), (1.6, 0.9), (1.8, 0.9)], [1]),
        ([(2.1, 0.9)] * 5, []),
        ([(1.1, 1.1)] * 5, []),
    ],
)
def test_a_patch_may_stay_a_little_over_its_limit_but_an_ink_may_not(tries, expected, monkeypatch):
    assert passing(tries, monkeypatch) == expected


def test_the_cells_of_a_colour_chart_stay_plain_and_apart():
    source = page_with_a_chart()
    after, record = rewritten(loose(source))
    cells = shown(after)[300:412].astype(int).reshape(14, 8, 80, 6, 3)
    assert record["k"] is None
    assert abs(cells - source[300:412].reshape(cells.shape)).max() <= 6
    assert len(np.unique(cells[:, 4, :, 3].reshape(-1, 3), axis=0)) > 1000


def test_pale_soft_edges_get_no_dark_dots():
    """Discs of many colours fill the palette, and those of the last row are pale."""
    y, x = np.mgrid[:32, :32] - 15.5
    alpha = np.tile(np.clip((14.4 - np.hypot(x, y)) / 2, 0, 1) * 255, (8, 16))
    colors = np.array(Image.fromarray(noise(24, 48, 3)).resize((512, 256)))
    colors[224:] = 225 + colors[224:] // 9
    sheet = visible(np.dstack([colors, alpha]).astype("u1"))
    pair = sheet[224:], quantize(sheet).to_array()[224:]
    before, after = (255 - (255 - one[..., :3].mean(2)) * (one[..., 3] / 255) for one in pair)
    assert (before - after)[alpha[224:] < 255].max() < 24
