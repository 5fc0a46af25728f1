"""The one colour under alpha 0, and a nine-patch's frame."""

import numpy as np
import pytest
from helpers import (
    photo,
)

from kmquant import quantize


def nine_patch():
    pixels = np.pad(
        np.dstack([photo(80, 50) // 5, np.full((50, 80), 255, "u1")]), [(1, 1), (1, 1), (0, 0)]
    )
    pixels[0, 40] = pixels[20:22, 0] = pixels[-1, 10:70] = (0, 0, 0, 255)
    pixels[-1, 1:3] = (255, 0, 0, 255)
    return pixels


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
