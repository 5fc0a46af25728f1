"""A JPEG is read if every pixel is there, whatever else is odd, and libjpeg never prints."""

import re

import numpy as np
import pytest
from helpers import encoded, noise, photo, read, shown
from PIL import Image

from kmquant import KmquantError
from kmquant.formats.jpeg import stream as jpeg_stream

KINDS = {
    "baseline": {},
    "full chroma": {"subsampling": 0, "quality": 100, "optimize": True},
    "restarts": {"restart_marker_blocks": 2, "subsampling": 1},
    "progressive": {"progressive": True, "quality": 95},
    "progressive restarts": {"progressive": True, "restart_marker_blocks": 3, "quality": 20},
}
PLAIN = encoded(photo(), "JPEG")
SCAN = PLAIN.index(b"\xff\xda")


@pytest.fixture(autouse=True)
def silence(capfd):
    yield
    assert capfd.readouterr().err == ""


def markers_after_data(jpeg):
    """Where each run of coded data ends, found from the markers alone."""
    return [
        run.end()
        for run in re.finditer(
            rb"(?s)\xff(\xda\0(\x08.{6}|\x0c.{10})|[\xd0-\xd7])([^\xff]|\xff\0)*", jpeg
        )
    ]


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize("size", [(1, 1), (17, 33), (97, 41)])
@pytest.mark.parametrize("kind", KINDS)
def test_the_walk_ends_on_the_very_byte_where_the_coder_did(kind, size, mode):
    data = encoded(Image.fromarray(photo(*size)).convert(mode), "JPEG", **KINDS[kind])
    picture = read(data)
    assert abs(picture.frames[0].astype(int) - shown(data)).max() <= 2
    assert picture.notes == ()
    for end in markers_after_data(data):
        short = data[: end - 1 - (data[end - 2] == 0xFF)] + data[end:]
        with pytest.raises(KmquantError, match="damaged JPEG"):
            read(short)
        assert jpeg_stream.check(data[:end] + b"\x55" + data[end:]).stream == data


@pytest.mark.parametrize("spare", [b"\0\0", b"\x12\xff\0", bytes(300), b"some junk here", b"\xff"])
@pytest.mark.parametrize("kind", KINDS)
def test_spare_bytes_before_markers_harm_nothing(kind, spare):
    data = padded = encoded(photo(), "JPEG", **KINDS[kind])
    for end in reversed(markers_after_data(data)):
        padded = padded[:end] + spare + padded[end:]
    picture = read(padded)
    assert np.array_equal(picture.frames, read(data).frames)
    assert bool(picture.notes) == (spare != b"\xff")  # the standard allows that filler


@pytest.mark.parametrize(
    ("data", "note"),
    [
        (PLAIN[:-2], "closing marker"),
        (PLAIN[:-2] + bytes(99), "closing marker"),
        (PLAIN[: SCAN + 12] + b"\0" + PLAIN[SCAN + 13 :], "scan header"),
        (PLAIN[:SCAN] + b"junk" + PLAIN[SCAN:], "spare bytes"),
        (PLAIN[:2] + b"\xff\xe2\0\x12ICC_PROFILE\0\1\2ab" + PLAIN[2:], "profile"),
        (PLAIN.replace(b"JFIF\0\1", b"JFIF\0\7"), ""),
        (PLAIN[:2] + b"\xff\xe1\0\x14Exif\0\0II*\0\x08\0\0\0\x09\0ab" + PLAIN[2:], ""),
        (PLAIN[: PLAIN.index(b"\xff\xc4")] + PLAIN[SCAN:], ""),  # a video frame has no tables
    ],
    ids=range(8),
)
@pytest.mark.filterwarnings("error")
def test_oddities_are_noted(data, note):
    picture = read(data)
    assert np.array_equal(picture.frames, read(PLAIN).frames)
    assert note in "".join(picture.notes)


def test_missing_pixels_are_refused_however_the_file_goes_on():
    odd = PLAIN[: SCAN + 12] + b"\0" + PLAIN[SCAN + 13 :]
    restarts = encoded(photo(), "JPEG", **KINDS["restarts"])
    progressive = encoded(photo(), "JPEG", **KINDS["progressive"])
    first, second = markers_after_data(restarts)[:2]
    scans = markers_after_data(progressive)
    for data in (
        odd[:-400] + odd[-2:],
        PLAIN[:-100] + bytes(9000),  # a download into a file of the full size
        PLAIN.replace(b"\x11\x08\0\x40", b"\x11\x08\0\x41"),
        restarts[:first] + restarts[second:],
        progressive[: scans[-2]],
        progressive[: scans[0]] + progressive[scans[1] :],
    ):
        with pytest.raises(KmquantError, match="damaged JPEG"):
            read(data)


def test_whole_blocks_left_over_show_that_decoding_lost_its_place():
    with pytest.raises(KmquantError, match="garbled"):
        read(PLAIN.replace(b"\x11\x08\0\x40\0\x60", b"\x11\x08\0\x40\0\x50"))


@pytest.mark.parametrize("kind", KINDS)
def test_mangled_files_are_read_or_refused_in_silence(kind):
    data, refused = encoded(photo(), "JPEG", **KINDS[kind]), 0
    for seed, at in enumerate(range(2, len(data), len(data) // 150)):
        try:
            read(data[:at] + noise(2, seed=seed).tobytes() + data[at + 2 :], max_pixels=10**6)
        except KmquantError:
            refused += 1
    assert refused > 20
