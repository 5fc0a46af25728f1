"""From a picture and its palette to indices, in bands of rows on several threads."""

from collections.abc import Callable

import numpy as np

from kmquant.analysis.stats import Analysis
from kmquant.dither import plain, priced
from kmquant.dither.mapping import mapping
from kmquant.kernels.measure import TILE
from kmquant.machine import bands, in_threads
from kmquant.model import U8Array
from kmquant.palette.entries import Palette
from kmquant.recipe import Method, Recipe

# Rows above a band that are dithered and thrown away, so that its first row is like any other.
_RUN_UP = 2 * TILE


def _band_mapper(
    analysis: Analysis, palette: Palette, recipe: Recipe, method: Method
) -> Callable[[slice], U8Array]:
    """A function from some of the picture's rows to their indices."""
    pixels, table = analysis.pixels, mapping(palette, recipe.space)
    if method == "none":
        return lambda rows: table.nearest(pixels[rows])
    if method == "diffusion":
        return lambda rows: plain.diffused(table, palette, recipe, pixels[rows])
    if method == "ordered":
        return lambda rows: plain.ordered(table, palette, recipe, pixels[rows])
    levels, visibility = analysis.levels, analysis.visibility
    dither = priced.dither_for(table, palette, recipe)

    def with_run_up(rows: slice) -> U8Array:
        top = max(rows.start - _RUN_UP, 0)
        drawn = None if visibility is None else visibility[top:]
        return dither(pixels[top : rows.stop], levels[top // TILE :], drawn)[rows.start - top :]

    return with_run_up


def remap(analysis: Analysis, palette: Palette, recipe: Recipe) -> U8Array:
    """H x W indices into `palette` for the analysed picture, dithered as `recipe` says."""
    method: Method = "none" if palette.lossless else recipe.method
    if method == "priced" and recipe.coder == "lzw":
        from kmquant.dither import lzw

        return lzw.still(analysis, palette, recipe)
    mapper, shape = _band_mapper(analysis, palette, recipe, method), analysis.pixels.shape[:2]
    if method == "diffusion":  # in one piece: on a coarse palette, the joins of bands would show
        return mapper(slice(None))
    indices, pieces = np.empty(shape, np.uint8), bands(*shape)
    for rows, band in zip(pieces, in_threads(mapper, pieces), strict=True):
        indices[rows] = band
    return indices
