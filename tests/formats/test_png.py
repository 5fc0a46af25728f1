"""Odd PNGs, their chunks in a rewrite, and the bytes that their coding saves."""

import io
import zlib

import numpy as np
import pytest
from helpers import (
    chunk,
    chunks_of,
    deflated,
    encoded,
    noise,
    photo,
    put,
    raw_png,
    read,
    refusal,
    unfiltered,
    with_chunks,
)
from inputs import RED, animated, loose, rewritten
from PIL import Image, ImageOps

from kmquant import KmquantError, quantize
from kmquant.formats import reading
from kmquant.formats.png import image_data, lossless
from kmquant.settings import Settings
from tools import pictures


def undercounted():
    counted = chunk(b"acTL", chunks_of(animated())["acTL"])
    return animated().replace(counted, chunk(b"acTL", bytes([0, 0, 0, 1, 0, 0, 0, 0])))


UNSAFE = {
    "still image": animated(default_image=True),
    "after IEND": loose(photo()) + b"PK a project file",
    "caBX": with_chunks(loose(photo()), caBX=b"x"),
    "gain map": with_chunks(loose(photo()), gmAP=b"x"),
    "prVT": with_chunks(loose(photo()), prVT=b"x"),
    "frames": undercounted(),
}


@pytest.mark.parametrize("name", UNSAFE)
def test_what_a_rewrite_would_lose_is_a_reason_to_skip(name):
    after, record = rewritten(UNSAFE[name])
    assert after == UNSAFE[name] and name in record["reason"]


@pytest.mark.parametrize(
    "options", [{}, {"strip": True}, {"k": 16}, {"lossless": True, "strip": True}]
)
def test_a_turned_picture_shows_as_before_and_its_metadata_stays_true(options):
    exif, text = Image.Exif(), b"Raw profile type exif\0which also says 6"
    exif[274] = 6
    after, _ = rewritten(with_chunks(loose(photo(), exif=exif), tEXt=text), **options)
    assert ImageOps.exif_transpose(Image.open(io.BytesIO(after))).size == (64, 96)
    assert (text in after) == (Image.open(io.BytesIO(after)).size == (96, 64))


def test_a_background_colour_follows_the_pixels_into_a_palette():
    pixels = pictures.text()
    after, _ = rewritten(with_chunks(loose(pixels), bKGD=bytes([0, 250] * 3)))
    (index,), palette = chunks_of(after)["bKGD"], chunks_of(after)["PLTE"]
    assert palette[3 * index : 3 * index + 3] == bytes([250] * 3)


HDR = {"cICP": bytes([9, 16, 0, 1]), "mDCV": bytes(range(24)), "cLLI": bytes(range(8))}


@pytest.mark.parametrize("options", [{}, {"strip": True}, {"strip": True, "k": 9}])
def test_hdr_chunks_stay_together(options):
    after, record = rewritten(with_chunks(loose(photo()), **HDR), **options)
    assert HDR.items() <= chunks_of(after).items()
    assert record["lossless"] == ("k" not in options)


def test_hdr_chunks_go_together_and_hdr_has_no_score():
    wide = HDR | {"cICP": bytes([12, 13, 0, 1])}
    after, _ = rewritten(with_chunks(loose(photo()), **wide), keep=RED, k=9)
    assert not HDR.keys() & chunks_of(after).keys()
    source = put("b.png", with_chunks(loose(photo()), **HDR))
    assert "quality cannot be measured" in refusal("compress", source, "--quality", 70)


@pytest.mark.parametrize(
    ("spoil", "note"),
    [
        (lambda png: png[:-12], "IEND"),
        (lambda png: png[:33] + chunk(b"pHYs", bytes(9))[:-1] + b"?" + png[33:], "pHYs"),
        (lambda png: png[:-12] + chunk(b"gAMA", b"\0\1\0\0") + png[-12:], "gAMA"),
        (lambda png: png[:-12] + chunk(b"tRNS", bytes(6)) + png[-12:], "tRNS"),
    ],
)
def test_an_odd_png_with_every_pixel_is_read_with_a_note(spoil, note):
    pixels = photo()
    pixels[0, 0] = 0
    picture = read(spoil(encoded(pixels)))
    assert np.array_equal(picture.frames[0], pixels) and picture.tags.gamma is None
    assert note in picture.notes[0]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (with_chunks(encoded(photo()), ABCD=b""), "not supported"),
        (encoded(photo())[:8] + chunk(b"CgBI", bytes(4)) + encoded(photo())[8:], "CgBI"),
        (raw_png(4, [bytes(4)], 8, 0, height=2), "damaged"),
        (
            raw_png(1, [b"\0"], 8, 0)[:33] + chunk(b"IDAT", zlib.compress(bytes(2))[:-1] + b"?"),
            "checksum",
        ),
    ],
    ids=range(4),
)
def test_a_png_that_cannot_be_shown_is_refused(data, cause):
    with pytest.raises(KmquantError, match=cause):
        read(data)


def test_a_very_wide_png_is_read():
    assert read(raw_png(1_000_008, [b"\xf0" * 125_001], 1, 0)).frames[0, 0, -5:-3, 0].tolist() == [
        255,
        0,
    ]


def test_the_ground_comes_first_so_that_its_runs_cross_rows():
    for k in (None, 8):
        assert quantize(pictures.chart(), k).indices[0, 0] == 0


def test_parts_with_other_colours_get_codes_of_their_own():
    parts = [noise(30, 200, top=16) + np.uint8(16 * n) for n in range(4)]
    apart = sum(len(deflated(part, "default")) for part in parts)
    together = deflated(np.vstack(parts), "default")
    assert zlib.decompress(together) == unfiltered(np.vstack(parts)).tobytes()
    assert len(together) < 1.03 * apart


@pytest.mark.parametrize("span", [1, 7, 300])
@pytest.mark.parametrize("effort", ["fast", "default", "best"])
def test_copies_may_cross_the_end_of_a_span(monkeypatch, span, effort):
    monkeypatch.setattr(image_data, "_SPAN", span)
    lines = noise(20, 90, top=3).repeat(noise(1, 90, top=4)[0] ** 3 + 1, axis=1).repeat(2, axis=0)
    assert zlib.decompress(deflated(lines, effort)) == unfiltered(lines).tobytes()


def test_a_glance_at_the_busiest_rows_does_not_overrate_a_lossless_file():
    pixels = np.zeros((640, 1600, 3), np.uint8)
    pixels[160:176] = noise(16, 1600, 3)
    pixels[480:496] = noise(16, 1600, 3, seed=1)
    data, header = reading.load(io.BytesIO(encoded(pixels)), Settings())
    keeping = {"keep_metadata": True, "keep_hidden": True}
    form = lossless.of_file(data, header, "default", lambda: read(data), **keeping)
    assert max(form.lower_bounds()) <= len(form.data)
