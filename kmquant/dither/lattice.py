"""Truecolour whose samples are multiples of one step: the way between 256 colours and lossless.

Rounding a prediction's residual would be a twentieth smaller. But multiples stay multiples when a
picture is cropped, turned, drawn on or saved by another program. So we can tell our own result from
its pixels alone, and never round it a second time.
"""

import numpy as np

from kmquant import tuning
from kmquant.analysis.drawn import limits
from kmquant.analysis.stats import Analysis
from kmquant.kernels.lattice import Lattice, round_to_lattice
from kmquant.kernels.measure import TILE
from kmquant.machine import each_band
from kmquant.model import OPAQUE, U8Array, distinct, pack, unpack
from kmquant.recipe import Recipe

MOST_STEP = 32
_RUN_UP = 8  # rows above a band that are dithered and thrown away, so that no seam shows
_SAMPLES = 1 << 14


def on_lattice(analysis: Analysis, step: int, recipe: Recipe) -> U8Array:
    """The analysed picture as H x W x C pixels that are mostly multiples of `step`."""
    pixels = analysis.pixels
    levels = analysis.levels
    visibility = analysis.visibility
    strength = tuning.Truecolor.strength * recipe.dither_strength * recipe.dither.mixes
    lattice = Lattice(
        step,
        strength,
        tuning.Truecolor.pull,
        tuning.Truecolor.brightness,
        tuning.Truecolor.long_run,
        tuning.Truecolor.smooth_level,
    )
    leeway = min(step / tuning.Truecolor.drawn_step, recipe.leeway or 1)
    allowed = limits(leeway, analysis.slack, margin=0.9)
    flats = analysis.stats.flats.solid(pixels[..., 0].size).keys
    out: U8Array = np.empty_like(pixels)

    def fill(rows: slice) -> None:
        seen = slice(max(rows.start - _RUN_UP, 0), rows.stop)
        drawn = None if visibility is None else visibility[seen]
        band = round_to_lattice(
            pixels[seen], levels[seen.start // TILE :], drawn, flats, lattice, allowed
        )
        out[rows] = band[rows.start - seen.start :]

    each_band(fill, pixels.shape)
    return out


def is_on_lattice(frame: U8Array) -> bool:
    """Whether an H x W x C frame came from `on_lattice`, even if part has been edited since."""
    pixels = frame.reshape(-1, frame.shape[2])
    every = len(pixels) // _SAMPLES | 1
    own = pixels[1::every].T.astype(np.int16, order="C")
    before = pixels[:-1:every].T.astype(np.int16, order="C")
    # Runs and gentle slopes are left as they are, so only a pixel that stands apart tells anything.
    stands_apart = abs(own - before)[:3].max(axis=0) >= tuning.Truecolor.least_known_step
    keys = pack(pixels[1::every][stands_apart])
    keys = keys[keys != 0]
    # Greys and pure hues are often multiples by chance. Two different levels seldom are.
    low, middle, high = np.sort(unpack(keys)[:, :3], axis=1).T
    darker = np.where(low > 0, low, middle)
    lighter = np.where(high < OPAQUE, high, middle)
    telling = keys[(darker > 0) & (darker < lighter) & (lighter < OPAQUE)]
    # All three levels must be multiples of one step, and 255 counts as a multiple of any.
    divisors = np.gcd.reduce(unpack(telling)[:, :3] % OPAQUE, axis=1)
    counts = np.bincount(divisors, minlength=256)
    step = max(
        range(tuning.Truecolor.least_known_step, MOST_STEP + 1),
        key=lambda step: counts[::step].sum(),
    )
    fitting = telling[divisors % step == 0]
    return (
        len(fitting) > tuning.Truecolor.least_share * len(telling)
        and len(distinct(fitting)) >= tuning.Truecolor.least_colors
    )
