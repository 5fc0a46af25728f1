"""What each dither does for tone, gradients and bytes."""

import zlib
from typing import get_args

import numpy as np
import pytest
from helpers import (
    SAMPLES,
    photo,
    scored,
    shown,
)

from kmquant import quantize, recipe
from kmquant.metrics.ssimulacra2 import score as ssimulacra2
from kmquant.settings import Dither
from tools import pictures


def test_default_is_smaller_than_plain_diffusion_and_than_mse_at_the_same_score():
    pixels = shown(SAMPLES / "coffee.jpg")
    default, diffused, mse = (
        quantize(pixels, **o) for o in ({}, {"dither": "diffusion"}, {"tune": "mse"})
    )
    assert len(zlib.compress(default.indices)) < 0.85 * len(zlib.compress(diffused.indices))
    assert ssimulacra2(pixels, default.to_array()) > ssimulacra2(pixels, mse.to_array()) - 1
    assert len(default.to_bytes("png")) < 0.85 * len(mse.to_bytes("png"))


def test_a_slow_gradient_is_dithered_rather_than_banded():
    pixels = np.dstack([np.tile(np.linspace(0, 255, 2048), (64, 1)).astype(np.uint8)] * 3)

    def banding(dither):
        error = quantize(pixels, 24, dither=dither).to_array()[..., 0] - pixels[..., 0].astype(
            float
        )
        return error.reshape(64, -1, 4).mean(axis=(0, 2)).std()

    assert banding("auto") < 0.6 * banding("none")


@pytest.mark.parametrize("dither", ["auto", "diffusion", "ordered"])
@pytest.mark.parametrize("grey", [32, 64, 200])
def test_dither_keeps_tone(dither, grey):
    image = quantize(np.full((128, 128), grey, np.uint8), palette="#000,#fff", dither=dither)
    assert image.to_array().mean() == pytest.approx(grey, abs=3)


@pytest.mark.parametrize("options", [{"dither": "none"}, {"tune": "mse"}, {"dither_strength": 0}])
def test_dither_can_be_off(options):
    assert not quantize(
        np.full((16, 16), 64, np.uint8), palette="#000,#fff", **options
    ).indices.any()


def test_every_dither_has_a_row_that_gives_its_own_picture():
    assert tuple(recipe.DITHERS) == get_args(Dither)
    results = {quantize(photo(), 32, dither=name).to_bytes() for name in recipe.DITHERS}
    assert len(results) == len(recipe.DITHERS)


def test_a_soft_shadow_is_smooth():
    pixels = pictures.shadow()
    soft = (pixels[..., 3] > 0) & (pixels[..., 3] < 255)
    assert abs(quantize(pixels).to_array()[soft][:, 3].astype(int) - pixels[soft][:, 3]).mean() < 1


def test_a_bundles_own_dither_makes_it_smaller_for_the_same_score():
    pixels = pictures.photo()
    own, other = quantize(pixels, format="kmq"), quantize(pixels)
    scores = [scored(pixels[None], one.to_array()[None]) for one in (own, other)]
    assert len(own.to_bytes()) < 0.92 * len(other.to_bytes("kmq")) and scores[0] > scores[1] - 1
