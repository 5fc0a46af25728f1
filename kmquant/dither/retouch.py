"""Spends bits on a result's worst spots alone: there each pixel takes its nearest entry."""

from dataclasses import replace

import numpy as np

from kmquant import tuning
from kmquant.analysis.drawn import INK_LEEWAY, limits
from kmquant.analysis.emphasis import pixels_at
from kmquant.analysis.stats import Analysis
from kmquant.color.space import Space
from kmquant.dither.mapping import mapping
from kmquant.kernels.drawn import mend
from kmquant.kernels.measure import TILE
from kmquant.maps import grown
from kmquant.model import F32Array, F64Array, IndexedImage, U8Array, pack, unpack
from kmquant.palette.entries import Palette, keys_of, tidied


def _errors(pixels: U8Array, shown: U8Array, space: Space) -> F64Array:
    """The squared error of each tile, in one row of tiles."""
    before, after = (space.points(unpack(pack(one).ravel())) for one in (pixels, shown))
    return np.asarray(np.square(after - before).reshape(TILE, -1, TILE * 4).sum(axis=(0, 2)))


def retouched(
    analysis: Analysis, image: IndexedImage, spots: F32Array, space: Space
) -> IndexedImage | None:
    """The image with no error traded for bytes around its `spots`, which are by tile.

    None if a spot would fail all the same, because the palette lacks its colour.
    """
    tiles_at = grown(spots > tuning.Mending.least_excess, down=1, across=1).nonzero()
    at = pixels_at(tiles_at, analysis.pixels.shape)
    pixels = analysis.pixels[at]
    nearest = mapping(Palette(image.colors, keys_of(())), space).nearest(pixels)
    if analysis.visibility is not None:
        allowed = limits(INK_LEEWAY, analysis.slack)
        mend(pixels, analysis.visibility[at], image.colors, nearest, allowed)
    before = _errors(pixels, image.colors[image.frames[0][at]], space)
    after = _errors(pixels, image.colors[nearest], space)
    excess = spots[tiles_at]
    if ((excess > 1) & (excess * excess * after > tuning.Mending.hope * before)).any():
        return None
    frames = image.frames.copy()
    frames[0][at] = nearest
    return tidied(replace(image, frames=frames), keys_of(()))
