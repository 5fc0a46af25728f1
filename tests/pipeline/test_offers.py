"""Which candidates stand in for a source, and when a file is left as it is."""

import io

import cv2
import numpy as np
import pytest
from helpers import (
    chunk,
    encoded,
    noise,
    photo,
    put,
    raw_png,
    read_all,
    records,
    refusal,
    rewrite_once,
    scored,
    shown,
    with_chunks,
)
from inputs import RED, animated, deep_png, loose, padded_sprite, rewritten
from PIL import Image

from kmquant.errors import Skipped
from kmquant.formats.png import lossless
from tools import pictures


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


def test_an_animation_can_be_recompressed_without_loss():
    after, record = rewritten(animated(), lossless=True)
    assert record["lossless"] and len(after) < len(animated())
    assert np.array_equal(read_all(after)[0], read_all(animated())[0])


def test_a_lossless_file_that_cannot_win_is_not_made(monkeypatch):
    monkeypatch.setattr(lossless, "deflated", None)
    assert rewrite_once(encoded(pictures.photo()))[1]["k"]


def test_strip_strips_even_where_the_quality_is_missed():
    source = encoded(photo(), exif=b"MM\0*\0\0\0\x08\0\0private")
    after, _ = rewrite_once(source, strip=True, k=2, quality=95)
    assert b"private" not in after and np.array_equal(shown(after), photo())


@pytest.mark.parametrize("options", [{"k": 64}, {"quality": 85}, {"min_quality": 80}])
def test_a_16_bit_picture_is_reduced_when_a_loss_is_asked_for(options):
    after, record = rewritten(deep_png(pictures.shadow()), **options)
    assert after[24] == 8 and record["k"] and not record["lossless"]
    assert scored(pictures.shadow()[None], shown(after, "RGBA")[None]) >= 80


@pytest.mark.parametrize("options", [{}, {"lossless": True, "min_quality": 80}, {"pictures": True}])
def test_otherwise_it_is_left_alone(options):
    with pytest.raises(Skipped, match="16-bit"):
        rewrite_once(deep_png(pictures.shadow()), **options)


def with_a_hot_pixel(pixels):
    pixels[0, 0] = 255
    return pixels


@pytest.mark.parametrize(
    "source",
    [
        deep_png(with_a_hot_pixel(photo() // 5)),
        deep_png(photo()[..., :1], scale=255),
        deep_png(normal_map()),
    ],
    ids=["14-bit measurements", "grey", "normal map"],
)
def test_16_bit_data_keeps_every_bit_under_quality(source):
    after, _ = rewritten(source, quality=70)
    before, after = (cv2.imdecode(np.frombuffer(x, "u1"), -1) for x in (source, after))
    assert after.dtype == np.uint16 and np.array_equal(before, after)


def shuffled(levels, colors):
    """An indexed image whose entries, from dark to light, are stored in no order."""
    order = np.argsort(noise(len(colors)), kind="stable")
    image = Image.fromarray(np.argsort(order).astype("u1")[levels]).convert("P")
    image.putpalette(np.array(colors, "u1")[order].tobytes(), "RGBA")
    return image


def cloud(count):
    coarse = Image.fromarray(noise(24, 24).astype("f4")).resize((256, 256), 3)
    return (np.clip(coarse, 0, 255) * count / 256).astype("u1")


@pytest.mark.parametrize(
    "colors",
    [[(90, 90, 90, 8 * n + 4) for n in range(30)], [(2 * n, n, n, 255) for n in range(120)]],
    ids=["smoke", "many shades"],
)
def test_a_pictures_palette_is_put_in_order_if_that_saves_bytes(colors):
    source = loose(shuffled(cloud(len(colors)), colors))
    after, record = rewritten(source, lossless=True)
    assert record["lossless"] and np.array_equal(shown(after, "RGBA"), shown(source, "RGBA"))
    # The first entry is the commonest at the sides.
    indices, levels = np.array(Image.open(io.BytesIO(after))), cloud(len(colors))
    assert (np.diff([levels[indices == n][0] * 1.0 for n in range(1, len(colors))]) > 0).all()


@pytest.mark.parametrize(
    "classes", [cloud(30) ^ noise(256, 256, top=2), cloud(60).repeat(3, 1)], ids=["few", "wide"]
)
def test_the_classes_of_a_mask_keep_their_numbers_however_smooth_it_is(classes):
    source = loose(shuffled(classes, [(4 * n, n, n, 255) for n in range(classes.max() + 1)]))
    assert stored(rewritten(source)[0])[3] == stored(source)[3]


def test_so_do_indices_that_a_new_order_would_gain_little_on():
    colors = [(2 * n, n, n, 255) for n in range(120)]
    colors[50], colors[51] = colors[51], colors[50]
    image = Image.fromarray(np.pad(cloud(120), 1)).convert("P")
    image.putpalette(np.array(colors, "u1").tobytes(), "RGBA")
    assert stored(rewritten(loose(image))[0])[3] == image.tobytes()


def test_and_those_that_point_past_their_palette():
    colors = noise(100, 3)
    source = raw_png(256, cloud(120), 8, 3)
    after, _ = rewritten(with_chunks(source, PLTE=colors.tobytes()))
    assert stored(after)[3] == cloud(120).tobytes()


def test_eight_bits_of_sixteen_are_not_called_lossless():
    _, record = rewritten(deep_png(photo(200, 150)), quality=99.9)
    assert not record["lossless"] and "lossless" not in record["note"]


def test_a_report_says_that_16_bits_became_8_though_no_other_change_was_made():
    _, record = rewritten(deep_png(photo()[..., :1], scale=255), k=256)
    assert record["note"] == "its 16 bits were reduced to 8"
