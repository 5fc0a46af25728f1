"""What lies under alpha 0: one colour stays, and a picture is neither lost nor published."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    chunks_of,
    encoded,
    noise,
    photo,
    put,
    raw_png,
    records,
    rewrite_once,
    run,
    shown,
    soft_disc,
    tree,
    visible,
)
from PIL import Image, ImageDraw, ImageSequence

from kmquant import load, quantize
from kmquant.analysis.hidden import Hidden

PURPLE = (90, 20, 200)


def sprite(color=PURPLE):
    pixels = soft_disc(128)
    pixels[pixels[..., 3] == 0, :3] = color
    return pixels


def erased(ground=None):
    """Words that were erased to transparency, in a photo or on a ground with other words."""
    image = (
        Image.fromarray(photo(200, 120)) if ground is None else Image.new("RGB", (200, 120), ground)
    )
    draw = ImageDraw.Draw(image)
    draw.rectangle((20, 50, 179, 79), fill="white")
    draw.text((24, 10), "Account", "black", font_size=20)
    draw.text((24, 53), "hunter2", "black", font_size=20)
    pixels = np.array(image.convert("RGBA"))
    pixels[50:80, 20:180, 3] = 0
    return pixels


def hidden_in(source):
    """The set of colours under alpha 0, in any frame that Pillow shows."""
    with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
        frames = np.array([np.array(one.convert("RGBA")) for one in ImageSequence.Iterator(image)])
    return set(map(tuple, frames[frames[..., 3] == 0, :3].tolist()))


def moving(pixels, format="PNG", **options):
    rest = [Image.fromarray(np.roll(pixels, 9, axis=1))]
    return encoded(pixels, format, save_all=True, append_images=rest, duration=100, **options)


@pytest.mark.parametrize("color", [(0, 0, 0), PURPLE])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 4},
        {"k": 32, "dither": "diffusion"},
        {"k": 8, "tune": "mse"},
        {"format": "gif"},
        {"format": "webp"},
        {"resize": (50, 50)},
        {"palette": "white, black"},
    ],
)
def test_one_colour_stays_in_a_new_file(color, options):
    assert hidden_in(quantize(sprite(color), **options).to_bytes()) == {color}


@pytest.mark.parametrize("options", [{}, {"k": 8}, {"quality": 95}, {"strip": True}])
@pytest.mark.parametrize("format", ["PNG", "WEBP"])
def test_one_colour_stays_in_place(format, options):
    source = encoded(sprite(), format, lossless=True, exact=True, quality=0, compress_level=0)
    after, _ = rewrite_once(source, **options)
    assert after != source and hidden_in(after) == {PURPLE}


def test_one_colour_stays_in_animations_gifs_bundles_and_shared_palettes():
    gif = quantize(sprite(), format="gif").to_bytes()
    for source in (moving(sprite()), gif):
        assert hidden_in(rewrite_once(source, k=8)[0]) == {PURPLE}
    assert hidden_in(load(quantize(gif, 8).to_bytes("kmq")).to_bytes()) == {PURPLE}
    put("in/a.png", sprite()), put("in/b.png", sprite()[::-1]), put("in/c.png", photo())
    run("compress", "in", "-o", "out", "--shared-palette")
    assert hidden_in("out/a.png") == hidden_in("out/b.png") == {PURPLE}


def test_crumbs_on_a_soft_edge_are_no_picture_but_a_bled_rim_is():
    pixels = sprite((0, 0, 0))
    is_visible = pixels[..., 3] > 0
    rim = ~is_visible & np.any(
        [np.roll(is_visible, n, axis) for n in (-1, 1) for axis in (0, 1)], 0
    )
    pixels[rim & (noise(128, 128, top=4) == 0), :3] = PURPLE
    after, record = rewrite_once(encoded(pixels), k=8)
    assert record["k"] == 8 and hidden_in(after) == {(0, 0, 0)}
    tight, _ = rewrite_once(encoded(pixels), lossless=True)
    assert hidden_in(rewrite_once(tight, strip=True, min_quality=100)[0]) == {(0, 0, 0)}
    pixels[rim, :3] = PURPLE
    assert Hidden(pixels).is_picture


@pytest.mark.parametrize("options", [{}, {"k": 8}, {"quality": 40}])
@pytest.mark.parametrize(
    "source",
    [
        encoded(erased(), compress_level=0),
        encoded(erased(), "WEBP", lossless=True, exact=True, quality=0, method=0),
        moving(erased(), compress_level=0),
    ],
    ids=["png", "webp", "apng"],
)
def test_a_picture_stays_in_place_and_the_report_says_so(source, options):
    after, record = rewrite_once(source, **options)
    assert np.array_equal(shown(after, "RGBA"), erased())
    assert "kept the picture under alpha 0" in record["note"]


def indexed(pixels):
    colors, indices = np.unique(
        pixels.reshape(-1, 4) & 0xF8 | 7 * (pixels.reshape(-1, 4) > 0), axis=0, return_inverse=True
    )
    image = Image.fromarray(indices.reshape(pixels.shape[:2]).astype("u1")).convert("P")
    image.putpalette(colors[:, :3].astype("u1").tobytes())
    return encoded(image, transparency=colors[:, 3].astype("u1").tobytes())


STORED = {
    "photo.png": encoded(erased()),
    "grey.png": encoded(erased("silver")),
    "grey type.png": encoded(Image.fromarray(erased("silver")).convert("LA")),
    "indexed.png": indexed(erased("pink")),
    "moving.png": moving(erased()),
    "lossless.webp": encoded(erased("pink"), "WEBP", lossless=True, exact=True),
}


@pytest.mark.parametrize("options", [{}, {"k": 256}, {"k": 2, "min_quality": 99}])
@pytest.mark.parametrize("name", STORED)
def test_strip_removes_a_picture_however_little_that_saves(name, options):
    tight, _ = rewrite_once(STORED[name], lossless=True)
    after, record = rewrite_once(tight, strip=True, **options)
    assert len(hidden_in(tight)) > 9 and len(hidden_in(after)) == 1
    assert "removed the picture" in record["note"] and not record["lossless"]
    if not record["wcss"]:
        assert np.array_equal(visible(shown(after, "RGBA")), visible(shown(tight, "RGBA")))
    assert rewrite_once(after, strip=True, **options)[0] == after


def test_the_indices_do_not_tell_either():
    image = Image.open(io.BytesIO(rewrite_once(STORED["indexed.png"], strip=True)[0]))
    assert image.mode == "P" and len(np.unique(np.array(image)[50:80, 20:180])) == 1


def test_nor_does_a_frame_that_is_drawn_over_the_one_before():
    first, second = Image.fromarray(photo(200, 120)).convert("RGBA"), Image.fromarray(erased())
    source = encoded(first, save_all=True, append_images=[second], blend=1, duration=100)
    after, record = rewrite_once(source, strip=True, min_quality=100)
    assert "removed the picture" in record["note"]
    assert chunks_of(after)["fdAT"] != chunks_of(rewrite_once(source, lossless=True)[0])["fdAT"]


def deep(pixels):
    rows = [struct.pack(f">{row.size}H", *row.ravel().astype(int) * 257) for row in pixels]
    return raw_png(pixels.shape[1], rows, 16, 6)


OTHERS = {
    "deep.png": deep(erased("pink")),
    "lossy.webp": encoded(erased(), "WEBP", exact=True, quality=30),
    "lossy avif.avif": encoded(erased(), "AVIF", quality=30),
    "tiff.tif": encoded(erased("pink"), "TIFF", compression="tiff_adobe_deflate"),
}


@pytest.mark.parametrize(
    "options",
    ["", "--format webp", "--quality 99", "--keep-original", "--keep-original -k 2 --quality 99"],
)
def test_no_new_file_has_it(options):
    for name, data in (STORED | OTHERS).items():
        if not (name == "moving.png" and options == "--quality 99"):
            put(f"in/{name}", data)
    run("compress", "in", "-o", "out", *options.split())
    found = {name: len(hidden_in(data)) for name, data in tree("out").items()}
    assert len(found) == len(tree("in")) and set(found.values()) == {1}, found


@pytest.mark.parametrize("options", ["--format gif -k 2 --min-quality 99", "--format bmp"])
def test_where_no_result_will_do_a_png_is_handed_on_without_it(options):
    put("in/a.png", erased("pink"))
    run("compress", "in", "-o", "out", "--keep-original", *options.split())
    assert list(tree("out")) == ["a.png"] and len(hidden_in("out/a.png")) == 1
    assert np.array_equal(visible(shown("out/a.png", "RGBA")), visible(erased("pink")))


def test_a_lossy_file_that_hides_nothing_is_still_handed_on():
    source = put("in/a.webp", encoded(visible(soft_disc(256)), "WEBP", quality=50))
    run("compress", "in", "-o", "out", "--keep-original")
    assert len(hidden_in(source)) > 1 and tree("out") == tree("in")


@pytest.mark.parametrize("name", OTHERS)
def test_where_strip_cannot_remove_it_every_run_says_so(name):
    put(name, OTHERS[name])
    for _ in "12":
        said = run("compress", ".", "--in-place", "--strip", "-q").stderr
        assert b"not stripped" in said and b"under alpha 0" in said


def test_lossless_keeps_it():
    put("a.png", erased("pink"))
    run("compress", "a.png", "--lossless", "-o", "b.webp")
    assert not run("compress", "a.png", "--lossless", "--strip", "--in-place").stderr
    for result in ("a.png", "b.webp", quantize(erased("silver") & 0xF0, lossless=True).to_bytes()):
        assert len(hidden_in(result)) > 9


def test_data_keeps_it_unless_k_says_that_it_is_a_picture():
    ids = noise(6, 6, 4, top=9).repeat(20, 0).repeat(20, 1) * np.uint8(20)
    ids[..., 3] = 255 * (ids[..., 3] > 50)
    put("a.png", ids, compress_level=0)
    for options in ("-o new.png", "-o out/ --keep-original", "--in-place --strip"):
        assert b"may be data" in run("compress", "a.png", "-q", *options.split()).stderr
    for result in ("new.png", "out/a.png", "a.png"):
        assert np.array_equal(shown(result, "RGBA"), ids)
    assert len(hidden_in(rewrite_once(Path("a.png").read_bytes(), strip=True, k=256)[0])) == 1


def test_data_in_alpha_keeps_it_wherever_the_result_has_room():
    pixels = np.dstack([photo(), noise(64, 96, top=4)])
    assert np.array_equal(shown(rewrite_once(encoded(pixels), strip=True)[0], "RGBA"), pixels)
    done = run("compress", put("a.png", pixels), "-o", "b.png")
    assert b"removed the picture" in done.stdout and not done.stderr


@pytest.mark.parametrize("format", ["PNG", "WEBP"])
def test_it_goes_even_if_the_stored_pixels_are_smaller_with_it(format):
    pixels = np.dstack([np.tile(photo(200, 1), (120, 1, 1)), erased()[..., 3]])
    tight, _ = rewrite_once(
        encoded(pixels, format, lossless=True, exact=True), lossless=True, effort="best"
    )
    after, _ = rewrite_once(tight, strip=True, min_quality=100, effort="fast")
    assert len(hidden_in(after)) == 1


def test_a_nine_patchs_frame_decides_the_colour():
    pixels = np.pad(erased(), [(1, 1), (1, 1), (0, 0)])
    pixels[0, 40] = pixels[20, 0] = 0, 0, 0, 255
    assert hidden_in(quantize(pixels).to_bytes()) == {(0, 0, 0)}


def test_words_erased_from_a_plain_drawing_are_no_data():
    pixels = erased("white")
    pixels[:45] = 0, 90, 200, 255
    (record,) = records("compress", put("a.png", pixels), "--in-place", "--strip")
    assert "may be data" in record["note"] and len(hidden_in("a.png")) == 1


@pytest.mark.parametrize("options", [{}, {"quality": 80}])
@pytest.mark.parametrize("format", ["PNG", "WEBP"])
def test_grey_pixels_stay_in_any_colour_type(format, options):
    ids = np.dstack([photo(150, 150)[..., 1] // 20] * 3)
    for pixels in (ids, np.dstack([ids, soft_disc(150)[..., 3]]) * (soft_disc(150)[..., 3:] > 0)):
        source = encoded(pixels, format, lossless=True, exact=True, compress_level=0)
        assert np.array_equal(
            shown(rewrite_once(source, **options)[0], "RGBA"), shown(source, "RGBA")
        )
    assert len(np.unique(shown(rewrite_once(encoded(ids, format, lossless=True), k=4)[0]))) == 4
