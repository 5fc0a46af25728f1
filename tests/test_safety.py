"""No default damages a picture or loses data, where nobody will look at the result."""

import io
import zlib

import numpy as np
import pytest
from helpers import (
    chunk,
    chunks_of,
    encoded,
    noise,
    photo,
    put,
    raw_png,
    read,
    read_all,
    records,
    refusal,
    rewrite_once,
    scored,
    shown,
    soft_disc,
    with_chunks,
)
from PIL import Image, ImageOps

from kmquant import KmquantError, TargetError, quantize
from tools import pictures

RED = ((255, 0, 0, 255),)


def loose(image, **options):
    """A PNG that any rewrite makes smaller."""
    return encoded(image, compress_level=0, **options)


def rewritten(data, **options):
    """The file after `--in-place`, and the report. A second run must change nothing."""
    after, report = rewrite_once(data, **options)
    assert rewrite_once(after, **options)[0] == after
    return after, report


def stored(data):
    image = Image.open(io.BytesIO(data))
    return image.mode, image.getpalette(), image.info.get("transparency"), image.tobytes()


def spectrum():
    return np.array(Image.fromarray(noise(9, 12, 3)).resize((160, 120), Image.Resampling.BICUBIC))


def normal_map():
    slopes = np.gradient(photo(96, 96)[..., 1] / 60)
    vectors = np.dstack([*slopes, np.ones((96, 96))])
    return np.rint(127.5 + 127.5 * vectors / np.linalg.norm(vectors, axis=2)[..., None]).astype(
        "u1"
    )


def indexed_mask():
    image = Image.fromarray(noise(8, 8, top=5).repeat(9, 0).repeat(9, 1) * 3).convert("P")
    image.putpalette([9, 9, 9] * 4 + noise(36).tolist())  # with repeats, and unused entries
    return image


def padded_sprite(colors):
    pixels = np.dstack([noise(40, 40, 3, top=colors), np.zeros((40, 40), np.uint8)])
    pixels[10:30, 10:30] = (255, 220, 60, 255)
    return pixels


def nine_patch():
    pixels = np.pad(
        np.dstack([photo(80, 50) // 5, np.full((50, 80), 255, "u1")]), [(1, 1), (1, 1), (0, 0)]
    )
    pixels[0, 40] = pixels[20:22, 0] = pixels[-1, 10:70] = (0, 0, 0, 255)
    pixels[-1, 1:3] = (255, 0, 0, 255)
    return pixels


@pytest.mark.parametrize("options", [{}, {"k": 256}, {"quality": 30}, {"strip": True}])
@pytest.mark.parametrize(
    "image",
    [indexed_mask(), noise(8, 8, top=2).repeat(9, 0).repeat(9, 1) * 255, photo()[..., 0]],
    ids=["indexed", "grey mask", "grey photo"],
)
def test_indexed_and_grey_files_keep_their_stored_values(image, options):
    after, record = rewritten(loose(image), **options)
    assert record["lossless"] and len(after) < len(loose(image))
    assert stored(after) == stored(loose(image))


def test_k_can_still_ask_for_fewer():
    after, record = rewritten(loose(photo()[..., 0]), k=8)
    assert (len(np.unique(shown(after))), record["lossless"]) == (8, False)


@pytest.mark.parametrize(
    "pixels",
    [spectrum(), normal_map(), padded_sprite(2), padded_sprite(99)],
    ids=["below the floor", "normal map", "few hidden colours", "many hidden colours"],
)
def test_what_quantizing_would_spoil_is_recompressed(pixels):
    after, record = rewritten(loose(pixels))
    assert (record["lossless"], record["quality"]) == (True, 100)
    assert np.array_equal(shown(after, "RGBA"), shown(loose(pixels), "RGBA"))


def test_a_lossy_rewrite_reaches_the_floor_and_reports_its_score():
    pixels = pictures.photo()
    higher = rewritten(loose(pixels))[1]["quality"] + 1
    for options, floor in (({}, 80), ({"min_quality": higher}, higher)):
        after, record = rewritten(loose(pixels), **options)
        assert floor <= record["quality"] == scored(pixels[None], shown(after)[None]) < 90


def test_a_small_gain_from_quantizing_is_not_worth_the_loss():
    ramp = np.dstack([*np.mgrid[:24, :200], np.zeros((24, 200))]).astype(np.uint8)
    assert rewritten(loose(ramp), min_quality=10)[1]["lossless"]


def test_a_floor_that_is_given_fails_its_input():
    source = put("a.png", spectrum())
    assert "best score" in refusal("compress", source, "--min-quality", 80, "-k", 256)
    assert records("compress", source)[0]["quality"] is None


def test_a_saving_under_two_percent_is_no_reason_to_rewrite():
    best, _ = rewritten(loose(photo()), lossless=True)
    padded = best[:-12] + chunk(b"IDAT", b"") + best[-12:]
    after, record = rewritten(padded, lossless=True)
    assert after == padded and "2%" in record["reason"]


@pytest.mark.parametrize("options", [{}, {"keep": RED}, {"lossless": True}])
def test_strip_strips_however_little_it_saves(options):
    best, _ = rewritten(loose(photo()), **options)
    after, _ = rewritten(with_chunks(best, tEXt=b"GPS\0N"), strip=True, **options)
    assert after == best


@pytest.mark.parametrize(
    "source", [encoded(photo(), "JPEG"), encoded(noise(9, 9).astype("u2") * 99)]
)
def test_lossless_writes_new_files_too(source):
    (record,) = records("compress", put("a", source), "--lossless", "-o", "b.png")
    assert record["lossless"] and record["k"] is None
    assert np.array_equal(Image.open("b.png"), Image.open("a"))
    assert "without loss" in refusal("compress", "a", "--lossless", "-o", "b.kmq")


def test_lossless_is_only_said_if_no_sample_changed():
    (kept,) = records("compress", put("a.png", padded_sprite(1)))
    (merged,) = records("compress", put("b.png", padded_sprite(99)))
    assert (kept["lossless"], merged["lossless"], merged["wcss"]) == (True, False, 0)


def test_a_hidden_picture_gives_way_to_the_colour_of_the_edges():
    pixels = np.dstack([photo(100, 70), np.zeros((70, 100), np.uint8)])
    pixels[2:-2, 2:-2] = (250, 200, 40, 255)
    pixels[3:-3, 3:-3, :3] = photo(94, 64)
    assert quantize(pixels).to_array()[0, 0].tolist() == [250, 200, 40, 0]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 3},
        {"k": 16, "dither": "diffusion"},
        {"quality": 50},
        {"k": 8, "tune": "mse"},
        {"format": "gif"},
    ],
)
def test_a_nine_patch_keeps_its_frame(options):
    pixels = nine_patch()
    result = quantize(pixels, **options).to_array()
    result[1:-1, 1:-1] = pixels[1:-1, 1:-1]
    assert np.array_equal(result, pixels)


def test_a_resized_nine_patch_is_still_one():
    result = quantize(nine_patch(), resize=(30, 20)).to_array()
    for side in (result[0], result[:, 0]):
        assert {*map(tuple, side.tolist())} == {(0, 0, 0, 0), (0, 0, 0, 255)}


def animated(**options):
    rest = [Image.fromarray(np.roll(photo(), shift, 1)) for shift in (2, 4)]
    return loose(photo(), save_all=True, append_images=rest, duration=50, **options)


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


def test_an_animation_can_be_recompressed_without_loss():
    after, record = rewritten(animated(), lossless=True)
    assert record["lossless"] and len(after) < len(animated())
    assert np.array_equal(read_all(after)[0], read_all(animated())[0])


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


def moved(pixels, result, ink):
    """The most that the pixels of exactly this ink have changed."""
    inside = (pixels == list(bytes.fromhex(ink[1:]))).all(axis=2)
    return abs(result[inside].astype(int) - pixels[inside]).max()


@pytest.mark.parametrize(
    "goal", [{"quality": 70}, {"quality": 80, "k": 64}, {"min_quality": 60}, {"max_bytes": 9000}]
)
def test_lines_keep_their_inks(goal):
    pixels = pictures.chart()
    result = quantize(pixels, **goal).to_array()
    assert max(moved(pixels, result, ink) for ink in pictures.INKS) <= 12


def test_a_word_keeps_its_colour_and_greys_stay_grey():
    pixels = np.pad(pictures.text(), [(0, 500), (0, 700), (0, 0)], "edge")
    pixels[200:232, 420:452] = photo(32, 32)
    result = quantize(pixels, quality=70).to_array()
    word = np.s_[120:145, 395:460]
    darkest = pixels[word].sum(axis=2) < pixels[word].sum(axis=2).min() + 30
    assert abs(result[word][darkest].astype(int) - pixels[word][darkest]).max() <= 12
    assert np.ptp(result[36:300, :300].astype(int), axis=2).max() <= 9
    assert moved(pixels, result, "#fafafa") == 0


def test_a_size_is_not_met_by_merging_inks():
    with pytest.raises(TargetError, match="keeps its colours apart"):
        quantize(pictures.chart(), max_bytes=2500)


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


def test_small_frames_are_scored_in_sheets_and_the_worst_counts():
    frames = np.stack([soft_disc(32)] * 40)
    spoilt = frames.copy()
    spoilt[-1, ..., 0] //= 2
    assert scored(frames, spoilt) < 70 < scored(frames, frames)
