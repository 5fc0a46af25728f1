"""From a picture and its palette to indices, in bands of rows on several threads."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from kmquant.analysis.stats import Analysis
from kmquant.dither import plain, priced
from kmquant.dither.mapping import mapping
from kmquant.kernels.measure import TILE
from kmquant.machine import bands, in_threads
from kmquant.model import U8Array, pack
from kmquant.palette.entries import Palette
from kmquant.recipe import Method, Recipe

# Rows above a band that are dithered and thrown away, so that its first row is like any other.
_RUN_UP = 2 * TILE


def _band_mapper(
    analysis: Analysis, palette: Palette, recipe: Recipe, method: Method
) -> Callable[[int, slice], U8Array]:
    """A function from a frame's number and some of its rows to their indices."""
    frames, table = analysis.picture.frames, mapping(palette, recipe.space)
    strength = recipe.settings.dither_strength
    if method == "none":
        return lambda number, rows: table.nearest(frames[number, rows])
    if method == "diffusion":
        return lambda number, rows: plain.diffused(table, frames[number, rows], strength)
    if method == "ordered":
        return lambda number, rows: plain.ordered(table, palette, frames[number, rows], strength)
    levels, dither = analysis.levels, priced.for_deflate(table, palette, recipe)

    def with_run_up(number: int, rows: slice) -> U8Array:
        top = max(rows.start - _RUN_UP, 0)
        band = dither(frames[number, top : rows.stop], levels[number][top // TILE :])
        return band[rows.start - top :]

    return with_run_up


def remap(analysis: Analysis, palette: Palette, recipe: Recipe) -> U8Array:
    """F x H x W indices into `palette` for the analysed picture, dithered as `recipe` says.

    A pixel that stands still keeps its index, so dither cannot flicker.
    """
    frames = analysis.picture.frames
    method: Method = "none" if palette.lossless else recipe.method
    mapper = _band_mapper(analysis, palette, recipe, method)
    # Plain diffusion runs in one piece: on a coarse palette, the joins of bands would show.
    pieces = [slice(None)] if method == "diffusion" else bands(*frames.shape[1:3])
    parts = [(number, rows) for number in range(len(frames)) for rows in pieces]
    indices = np.empty(frames.shape[:3], np.uint8)
    for part, band in zip(parts, in_threads(lambda part: mapper(*part), parts), strict=True):
        indices[part] = band
    if len(frames) > 1:
        for number, (before, now) in enumerate(pairwise(map(pack, frames)), 1):
            np.copyto(indices[number], indices[number - 1], where=now == before)
    return indices
