"""The worst spot, against plain references and against what people would see."""

import numpy as np
import pytest
from helpers import (
    noise,
    soft_disc,
)
from inputs import LIMITS, analysed
from PIL import Image, ImageDraw

from kmquant import tuning
from kmquant.kernels.drawn import excesses
from kmquant.kernels.spots import Sparing, halved, squared_patches, worst_marks
from kmquant.maps import pooled
from kmquant.metrics import spots
from kmquant.model import Picture
from kmquant.pipeline.scoring import spots_in
from tools import pictures


def test_the_marks_kernel_spares_a_share_of_each_square(each_path):
    source = noise(16, 8, 3).repeat(2, 1)
    result, visibility = (
        source ^ (noise(16, 16, 3, top=40) * noise(16, 16, 1, top=2)),
        noise(16, 16),
    )
    left = np.pad(source, [(0, 0), (1, 0), (0, 0)], "edge")[:, :-1]
    marks = np.count_nonzero((visibility > 0) & ((source != result) | (source != left)).any(axis=2))
    ranked = np.sort(excesses(source, result, visibility, LIMITS).ravel())[::-1]
    shared = worst_marks(source, result, visibility, LIMITS, Sparing(2, 0.25, 99))
    assert shared.max() == ranked[marks // 4]
    lone = worst_marks(source, result, visibility, LIMITS, Sparing(256, 0, 2))
    assert lone.max() == ranked[0] / 2
    _, x, y = spots.Spot.worst_of(lone)
    assert excesses(source, result, visibility, LIMITS)[y : y + 4, x : x + 4].max() == ranked[0]


def test_the_patch_kernel_agrees_with_numpy(each_path):
    source = soft_disc(40)
    result, eye = source ^ noise(40, 40, 4, top=4), spots.EYE

    def blurred(plane):
        padded = np.pad(plane, 1, "edge")
        return sum(padded[y : y + 20, x : x + 20] for y in range(3) for x in range(3)) / 9

    def seen(pixels, ground):
        alpha = pixels[..., 3:].astype(int)
        rgb = (pixels[..., :3] * alpha + ground * (255 - alpha) + 127) // 255
        light = np.array(eye.curve)[rgb].reshape(20, 2, 20, 2, 3).mean(axis=(1, 3))
        mix = [[0.30, 0.23, 0.2434], [0.622, 0.692, 0.2048], [0.078, 0.078, 0.5518]]
        long, medium, short = np.moveaxis(325 * np.cbrt(light @ mix + 0.01), 2, 0)
        axes = np.array([(long + medium) / 2, long - medium, short - (long + medium) / 2])
        return axes, (rgb @ [0.28, 0.64, 0.08]).reshape(20, 2, 20, 2)

    def worst(ground):
        (before, old), (after, new) = seen(source, ground), seen(result, ground)
        miss, luma = after - before, new - old
        level = np.pad((luma[:, 0] - luma[:, 1]).sum(axis=2) / 12, [(0, 0), (1, 1)])
        upright = np.pad((luma[..., 0] - luma[..., 1]).sum(axis=1) / 12, [(1, 1), (0, 0)], "edge")
        lines = (level[:, :-2] + level[:, 1:-1] + level[:, 2:]) ** 2
        lines += (upright[:-2] + upright[1:-1] + upright[2:]) ** 2
        fine = blurred(eye.pixel * (luma**2).mean(axis=(1, 3)) + eye.cell * miss[0] ** 2)
        contrast = blurred(blurred(np.sqrt(abs(blurred(before[0]) - before[0])))) ** 2
        shows = (fine + eye.line * lines) / (1 + eye.masking * contrast) ** 2
        shows += sum(
            weight * blurred(axis) ** 2 for weight, axis in zip(eye.broad, miss, strict=True)
        )
        return np.sqrt(shows * (1 + eye.brightness * before[0] / 255))

    expected = np.maximum(worst(255), worst(26)) / tuning.Spot.unseen_patch
    by_tile = expected.reshape(10, 2, 10, 2).max(axis=(1, 3))
    assert np.allclose(spots.of_patches(source, result, dense=False), by_tile, rtol=0.01, atol=0.01)


@pytest.mark.parametrize("channels", [3, 4])
def test_halving_weighs_each_colour_by_its_opacity(each_path, channels):
    pixels = noise(9, 37, channels)
    pixels[:4, :, 3:] = 255
    pixels[4:6, :20, :3] = 77
    rgba = np.dstack([pixels, np.full((9, 37), 255)])[..., :4]
    squares = np.pad(rgba, [(0, 1), (0, 1), (0, 0)], "edge").reshape(5, 2, 19, 2, 4)
    alphas = squares[..., 3:].sum(axis=(1, 3))
    colors = (squares[..., :3] * squares[..., 3:]).sum(axis=(1, 3)) / alphas
    assert abs(halved(pixels) - np.dstack([colors, alphas / 4])).max() <= 0.5


@pytest.mark.parametrize("dense", [False, True])
def test_strips_and_cut_out_columns_give_the_patches_of_the_whole(dense, monkeypatch):
    source = soft_disc(301)
    result = source.copy()
    result[60:200, 100:130] ^= noise(140, 30, 4, top=8)
    result[150:290, 270:] ^= noise(140, 31, 4, top=8)
    pair = [halved(one) if dense else one for one in (source, result)]
    cells = np.maximum(*(squared_patches(*pair, ground, spots.EYE) for ground in (26, 255)))
    expected = np.sqrt(cells if dense else pooled(cells)) / tuning.Spot.unseen_patch
    monkeypatch.setattr(spots, "_STRIP_PIXELS", 1)
    monkeypatch.setattr(spots, "_LEAST_STRIP_ROWS", 32)
    assert np.allclose(spots.of_patches(source, result, dense=dense), expected, atol=0.05)


def spot(source, result):
    return spots_in(analysed(source), Picture(result[None]), patches=True).tiles.max()


def test_a_dense_screen_hides_a_fine_pattern_but_not_a_stain():
    def spots_at(width):
        source = np.pad(pictures.text(), [(0, 0), (0, width - 480), (0, 0)], "edge")
        checked, stained = source.copy(), source.copy()
        checked[100:140, 600:640] -= 5
        checked[100:140:2, 600:640:2] += 10
        checked[101:140:2, 601:640:2] += 10
        stained[100:140, 600:640] -= 12
        return spot(source, checked), spot(source, stained)

    (usual, _), (dense, stain) = spots_at(1799), spots_at(1800)
    assert dense < usual / 4 and stain > 1


def test_a_photo_in_a_screenshot_may_change_more_than_its_panels():
    source = pictures.shadow()
    result = source.copy()
    result[120:160, 160:240, :3] ^= noise(40, 80, 3, top=16)
    assert spot(source, result) < 1 < spots.of_patches(source, result, dense=False).max()


def scatter():
    image, dots = Image.new("RGB", (1200, 800), "white"), noise(900, 5).astype(int)
    for x, y, *color in dots.tolist():
        box = [300 + 2 * x, 100 + 2 * y, 324 + 2 * x, 124 + 2 * y]
        ImageDraw.Draw(image).ellipse(box, tuple(color), "black", 3)
    return np.array(image.reduce(4))


def test_lone_pixels_in_a_busy_plot_are_no_worst_spot():
    source = scatter()
    result = source.copy()
    result[40:140:11, 90:190:13, 2] ^= 16
    assert (
        excesses(source, result, analysed(source).visibility, LIMITS).max()
        > 1
        > spot(source, result)
    )


def test_what_people_would_see_is_a_worst_spot():
    source = pictures.text()
    word, merged, tinted, speckled = (source.copy() for _ in range(4))
    word[120:145, 395:460] = source[120:145, 395:460, ::-1]
    merged[120:145, 395:460] = source[120:145, 395:460, 1:2]
    tinted[40:60, 10:50, 2] = np.minimum(source[40:60, 10:50, 2].astype(int) + 14, 255)
    speckled[5:25:3, 300:340:3] += 14
    assert [spot(source, result) > 1 for result in (word, merged, tinted, speckled)] == [True] * 4
