"""Truecolour whose samples are multiples of one step: the way between 256 colours and lossless.

Rounding a prediction's residual would be a twentieth smaller. But multiples stay multiples when a
picture is cropped, turned, drawn on or saved by another program. So we can tell our own result from
its pixels alone, and never round it a second time.
"""

import numpy as np

from kmquant.analysis.drawn import limits
from kmquant.analysis.stats import Analysis
from kmquant.kernels.lattice import Lattice, round_to_lattice
from kmquant.machine import each_band
from kmquant.model import OPAQUE, U8Array, distinct, pack, unpack
from kmquant.recipe import Recipe

MOST_STEP = 32
_STRENGTH = 0.5
_PULL = (0.25, 0.08, 0.4)  # red, green and blue; the eye misses blue's errors most easily
_BRIGHTNESS = (0.3, 0, 0.1)
_LONG_RUN = 8
_DRAWN_STEP = 8  # at this step, text and lines may move as far as is just visually lossless
_RUN_UP = 8  # rows above a band that are dithered and thrown away, so that no seam shows
_SAMPLES = 1 << 14
_LEAST_KNOWN_STEP, _LEAST_SHARE, _LEAST_COLORS = 3, 0.45, 32


def on_lattice(analysis: Analysis, step: int, recipe: Recipe) -> U8Array:
    """The analysed picture as H x W x C pixels that are mostly multiples of `step`."""
    pixels, visibility = analysis.pixels, analysis.visibility
    strength = _STRENGTH * recipe.settings.dither_strength * recipe.dither.mixes
    lattice = Lattice(step, strength, _PULL, _BRIGHTNESS, _LONG_RUN)
    leeway = min(step / _DRAWN_STEP, recipe.leeway or 1)
    allowed = limits(recipe.tuning, leeway, analysis.slack, margin=0.9)
    flats = analysis.stats.flats.solid(pixels[..., 0].size).keys
    out: U8Array = np.empty_like(pixels)

    def fill(rows: slice) -> None:
        seen = slice(max(rows.start - _RUN_UP, 0), rows.stop)
        drawn = None if visibility is None else visibility[seen]
        band = round_to_lattice(pixels[seen], drawn, flats, lattice, allowed)
        out[rows] = band[rows.start - seen.start :]

    each_band(fill, pixels.shape)
    return out


def is_on_lattice(frame: U8Array) -> bool:
    """Whether an H x W x C frame came from `on_lattice`, even if part has been edited since."""
    pixels = frame.reshape(-1, frame.shape[2])
    every = len(pixels) // _SAMPLES | 1
    keys = pack(pixels[1::every])
    outside_runs = (keys != pack(pixels[:-1:every])) & (keys != 0)
    # Greys and pure hues are often multiples by chance. Two different levels seldom are.
    low, middle, high = np.sort(unpack(keys[outside_runs])[:, :3], axis=1).T
    darker, lighter = np.where(low > 0, low, middle), np.where(high < OPAQUE, high, middle)
    telling = keys[outside_runs][(darker > 0) & (darker < lighter) & (lighter < OPAQUE)]
    # All three levels must be multiples of one step, and 255 counts as a multiple of any.
    divisors = np.gcd.reduce(unpack(telling)[:, :3] % OPAQUE, axis=1)
    counts = np.bincount(divisors, minlength=256)
    step = max(range(_LEAST_KNOWN_STEP, MOST_STEP + 1), key=lambda step: counts[::step].sum())
    fitting = telling[divisors % step == 0]
    return len(fitting) > _LEAST_SHARE * len(telling) and len(distinct(fitting)) >= _LEAST_COLORS
