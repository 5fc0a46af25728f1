"""The kernels that find and hold drawn things, and those that refit, against plain references."""

import numpy as np
import pytest
from helpers import noise, photo, soft_disc
from numpy.lib.stride_tricks import sliding_window_view

from kmquant.color.space import SRGB_TO_LINEAR
from kmquant.kernels import drawn
from kmquant.kernels.exact import index_exactly
from kmquant.kernels.refit import Tiles
from kmquant.kernels.runs import tile_runs
from kmquant.model import pack
from tools import pictures

pytestmark = pytest.mark.usefixtures("each_path")
PICTURES = [pictures.text()[20:62, 5:76].copy(), soft_disc(43)]


def samples(pixels):
    return pack(pixels)[..., None].view(np.uint8).astype(int)


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("hidden", [False, True])
def test_exact_indexing(channels, hidden):
    pixels = (noise(9, 70, channels, top=3) * 127).repeat(noise(70, top=30), axis=1)
    out = np.empty(pixels.shape[:2], np.uint8)
    keys = index_exactly(pixels, 256, hidden=hidden, out=out)
    expected = pixels.view("<u4")[..., 0] if hidden and channels == 4 else pack(pixels)
    assert np.array_equal(keys[out], expected) and len(keys) == len(np.unique(expected))
    assert index_exactly(pixels, len(keys) - 1, hidden=hidden) is None


@pytest.mark.parametrize("pixels", PICTURES)
def test_tile_runs(pixels):
    height, width = pixels.shape[:2]
    padded = np.pad(samples(pixels), [(0, -height % 4), (1, -width % 4 + 1), (0, 0)], "edge")
    own = padded[:, 1:-1]
    inside = ((own == padded[:, :-2]) & (own == padded[:, 2:])).all(axis=2)
    runs, ranges = tile_runs(pixels)
    assert np.array_equal(runs, inside.reshape(len(runs), 4, -1, 4).sum(axis=(1, 3)))
    assert np.array_equal(ranges, np.ptp(own.reshape(len(runs), 4, -1, 4, 4), axis=(1, 3)).max(2))


@pytest.mark.parametrize("pixels", PICTURES)
def test_visibility(pixels):
    by_support, by_light = noise(2, 9) / 256, noise(32, 32, seed=1)
    sight = drawn.Sight(alike=6, long_run=9, solid=7, stroke=5)
    np.asarray(sight.by_support)[:], np.asarray(sight.by_light)[:] = by_support, by_light
    keys, around = pack(pixels), np.pad(samples(pixels), [(1, 1), (1, 1), (0, 0)], "edge")
    lumas = sliding_window_view(np.pad(around @ [5, 10, 1, 0] // 16, 1, "edge"), (5, 5))
    marked = noise(*tile_runs(pixels)[0].shape, top=3).clip(0, 1)
    expected = np.zeros(keys.shape, int)
    for y, x in np.argwhere(marked.repeat(4, 0).repeat(4, 1)[: len(keys), : keys.shape[1]]):
        block, luma = around[y : y + 3, x : x + 3], lumas[y, x, 1:4, 1:4]
        support = (abs(block - block[1, 1]).max(axis=2) <= 6).sum() - 1
        lines = keys[y, max(x - 8, 0) : x + 1], keys[max(y - 8, 0) : y + 1, x]
        long = any(len(line) == 9 and np.ptp(line) == 0 for line in lines)
        light = luma.sum() // 9 if block[1, 1, 3] == 255 else luma[1, 1]
        level = int(by_support[int(long), support] * by_light[luma[1, 1] // 8, light // 8])
        edge = any(min(a, b) + 6 < c < max(a, b) - 6 for a, c, b in (luma[1], luma[:, 1]))
        further = lumas[y, x, ::2, ::2] - luma[1, 1]
        part = drawn.STROKE if max((further > 12).sum(), (further < -12).sum()) >= 5 else drawn.RIM
        part = drawn.EDGE if edge or not support else drawn.SOLID if support >= 7 else part
        expected[y, x] = max(level, 4) // 4 * 4 + part
    assert np.array_equal(drawn.pixel_visibility(pixels, marked, sight), expected)


LIMITS = drawn.Limits(
    seen=3,
    ink=12.1,
    edge=40.1,
    faint_edge=8.1,
    by_contrast=0.2,
    tint=9.1,
    thin_colour=0.2,
    wide_colour=0.6,
)


def excess(source, result, visibility):
    worst = 0
    for ground in (0, 255):
        before, after = (c[:3] * (c[3] / 255) + ground * (1 - c[3] / 255) for c in (source, result))
        red, green, blue = step = after - before
        grey, hue = step @ [0.28, 0.64, 0.08], 0.2 + 0.4 * visibility / 255
        seen = np.linalg.norm([grey, hue * (red - green), hue * 0.75 * (blue - grey)])
        levels = (40.1, 12.1)[visibility % 4 > 0]
        if source[3] < 255:
            levels = min(levels, 8.1 + 0.2 * abs(before.mean() - ground))
        worst = max(worst, seen * visibility / 255 / 3, abs(step).max() / levels)
    tint = np.ptp(result[:3]) * (result[3] / 255) / 9.1 if np.ptp(source[:3]) == 0 else 0
    return max(worst, tint)


def test_an_ink_may_move_by_just_its_limit():
    source, limits = (
        noise(99, 4, top=200) | np.uint8((0, 0, 0, 255)),
        drawn.Limits(99, 12, 40, 9, 1, 9),
    )
    moved = source + np.uint8((12, 12, 12, 0))
    assert (drawn.excesses(source, moved, np.full(99, 5, "u1"), limits) == 1).all()


def test_excesses_and_cover():
    source, visibility = noise(150, 4, top=60) + np.uint8(196), noise(150, seed=1) | 4
    source[::3, :3], source[::2, 3] = source[::3, :1], 255
    result = np.roll(source, 1, axis=0)
    expected = list(map(excess, source, result, visibility.tolist()))
    assert np.allclose(drawn.excesses(source, result, visibility, LIMITS), expected, atol=1e-3)
    picks = []
    for number, (color, shows) in enumerate(zip(source, visibility.tolist(), strict=True)):
        usable = [source[pick] for pick in picks if color[3] < 255 or source[pick, 3] == 255]
        picks += [number] * all(excess(color, other, shows) > 1 for other in usable)
    assert drawn.cover(source, visibility, LIMITS, 150).tolist() == picks
    assert drawn.cover(source, visibility, LIMITS, 5).tolist() == picks[:5]


@pytest.mark.parametrize("repeats", [1, 6])
def test_mend(repeats):
    pixels, colors = noise(12, 9, 4, top=90) + np.uint8(166), noise(40, 4, top=90) + np.uint8(166)
    pixels[::2, :, 3], colors[::2, 3] = 255, 255
    visibility = noise(12, 9, top=40, seed=2) * (noise(12, 9) > 50)
    # A colour comes again with other entries, and at another visibility.
    pixels, visibility = np.tile(pixels, (repeats, 1, 1)), np.tile(visibility, (repeats, 1))
    visibility[48:] //= 2
    indices = noise(12 * repeats, 9, top=20) * 2
    expected = indices.copy()
    for at in zip(*np.nonzero(visibility), strict=True):
        each = [excess(pixels[at], color, int(visibility[at])) for color in colors]
        usable = (colors[:, 3] == 255) | (pixels[at][3] < 255)
        own, best = each[indices[at]], np.where(usable, each, np.inf).argmin()
        if own > 1 and each[best] < max(own / 2, 1):
            expected[at] = best
    assert (expected != indices).any()
    drawn.mend(pixels, visibility, colors, indices, LIMITS)
    assert np.array_equal(indices, expected)


def test_the_misses_of_squares():
    pixels, indices, tiles = photo(22, 17), noise(17, 22, top=7), noise(5, 6) | 1
    values = noise(7, 3) / 255
    found = Tiles(pixels, indices, np.ones(7, np.uint8), tiles, SRGB_TO_LINEAR, 0.05, 1)

    def means(image, side):
        return image.reshape(len(image) // side, side, -1, side, image.shape[2]).mean(axis=(1, 3))

    def spread(image, side):
        return image.repeat(side, 0).repeat(side, 1)

    light, indices = SRGB_TO_LINEAR[pixels[:16, :20]], indices[:16, :20]
    miss = np.dstack([values[indices] - light, np.ones((16, 20))])
    weights = spread(tiles[:4, :5], 2) / (means(light, 2) @ [0.27, 0.65, 0.08] + 0.05)
    least = weights.reshape(4, 2, 5, 2).min(axis=(1, 3))
    by_pixel = 0.7 * spread(means(miss, 2) * weights[..., None], 2)
    by_pixel += 0.3 * spread(means(miss, 4) * least[..., None], 4)
    expected = [by_pixel[indices == entry].sum(axis=0) for entry in range(7)]
    assert np.allclose(found.misses(values, 1, 0.3), expected, rtol=1e-3, atol=0.1)
