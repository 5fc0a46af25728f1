"""From a picture and its palette to indices, by the recipe's row of `DITHERS`."""

from importlib import import_module

from kmquant.analysis.stats import Analysis
from kmquant.model import U8Array
from kmquant.palette.entries import Palette
from kmquant.recipe import NO_DITHER, Recipe


def remap(analysis: Analysis, palette: Palette, recipe: Recipe) -> U8Array:
    """H x W indices into `palette` for the analysed picture, dithered as `recipe` says."""
    dither = NO_DITHER if palette.holds_all else recipe.dither
    module, name = dither.function.split(".")
    function = getattr(import_module(f"kmquant.dither.{module}"), name)
    indices: U8Array = function(analysis, palette, recipe)
    return indices
