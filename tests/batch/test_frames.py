"""Videos, folders of frames, and images in a row on standard input."""

import shutil
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from helpers import chunk, encoded, frames_of, noise, photo, put, records, refusal, run, tree
from PIL import Image

from kmquant import KmquantError, quantize, spool

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="FFmpeg makes the videos")


def greys(count):
    return [np.full((16, 24, 3), 10 * number, np.uint8) for number in range(count)]


def ffmpeg(words):
    command = ["ffmpeg", "-v", "error", "-y", *words.split()]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def bars(name, options=""):
    return ffmpeg(
        f"-f lavfi -i testsrc=size=96x64:rate=25:duration=1 -pix_fmt yuv420p {options} {name}"
    )


@needs_ffmpeg
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", "-colorspace bt709"),
        ("a.mov", ""),
        ("a.webm", "-color_range pc"),
        ("a.mkv", ""),
        ("a.avi", "-bf 2"),
    ],
)
def test_a_video_has_the_colours_and_length_that_ffmpeg_gives_it(name, options):
    bars(name, options)
    (record,) = records("compress", name, "-o", "a.gif", "--fps", 5)
    shown, delays = frames_of("a.gif")
    exact = "-sws_flags neighbor+accurate_rnd+full_chroma_int"  # the default is a level too dark
    raw = ffmpeg(f"-i {name} -vsync 0 {exact} -f rawvideo -pix_fmt rgb24 -")
    theirs = np.frombuffer(raw, np.uint8)
    errors = shown[..., :3].astype(int) - theirs.reshape(-1, 64, 96, 3)[::5]
    assert abs(errors).mean() < 3 and abs(errors.mean(axis=(0, 1, 2))).max() < 1
    assert (delays, record["frames"], Image.open("a.gif").info["loop"]) == ([200] * 5, 5, 0)
    piped = run("compress", "-", "--format", "gif", "--fps", 5, input=Path(name).read_bytes())
    library = quantize(name, format="gif", fps=5).to_bytes()
    assert piped.stdout == library == Path("a.gif").read_bytes()


@needs_ffmpeg
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_varying_rate_keeps_its_speed(name):
    bars(name, "-vf select=lt(n\\,2)+eq(n\\,10)+eq(n\\,24) -vsync vfr -bf 0")
    assert frames_of(quantize(name, format="gif").to_bytes())[1] == [40, 360, 560, 40]


@needs_ffmpeg
def test_a_video_is_upright_and_in_square_pixels():
    bars("a.mp4"), bars("wide.mp4", "-vf setsar=2")
    data = Path("a.mp4").read_bytes()
    plain, turned = (
        struct.pack(">5i", *m) for m in ((65536, 0, 0, 0, 65536), (0, 65536, 0, -65536, 0))
    )
    at = data.index(plain, data.index(b"tkhd"))
    stills = [
        quantize(one, first_frame=True) for one in (data, data[:at] + turned + data[at + 20 :])
    ]
    assert abs(np.rot90(stills[0].to_array(), -1).astype(int) - stills[1].to_array()).mean() < 4
    assert quantize("wide.mp4").indices.shape == (25, 64, 192)


@needs_ffmpeg
def test_only_a_whole_video_that_is_named_is_read():
    put("in/a.png", photo())
    for name, options in (("a.mp4", "-movflags faststart"), ("a.mkv", ""), ("a.avi", "")):
        bars(f"in/{name}", options)
        put(name, Path("in", name).read_bytes()[:-700])
        assert "truncated" in refusal("compress", name, "-o", "a.gif")
    bars("spoilt.mp4", "-g 5")
    whole = Path("spoilt.mp4").read_bytes()
    third = len(whole) // 3
    with pytest.raises(KmquantError, match="damaged"):
        quantize(whole[:third] + bytes(third // 2) + whole[third + third // 2 :])
    ffmpeg("-f lavfi -i sine=duration=1 sound.mp4")
    with pytest.raises(KmquantError, match="no video"):
        quantize("sound.mp4")
    assert "--max-pixels" in refusal("compress", "in/a.mp4", "--max-pixels", 96 * 64 * 24)
    for playlist in ("ffconcat version 1.0\nfile in/a.mp4\n", "#EXTM3U\n#EXTINF:1,\nin/a.mp4\n"):
        assert "not an image" in refusal("compress", put("list.mp4", playlist), "-o", "a.gif")
    run("compress", "in", "-o", "out")
    run("compress", "in/a.mp4", "in/a.mkv", "-o", "out", "--format", "gif", "--fps", 5, "-j", 2)
    assert list(tree("out")) == ["a.mkv.gif", "a.mp4.gif", "a.png"]


def test_images_are_joined_in_natural_order():
    names = [put(f"in/shot{number}.png", frame) for number, frame in enumerate(greys(12))]
    for inputs in (["in"], ["in/"], sorted(names)):
        (record,) = records("compress", *inputs, "--fps", 20, "-o", "in/a.gif")
        shown, delays = frames_of("in/a.gif")
        assert (shown[:, 0, 0, 0].tolist(), delays) == ([*range(0, 120, 10)], [50] * 12)
        assert record["input_bytes"] == sum(name.stat().st_size for name in names)
    Path("in/a.gif").unlink()
    run("compress", "in", "--fps", 20, "-o", "out/", "--report", "page.html")
    assert list(tree("out")) == ["in.png"]


def test_images_that_make_no_animation_are_refused():
    put("in/1.png", photo()), put("in/2.png", photo(9, 9)), put("in/3.png", photo())
    assert "--fps" in refusal("compress", "in", "-o", "out.gif", code=2)
    assert "--fps" in refusal("compress", "in/1.png", "in/3.png", "-o", "out.gif", code=2)
    assert "2.png: it is 9 x 9" in refusal("compress", "in", "--fps", 5, "-o", "out.gif")
    put("in/2.png", encoded(photo())[:-200])
    assert "2.png: truncated" in refusal("compress", "in", "--fps", 5, "-o", "out.gif")
    both = ("compress", "in/1.png", "in/3.png", "--fps", 5)
    assert "is also an input" in refusal(*both, "-o", "in/3.png", "--force")
    assert "--in-place" in refusal(*both, "--in-place", code=2)
    Path("none").mkdir()
    assert "no images" in refusal("compress", "none", "--fps", 5, "-o", "out.gif")
    assert not Path("out.gif").exists()


@pytest.mark.parametrize("format", ["PNG", "PPM", "JPEG"])
def test_images_in_a_row_are_never_taken_for_the_first(format):
    row = b"".join(encoded(frame, format) for frame in greys(5))
    shown, delays = frames_of(run("compress", "-", "--fps", 10, input=row).stdout)
    assert (shown[:, 0, 0, 0].tolist(), delays) == ([0, 10, 20, 30, 40], [100] * 5)
    assert "--fps" in refusal("compress", "-", input=row)
    assert "image 5" in refusal("compress", "-", "--fps", 10, input=row[:-30])
    assert len(frames_of(run("compress", "-", "--first-frame", input=row).stdout)[0]) == 1


def test_an_apng_that_was_written_to_a_pipe_is_read():
    first, *rest = map(Image.fromarray, greys(4))
    data = encoded(first, save_all=True, append_images=rest, duration=50)
    data = data.replace(*(chunk(b"acTL", struct.pack(">II", n, 0)) for n in (4, 2**32 - 1)))
    assert frames_of(run("compress", "-", input=data).stdout)[1] == [50] * 4
    assert "truncated" in refusal("compress", "-", input=data[:-12])


def test_files_on_disk_read_as_their_bytes():
    parts = [noise(size, seed=size).tobytes() for size in (5, 0, 300, 1)]
    data, sizes = spool.of_files([str(put(f"{n}", part)) for n, part in enumerate(parts)])
    whole = b"".join(parts)
    assert (sizes, bytes(data), spool.opened(data).read()) == ([5, 0, 300, 1], whole, whole)
    assert all(data[start : start + 9] == whole[start : start + 9] for start in range(310))
