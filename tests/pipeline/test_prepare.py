"""Cropping, fitting, grounds and timing, on the command line and in the library."""

import json

import numpy as np
import pytest
from helpers import photo, put, run, write_video
from PIL import Image, ImageSequence

from kmquant import KmquantError, UsageError, quantize
from kmquant.arguments import parse_time
from kmquant.batch.frames import _in_playing_order


def steps(count=10):
    """Frames that can be told by their grey: frame n has 20 n."""
    return np.stack([np.full((12, 16, 3), 20 * n, np.uint8) for n in range(count)])


def played(path):
    """The number of each frame of `steps`, and the milliseconds that it shows."""
    with Image.open(path) as image:
        return [
            (frame.convert("RGB").getpixel((0, 0))[0] // 20, round(frame.info["duration"]))
            for frame in ImageSequence.Iterator(image)
        ]


def compressed(*arguments, code=0):
    """All that the command prints."""
    done = run("compress", *arguments, code=code)
    return (done.stdout + done.stderr).decode()


@pytest.fixture(params=["gif", "png", "webp", "folder", "video"])
def source(request):
    """The arguments that name one second of `steps`."""
    if request.param == "folder":
        for number, frame in enumerate(steps()):
            put(f"frames/{number}.png", frame)
        return ["frames", "--fps", "10"]
    if request.param == "video":
        write_video("in.mov", steps())
        return ["in.mov"]
    quantize(steps(), fps=10).save(f"in.{request.param}")
    return [f"in.{request.param}"]


def test_a_part_is_cut_to_length_sped_up_and_paused(source):
    part = "--from", "0.26", "--to", "0:00.64"
    compressed(*source, "-o", "a.gif", *part)
    assert played("a.gif") == [(2, 40), (3, 100), (4, 100), (5, 100), (6, 40)]
    compressed(*source, "-o", "b.png", *part, "--speed", "2", "--pause", "1.5", "--plays", "3")
    assert played("b.png") == [(2, 20), (3, 50), (4, 50), (5, 50), (6, 1520)]
    assert Image.open("b.png").info["loop"] == 3


def test_a_still_is_taken_from_any_moment(source):
    compressed(*source, "-o", "a.png", "--from", "0.7", "--first-frame")
    assert np.array_equal(Image.open("a.png").convert("RGB"), steps()[7])


def test_a_start_past_the_end_names_the_length(source):
    assert " 1 s" in compressed(*source, "-o", "a.gif", "--from", "1", code=1)


@pytest.mark.parametrize(("plays", "loop"), [(0, 0), (1, None), (3, 2)])
def test_a_gif_counts_its_repeats(plays, loop):
    quantize(steps(), fps=10, plays=plays).save("a.gif")
    assert Image.open("a.gif").info.get("loop") == loop


def test_the_library_cuts_arrays_and_pillow_images():
    quantize(steps(), fps=10, start=0.2, end="0:00.4", format="gif").save("a.gif")
    assert played("a.gif") == [(2, 100), (3, 100)]
    with Image.open("a.gif") as image:
        image.load()
        assert np.array_equal(quantize(image, start=0.1).to_array(), steps()[3])


def test_the_rate_is_that_of_the_result():
    quantize(steps(), fps=10).save("in.gif")
    compressed("in.gif", "-o", "a.gif", "--speed", "2", "--fps", "10")
    assert played("a.gif") == [(n, 100) for n in (0, 2, 4, 6, 8)]


@pytest.mark.parametrize("more", [[], ["--in-place"]])
def test_the_speed_of_a_still_points_to_effort(more):
    put("a.png", photo())
    assert "--effort" in compressed("a.png", "--speed", "3", *more, code=2)
    with pytest.raises(UsageError, match="--effort"):
        quantize(photo(), speed=3)


@pytest.mark.parametrize(
    ("text", "seconds"), [("2", 2), (".5", 0.5), ("1.5s", 1.5), ("1:05", 65), ("1:02:03.5", 3723.5)]
)
def test_times_are_read_as_people_write_them(text, seconds):
    assert parse_time(text) == seconds


def test_a_crop_comes_before_resizing():
    picture = np.arange(200, dtype=np.uint8).reshape(10, 20)
    result = quantize(picture, crop="4x3+5+6", resize=(8, None), resize_filter="nearest")
    assert np.array_equal(result.to_array()[..., 0], picture[6:9, 5:9].repeat(2, 0).repeat(2, 1))


@pytest.mark.parametrize("crop", [(10, 10, 11, 0), (10, 10, 0, 1)])
def test_a_crop_outside_the_picture_is_refused(crop):
    with pytest.raises(KmquantError, match="20 x 10"):
        quantize(np.zeros((10, 20), np.uint8), crop=crop)


@pytest.mark.parametrize(
    ("size", "box", "fitted"),
    [
        ((20, 2000), (320, 320), (3, 320)),
        ((200, 100), (50, 50), (50, 25)),
        ((200, 100), (None, 50), (100, 50)),
        ((20, 10), (50, 50), (20, 10)),
    ],
)
def test_a_fit_stays_inside_its_box_and_never_enlarges(size, box, fitted):
    assert quantize(np.zeros(size[::-1], np.uint8), fit=box).indices.shape == fitted[::-1]


@pytest.mark.parametrize("side", [5, 40])
def test_a_fill_covers_its_box_from_the_centre(side):
    picture = np.zeros((10, 30), np.uint8)
    picture[:, 10:20] = 255
    for turned in (picture, picture.T):
        assert np.array_equal(
            quantize(turned, fill=(side, side)).to_array(), np.full((side, side, 3), 255)
        )


@pytest.mark.parametrize("edit", [{"resize": (320, None)}, {"fill": (2000, 2000)}])
def test_the_limit_bounds_a_resized_result(edit):
    with pytest.raises(KmquantError, match="over the limit"):
        quantize(np.zeros((2000, 20), np.uint8), max_pixels=1_000_000, **edit)


def test_a_background_keeps_the_soft_edges_of_a_gif():
    edge = np.full((4, 3, 4), 255, np.uint8)
    edge[..., 3] = 0, 102, 255
    put("a.png", edge)
    compressed("a.png", "-o", "a.gif", "--background", "navy")
    shown = np.asarray(Image.open("a.gif").convert("RGBA"))[0].tolist()
    assert shown == [[0, 0, 128, 255], [102, 102, 179, 255], [255] * 4]


@pytest.mark.parametrize(
    "wrong",
    [
        "--from 3 --to 2",
        "--to 0",
        "--from 1:75",
        "--speed 0",
        "--speed nan",
        "--plays -1",
        "--crop 10x10",
        "--crop 0x10+0+0",
        "--fill 10x",
        "--fit 9x9 --resize 9x9",
        "--background #00000080",
        "--crop 1x1+0+0 --in-place",
        "--to 1 --lossless",
    ],
)
def test_a_wrong_edit_gets_one_line(wrong):
    quantize(steps(), fps=10).save("in.gif")
    assert compressed("in.gif", *wrong.split(), code=2).count("\n") == 1


def test_a_video_with_no_format_mentions_gif_and_has_not_grown():
    write_video("in.mov", steps())
    said = compressed("in.mov")
    assert "--format gif" in said and "->" not in said.split("\n", 1)[1]
    for named in (["--format", "png"], ["-o", "a.png"]):
        assert json.loads(compressed("in.mov", "--json", *named))["note"] is None


@pytest.mark.parametrize(
    ("listed", "plays"),
    [
        ("start middle end", "start middle end"),
        ("p1 p2 p3 p2", "p1 p2 p3 p2"),
        ("p11 p10 p9", "p11 p10 p9"),
        ("p9 p10 p11 p10 p9", "p9 p10 p11 p10 p9"),
        ("p1 p10 p2", "p1 p2 p10"),
        ("p10 p1 p2", "p1 p2 p10"),  # as a locale sorts that passes over the dot
        ("title p1 p10 p2 end", "title p1 p2 p10 end"),
    ],
)
def test_frames_play_as_listed_unless_a_glob_listed_them(listed, plays):
    ordered = _in_playing_order([f"{name}.png" for name in listed.split()])
    assert ordered == [f"{name}.png" for name in plays.split()]


def test_a_listed_frame_may_repeat():
    for number, frame in enumerate(steps(3)):
        put(f"{number}.png", frame)
    compressed("2.png", "0.png", "1.png", "0.png", "--fps", "5", "-o", "a.gif")
    assert played("a.gif") == [(2, 200), (0, 200), (1, 200), (0, 200)]


def test_a_lower_rate_keeps_the_last_frame_if_the_animation_dwells_on_it():
    quantize(steps(), fps=10).save("in.gif")
    compressed("in.gif", "-o", "a.png", "--fps", 2.5)
    compressed("in.gif", "-o", "b.png", "--fps", 2.5, "--pause", 1)
    compressed("in.gif", "-o", "c.png", "--fps", 2.5, "--plays", 1)
    assert played("a.png") == [(0, 400), (4, 400), (8, 200)]
    assert played("b.png") == [(0, 400), (4, 400), (9, 1200)]
    assert played("c.png") == [(0, 400), (4, 400), (9, 200)]
    first, last = map(Image.fromarray, steps()[[0, 9]])
    first.save("idle.gif", save_all=True, append_images=[last], duration=[900, 100])
    compressed("idle.gif", "-o", "d.png", "--fps", 2.5, "--pause", 1)
    assert played("d.png") == [(0, 800), (9, 1200)]
