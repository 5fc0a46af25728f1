"""How much an error shows in text, lines and panels, and so how far their colours may move."""

from functools import lru_cache

import numpy as np

from kmquant import tuning
from kmquant.kernels.drawn import SOLID, STROKE, Limits, Sight, parts, pixel_visibility
from kmquant.model import U8Array

#: The leeway at which a result is no longer visually lossless, but still keeps every ink.
INK_LEEWAY = 2.0


def alike(noise: int) -> int:
    """The most levels between two pixels of one colour, in a drawing with this much noise."""
    return tuning.Sight.alike + tuning.Sight.noise_reach * noise


@lru_cache(maxsize=4)
def _sight(noise: int, *, dense: bool) -> Sight:
    sight = Sight(
        alike=alike(noise),
        long_run=tuning.Sight.long_run,
        solid=tuning.Sight.solid_support,
        stroke=tuning.Sight.stands_out,
    )
    sizes = tuning.Dense if dense else tuning.Sight
    short = sizes.dot_visibility, sizes.stem_visibility, sizes.patch_visibility
    np.asarray(sight.by_support)[:] = [
        np.interp(range(9), (0, 2, 8), short),
        np.interp(range(9), (2, 8), (sizes.line_visibility, 1)),
    ]
    own, around = np.mgrid[4:256:8, 4:256:8]
    dimmed = np.minimum(
        np.square((own + tuning.Sight.flare) / (around + tuning.Sight.flare)), 1
    )  # light adds linearly
    masked = 1 + np.maximum(abs(own - around) - 8, 0) / tuning.Sight.masking_contrast
    dark_ground = 1 + tuning.Sight.dark_boost * np.interp(around, (0, 40, 70, 130), (0, 1, 1, 0))
    np.asarray(sight.by_light)[:] = 255 * dimmed / masked * dark_ground
    return sight


def visibility(frame: U8Array, drawn: U8Array, noise: int, *, dense: bool) -> U8Array:
    """H x W: how much an error shows at each pixel of an H x W x C frame's `drawn` tiles.

    It runs from 4 to 255, and is 0 outside those tiles. It also says whether the pixel is of
    an edge, a stroke or something solid, which `kernels.drawn.parts` reads.
    """
    return pixel_visibility(frame, drawn, _sight(noise, dense=dense))


def weights() -> U8Array:
    """How much a drawn pixel counts in the palette, by its `visibility`."""
    shares = np.arange(256) / 255
    linear = tuning.Weights.linear_weight
    return np.ceil(255 * shares * (linear + (1 - linear) * shares)).clip(0, 255).astype(np.uint8)


def poster_weights(noise: int) -> tuple[U8Array, int]:
    """The same in a poster; and the weight of a pixel that is not drawn.

    Its few entries should go to inks, and not to their blends or to the shading of noisy paper.
    """
    shares = np.full(4, tuning.Poster.edge_weight)
    shares[STROKE] = 1
    shares[SOLID] = tuning.Poster.solid_weight
    by_part = np.rint(255 * shares).astype(np.uint8)
    plain = tuning.Poster.noisy_weight if noise else tuning.Poster.solid_weight
    return by_part[parts(np.arange(256, dtype=np.uint8))], round(255 * plain)


def slack(noise: int, *, photographed: bool) -> int:
    """The levels by which a drawn pixel may always move, as they are no part of its colour.

    A real pen varies far more than the paper does, so it need only stay apart from other pens.
    """
    return tuning.Sight.noise_reach * noise + (tuning.Sight.pen_texture if photographed else 0)


def limits(leeway: float, slack: int, margin: float = 1) -> Limits:
    """How far drawn pixels may move. A `leeway` of 1 is visually lossless; `margin` scales all."""
    looser = max(leeway / INK_LEEWAY, 1)
    return Limits(
        seen=(tuning.Sight.spot_tolerance * leeway + slack) * margin,
        ink=(tuning.Sight.ink_levels * looser + slack) * margin,
        edge=(tuning.Sight.edge_levels * looser + slack) * margin,
        faint_edge=(tuning.Sight.faint_edge_levels * looser + slack) * margin,
        by_contrast=tuning.Sight.levels_by_contrast * looser * margin,
        tint=(tuning.Sight.tint_levels * looser + slack) * margin,
        thin_colour=tuning.Sight.thin_color,
        wide_colour=tuning.Sight.wide_color,
    )
