"""The colours of pens on white paper, and how far apart two pens are.

A pen is known by the light that it takes from each channel. How much it takes changes with pressure
and focus, and a JPEG drains the colour of a thin stroke, but its hue stays.
"""

import numpy as np

from kmquant import tuning
from kmquant.model import F64Array, Mask, U8Array

PAPER = np.array([255, 255, 255], np.uint8)


def _hues(taken: F64Array) -> F64Array:
    """N x 2: the angle is the hue, and the length is the saturation, up to about 0.8."""
    red, green, blue = taken.T
    length = np.maximum(np.sqrt(red * red + green * green + blue * blue), 1e-9)
    across = (red - green) / np.sqrt(2)
    down = (red + green - 2 * blue) / np.sqrt(6)
    return np.column_stack([across / length, down / length])


def _saturations(hues: F64Array) -> F64Array:
    return np.asarray(np.sqrt(np.square(hues).sum(axis=1, keepdims=True)))


def greyest_between(taken: F64Array, other: F64Array) -> F64Array:
    """The light that is `taken`, moved towards the `other` as far as that explains its hue away."""
    hues = _hues(taken)
    step = _hues(other) - hues
    share = -(hues * step).sum(axis=1) / np.maximum(np.square(step).sum(axis=1), 1e-9)
    share = np.clip(share, 0, 1)[:, None]
    left = _saturations(hues + share * step)
    share *= (
        tuning.PenColors.half_vivid
        * tuning.PenColors.half_vivid
        / (tuning.PenColors.half_vivid * tuning.PenColors.half_vivid + left * left)
    )
    return np.asarray(taken + share * (other - taken))


def places(taken: F64Array, strength: F64Array) -> F64Array:
    """N x 3 points for marks that take light in these RGB proportions, with a strength up to 1."""
    hues = _hues(taken)
    saturation = _saturations(hues)
    on_ring = (
        hues
        * tuning.PenColors.ring
        * saturation
        / (np.square(saturation) + tuning.PenColors.half_vivid**2)
    )
    return np.column_stack([on_ring, tuning.PenColors.strength * np.sqrt(strength)])


def places_of(colors: U8Array) -> F64Array:
    """The same for RGB colours on white."""
    taken = 1 - colors / 255
    return places(taken, taken.max(axis=1))


def light_of(colors: F64Array) -> F64Array:
    """About the luminance of RGB from 0 to 1. A power of 2 rounds alike everywhere, unlike 2.2."""
    return np.asarray((np.square(colors) * (0.2126, 0.7152, 0.0722)).sum(axis=-1))


def are_tints(colors: U8Array) -> Mask:
    """Whether each RGB colour is too light to write with, as a highlighter's is."""
    return light_of(colors / 255) > tuning.PenColors.pen_or_tint


def _vivid(taken: F64Array) -> F64Array:
    """The same hues, with 1 for the channel that loses most."""
    most = np.maximum(taken.max(axis=1, keepdims=True), 1e-9)
    least = taken.min(axis=1, keepdims=True)
    grey = tuning.PenColors.drained * np.maximum(least, 0) / most
    colored = grey + (1 - grey) * (taken - least) / np.maximum(most - least, 1e-9)
    return np.where(_saturations(_hues(taken)) < tuning.PenColors.grey, 1, colored)


def _as_levels(colors: F64Array) -> U8Array:
    return np.asarray(np.rint(255 * colors), np.uint8)


def as_on_paper(given: F64Array) -> F64Array:
    """What ink would take, for chalks that give this light. White turns black, and hues stay."""
    return np.asarray(given.max(axis=1, keepdims=True) + given.min(axis=1, keepdims=True) - given)


def as_pens(taken: F64Array, is_faint: Mask) -> U8Array:
    """RGB for pens that take light in these proportions, dark enough to read."""
    colors = (
        1
        - _vivid(taken)
        * np.where(is_faint, tuning.PenColors.faint_pen, tuning.PenColors.full_pen)[:, None]
    )
    too_light = np.maximum(light_of(colors) / tuning.PenColors.lightest_pen, 1)
    return _as_levels(colors / np.sqrt(too_light)[:, None])


def as_tints(taken: F64Array) -> U8Array:
    """RGB for tints that take this much light, or as nearly as lets them and their writing show."""
    strengths = np.arange(256) / 255
    ramps = 1 - _vivid(taken)[:, None] * strengths[:, None]
    light = light_of(ramps)
    suits = (light >= tuning.PenColors.darkest_tint) & (light <= tuning.PenColors.lightest_tint)
    changes = abs(strengths - taken.max(axis=1, keepdims=True))
    return _as_levels(ramps[np.arange(len(taken)), np.where(suits, changes, np.inf).argmin(axis=1)])
