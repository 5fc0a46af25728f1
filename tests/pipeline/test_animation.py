"""Animations: what stays on the screen, scenes, timing, targets and memory."""

import tracemalloc
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from helpers import encoded, frames_of, noise, photo, put, records, scored, soft_disc
from PIL import Image, ImageDraw

from kmquant import UsageError, quantize, spool
from kmquant.analysis.stats import Analysis
from kmquant.dither import lzw
from kmquant.dither.mapping import mapping
from kmquant.dither.remap import remap
from kmquant.kernels.lzw import lzw_encode
from kmquant.kernels.motion import Tolerances, find_motion, map_lzw
from kmquant.model import Picture, Timing, pack
from kmquant.palette.design import design
from kmquant.pipeline import renderer, timing
from kmquant.recipe import Recipe
from kmquant.settings import Settings

FORMATS = ["gif", "png", "webp"]


def animated(frames, format="PNG", **options):
    rest = [Image.fromarray(frame) for frame in frames[1:]]
    return encoded(frames[0], format, save_all=True, append_images=rest, **options)


def played(frames, format="gif", **options):
    result = quantize(np.asarray(frames), fps=10, format=format, **options)
    shown = frames_of(result.to_bytes())[0]
    assert np.array_equal(shown[..., :3], result.to_array()[..., :3] * (shown[..., 3:] > 0))
    return shown[..., :3].astype(int), result


def two_scenes():
    other = photo(200, 128)[::-1, :, ::-1]
    return np.array(
        [image[:, x : x + 192] for image in (photo(200, 128), other) for x in (0, 4, 8)]
    )


def ground(name):
    if name == "photo":
        return photo(192, 128)
    ramp = np.linspace((90, 120, 160), (130, 150, 220), 192).round().astype(np.uint8)
    frame = np.tile(ramp if name == "gradient" else ramp[:1].repeat(192, axis=0), (128, 1, 1))
    frame[:48] = photo(192, 48)  # so that no palette holds every colour
    return frame


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", ["flat", "gradient", "photo"])
@pytest.mark.parametrize("steps", [[0, 80, 0], [0, 16, 0], [0, *range(40, -1, -2)]])
def test_text_that_goes_leaves_nothing_behind(format, name, steps):
    ink = Image.new("L", (192, 128))
    ImageDraw.Draw(ink).text((8, 60), "GHOSTS walk", fill=255, font_size=28)
    ink, clean = np.array(ink)[..., None] / 255, ground(name)
    frames = [(clean + (ink * step).round()).clip(0, 255).astype(np.uint8) for step in steps]
    shown, _ = played([*frames, clean], format)
    core = ink[..., 0] > 0.9
    assert (shown[1] - shown[0])[core].mean() > 0.75 * steps[1]
    assert abs((shown[-1] - shown[0])[core].mean()) <= (0 if name == "flat" else 2)
    assert np.array_equal(shown[-1], shown[-2])


@pytest.mark.parametrize("format", FORMATS)
def test_noise_is_mostly_not_redrawn_but_a_slow_fade_is(format):
    base = photo(192, 128).clip(4, 220)
    shown, _ = played([base + noise(128, 192, 3, top=3, seed=seed) for seed in range(5)], format)
    assert (shown[1:] != shown[:-1]).any(axis=3).mean() < 0.1
    shown, _ = played([base + step for step in range(20)], format)
    assert abs((shown[-1] - base).mean() - 19) < 1.5


@pytest.mark.parametrize("format", FORMATS)
def test_transparency_may_come_and_go(format):
    disc = soft_disc(160)
    frames = np.array([disc | np.uint8([0, 0, 0, 255]), *(np.roll(disc, x, 1) for x in (0, 9, 9))])
    for options in ({}, {"palette": ["#000", "#fff", "#f00"]}):
        alpha = frames_of(quantize(frames, fps=5, format=format, **options).to_bytes())[0][..., 3]
        assert (alpha[frames[..., 3] == 0] == 0).all()
        assert (alpha[frames[..., 3] == 255] == 255).all()


@pytest.mark.parametrize("format", ["gif", "webp"])
def test_a_new_scene_gets_its_own_palette(format):
    frames = two_scenes()
    shown, result = played(frames, format, k=200)
    assert result.report["note"] == "2 scenes, each with its own palette"
    assert (result.report["k"], len(result.palette), result.indices.dtype) == (200, 400, np.uint16)
    assert result.report["mse"] == pytest.approx(np.square(shown - frames).mean())
    assert frames_of(result.to_bytes("png"))[0].shape[0] == 6

    put("a.png", animated(frames, duration=100))
    (record,) = records("compress", "a.png", "-o", f"a.{format}", "-k", 200, "--shared-palette")
    assert len(np.unique(pack(frames_of(f"a.{format}")[0]))) <= 200
    assert record["mse"] > result.report["mse"]


def test_frames_of_few_colours_convert_without_loss():
    frames = np.array(
        [quantize(frame, 100, dither="none").to_array() for frame in two_scenes()[::3]]
    )
    assert np.array_equal(played(frames, k=100)[0], frames)


@pytest.mark.parametrize("format", FORMATS)
def test_targets_hold_for_every_frame(format):
    frames = two_scenes()
    shown, result = played(frames, format, quality=62)
    assert 62 <= result.report["quality"] == scored(frames, np.uint8(shown)) < 70
    budget = len(result.to_bytes()) * 2 // 3
    assert 0.8 * budget < len(played(frames, format, max_bytes=budget)[1].to_bytes()) <= budget


@pytest.mark.parametrize("format", FORMATS)
def test_a_long_animation_gives_the_bytes_that_a_short_one_would(format, monkeypatch):
    data = animated(two_scenes(), duration=100)
    held = quantize(data, format=format, quality=60)
    monkeypatch.setattr(renderer, "KEPT_PIXELS", 0)
    monkeypatch.setattr(spool, "MEMORY_BYTES", 1000)
    streamed = quantize(data, format=format, quality=60)
    streamed.save(f"a.{format}")
    assert Path(f"a.{format}").read_bytes() == held.to_bytes()
    assert np.array_equal(streamed.indices, held.indices)


def test_memory_does_not_grow_with_the_frames(monkeypatch):
    monkeypatch.setattr(renderer, "KEPT_PIXELS", 0)
    peaks = []
    for count in (8, 8, 80):
        frames = np.array([photo(320, 240)] * count)
        frames[np.arange(count), 0, np.arange(count)] = 255
        data = animated(frames, duration=50)
        tracemalloc.start()
        assert quantize(data, format="gif").report["frames"] == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 4 * frames[0].size


def test_an_array_of_frames_needs_a_rate_and_is_not_kept(monkeypatch):
    monkeypatch.setattr(renderer, "KEPT_PIXELS", 0)
    frames = two_scenes()
    with pytest.raises(UsageError, match="fps"):
        quantize(frames)
    assert quantize(frames, first_frame=True).indices.shape == (128, 192)
    result = quantize(frames, fps=8)
    frames[...] = 0
    shown, delays = frames_of(result.to_bytes())
    assert np.array_equal(shown[..., :3], result.palette[result.indices])
    assert delays == [125] * 6


def timed(*delays):
    frames = (np.full((1, 1, 1, 3), number % 256, np.uint8) for number in range(len(delays)))
    return [Picture(one, timing=Timing(Fraction(d))) for one, d in zip(frames, delays, strict=True)]


@pytest.mark.parametrize("seed", range(40))
def test_no_delay_is_too_short_and_the_total_holds(seed):
    delays = [Fraction(int(n) + 1, 1000) for n in noise(seed + 20, top=seed + 8, seed=seed)]
    delays[7] = Fraction(1)
    kept = [*timing.in_ticks(timed(*delays), 100, 2)]
    assert min(one.timing.delay for one in kept) >= Fraction(1, 50)
    assert sum(one.timing.delay for one in kept) == Fraction(round(100 * sum(delays)), 100)
    assert max(kept, key=lambda one: one.timing.delay).frames.max() == 7
    assert bool(kept[-1].notes) == (len(kept) < len(delays))


def test_a_rate_keeps_the_frames_of_even_moments():
    kept = [*timing.at_rate(timed(*["1/30"] * 7, "2", "1/20"), 10, keep_last=False)]
    assert [one.frames.max() for one in kept] == [0, 3, 6, 7]
    assert [float(one.timing.delay) for one in kept[:3]] == [0.1] * 3
    assert sum(one.timing.delay for one in kept) == Fraction(7, 30) + Fraction(41, 20)


def test_sixty_frames_a_second_play_for_as_long_in_gif():
    result = quantize(noise(60, 8, 8, 3), fps=60, format="gif")
    for data in (result.to_bytes(), quantize(noise(60, 8, 8, 3), fps=60).to_bytes("gif")):
        assert frames_of(data)[1] == [20] * 50
    assert result.report["frames"] == 50 and "dropped 10 frames" in result.report["note"]


@pytest.mark.parametrize("format", FORMATS)
def test_a_gifs_hasty_delays_keep_their_meaning(format):
    data = animated(noise(3, 8, 8), "GIF", duration=[0, 10, 20])
    assert frames_of(quantize(data, format=format).to_bytes())[1] == [100, 100, 20]


def prepared(pixels):
    recipe = Recipe.of(Settings(k=255), "lzw")
    analysis = Analysis(Picture(pixels[None]), recipe)
    return analysis, design(analysis.stats, recipe), recipe


def test_gifs_dither_beats_the_one_for_deflate_in_gif():
    pixels = photo(300, 200)
    analysis, palette, recipe = prepared(pixels)
    ways = (
        lzw.still(analysis, palette, recipe),
        remap(analysis, palette, recipe._replace(coder="deflate")),
    )
    scores = [scored(pixels[None], palette.colors[way][None, ..., :3]) for way in ways]
    sizes = [len(lzw_encode(way, 8)) for way in ways]
    assert sizes[0] < sizes[1] and scores[0] > scores[1] - 0.5


def test_gifs_dither_ends_a_string_only_where_that_is_worth_its_price():
    """Against a plain LZW table, with no error passed on."""
    pixels = photo(160, 120)
    analysis, palette, recipe = prepared(pixels)
    table, prices = mapping(palette, recipe.space), lzw.prices(palette, recipe, "still")
    np.asarray(prices.price)[:], np.asarray(prices.strength)[:], prices.per_cell = 60, 0, 4
    whole = slice(None), slice(None)
    chosen = map_lzw(table, pixels, analysis.levels[0], prices, whole, None, 0)[0].ravel().tolist()
    points = recipe.space.points(
        np.dstack([pixels, np.full((120, 160), 255, np.uint8)]).reshape(-1, 4)
    )
    entries, locked = (
        recipe.space.points(palette.colors),
        np.isin(pack(pixels).ravel(), palette.locked),
    )
    longer, string, count, clears = {}, (chosen[0],), 0, 0
    for point, index, fixed in zip(points[1:], chosen[1:], locked[1:], strict=True):
        costs = np.square(entries - point).sum(axis=1) + 60
        costs[longer.get(string, [])] -= 60
        assert fixed or costs[index] < costs.min() + 8  # the nearest entry is found roughly
        if index in longer.get(string, []):
            string += (index,)
            continue
        longer.setdefault(string, []).append(index)
        string, count = (index,), count + 1
        if count == 3839:
            longer, count, clears = {}, 0, clears + 1
    assert clears > 0


def test_motion_is_found_by_tiles():
    before = photo(30, 22).clip(20, 230)
    now = before + noise(22, 30, 3, top=2)
    now[5, 5], now[9, 13], now[16:] = before[5, 5] + 6, before[9, 13] + 20, before[16:] + 3
    analysis, palette, recipe = prepared(before)
    table, limits = mapping(palette._replace(locked=palette.locked[:0]), recipe.space), Tolerances()
    for name, value in (("peak", 4), ("mean", 2), ("stir", 10)):
        np.asarray(getattr(limits, name))[:] = value
    drawn, steps, expected = pack(before), now.astype(int) - before, np.zeros((22, 30), int)
    for rows, columns in (
        (r, c) for r in pairwise(range(0, 28, 4)) for c in pairwise(range(0, 36, 4))
    ):
        tile = np.s_[slice(*rows), slice(*columns)]
        peaks = abs(steps[tile]).max(axis=2)
        if peaks.max() > 4 or abs(steps[tile].mean(axis=(0, 1))).max() > 2:
            expected[tile] = np.digitize(peaks, [1, 11])
    assert np.array_equal(find_motion(table, now, analysis.levels[0], limits, drawn), expected)
    assert np.array_equal(drawn, np.where(expected > 0, pack(now), pack(before)))
