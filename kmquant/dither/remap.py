"""From a picture and its palette to indices, by the recipe's row of `DITHERS`."""

from kmquant.analysis.stats import Analysis
from kmquant.dither import given, pens, plain, poster, priced
from kmquant.model import U8Array
from kmquant.palette.entries import Palette
from kmquant.recipe import NO_DITHER, DitherFunction, Recipe

FUNCTIONS: dict[DitherFunction, given.Dither] = {
    "nearest": plain.nearest,
    "diffused": plain.diffused,
    "ordered": plain.ordered,
    "priced": priced.dithered,
    "poster": poster.labelled,
    "pens": pens.assigned,
}


def remap(analysis: Analysis, palette: Palette, recipe: Recipe) -> U8Array:
    """H x W indices into `palette` for the analysed picture, dithered as `recipe` says."""
    dither = NO_DITHER if palette.holds_all else recipe.dither
    function = FUNCTIONS[dither.function]
    if palette.display and not recipe.settings.scan:
        return given.mapped(analysis, palette.display, recipe, function)
    return function(analysis, palette, recipe)
