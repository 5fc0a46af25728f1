"""`--bits`, and the other options for panels."""

from pathlib import Path

import numpy as np
import pytest
from helpers import chunks_of, noise, photo, put, refusal, run, soft_disc
from PIL import Image

from kmquant import quantize
from tools import pictures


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


def test_a_coarse_grid_turns_beige_neither_pink_nor_cyan():
    pixels = noise(64, 96, 3)  # which puts every colour of the grid in the palette
    pixels[:, 32:] = 225, 215, 190
    red, green, _ = quantize(pixels, bits=222, dither="none").to_array()[32, 64]
    assert red == green == 255


@pytest.mark.parametrize("format", ["png", "bmp", "gif"])
def test_the_default_dither_leaves_no_stripes_of_colour_in_a_grey_gradient(format):
    pixels = np.tile(np.linspace(20, 100, 320).astype(np.uint8)[None, :, None], (120, 1, 3))
    errors = quantize(pixels, bits=565, format=format).to_array() - pixels.astype(float)
    from_afar = errors.mean(axis=0).reshape(-1, 4, 3).mean(axis=1)
    assert np.sqrt(np.square(np.diff(from_afar, axis=0)).mean()) < 0.6


def test_pixel_art_is_only_rounded_to_the_grid():
    numbers = noise(32, 32, top=12)
    indices = quantize(noise(12, 3, seed=1)[numbers], bits=333).indices
    assert all(len(np.unique(indices[numbers == number])) == 1 for number in range(12))
