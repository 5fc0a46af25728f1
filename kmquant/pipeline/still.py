"""From an analysed picture to indices and a palette, by one recipe."""

import math

import numpy as np

from kmquant import tuning
from kmquant.analysis import texture
from kmquant.analysis.drawn import INK_LEEWAY, limits
from kmquant.analysis.exact import exactly_indexed
from kmquant.analysis.stats import Analysis, ColorStats
from kmquant.dither.remap import remap
from kmquant.formats.registry import Format
from kmquant.kernels.drawn import mend
from kmquant.kernels.regions import join_small_regions
from kmquant.machine import each_band
from kmquant.model import IndexedImage, Picture, U8Array
from kmquant.palette.design import design
from kmquant.palette.entries import Palette, keys_of, tidied
from kmquant.palette.grid import keys_on_grid, on_grid
from kmquant.palette.key import with_key
from kmquant.palette.pens import pens_palette
from kmquant.palette.refit import refit
from kmquant.recipe import Recipe
from kmquant.settings import MAX_COLORS

_TRIAL_PIXELS = 1 << 17


def palette_for(stats: ColorStats, recipe: Recipe, format: Format) -> Palette:
    """The palette for one picture or for several, as `format` will store them.

    An animation marks unchanged pixels with a transparent entry, which is worth a colour: where
    the palette could be full without one, the last place is left free.
    """
    if recipe.settings.scan:
        return pens_palette(stats.flats, recipe.k, recipe.settings)
    wanted = stats.animated and format.animation and not stats.has_clear
    if wanted and stats.colors is None and len(recipe.settings.keep) < MAX_COLORS:
        room = MAX_COLORS - 1
        recipe = recipe._replace(k=min(recipe.k, room), most=min(recipe.most, room))
    palette = design(stats, recipe)
    return palette._replace(colors=with_key(palette.colors, recipe.settings))


def _as_allowed(colors: U8Array, recipe: Recipe) -> U8Array:
    """The nearest k x 4 entries that `--bits` and `--transparent` allow."""
    return with_key(on_grid(colors, recipe.settings.bits), recipe.settings)


def exact_image(picture: Picture, recipe: Recipe, format: Format) -> IndexedImage | None:
    """The picture with every sample as it is, if the recipe and the format have room for that."""
    if recipe.settings.keep or recipe.settings.min_area or recipe.settings.scan:
        return None
    found = exactly_indexed(picture.frames, recipe.k)
    if found is None or (format.alpha != "full" and (found[1][:, 3] == 0).sum() > 1):
        return None
    if not np.array_equal(_as_allowed(found[1], recipe), found[1]):
        return None
    return IndexedImage(*found, picture.tags, picture.timing)


def _refitted(
    analysis: Analysis, indices: U8Array, palette: Palette, recipe: Recipe, *, last: bool
) -> Palette:
    weights = texture.weights(analysis.levels)
    stiffness = tuning.Refit.dither_stiffness
    reach = 255
    if last:
        stiffness = tuning.Refit.stiffness
        reach = (
            tuning.Refit.photo_reach if analysis.visibility is None else tuning.Refit.drawn_reach
        )
    colors = refit(analysis.pixels, indices, palette, weights, stiffness=stiffness, reach=reach)
    return palette._replace(colors=_as_allowed(colors, recipe))


def _for_plain_dither(analysis: Analysis, palette: Palette, recipe: Recipe) -> Palette:
    """The palette after some rounds of dithering and refitting, on a sample of the pixels.

    Means lie inside the gamut, so a dither of them cannot reach its extremes. This moves them out.
    """
    picture = analysis.picture
    step = math.ceil(math.sqrt(picture.frames[..., 0].size / _TRIAL_PIXELS))
    sample = Analysis(Picture(picture.frames[:, ::step, ::step]), recipe) if step > 1 else analysis
    for _ in range(recipe.budget.refits):
        palette = _refitted(sample, remap(sample, palette, recipe), palette, recipe, last=False)
    return palette


def _mend(analysis: Analysis, indices: U8Array, palette: Palette, recipe: Recipe) -> None:
    """Undo the choices by which a saving of bytes took text or a line too far from its colour."""
    if recipe.leeway is None or recipe.dither.speckles or analysis.visibility is None:
        return
    pixels = analysis.pixels
    visibility = analysis.visibility
    allowed = limits(max(recipe.leeway, INK_LEEWAY), analysis.slack)
    each_band(
        lambda rows: mend(pixels[rows], visibility[rows], palette.colors, indices[rows], allowed),
        pixels.shape,
    )


def quantized(
    analysis: Analysis, recipe: Recipe, format: Format, fixed: Palette | None
) -> IndexedImage:
    """The analysed still on the `fixed` palette, or else on one that is designed for it."""
    picture = analysis.picture
    palette = fixed or palette_for(analysis.stats, recipe, format)
    movable = recipe.visual and recipe.dither.mixes and not (fixed or palette.holds_all)
    if movable and recipe.dither.speckles:
        palette = _for_plain_dither(analysis, palette, recipe)
    indices = remap(analysis, palette, recipe)
    if movable:
        palette = _refitted(analysis, indices, palette, recipe, last=True)
    if not (fixed or palette.holds_all):
        _mend(analysis, indices, palette, recipe)
    if recipe.settings.min_area:
        join_small_regions(analysis.pixels, palette.colors, recipe.settings.min_area, indices)
    image = IndexedImage(indices[None], palette.colors, picture.tags, picture.timing)
    kept = keys_on_grid(keys_of(recipe.settings.keep), recipe.settings.bits)
    return image if fixed else tidied(image, kept)
