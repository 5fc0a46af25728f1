"""Stills and animations, as an independent reader shows them."""

from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    chunks_of,
    frames_of,
    noise,
    photo,
    put,
    read_all,
    records,
    refusal,
    run,
    shown,
    soft_disc,
    visible,
)
from PIL import Image

from kmquant import quantize
from kmquant.formats.animation import Patch, compose
from kmquant.formats.changes import changes
from kmquant.formats.registry import format_named
from kmquant.formats.webp.write import _ways
from kmquant.formats.writing import Request, encode_animation
from kmquant.metrics.report import Measures
from kmquant.model import IndexedImage, Timing, pack
from kmquant.pipeline.prepare import fitted

FORMATS = ["png", "gif", "webp"]


def moving_square(path="in.png", count=4):
    frames = np.stack([photo(192, 128)] * count)
    for number, frame in enumerate(frames):
        frame[10:20, 10 + 9 * number : 20 + 9 * number] = (0, 90, 255)
    rest = [Image.fromarray(frame) for frame in frames[1:]]
    put(path, frames[0], save_all=True, append_images=rest, duration=33, loop=3)
    return frames


@pytest.mark.parametrize(
    ("k", "depth"), [(1, 1), (2, 1), (3, 2), (4, 2), (5, 4), (16, 4), (17, 8), (256, 8)]
)
def test_stills_are_exact_and_png_is_as_shallow_as_it_can_be(k, depth):
    image = quantize(photo(93, 61), k, tune="mse")
    for format in FORMATS:
        image.save(f"a.{format}")
        assert np.array_equal(shown(f"a.{format}"), image.to_array())
    assert chunks_of(Path("a.png").read_bytes())["IHDR"][8:10] == bytes([depth, 3])


@pytest.mark.parametrize("format", ["png", "webp"])
def test_soft_alpha_is_exact(format):
    image = quantize(soft_disc(), 64)
    image.save(f"a.{format}")
    assert np.array_equal(shown(f"a.{format}", "RGBA"), image.to_array())


def test_gif_cuts_alpha_at_half_and_says_so():
    (record,) = records("compress", put("a.png", soft_disc()), "-o", "a.gif")
    assert np.array_equal(shown("a.gif", "RGBA")[..., 3] == 255, soft_disc()[..., 3] >= 128)
    assert "alpha" in record["note"]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("k", "alpha"), [(4, 255), (256, 255), (5, 0), (5, 100)])
@pytest.mark.parametrize("plays", [0, 1, 3])
def test_animations_keep_every_frame_delay_and_play(format, k, alpha, plays):
    colors = noise(k, 4) | np.uint8([0, 0, 0, 255])
    colors[0, 3] = alpha
    frames = np.stack([noise(21, 33, top=k)] * 6)
    frames[1:, 3:9, 5:12], frames[3:, 11:14, 7:30], frames[5, 0, 0] = (
        0,
        noise(3, 23, top=k, seed=1),
        1,
    )
    times, format = [Fraction(ms, 1000) for ms in (20, 50, 50, 1230, 70, 20)], format_named(format)
    images = [
        fitted(IndexedImage(frame[None], colors, timing=Timing(delay, plays)), format)[0]
        for frame, delay in zip(frames, times, strict=True)
    ]
    data = encode_animation(images, format, Request(Measures(0, 0, 3), "default"))
    expected, (ours, *timing) = visible(images[0].colors[frames]), read_all(data)
    assert timing == [times, plays]
    assert np.array_equal(visible(ours), expected)
    theirs, delays = frames_of(put("a", data))
    assert np.array_equal(theirs, expected)
    assert delays == [20, 50, 50, 1230, 70, 20]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("options", [[], ["-k", 8, "--dither", "diffusion"]])
def test_what_stands_still_neither_flickers_nor_is_stored_again(format, options):
    moving_square()
    (whole,) = records("compress", "in.png", "-o", f"a.{format}", *options)
    (first,) = records("compress", "in.png", "-o", f"b.{format}", "--first-frame", *options)
    frames, delays = frames_of(f"a.{format}")
    assert (frames[:, 20:] == frames[0, 20:]).all()
    assert (whole["frames"], first["frames"]) == (4, 1)
    assert whole["output_bytes"] < 1.25 * first["output_bytes"]
    assert delays == ([30, 40, 30, 30] if format == "gif" else [33] * 4)
    assert Image.open(f"a.{format}").info["loop"] == (2 if format == "gif" else 3)


@pytest.mark.parametrize("choice", [0, -1])
@pytest.mark.parametrize("seed", range(6))
def test_frames_are_right_in_a_player_that_always_draws_over(choice, seed):
    colors = np.uint8([[0, 0, 0, 0], [9, 9, 200, 90], [200, 9, 9, 255], [9, 200, 9, 255]])
    frames = np.stack([noise(12, 12, top=4, seed=seed)] * 8)
    for number, (y, x, entry) in enumerate(noise(7, 3, top=8, seed=seed), 1):
        frames[number:, y : y + 3, x : x + 4] = entry % 4
    patches = []
    for change in changes(pack(colors[frames]), align=2):
        pixels = [*_ways(change)][choice][0][..., None].view(np.uint8)
        corner = change.box[1].start, change.box[0].start
        patches.append(Patch(pixels, *corner, True, "clear" if change.wipe else "keep"))
    assert np.array_equal(list(compose(patches, 12, 12)), colors[frames])


def test_disposal_and_blending():
    red, half_blue = np.uint8([[[255, 0, 0, 255]] * 2]), np.uint8([[[0, 0, 255, 128]]])
    patches = [
        Patch(red, 0, 0, False),
        Patch(half_blue, 0, 0, True, "restore"),
        Patch(half_blue, 1, 0, False, "clear"),
        Patch(half_blue, 1, 0, True),
    ]
    frames = np.array(list(compose(patches, 1, 2)))[1:, 0].tolist()
    assert frames[0] == [[127, 0, 128, 255], [255, 0, 0, 255]]
    assert frames[1] == frames[2] == [[255, 0, 0, 255], [0, 0, 255, 128]]


def test_animation_is_refused_where_it_cannot_go():
    moving_square()
    assert "animation" in refusal("compress", "in.png", "-o", "a.kmq")
    assert "animation" in refusal("segment", "in.png", "-o", "parts")
    assert "--max-pixels" in refusal("compress", "in.png", "--max-pixels", 192 * 128 * 3)
    run("compress", "in.png", "-o", "a.kmq", "--first-frame", "--max-pixels", 192 * 128)


@pytest.mark.parametrize("format", [*FORMATS, "kmq", "npz"])
@pytest.mark.parametrize("options", [{"k": 24}, {"quality": 60}, {"max_bytes": 4500}])
def test_the_library_writes_the_bytes_that_the_command_does(format, options):
    ((name, value),) = options.items()
    flag = "-k" if name == "k" else f"--{name.replace('_', '-')}"
    run("compress", put("in.png", soft_disc()), "-o", f"command.{format}", flag, value)
    quantize("in.png", format=format, **options).save(f"library.{format}")
    assert Path(f"library.{format}").read_bytes() == Path(f"command.{format}").read_bytes()
