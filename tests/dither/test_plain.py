"""The plain dithers, on palettes that cannot mix every colour."""

import numpy as np
import pytest
from helpers import photo
from inputs import score

from kmquant import quantize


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
