"""Rounding to multiples of a step, and recognizing the result."""

import numpy as np
import pytest
from helpers import (
    noise,
    photo,
)
from inputs import LIMITS, RECIPE, analysed

from kmquant.dither.lattice import is_on_lattice, on_lattice
from kmquant.kernels.lattice import Lattice, round_to_lattice
from tools import pictures


@pytest.mark.parametrize("name", ["photo", "portrait", "chart", "text", "shadow", "gradient"])
def test_only_our_own_rounding_is_recognized(name):
    assert not is_on_lattice(getattr(pictures, name)())


def test_rounding_keeps_alpha_grounds_and_greys():
    pixels = pictures.shadow()
    pixels[100:120, 120:280, :3] = noise(20, 160, 1)
    result = on_lattice(analysed(pixels), 9, RECIPE)
    assert is_on_lattice(result) and np.array_equal(result[..., 3], pixels[..., 3])
    assert (result[50:70, 60:340, :3] == 240).all()
    assert not np.ptp(result[100:120, 120:280, :3], axis=2).any()


def test_the_lattice_kernel_is_plain_error_diffusion(each_path):
    pixels, step = photo(24, 16) | np.array([1, 0, 0], "u1"), 8
    pixels[..., 1] &= 254  # so that no pixel is grey
    lattice = Lattice(step, 0.5, (0, 0, 0), (0.25, 0, 0.125), 99, 1)
    errors, expected = np.zeros((17, 26, 3)), pixels.copy()
    for y, x in np.ndindex(16, 24):
        wanted, dimmed = pixels[y, x] + errors[y, x + 1], 0
        for channel in (2, 0, 1):
            value = np.clip(wanted[channel] + (dimmed if channel == 1 else 0), 0, 255)
            low = value // step * step
            expected[y, x, channel] = min((low, min(low + step, 255)), key=lambda v: abs(v - value))
            dimmed += (wanted[channel] - expected[y, x, channel]) * lattice.brightness[channel]
        error = (wanted - expected[y, x]) / 32
        errors[y, x + 2] += 7 * error
        errors[y + 1, x : x + 3] += np.outer([3, 5, 1], error)
    levels = np.full((4, 6), 2, "u1")
    rounded = round_to_lattice(pixels, levels, None, np.zeros(0, "u4"), lattice, LIMITS)
    assert np.array_equal(rounded, expected)


def test_a_clean_gradient_beside_a_photo_gets_no_specks():
    pixels = np.hstack([photo(200, 240), pictures.gradient()])
    result = on_lattice(analysed(pixels), 7, RECIPE)
    assert np.array_equal(result[:, 216:], pixels[:, 216:])
    assert is_on_lattice(result) and not is_on_lattice(pixels)
