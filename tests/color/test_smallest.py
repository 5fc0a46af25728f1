"""A colour profile is cut down to what viewers need."""

import io
import struct

import numpy as np
import pytest
from helpers import encoded, noise, photo, put, rewrite_once, run
from PIL import Image, ImageCms

from kmquant.color.icc import COLORANTS, CURVES, as_profile, matrix_tags, profile_of, srgb_curve
from kmquant.color.smallest import smallest_profile
from kmquant.model import Tags

P3 = matrix_tags(as_profile(Tags(cicp=bytes([12, 13, 0, 1]))))


def table(curve):
    values = (round(65535 * curve(code / 1023)) for code in range(1024))
    return b"curv\0\0\0\0" + struct.pack(">I1024H", 1024, *values)


def display(curve=srgb_curve, **more):
    """A profile as a screenshot has it, with long tables and the display's calibration."""
    tags = {name: P3[name] for name in COLORANTS} | dict.fromkeys(CURVES, table(curve))
    tags[b"vcgt"] = b"vcgt" + noise(1, 3000, top=256).tobytes()
    return profile_of(tags | {name.encode(): body for name, body in more.items()}, version=2)


def managed(icc):
    colors = np.random.default_rng(0).integers(0, 256, (64, 256, 3), np.uint8)
    colors[0] = np.arange(256)[:, None]
    srgb = ImageCms.createProfile("sRGB")
    shown = ImageCms.profileToProfile(Image.fromarray(colors), io.BytesIO(icc), srgb)
    return np.array(shown, int)


@pytest.mark.parametrize(
    ("icc", "most"),
    [
        (display(), 500),
        (display(lambda code: code**2.2), 2500),
        (display(lambda code: srgb_curve(code) ** 1.01), 2500),
        (display(bTRC=table(lambda code: code**1.8)), 4600),
    ],
    ids=["sRGB's curve", "a power", "nearly sRGB's", "one channel apart"],
)
def test_a_small_profile_shows_the_same_in_little_cms(icc, most):
    small = smallest_profile(icc)
    assert len(small) <= most < len(icc) and smallest_profile(small) == small
    error = abs(managed(small) - managed(icc))
    assert error.max() <= 1 and error.mean() < 0.03


@pytest.mark.parametrize(
    "icc",
    [
        display(A2B0=b"mft2"),
        display(cicp=b"cicp\0\0\0\0\x09\x10\0\1"),
        display().replace(b"gXYZ", b"none"),
    ],
    ids=["a table", "HDR", "incomplete"],
)
def test_a_profile_that_is_not_just_a_matrix_loses_only_its_text(icc):
    assert smallest_profile(icc) == icc
    assert smallest_profile(icc.replace(b"none\0\0\0\0XYZ", b"mine\0\0\0\0XYZ")) == icc


def test_what_is_no_profile_goes():
    assert smallest_profile(display()[:200]) == smallest_profile(b"a private note") == b""


def test_a_profile_whose_tags_all_overlap_does_not_swell():
    index = b"".join(struct.pack(">4sII", b"A2B%d" % n, 240 + n, 9000) for n in range(9))
    assert smallest_profile(display()[:128] + struct.pack(">I", 9) + index + bytes(9009)) == b""


@pytest.mark.parametrize("format", ["png", "webp"])
def test_only_a_rewrite_that_keeps_metadata_keeps_a_displays_whole_profile(format):
    def profile(data):
        return Image.open(io.BytesIO(data)).info["icc_profile"]

    source = encoded(photo(), format, lossless=True, icc_profile=display())
    put("a.png", photo(), icc_profile=display())
    run("compress", "a.png", "-o", f"b.{format}")
    with open(f"b.{format}", "rb") as new:
        assert profile(new.read()) == smallest_profile(display())
    assert profile(rewrite_once(source, strip=True)[0]) == smallest_profile(display())
    assert profile(rewrite_once(source, k=16)[0]) == display()
