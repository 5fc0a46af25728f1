"""How much an error shows in text, lines and panels, and so how far their colours may move."""

from functools import lru_cache

import numpy as np

from kmquant.kernels.drawn import SOLID, STROKE, Limits, Sight, parts, pixel_visibility
from kmquant.model import U8Array
from kmquant.tuning import PosterTuning, Tuning

_ALIKE = 6  # levels between neighbours of one colour, where there is no noise
_NOISE_REACH = 2  # multiples of the noise that a pixel may lie from its colour
_PEN_TEXTURE = 24  # levels
_SOLID_SUPPORT = 7  # like neighbours, of eight
_STANDS_OUT = 5  # of eight pixels a little further off, those that a stroke differs from
_LONG_RUN = 14  # equal pixels in a row: longer than the stem of a letter
_FLARE = 20  # levels that are added to lumas before they are compared
# The most levels that an ink or an anti-aliased edge may move, or that a grey's channels may part.
_INK, _EDGE, _TINT = 12, 40, 9
#: The leeway at which a result is no longer visually lossless, but still keeps every ink.
INK_LEEWAY = 2.0


def alike(noise: int) -> int:
    """The most levels between two pixels of one colour, in a drawing with this much noise."""
    return _ALIKE + _NOISE_REACH * noise


@lru_cache(maxsize=4)
def _sight(tuning: Tuning, noise: int) -> Sight:
    sight = Sight(alike=alike(noise), long_run=_LONG_RUN, solid=_SOLID_SUPPORT, stroke=_STANDS_OUT)
    short = tuning.dot_visibility, tuning.stem_visibility, tuning.patch_visibility
    np.asarray(sight.by_support)[:] = [
        np.interp(range(9), (0, 2, 8), short),
        np.interp(range(9), (2, 8), (tuning.line_visibility, 1)),
    ]
    own, around = np.mgrid[4:256:8, 4:256:8]
    dimmed = np.minimum(np.square((own + _FLARE) / (around + _FLARE)), 1)  # light adds linearly
    masked = 1 + np.maximum(abs(own - around) - 8, 0) / tuning.masking_contrast
    dark_ground = 1 + tuning.dark_boost * np.interp(around, (0, 40, 70, 130), (0, 1, 1, 0))
    np.asarray(sight.by_light)[:] = 255 * dimmed / masked * dark_ground
    return sight


def visibility(frame: U8Array, drawn: U8Array, noise: int, tuning: Tuning) -> U8Array:
    """H x W: how much an error shows at each pixel of an H x W x C frame's `drawn` tiles.

    It runs from 4 to 255, and is 0 outside those tiles. It also says whether the pixel is of
    an edge, a stroke or something solid, which `kernels.drawn.parts` reads.
    """
    return pixel_visibility(frame, drawn, _sight(tuning, noise))


def weights(tuning: Tuning) -> U8Array:
    """How much a drawn pixel counts in the palette, by its `visibility`."""
    shares = np.arange(256) / 255
    linear = tuning.linear_weight
    return np.ceil(255 * shares * (linear + (1 - linear) * shares)).clip(0, 255).astype(np.uint8)


def poster_weights(tuning: PosterTuning, noise: int) -> tuple[U8Array, int]:
    """The same in a poster; and the weight of a pixel that is not drawn.

    Its few entries should go to inks, and not to their blends or to the shading of noisy paper.
    """
    shares = np.full(4, tuning.edge_weight)
    shares[STROKE], shares[SOLID] = 1, tuning.solid_weight
    by_part = np.rint(255 * shares).astype(np.uint8)
    plain = tuning.noisy_weight if noise else tuning.solid_weight
    return by_part[parts(np.arange(256, dtype=np.uint8))], round(255 * plain)


def slack(noise: int, *, photographed: bool) -> int:
    """The levels by which a drawn pixel may always move, as they are no part of its colour.

    A real pen varies far more than the paper does, so it need only stay apart from other pens.
    """
    return _NOISE_REACH * noise + (_PEN_TEXTURE if photographed else 0)


def limits(tuning: Tuning, leeway: float, slack: int, margin: float = 1) -> Limits:
    """How far drawn pixels may move. A `leeway` of 1 is visually lossless; `margin` scales all."""
    looser = max(leeway / INK_LEEWAY, 1)
    return Limits(
        seen=(tuning.spot_tolerance * leeway + slack) * margin,
        ink=(_INK * looser + slack) * margin,
        edge=(_EDGE * looser + slack) * margin,
        tint=(_TINT * looser + slack) * margin,
        thin_colour=tuning.thin_color,
        wide_colour=tuning.wide_color,
    )
