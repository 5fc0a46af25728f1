"""Maps a scene's frames in turn, and leaves on the screen whatever has not visibly changed."""

import math
from dataclasses import replace

import numpy as np

from kmquant import tuning
from kmquant.analysis import texture
from kmquant.analysis.drawn import INK_LEEWAY, limits
from kmquant.analysis.stats import Analysis
from kmquant.dither import lzw
from kmquant.dither.mapping import mapping
from kmquant.dither.remap import remap
from kmquant.kernels.drawn import mend
from kmquant.kernels.motion import MOVES, Tolerances, find_motion, map_lzw
from kmquant.kernels.regions import join_small_regions
from kmquant.model import ColorKeys, IndexedImage, U8Array, bounding_box, pack
from kmquant.palette.entries import Palette
from kmquant.recipe import Recipe

_PATTERN = 8  # the side of the ordered dither's pattern


def _tolerances(palette: Palette, recipe: Recipe) -> Tolerances:
    tolerances = Tolerances()
    if recipe.visual and not palette.holds_all:
        for name in ("peak", "mean", "stir"):
            smooth, grainy = getattr(tuning.Motion, name)
            by_level = texture.blend(smooth, grainy, tuning.Motion.knee)
            by_level[texture.DRAWN] = by_level[0]
            np.asarray(getattr(tolerances, name))[:] = by_level * min(recipe.rate_weight, 1)
    return tolerances


class Screen:
    """What a player shows of one scene."""

    def __init__(self, palette: Palette, recipe: Recipe) -> None:
        recipe = recipe._replace(moving=True)
        self._palette = palette
        self._recipe = recipe
        self._table = mapping(palette, recipe.space)
        self._limits = _tolerances(palette, recipe)
        self._indices: U8Array | None = None
        self._drawn_from: ColorKeys = np.zeros(0, np.uint32)

    def _mended(self, analysis: Analysis, indices: U8Array) -> U8Array:
        """The indices, with a closer entry wherever text or a line is too far from its colour."""
        recipe = self._recipe
        colors = self._palette.colors
        is_held = recipe.leeway and not (recipe.dither.speckles or recipe.settings.palette)
        if not is_held or analysis.visibility is None:
            return indices
        allowed = limits(max(recipe.leeway or 0, INK_LEEWAY), analysis.slack)
        mended = indices.copy()
        mend(analysis.pixels, analysis.visibility, colors, mended, allowed)
        return mended

    def show(self, analysis: Analysis) -> IndexedImage:
        """The next frame, whole, on the scene's palette."""
        palette = self._palette
        recipe = self._recipe
        picture = analysis.picture
        pixels = analysis.pixels
        levels = analysis.levels
        screen = None
        planned = None
        if self._indices is None or recipe.settings.scan:  # each page is judged as a whole
            self._drawn_from = pack(pixels)
        else:
            freedom = find_motion(self._table, pixels, levels, self._limits, self._drawn_from)
            # What was good enough in a photo may since have become part of a drawing.
            freedom[self._mended(analysis, self._indices) != self._indices] = MOVES
            screen = self._indices, freedom

        if recipe.coder == "lzw" and recipe.dither.priced and not palette.holds_all:
            prices = lzw.prices(palette, recipe, "later" if screen else "opening")
            box = bounding_box(screen[1] > 0 if screen else np.ones(pixels.shape[:2], bool))
            # The discount rises more slowly than the price, or stale pixels would pile up.
            discount = tuning.Motion.discount / math.sqrt(max(recipe.rate_weight, 1))
            indices, drawn = map_lzw(self._table, pixels, levels, prices, box, screen, discount)
            planned = box, drawn
        elif screen is None:
            indices = remap(analysis, palette, recipe)
        else:
            moving = screen[1] > 0
            indices = screen[0].copy()
            # A display's letters and flat areas are only found in the whole frame.
            box = bounding_box(moving | bool(palette.display), _PATTERN)
            part = analysis
            if moving[box].shape != moving.shape:
                part = Analysis(replace(picture, frames=pixels[box][None]), recipe)
            np.copyto(indices[box], remap(part, palette, recipe), where=moving[box])
        self._indices = self._mended(analysis, indices)
        if planned and self._indices is not indices:
            planned = box, drawn | (self._indices != indices)[box]
        indices = self._indices
        if recipe.settings.min_area:
            indices = indices.copy()  # what is too small in this frame may yet grow
            join_small_regions(pixels, palette.colors, recipe.settings.min_area, indices)
        return IndexedImage(indices[None], palette.colors, picture.tags, picture.timing, planned)
