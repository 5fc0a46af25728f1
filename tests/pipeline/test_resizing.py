"""Resizing keeps faint colours, and spreads no hidden ones."""

import numpy as np
import pytest
from helpers import noise, photo, put, run, shown, visible

from kmquant import quantize


def test_resize_keeps_faint_colours():
    assert quantize(np.full((9, 9, 4), (200, 100, 50, 20), np.uint8), resize=(4, 4)).report[
        "palette"
    ] == ["#c8643214"]


@pytest.mark.parametrize(
    ("resize", "shape"), [((30, 50), (50, 30)), ((48, None), (32, 48)), ((None, 16), (16, 24))]
)
def test_resize(resize, shape):
    assert quantize(photo(), 4, resize=resize).indices.shape == shape


def test_resize_does_not_bleed_hidden_colours():
    pixels = np.zeros((32, 32, 4), np.uint8)
    pixels[:, :15], pixels[:, 15:] = (0, 0, 255, 255), (255, 0, 0, 0)
    assert not visible(quantize(pixels, resize=(10, 10)).to_array())[..., 0].any()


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
