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
from kmquant.model import F32Array, F64Array, I64Array, IndexedImage, U8Array, pack, unpack
from kmquant.palette.entries import Palette, keys_of, tidied

_Places = tuple[I64Array, I64Array]  # the rows and the columns of some pixels


def _errors(pixels: U8Array, shown: U8Array, space: Space) -> F64Array:
    """The squared error of each tile, in one row of tiles."""
    before, after = (space.points(unpack(pack(one).ravel())) for one in (pixels, shown))
    return np.asarray(np.square(after - before).reshape(TILE, -1, TILE * 4).sum(axis=(0, 2)))


def _nearest(analysis: Analysis, at: _Places, colors: U8Array, space: Space) -> U8Array:
    """The entries for some pixels, within the limits of those that are drawn."""
    pixels = analysis.pixels[at]
    nearest = mapping(Palette(colors, keys_of(())), space).nearest(pixels)
    if analysis.visibility is not None:
        mend(pixels, analysis.visibility[at], colors, nearest, limits(INK_LEEWAY, analysis.slack))
    return nearest


def _can_help(analysis: Analysis, image: IndexedImage, spots: F32Array, space: Space) -> bool:
    """Whether each failing tile would pass, if its excess shrank as its error does."""
    tiles_at = (spots > 1).nonzero()
    at = pixels_at(tiles_at, analysis.pixels.shape)
    pixels = analysis.pixels[at]
    before = _errors(pixels, image.colors[image.frames[0][at]], space)
    after = _errors(pixels, image.colors[_nearest(analysis, at, image.colors, space)], space)
    return bool((np.square(spots[tiles_at]) * after <= tuning.Mending.hope * before).all())


def retouched(
    analysis: Analysis, image: IndexedImage, spots: F32Array, space: Space
) -> IndexedImage | None:
    """The image with no error traded for bytes around its `spots`, which are by tile.

    None if a spot would fail all the same, because the palette lacks its colour.
    """
    if not _can_help(analysis, image, spots, space):
        return None
    tiles_at = grown(spots > tuning.Mending.least_excess, down=1, across=1).nonzero()
    at = pixels_at(tiles_at, analysis.pixels.shape)
    frames = image.frames.copy()
    frames[0][at] = _nearest(analysis, at, image.colors, space)
    return tidied(replace(image, frames=frames), keys_of(()))
