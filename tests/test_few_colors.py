"""Small palettes, given ones and those for panels; and how many colours a picture gets."""

from pathlib import Path

import numpy as np
import pytest
from helpers import chunks_of, noise, photo, put, records, refusal, run, scored, shown, soft_disc
from PIL import Image, ImageDraw, ImageFont

from kmquant import quantize
from tools import pictures

INKS = ["#4285f4", "#ea4335", "#fbbc05", "#34a853"]


def wordmark(size=90):
    image = Image.new("RGB", (5 * size, 2 * size), "white")
    for place, (letter, ink) in enumerate(zip("Qoge", INKS, strict=True)):
        font = ImageFont.load_default(size)
        ImageDraw.Draw(image).text(((place + 0.4) * size, size / 3), letter, ink, font)
    return np.array(image)


def score(pixels, **options):
    return scored(pixels[None], quantize(pixels, **options).to_array()[None])


@pytest.mark.parametrize("k", [*range(5, 18), 24, 64])
@pytest.mark.parametrize("size", [40, 90])
def test_inks_that_fit_are_exact_entries(k, size):
    assert {*INKS, "#ffffff"} <= set(quantize(wordmark(size), k).report["palette"])


@pytest.mark.parametrize("k", [5, 6, 8, 12])
def test_the_ringing_of_a_resized_picture_is_no_ink(k):
    pixels = np.array(Image.fromarray(wordmark(400)).resize((600, 240), Image.Resampling.LANCZOS))
    assert {*INKS, "#ffffff"} <= set(quantize(pixels, k).report["palette"])


@pytest.mark.parametrize("k", [13, 16, 40])
def test_so_are_those_of_thin_lines(k):
    assert set(pictures.INKS) <= set(quantize(pictures.chart(), k).report["palette"])


def test_palette_lists_the_inks_and_no_shade_of_them():
    pixels = np.vstack([wordmark(), np.full((60, 450, 3), 247), np.full((50, 450, 3), 248)])
    listed = run("palette", put("a.png", pixels.astype(np.uint8)), "-k", 6, "--format", "hex")
    assert set(listed.stdout.decode().split()) == {*INKS, "#ffffff", "#f7f7f7"}


@pytest.mark.parametrize(
    "pixels",
    [
        photo(),
        pictures.portrait()[::4, ::4],
        wordmark(),
        pictures.chart(),
        pictures.text(),
        soft_disc(),
        pictures.shadow(),
        pictures.gradient(120, 60),
    ],
    ids=["photo", "portrait", "wordmark", "chart", "text", "disc", "shadow", "gradient"],
)
def test_one_more_colour_is_never_clearly_worse(pixels):
    ratios = [quantize(pixels, k).report["psnr"] for k in range(2, 17)]
    assert (np.maximum.accumulate(ratios) - ratios).max() < 1


@pytest.mark.parametrize("k", [4, 16])
def test_a_palette_for_a_dither_beats_plain_means_under_it(k):
    pixels = photo(240, 160)
    means = quantize(pixels, k).palette
    assert score(pixels, k=k, dither="diffusion") > score(pixels, palette=means) + 5


@pytest.mark.parametrize("dither", ["auto", "diffusion", "ordered"])
@pytest.mark.parametrize("palette", ["#000,#fff", "#000,#555,#aaa,#fff", "#000,#fff,#c00"])
@pytest.mark.parametrize("tune", ["visual", "mse"])
def test_colours_that_a_palette_cannot_mix_keep_their_lightness(dither, palette, tune):
    for color in ([0, 0, 255], [255, 0, 0], [0, 255, 0], [255, 255, 0]):
        options = {"dither": "diffusion" if (dither, tune) == ("auto", "mse") else dither}
        result = quantize(
            np.full((64, 64, 3), color, np.uint8), palette=palette, tune=tune, **options
        )
        luma = [0.299, 0.587, 0.114]
        assert result.to_array().mean(axis=(0, 1)) @ luma == pytest.approx(
            np.dot(color, luma), abs=16
        )


def test_and_do_without_a_dither():
    patches = np.uint8([[[0, 0, 255], [255, 0, 0], [0, 255, 0], [255, 255, 0]]])
    result = quantize(patches, palette="#000,#555,#aaa,#fff", dither="none")
    assert result.indices.tolist() == [[0, 1, 2, 3]]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 16},
        {"k": 16, "dither": "diffusion"},
        {"k": 40, "tune": "mse"},
        {"palette": "#123456,#fedcba"},
        {"k": 9, "keep": ["#123456"]},
        {"quality": 40},
    ],
)
@pytest.mark.parametrize(
    "pixels", [photo(), soft_disc(), pictures.text(), noise(4, 4, 3)], ids=range(4)
)
def test_bits_keeps_every_entry_on_its_grid(pixels, options):
    red, green, blue = quantize(pixels, bits=565, **options).palette[:, :3].T
    for channel, depth in ((red, 5), (green, 6), (blue, 5)):
        assert np.array_equal(channel, channel >> 8 - depth << 8 - depth | channel >> depth)


def test_designing_for_a_grid_beats_rounding_to_it():
    pixels = photo(150, 100)
    rounded = (quantize(pixels, 32, tune="mse").palette / 17).round().astype(np.uint8) * 17
    designed = quantize(pixels, 32, tune="mse", bits=444)
    assert len(np.unique(designed.palette, axis=0)) >= 30
    assert designed.report["wcss"] <= quantize(pixels, palette=rounded, tune="mse").report["wcss"]


@pytest.mark.parametrize("entry", ["3", "#ff00ff", "magenta"])
def test_a_given_entry_can_be_the_transparent_one(entry):
    given = [f"#{n:x}{n:x}{n:x}" for n in range(16)]
    given[3] = "#f0f"
    run(
        "compress",
        put("a.png", soft_disc()),
        "--palette",
        ",".join(given),
        "--transparent",
        entry,
        "-o",
        "b.png",
    )
    chunks = chunks_of(Path("b.png").read_bytes())
    assert (chunks["IHDR"][8], chunks["tRNS"], chunks["PLTE"][9:12]) == (
        4,
        b"\xff\xff\xff\0",
        b"\xff\0\xff",
    )
    assert np.array_equal(np.array(Image.open("b.png")) == 3, soft_disc()[..., 3] < 128)


@pytest.mark.parametrize(
    "options",
    [
        "--transparent 0",
        "--palette red --transparent 1",
        "--palette red --transparent blue",
        "--bits 999",
    ],
)
def test_wrong_panel_options_are_named(options):
    assert refusal("compress", put("a.png", photo()), *options.split(), code=2)


def test_nearest_keeps_pixel_art_as_it_is():
    art = noise(5, 7, 4, top=2) * 255
    run(
        "compress",
        put("a.png", art),
        "--resize",
        "21x",
        "--resize-filter",
        "nearest",
        "-o",
        "b.png",
    )
    assert np.array_equal(shown("b.png", "RGBA"), art.repeat(3, 0).repeat(3, 1))


@pytest.mark.parametrize("picture", [pictures.chart, pictures.text])
def test_without_k_a_drawing_gets_only_the_colours_that_it_needs(picture):
    (needed,) = records("compress", put("a.png", picture()))
    (asked,) = records("compress", "a.png", "-k", 256, "-o", "all.png")
    assert needed["output"] == "a-k256.png" and needed["k"] < 200 < asked["k"]
    assert needed["output_bytes"] < 0.95 * asked["output_bytes"] and score(picture()) > 90


def test_a_soft_shadow_is_smooth():
    pixels = pictures.shadow()
    soft = (pixels[..., 3] > 0) & (pixels[..., 3] < 255)
    assert abs(quantize(pixels).to_array()[soft][:, 3].astype(int) - pixels[soft][:, 3]).mean() < 1


def test_a_bundles_own_dither_makes_it_smaller_for_the_same_score():
    pixels = pictures.photo()
    own, other = quantize(pixels, format="kmq"), quantize(pixels)
    scores = [scored(pixels[None], one.to_array()[None]) for one in (own, other)]
    assert len(own.to_bytes()) < 0.92 * len(other.to_bytes("kmq")) and scores[0] > scores[1] - 1


def test_a_coarse_grid_turns_beige_neither_pink_nor_cyan():
    pixels = noise(64, 96, 3)  # which puts every colour of the grid in the palette
    pixels[:, 32:] = 225, 215, 190
    red, green, _ = quantize(pixels, bits=222, dither="none").to_array()[32, 64]
    assert red == green == 255
