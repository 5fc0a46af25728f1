"""Every kind of file that we write passes strict readers that are not ours, and shows the same.

Only our own reader knows .kmq, so `kmq_reference.py` stands in for a stranger's in its tests.
"""

import io
import subprocess
import zipfile
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    chunks_of,
    encoded,
    frames_of,
    installed,
    noise,
    photo,
    put,
    read_all,
    rewrite_once,
    soft_disc,
    visible,
)
from PIL import Image, ImageCms

import kmquant
from kmquant.formats import writing
from kmquant.formats.registry import FORMATS
from kmquant.metrics.report import Measures
from kmquant.model import IndexedImage, Picture, Tags, Timing

REQUEST = writing.Request(Measures(0, 0, 3), "default")
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
ODD = photo(61, 43)  # sides that leave part of a byte, and a row to pad


def moving(ground, frames=4):
    """Specks that move, so that most of each box is best left as it is."""
    clip = np.repeat(ground[None], frames, axis=0)
    for number, frame in enumerate(clip):
        frame[3 + number :: 17, 5 + number :: 13] = 255
    return clip


def vanishing():
    """An opaque frame and then a small part of it, so that no stored pixel need be clear."""
    clip = np.zeros((2, 32, 32, 4), np.uint8)
    clip[0] = clip[1, 8:16, 8:16] = (200, 30, 30, 255)
    return clip


def animated(clip, format, **options):
    first, *rest = map(Image.fromarray, clip)
    return encoded(first, format, save_all=True, append_images=rest, **{"duration": 50} | options)


def quantized(source, format, **settings):
    return kmquant.quantize(source, format=format, **settings).to_bytes()


def truecolor(pixels, format, tags=None):
    picture = Picture(pixels[None], tags or Tags())
    return writing.encode_truecolor(picture, FORMATS[format], REQUEST)


def rewritten(data, **settings):
    result, _ = rewrite_once(data, **settings)
    assert result != data
    return bytes(result)


def loose_gif(clip):
    """With bytes to spare, so that a rewrite wins."""
    return animated(clip, "GIF", optimize=False, interlace=True, comment=bytes(2000))


STILLS = {
    **{f"{k} colours": lambda format, k=k: quantized(ODD, format, k=k) for k in (1, 2, 4, 16, 256)},
    "one pixel": lambda format: quantized(ODD[:1, :1], format),
    "noise": lambda format: quantized(noise(200, 200, 3), format, k=256),
    "alpha": lambda format: quantized(soft_disc(), format),
    "profile": lambda format: quantized(encoded(ODD, icc_profile=PROFILE, dpi=(144, 144)), format),
}
TRUECOLOR = {
    "truecolour": lambda format: truecolor(ODD, format),
    "truecolour, alpha": lambda format: truecolor(soft_disc(), format),
    "truecolour, profile": lambda format: truecolor(ODD, format, Tags(PROFILE)),
    "truecolour, both": lambda format: truecolor(soft_disc(), format, Tags(PROFILE)),
}
ANIMATIONS = {
    "opaque clip": lambda format: quantized(moving(ODD), format, fps=10),
    "clip of two colours": lambda format: quantized(moving(ODD), format, fps=10, k=2),
    "clip with alpha": lambda format: quantized(moving(soft_disc()), format, fps=10),
    "vanishing clip": lambda format: quantized(vanishing(), format, fps=10),
    "clip at rest": lambda format: quantized(np.stack([ODD] * 3), format, fps=10),
    "two scenes": lambda format: quantized(
        np.concatenate([moving(photo(160, 120), 2), moving(~photo(160, 120), 2)]), format, fps=10
    ),
    "clip with a profile": lambda format: quantized(
        animated(moving(ODD), "PNG", icc_profile=PROFILE), format
    ),
}
LOOSE_WEBP = {"lossless": True, "method": 0, "quality": 0, "xmp": b"<x/>", "icc_profile": PROFILE}
REWRITES = {
    "png": {
        "lossless": lambda _: rewritten(encoded(ODD, compress_level=0), lossless=True),
        "lossless grey": lambda _: rewritten(encoded(ODD[..., 0], compress_level=0), lossless=True),
        "lossless clip": lambda _: rewritten(
            animated(moving(ODD), "PNG", compress_level=0), lossless=True
        ),
        "in place": lambda _: rewritten(encoded(ODD, icc_profile=PROFILE, dpi=(72, 72)), k=16),
    },
    "gif": {
        "lossless": lambda _: rewritten(loose_gif(ODD[None]), strip=True, lossless=True),
        "lossless clip": lambda _: rewritten(loose_gif(moving(ODD)), strip=True, lossless=True),
        "clip in place": lambda _: rewritten(loose_gif(moving(ODD)), k=8),
    },
    "webp": {
        "lossless": lambda _: rewritten(encoded(photo(), "WEBP", **LOOSE_WEBP), lossless=True),
        "in place": lambda _: rewritten(encoded(soft_disc(), "WEBP", **LOOSE_WEBP), k=16),
        "stripped": lambda _: rewritten(encoded(ODD, "WEBP", **LOOSE_WEBP), strip=True, k=16),
    },
}


def makers(format):
    row = FORMATS[format]
    found = STILLS | REWRITES.get(format, {})
    return found | (TRUECOLOR if row.truecolor else {}) | (ANIMATIONS if row.animation else {})


@cache
def written(format, case):
    return makers(format)[case](format)


def every(*formats):
    cases = [(format, case) for format in formats for case in makers(format)]
    return pytest.mark.parametrize(("format", "case"), cases)


def output_of(program, *arguments, chatty=False):
    """What a program prints, once it has succeeded with nothing to complain of."""
    path = installed(str(program))
    done = subprocess.run([path, *map(str, arguments)], capture_output=True, timeout=60)
    assert done.returncode == 0 and (chatty or not done.stderr), (done.stderr, done.stdout[-300:])
    return done.stdout


def assert_shows(raw, data, frames=None):
    """That some RGBA bytes are the file's first `frames`, as our own reader has them."""
    ours = visible(read_all(data)[0][:frames])
    assert np.array_equal(visible(np.frombuffer(raw, np.uint8).reshape(ours.shape)), ours)


def test_no_format_is_left_out():
    assert set(FORMATS) == {"png", "gif", "webp", "bmp", "npz", "kmq", "raw", "h"}  # test_bare.py


@every("png")
def test_pngcheck(tmp_path, format, case):
    assert output_of("pngcheck", put(tmp_path / "a.png", written(format, case))).startswith(b"OK")


@every("png")
def test_ffmpeg_plays_every_frame_of_a_png(tmp_path, format, case):
    """The other readers know only the first frame of an APNG."""
    data = written(format, case)
    strict = ("-v", "error", "-xerror", "-err_detect", "crccheck+bitstream+buffer+explode")
    source = ("-f", "apng" if "acTL" in chunks_of(data) else "png_pipe")
    raw = ("-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt", "rgba", "-")
    path = put(tmp_path / "a.png", data)
    assert_shows(output_of("ffmpeg", *strict, *source, "-i", path, *raw), data)


@every("webp")
def test_webpinfo_and_webpmux(tmp_path, format, case):
    path = put(tmp_path / "a.webp", written(format, case))
    report = output_of("webpinfo", "-diag", "-bitstream_info", path, chatty=True)
    assert b"No error detected" in report
    assert b"Canvas size" in output_of("webpmux", "-info", path)
    # A cleared canvas is transparent too, though webpinfo warns that no stored pixel is.
    assert b"warning" not in report or case == "vanishing clip"


@every("gif")
def test_gifsicle(tmp_path, format, case):
    """To flip the frames, it has to decode them."""
    path = put(tmp_path / "a.gif", written(format, case))
    options = ("--flip-horizontal", "--explode", "--no-background")
    output_of("gifsicle", *options, path, "-o", tmp_path / "frame")
    assert len([*tmp_path.glob("frame.*")]) == len(read_all(path.read_bytes())[0])


@every("png", "gif", "bmp")
def test_imagemagick(tmp_path, format, case):
    data = written(format, case)
    path = put(tmp_path / f"a.{format}", data)
    raw = output_of("convert", "-regard-warnings", path, "-coalesce", "-depth", 8, "rgba:-")
    assert_shows(raw, data, None if format == "gif" else 1)


@every("png", "gif", "webp", "bmp")
def test_pillow(format, case):
    data = written(format, case)
    assert_shows(frames_of(data)[0].tobytes(), data)


STB_READER = """
#define STB_IMAGE_IMPLEMENTATION
#include <stb/stb_image.h>
int main(int count, char **names) {
    int width, height, channels;
    stbi_uc *pixels = stbi_load(names[1], &width, &height, &channels, 4);
    FILE *out = fopen(names[2], "wb");
    return !pixels || !fwrite(pixels, 4, width * height, out) || fclose(out);
}
"""


@pytest.fixture(scope="module")
def stb_reader(tmp_path_factory):
    if not Path("/usr/include/stb/stb_image.h").exists():
        pytest.skip("needs libstb-dev")
    folder = tmp_path_factory.mktemp("stb")
    source = put(folder / "read.c", STB_READER)
    output_of("gcc", "-w", source, "-o", folder / "read.exe", "-lm")
    return folder / "read.exe"


@every("png", "gif", "bmp")
def test_stb_image(tmp_path, stb_reader, format, case):
    data = written(format, case)
    output_of(stb_reader, put(tmp_path / "in", data), tmp_path / "out")
    assert_shows((tmp_path / "out").read_bytes(), data, 1)


@every("npz")
def test_zipfile_and_numpy(format, case):
    data = written(format, case)
    assert zipfile.ZipFile(io.BytesIO(data)).testzip() is None
    with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
        assert [arrays[name] for name in arrays.files]


def test_a_webp_whose_canvas_is_cleared_says_that_it_has_alpha():
    assert np.array_equal(frames_of(written("webp", "vanishing clip"))[0], vanishing())


@pytest.mark.parametrize("source", ["PNG", "WEBP", "GIF"])
@pytest.mark.parametrize("opened", [False, True], ids=["bytes", "Pillow image"])
@pytest.mark.parametrize("format", ["png", "webp", "gif"])
def test_hasty_frames_all_play_for_as_long_as_in_a_browser(source, opened, format):
    data = animated(moving(ODD[:20, :30], 10), source, duration=10, lossless=True)
    result = quantized(Image.open(io.BytesIO(data)) if opened else data, format)
    assert frames_of(result)[1] == [100] * 10


@pytest.mark.parametrize("source", ["PNG", "WEBP"])
def test_a_delay_that_browsers_obey_is_kept(source):
    data = animated(moving(ODD), source, duration=11, lossless=True)
    assert read_all(data)[1] == [Fraction(11, 1000)] * 4


@pytest.mark.parametrize("format", ["png", "webp", "gif"])
@pytest.mark.parametrize("fps", [90, 100, 200])
def test_a_high_frame_rate_plays_at_its_speed(format, fps):
    delays = frames_of(quantized(noise(fps, 4, 4, 3), format, fps=fps))[1]
    assert min(delays) >= 11 and sum(delays) == pytest.approx(1000)


def test_rounding_makes_no_webp_frame_hasty():
    colors, indices = np.full((1, 4), 255, np.uint8), np.zeros((1, 2, 2), np.uint8)
    timings = (Timing(Fraction(halves, 2000)) for halves in (23, 22, 22, 22))
    images = [IndexedImage(indices, colors, Tags(), timing) for timing in timings]
    data = bytes(writing.encode_animation(images, FORMATS["webp"], REQUEST))
    assert frames_of(data)[1] == [12, 11, 11, 11]
