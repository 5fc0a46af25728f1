"""gamut.c, against mixes that are found the slow way."""

from itertools import combinations

import numpy as np
import pytest
from helpers import noise

from kmquant.palette.gamut import AXES, gamut_of

pytestmark = pytest.mark.usefixtures("each_path")


def opaque(*shape, seed=0):
    return noise(*shape, 4, seed=seed) | np.uint8([0, 0, 0, 255])


def nearest_mix(point, entries):
    """Every corner of the mixes at a luma lies between two entries, and every side between two."""
    luma = np.clip(point[0], entries[:, 0].min(), entries[:, 0].max())
    corners = [
        a + (b - a) * (luma - a[0]) / (b[0] - a[0])
        for a, b in combinations(entries[entries[:, 0].argsort()], 2)
        if a[0] <= luma <= b[0]
    ]
    hues = np.array(corners)[:, 1:] - point[1:]
    angles = np.sort(np.arctan2(*hues.T))
    if np.diff(angles, append=angles[0] + 2 * np.pi).max() < np.pi:  # they surround it
        return np.array([luma, *point[1:]])
    shares = np.linspace(0, 1, 400)[:, None, None, None]
    mixes = (hues[:, None] * shares + hues * (1 - shares)).reshape(-1, 2)
    return np.array([luma, *(point[1:] + mixes[np.hypot(*mixes.T).argmin()])])


@pytest.mark.parametrize("k", [2, 3, 6])
def test_a_colour_moves_to_the_nearest_mix_of_its_luma(k):
    entries, colors = opaque(k, seed=k), opaque(200)
    points = AXES.points(entries)[:, :3]
    expected = np.array([nearest_mix(each, points) for each in AXES.points(colors)[:, :3]])
    gamut_of(entries, np.zeros(k, bool), None).fit(colors)
    errors = abs(AXES.points(colors)[:, :3] - expected)
    assert errors[:, 0].max() < 0.6 and errors.mean() < 0.6 and np.quantile(errors, 0.98) < 3


def test_what_can_be_mixed_or_is_not_opaque_stays_as_it_is():
    cube = np.uint8([[r, g, b, 255] for r in (0, 255) for g in (0, 255) for b in (0, 255)])
    colors = noise(500, 4, top=200) + np.uint8([28, 28, 28, 55])
    colors[::2, 3] = 255
    fitted = colors.copy()
    gamut_of(cube, np.ptp(cube[:, :3], axis=1) == 0, None).fit(fitted)
    assert np.array_equal(fitted, colors)
    gamut_of(cube[[0, -1]], np.ones(2, bool), None).fit(fitted)
    assert np.array_equal(fitted[1::2], colors[1::2]) and not np.ptp(fitted[::2, :3], axis=1).any()


def test_a_grey_takes_the_tint_of_the_palettes_greys_and_a_colour_does_not():
    entries = np.uint8([[0, 0, 10, 255], [240, 240, 250, 255], [255, 0, 0, 255], [0, 200, 0, 255]])
    colors = np.uint8([[101, 101, 101], [130, 100, 70]])
    gamut_of(entries, np.array([True, True, False, False]), None).fit(colors)
    assert colors.tolist() == [[100, 100, 110], [130, 100, 70]]
