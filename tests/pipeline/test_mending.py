"""A spot that fails is mended on a palette, and only what no palette holds is truecolour."""

import colorsys

import numpy as np
from helpers import photo, put, run, shown
from inputs import loose, rewritten
from PIL import Image

from kmquant import quantize, tuning
from tools import pictures


def page_with_a_badge(side):
    """Text, a large photo that takes most of the palette, and a small badge in other hues."""
    page = np.vstack([pictures.text(), np.full((340, 480, 3), 250, "u1")])
    page[320:620, 20:460] = photo(440, 300)
    y, x = np.mgrid[0 : 1 : side * 1j, 0 : 1 : side * 1j]
    page[180 : 180 + side, 410 : 410 + side] = np.dstack([60 + 90 * x, 120 + 60 * y, 230 - 0 * x])
    return page


def page_with_a_chart():
    """A thousand cells, each plain and of its own colour."""
    cells = [[colorsys.hls_to_rgb(x / 80, 0.15 + y / 20, 1) for x in range(80)] for y in range(14)]
    chart = (np.array(cells) * 255).astype("u1").repeat(8, 0).repeat(6, 1)
    grain = np.pad(photo(440, 200), [(20, 20), (20, 20), (0, 0)], constant_values=250)
    return np.vstack([pictures.text(), chart, grain])


def test_a_small_badge_is_mended_and_costs_no_truecolour(monkeypatch):
    source = loose(page_with_a_badge(32))
    log = run("compress", put("a.png", source), "--check", "-vv", code=3).stdout.decode()
    assert "mended" in log and "truecolour" not in log
    after, record = rewritten(source)
    monkeypatch.setattr(tuning.Mending, "hopeless", 1)
    monkeypatch.setattr(tuning.Mending, "most_unmended", 1)
    unmended, other = rewritten(source)
    assert record["k"] and not other["k"] and len(after) < 0.8 * len(unmended)


def test_the_cells_of_a_colour_chart_stay_plain_and_apart():
    source = page_with_a_chart()
    after, record = rewritten(loose(source))
    cells = shown(after)[300:412].astype(int).reshape(14, 8, 80, 6, 3)
    assert record["k"] is None
    assert abs(cells - source[300:412].reshape(cells.shape)).max() <= 6
    assert len(np.unique(cells[:, 4, :, 3].reshape(-1, 3), axis=0)) > 1000


def test_pale_soft_edges_get_no_dark_dots():
    sheet = np.zeros((192, 384, 4), "u1")
    y, x = np.mgrid[:48, :48] - 23.5
    alpha = np.clip(22 - np.hypot(x, y), 0, 1.5) * 170
    discs = np.array(Image.fromarray(pictures.portrait()).resize((384, 192)))
    sheet[..., :3], sheet[..., 3] = discs, np.tile(alpha, (4, 8))
    sheet[96:, :, :3] = 200 + discs[96:] // 5
    result = quantize(sheet).to_array()
    before, after = (255 - (255 - p[..., :3].mean(2)) * (p[..., 3] / 255) for p in (sheet, result))
    is_soft = (sheet[96:, :, 3] > 0) & (sheet[96:, :, 3] < 255)
    assert np.mean((before - after)[96:][is_soft] >= 24) <= 0.005
