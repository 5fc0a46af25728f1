"""A lossless WebP is rewritten as a PNG is, and any other is at most stripped."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
from helpers import encoded, noise, photo, put, rewrite_once, run
from PIL import Image

from kmquant.color.icc import as_profile
from kmquant.formats.webp.chunks import chunk
from kmquant.model import Tags

SECRET = b"12 Private Lane"
PROFILE = as_profile(Tags(gamma=struct.pack(">I", 70_000)))


def opened(data):
    return Image.open(io.BytesIO(data))


def loose(pixels, **options):
    return encoded(pixels, "WEBP", lossless=True, exact=True, method=0, quality=0, **options)


def extended(data, name):
    return chunk(b"RIFF", data[8:] + chunk(name, SECRET))


def tagged():
    exif = Image.Exif()
    exif[274], exif[315] = 6, SECRET.decode()
    return extended(loose(photo(60, 90), exif=exif, xmp=SECRET, icc_profile=PROFILE), b"priv")


@pytest.mark.parametrize("options", [{}, {"k": 16}, {"lossless": True}])
def test_a_rewrite_keeps_all_metadata_and_a_second_changes_nothing(options):
    source = tagged()
    result, _ = rewrite_once(source, **options)
    old, new = opened(source), opened(result)
    assert len(result) < len(source) and new.size == old.size
    assert all(new.info[key] == old.info[key] for key in ("exif", "xmp", "icc_profile"))
    assert result.endswith(chunk(b"priv", SECRET))
    assert rewrite_once(result, **options)[0] == result


@pytest.mark.parametrize("options", [{"k": 16}, {"lossless": True}])
def test_stripping_leaves_the_pixels_as_stored_and_the_orientation(options):
    result, _ = rewrite_once(tagged(), strip=True, **options)
    new = opened(result)
    assert SECRET not in result and new.size == opened(tagged()).size
    assert dict(new.getexif()) == {274: 6} and new.info["icc_profile"] == PROFILE
    assert rewrite_once(result, strip=True, **options)[0] == result


def test_a_profile_goes_once_the_colours_are_taken_to_srgb():
    result, _ = rewrite_once(tagged(), k=16, keep=((255, 0, 0, 255),))
    assert "icc_profile" not in opened(result).info and SECRET in result


def test_lossless_holds_truecolour_and_colours_under_alpha():
    rgba = np.dstack([photo(60, 90), noise(90, 60, top=2) * np.uint8(255)])
    put("a.png", rgba)
    run("compress", "a.png", "--lossless", "-o", "a.webp")
    assert np.array_equal(opened(Path("a.webp").read_bytes()), rgba)
    source = loose(rgba, xmp=SECRET)
    result, _ = rewrite_once(source, lossless=True)
    assert result != source and np.array_equal(opened(result), rgba)


MORE = {"save_all": True, "append_images": [Image.fromarray(photo()[::-1])]}
LEFT_ALONE = {
    "lossy WebP": lambda: encoded(photo(), "WEBP", quality=100),
    "animated WebP": lambda: loose(photo(), **MORE),
    "signed provenance": lambda: extended(tagged(), b"C2PA"),
    "bytes after": lambda: tagged() + SECRET,
    "cut short": lambda: tagged()[:-4],
}


@pytest.mark.parametrize("reason", LEFT_ALONE)
def test_what_a_rewrite_would_spoil_is_skipped(reason):
    source = LEFT_ALONE[reason]()
    Path("a.webp").write_bytes(source)
    assert reason.encode() in run("compress", "a.webp", "--in-place", "-k", "4", "--json").stdout
    assert Path("a.webp").read_bytes() == source


def test_a_lossy_one_is_only_stripped():
    result, _ = rewrite_once(encoded(photo(), "WEBP", xmp=SECRET), strip=True, k=4)
    assert SECRET not in result and result.endswith(encoded(photo(), "WEBP")[12:])
