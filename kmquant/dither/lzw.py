"""GIF's dither, which weighs each pixel's error against the codes that LZW spends."""

import math
from typing import Literal

import numpy as np

from kmquant import tuning
from kmquant.analysis import texture
from kmquant.analysis.stats import Analysis
from kmquant.dither.mapping import mapping
from kmquant.kernels.motion import map_lzw
from kmquant.kernels.priced import Prices
from kmquant.model import U8Array
from kmquant.palette.entries import Palette
from kmquant.recipe import Recipe
from kmquant.settings import MAX_COLORS


def prices(palette: Palette, recipe: Recipe, frame: Literal["still", "opening", "later"]) -> Prices:
    """What a code is worth and how much error is passed on, at each texture level.

    They are for dithering to `palette` by `recipe`, whose rate weight scales the price. That is
    lower in a `frame` that is seen for longer: a still, or the one that opens a scene.
    """
    error = palette.error + tuning.Prices.invisible_error
    weight = recipe.rate_weight
    smooth, grainy = tuning.Motion.still_price if frame == "still" else tuning.Motion.price
    price = texture.blend(smooth * min(weight, 1), grainy * weight, tuning.Motion.knee)
    price[texture.DRAWN] = price[0] * tuning.Motion.drawn_share
    price *= (
        error if frame == "still" else round((MAX_COLORS / recipe.k) ** tuning.Motion.coarseness, 3)
    )
    result = Prices(
        spread=tuple(share / sum(tuning.Motion.spread) for share in tuning.Motion.spread),
        limit=tuning.Motion.error_limit * math.sqrt(error),
        per_cell=min(1 / (tuning.Diffusion.cell_width * math.sqrt(error)), 4),
    )
    np.asarray(result.price)[:] = price * (tuning.Motion.opening_share if frame == "opening" else 1)
    np.asarray(result.strength)[: texture.DRAWN] = tuning.Motion.strength * recipe.dither_strength
    return result


def still(analysis: Analysis, palette: Palette, recipe: Recipe) -> U8Array:
    """H x W indices into `palette` for the analysed still.

    It is dithered in one piece, since GIF codes it in one.
    """
    table = mapping(palette, recipe.space)
    whole = (slice(None), slice(None))
    pixels = analysis.pixels
    levels = analysis.levels
    return map_lzw(table, pixels, levels, prices(palette, recipe, "still"), whole, None, 0)[0]
