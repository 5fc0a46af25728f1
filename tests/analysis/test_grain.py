"""Faint grain goes from a drawing, and nothing else does."""

import numpy as np
import pytest
from helpers import noise, photo, put, records, scored
from inputs import analysed, loose, rewritten

from kmquant import quantize
from kmquant.kernels.grain import Grain, smooth_grain
from tools import pictures


def grainy_shadow():
    pixels = pictures.shadow()
    pixels[80:200, 110:290] = pixels[60, 70]
    pixels[90:190, 70:330, :3] = pictures.text()[35:135, 220:]
    alpha = pixels[..., 3]
    is_soft = (alpha > 2) & (alpha < 255)
    alpha[is_soft] += noise(is_soft.sum(), top=5) - 2
    return pixels


def plainly_smoothed(pixels, grain):
    """Every tile is grainy, and no pixel is transparent."""
    out, tiles = pixels.astype(float), pixels.reshape(-1, 4, pixels.shape[1] // 4, 4, 4) / 1
    means = tiles.mean(axis=(1, 3))
    for row, column in np.ndindex(means.shape[:2]):
        tile, middles = tiles[row, :, column], [means[row, column]]
        slopes = {
            (0, 1): (tile[:, 2:] - tile[:, :2]).sum(axis=(0, 1)) / 16,
            (1, 0): (tile[2:] - tile[:2]).sum(axis=(0, 1)) / 16,
        }
        for step in ((0, 1), (1, 0), (1, -1), (1, 1)):
            ends = np.array([row, column]) + np.outer([-1, 1], step)
            if ((ends >= 0) & (ends < means.shape[:2])).all():
                before, after = means[*ends.T]
                if abs((before + after) / 2 - middles[0]).max() <= grain.agreement:
                    middles += [before, after]
                    slopes[step] = (after - before) / 8
        y, x = np.mgrid[-1.5:2, -1.5:2][..., None]
        plane = np.mean(middles, axis=0) + slopes[0, 1] * x + slopes[1, 0] * y
        if not grain.rounding < abs(tile - plane).max() <= grain.reach[len(middles) // 2]:
            continue
        is_level = np.square(slopes[0, 1]).sum() <= np.square(slopes[1, 0]).sum()
        for down, across in np.ndindex(4, 4):
            y, x, wanted = 4 * row + down, 4 * column + across, plane[down, across]
            neighbour = out[y, x - 1] if is_level else out[y - 1, x]
            repeats = (column if is_level else row) and abs(neighbour - wanted).max() <= grain.lag
            out[y, x] = neighbour if repeats else np.floor(wanted + 0.5)
    return out


def test_the_kernel_fits_planes_as_numpy_does(each_path):
    y, x = np.mgrid[:24, :32]
    ramps = np.dstack([40 + abs(x - 9) / 2, 90 + y * x / 50, 0 * x + 200, 60 + y / 3])
    pixels = ramps.astype("u1") + noise(24, 32, 4, top=4)
    pixels[9, 9, 0] += 9
    grain = Grain((1.61, 2.01, 3.01, 4.01, 4.01), 0.76, 0.51, 0.91, 1.5)
    expected, everywhere = plainly_smoothed(pixels, grain), np.ones((6, 8), bool)
    assert (expected != pixels).any(axis=2).mean() > 0.25
    smooth_grain(pixels, everywhere, everywhere, grain)
    assert np.array_equal(pixels, expected)


def test_a_shadow_gets_closer_to_its_clean_form_and_the_window_stays():
    source, clean = grainy_shadow(), pictures.shadow()[..., 3].astype(int)
    smoothed = analysed(source).smoothed().pixels
    before, after = (np.square(one[..., 3] - clean).mean() for one in (source, smoothed))
    assert after < before / 2
    assert np.array_equal(smoothed[50:240, 60:340], source[50:240, 60:340])
    assert not smoothed[source[..., 3] == 0].any()


def test_grain_then_costs_few_bytes():
    source, clean = grainy_shadow(), grainy_shadow()
    clean[..., 3] = pictures.shadow()[..., 3]
    grainy, least = (len(rewritten(loose(one))[0]) for one in (source, clean))
    assert grainy < 1.5 * least


@pytest.mark.parametrize(
    "pixels", [photo(600, 400), grainy_shadow() & (0, 0, 0, 255)], ids=["photo", "few colours"]
)
def test_these_keep_their_grain(pixels):
    analysis = analysed(pixels.astype("u1"))
    assert analysis.smoothed() is analysis


def test_so_does_textbook_k_means():
    source = grainy_shadow()
    result = quantize(source, 256, tune="mse", dither="none").to_array()
    assert np.mean(result[250:280, :, 3] == source[250:280, :, 3]) > 0.9


@pytest.mark.parametrize(("quality", "k"), [(95, 256), (96.5, None)])
def test_a_high_quality_is_reached_with_the_grain(quality, k):
    source = grainy_shadow()
    _, record = rewritten(loose(source), quality=quality, k=k)
    smoothed = scored(source[None], analysed(source).smoothed().pixels[None])
    assert smoothed < quality <= record["quality"] < 100


def test_the_finest_truecolour_keeps_it_too():
    source = grainy_shadow()
    source[200:236, 70:330, :3] = photo(260, 36)
    (record,) = records("compress", put("a.png", source), "--quality", 96)
    assert record["k"] is None and 96 <= record["quality"] < 100
