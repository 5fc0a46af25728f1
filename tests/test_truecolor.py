"""Between 256 colours and lossless, and the worst spot that decides when to go there."""

import io

import numpy as np
import pytest
from helpers import (
    encoded,
    noise,
    photo,
    put,
    records,
    refusal,
    rewrite_once,
    scored,
    shown,
    soft_disc,
)
from PIL import Image, ImageDraw, ImageFont

from kmquant import TargetError, quantize, tuning
from kmquant.analysis.drawn import INK_LEEWAY, limits
from kmquant.analysis.stats import Analysis
from kmquant.dither.lattice import is_on_lattice, on_lattice
from kmquant.kernels.drawn import excesses
from kmquant.kernels.lattice import Lattice, round_to_lattice
from kmquant.kernels.spots import Sparing, worst_marks
from kmquant.metrics import spots
from kmquant.model import Picture
from kmquant.recipe import Recipe
from kmquant.settings import Settings
from tools import pictures

RECIPE, LIMITS = Recipe.of(Settings()), limits(INK_LEEWAY, 0)


def analysed(pixels):
    return Analysis(Picture(pixels[None]), RECIPE)


@pytest.mark.parametrize("format", ["png", "webp"])
def test_a_high_quality_is_reached_without_a_palette(format):
    pixels = pictures.photo()[:250, 100:400]
    source = put("a.png", pixels)
    (record,) = records("compress", source, "--quality", 90, "-o", f"b.{format}")
    (exact,) = records("compress", source, "--lossless", "-o", f"c.{format}")
    result = shown(f"b.{format}")
    assert 90 <= record["quality"] == scored(pixels[None], result[None]) < 93
    assert record["k"] is None and record["output_bytes"] < 0.75 * exact["output_bytes"]
    assert record["wcss"] == np.square(result.astype(int) - pixels).sum()


def test_k_the_library_and_gif_stay_indexed():
    source = put("a.png", pictures.photo())
    for options in (["-k", 256], ["--format", "gif"], ["--keep", "red"]):
        assert "out of reach" in refusal("compress", source, "--quality", 92, *options)
    with pytest.raises(TargetError):
        quantize(source, quality=92)


@pytest.mark.parametrize("format", ["PNG", "WEBP"])
@pytest.mark.parametrize("options", [{}, {"min_quality": 88}, {"quality": 60}])
def test_editing_and_rerunning_does_not_wear_a_picture_down(format, options):
    saved = encoded(pictures.photo()[:250, 100:400], format, lossless=True)
    first, _ = rewrite_once(saved, **options)
    assert first != saved and rewrite_once(first, **options)[0] == first
    image = Image.open(io.BytesIO(first)).convert("RGB")
    for round in range(4):
        image = image.transpose(Image.Transpose.ROTATE_180)
        ImageDraw.Draw(image).text((9 + 20 * round, 4), "note", "#2288ff")
        edited = encoded(image, format, lossless=True)
        image = Image.fromarray(shown(rewrite_once(edited, **options)[0]))
    before, after = shown(first)[30:-30], np.array(image)[30:-30]
    assert scored(before[None], after[None]) > (70 if "quality" in options else 92)


@pytest.mark.parametrize("name", ["photo", "portrait", "chart", "text", "shadow", "gradient"])
def test_only_our_own_rounding_is_recognized(name):
    assert not is_on_lattice(getattr(pictures, name)())


def test_rounding_keeps_alpha_grounds_and_greys():
    pixels = pictures.shadow()
    pixels[100:120, 120:280, :3] = noise(20, 160, 1)
    result = on_lattice(analysed(pixels), 9, RECIPE)
    assert is_on_lattice(result) and np.array_equal(result[..., 3], pixels[..., 3])
    assert (result[50:70, 60:340, :3] == 240).all()
    assert not np.ptp(result[100:120, 120:280, :3], axis=2).any()


def test_the_lattice_kernel_is_plain_error_diffusion(each_path):
    pixels, step = photo(24, 16) | np.array([1, 0, 0], "u1"), 8
    pixels[..., 1] &= 254  # so that no pixel is grey
    lattice = Lattice(step, 0.5, (0, 0, 0), (0.25, 0, 0.125), 99)
    errors, expected = np.zeros((17, 26, 3)), pixels.copy()
    for y, x in np.ndindex(16, 24):
        wanted, dimmed = pixels[y, x] + errors[y, x + 1], 0
        for channel in (2, 0, 1):
            value = np.clip(wanted[channel] + (dimmed if channel == 1 else 0), 0, 255)
            low = value // step * step
            expected[y, x, channel] = min((low, min(low + step, 255)), key=lambda v: abs(v - value))
            dimmed += (wanted[channel] - expected[y, x, channel]) * lattice.brightness[channel]
        error = (wanted - expected[y, x]) / 32
        errors[y, x + 2] += 7 * error
        errors[y + 1, x : x + 3] += np.outer([3, 5, 1], error)
    assert np.array_equal(
        round_to_lattice(pixels, None, np.zeros(0, "u4"), lattice, LIMITS), expected
    )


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
    assert shared.excess == ranked[marks // 4]
    lone = worst_marks(source, result, visibility, LIMITS, Sparing(256, 0, 2))
    assert lone.excess == ranked[0] / 2
    assert excesses(source, result, visibility, LIMITS)[lone.y, lone.x] == ranked[0]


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
    found = spots.worst_spot(source, result, None, LIMITS, patches=True)
    assert found.excess == pytest.approx(expected.max(), rel=0.01)
    assert found.excess == pytest.approx(expected[found.y // 2, found.x // 2], rel=0.01)


def spot(source, result):
    visibility = analysed(source).visibility
    return spots.worst_spot(source, result, visibility, LIMITS, patches=True).excess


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


def test_the_inks_of_a_sharply_resized_logo_are_exact():
    image, inks = (
        Image.new("RGB", (1200, 600), "#202428"),
        ["#e0205a", "#30b87d", "#f0f0f0", "#ecb030"],
    )
    for number, ink in enumerate(inks):
        font = ImageFont.load_default(300)
        ImageDraw.Draw(image).text((60 + 270 * number, 120), "LOGS"[number], ink, font)
    pixels = np.array(image.resize((400, 200), Image.Resampling.LANCZOS))
    assert set(inks) <= set(quantize(pixels, 9).report["palette"])


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ("--in-place --quality 50", "--quality had no effect, as it has been reduced"),
        ("-k 200", "-k had no effect"),
        ("-k 4 --seed 3", "--seed had no effect"),
        ("-k 4 --fps 5", "--fps had no effect, as it is a still"),
    ],
)
def test_an_option_that_has_no_effect_is_noted(options, note):
    put("a.png", encoded(Image.fromarray(photo()).quantize(99), compress_level=0))
    assert note in records("compress", "a.png", *options.split())[0]["note"]


@pytest.mark.parametrize("name", ["a.png", "a.webp"])
def test_what_was_erased_from_a_cut_out_does_not_reach_a_truecolour_result(name):
    pixels = np.dstack([pictures.photo()[:200, 100:400], np.full((200, 300), 255, np.uint8)])
    pixels[:, :120, 3] = 0
    (record,) = records("compress", put("in.png", pixels), "--quality", 94, "-o", name)
    hidden = shown(name, "RGBA")[:, :120].reshape(-1, 4)
    assert record["k"] is None and not record["lossless"]
    assert len(np.unique(hidden, axis=0)) == 1
    assert abs(hidden[0, :3] - pixels[:, 120, :3].mean(axis=0)).max() <= 1


def test_a_quality_that_only_the_lossless_file_reaches_is_noted():
    put("a.png", pictures.text(), compress_level=0)
    (record,) = records("compress", "a.png", "--in-place", "--quality", 100)
    assert record["lossless"] and "--quality had no effect, as no lossy" in record["note"]
