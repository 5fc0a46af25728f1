"""How pictures look: bands of bytes and score, and the faults that scores miss."""

import json

import numpy as np
import pytest
from helpers import SAMPLES, photo, put, records, shown
from PIL import Image, ImageDraw, ImageFont

from kmquant import machine, quantize
from kmquant.metrics.ssimulacra2 import score as ssimulacra2
from tools import bands, pictures

BANDS = json.loads(bands.BANDS.read_text())


@pytest.mark.parametrize("name", bands.CASES)
def test_bytes_and_score_stay_in_their_bands(name):
    """After a deliberate change, `make bands` renews them."""
    (size, score), band = bands.measure(name, "."), BANDS[name]
    assert band["bytes"][0] <= size <= band["bytes"][1]
    assert band["score"][0] <= score <= band["score"][1]


def errors(pixels, **options):
    return quantize(pixels, **options).to_array().astype(float) - pixels


def test_no_seam_shows_where_bands_of_rows_meet():
    """A dither that starts cold lays a row of plain bands, with no specks, across a gradient."""
    pixels = pictures.gradient(1400, 1600)
    indices = quantize(pixels, 48).indices
    specks = (indices[:, 1:] != indices[:, :-1]).mean(axis=1)
    seams = [rows.start for rows in machine.bands(1600, 1400)[1:]]
    assert seams
    for row in seams:
        assert specks[row] > 0.85 * np.median(specks[row - 12 : row + 12])


@pytest.mark.parametrize("grain", [0.7, 1.5])
def test_a_sky_has_no_streaks(grain):
    """Copied runs would leave errors that last along a row, where plain diffusion's cancel.

    The dither measures 2.1, at which streaks are faint when enlarged four times. Stronger diffusion
    costs 4% in bytes and still gives 2.04, so the limit is not 1.9.
    """
    pixels = pictures.photo()
    noise = np.random.default_rng(0).normal(0, grain, (200, 600, 1))
    pixels[:200] = (pictures.gradient(600, 200) + noise).round()

    def lasting(**options):
        return errors(pixels, **options)[:192, :592].reshape(192, -1, 8, 3).mean(axis=2).std()

    assert lasting() < 2.15 * lasting(palette=quantize(pixels).palette, dither="diffusion")


@pytest.mark.parametrize("format", ["png", "gif", "webp"])
@pytest.mark.parametrize("options", [[], ["--shared-palette"]])
def test_an_animation_on_a_full_palette_stores_only_what_moves(format, options):
    frames = np.stack([photo(192, 128)] * 8)
    for number, frame in enumerate(frames):  # opposite corners, so that a box saves nothing
        frame[:6, 6 * number : 6 * number + 6] = frame[-6:, -6 * number - 7 : -6 * number - 1] = 255
    rest = [Image.fromarray(frame) for frame in frames[1:]]
    put("in/a.png", frames[0], save_all=True, append_images=rest, duration=50)
    put("in/b.png", frames[0])
    moving, still = records("compress", "in", "-o", "out", "--format", format, *options)
    assert moving["output_bytes"] < 1.6 * still["output_bytes"]


@pytest.mark.parametrize("options", [{}, {"quality": 70}])
def test_the_edges_of_grey_text_take_no_tint_from_other_inks(options):
    image = Image.new("RGB", (500, 300), "white")
    for line in range(14):
        ink = "#555555" if line % 5 == 0 else ("#1f77b4", "#21918c", "#8c564b")[line % 3]
        words, font = "Quarterly report, draft 7", ImageFont.load_default(11 + line)
        ImageDraw.Draw(image).text((9, 20 * line), words, ink, font)
    pixels = np.array(image)
    result = quantize(pixels, **options).to_array()
    assert np.ptp(result[np.ptp(pixels, axis=2) == 0], axis=1).max() <= 9


def test_a_photo_on_a_plain_ground_still_fits_a_small_size():
    pixels = np.pad(
        shown(SAMPLES / "astronaut.jpg")[:256], [(40, 40), (40, 40), (0, 0)], constant_values=255
    )
    assert len(quantize(pixels, max_bytes=11_000).to_bytes()) <= 11_000


def test_a_gentle_gradient_gets_the_colours_that_keep_it_from_banding():
    y, x = np.mgrid[:256, :256] / 255
    pixels = np.dstack([150 + 25 * x + 9 * y, 190 + 22 * x * x + 14 * y, 232 + 9 * x - 20 * y * y])
    pixels = np.pad(pixels.round().astype(np.uint8), [(20, 20), (20, 20), (0, 0)])
    assert ssimulacra2(pixels, quantize(pixels).to_array()) > 89
