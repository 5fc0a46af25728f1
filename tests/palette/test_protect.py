"""A small area of a clip keeps its hue, though one palette serves all of the frames."""

import cv2
import numpy as np
import pytest
from helpers import frames_of, noise, photo

from kmquant import quantize

SIDE = 5
#: Olives, ochres and reds that lie just off the browns of the photo, too near to pass for accents.
COLORS = [
    (120, 110, 60),
    (90, 70, 20),
    (200, 170, 100),
    (170, 130, 50),
    (150, 80, 80),
    (160, 60, 60),
]


def clip_with_spot(color):
    """A pan across a photo, with a small, grainy square that moves; and where that is."""
    ground = photo(520, 320)
    frames = np.array([ground[:, 4 * step : 4 * step + 480] for step in range(8)])
    spots = [
        np.s_[step, 150 : 150 + SIDE, 9 * step + 60 : 9 * step + 60 + SIDE] for step in range(8)
    ]
    for seed, spot in enumerate(spots):
        frames[spot] = color + noise(SIDE, SIDE, 1, top=9, seed=seed)
    return frames, spots


def mean_lab(pixels):
    mean = pixels[..., :3].mean(axis=(0, 1), keepdims=True, dtype=np.float32)
    return cv2.cvtColor(mean / 255, cv2.COLOR_RGB2Lab)


def spot_error(color, format):
    """The CIELAB distance by which the square's colour changes, on average over the frames."""
    frames, spots = clip_with_spot(color)
    shown = frames_of(quantize(frames, fps=10, format=format).to_bytes())[0]
    return np.mean([np.linalg.norm(mean_lab(shown[at]) - mean_lab(frames[at])) for at in spots])


@pytest.mark.parametrize("format", ["gif", "png"])
def test_a_small_moving_spot_keeps_its_hue(format):
    assert np.mean([spot_error(color, format) for color in COLORS]) < 2
