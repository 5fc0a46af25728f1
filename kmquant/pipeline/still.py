"""From an analysed picture to indices and a palette, by one recipe."""

from kmquant.analysis.exact import exactly_indexed
from kmquant.analysis.stats import Analysis, ColorStats
from kmquant.dither.remap import remap
from kmquant.formats.registry import Format
from kmquant.model import IndexedImage, Picture
from kmquant.palette.design import design
from kmquant.palette.entries import Palette, tidied
from kmquant.recipe import Recipe
from kmquant.settings import MAX_COLORS


def palette_for(stats: ColorStats, recipe: Recipe, format: Format) -> Palette:
    """The palette for one picture or for several, as `format` will store them.

    An animation marks unchanged pixels with a transparent entry, which is worth a colour: where
    the palette could be full without one, the last place is left free.
    """
    wanted = stats.animated and format.marks_unchanged and not stats.has_clear
    if wanted and stats.colors is None and len(recipe.settings.keep) < MAX_COLORS:
        room = MAX_COLORS - 1
        recipe = recipe._replace(k=min(recipe.k, room), most=min(recipe.most, room))
    return design(stats, recipe)


def exact_image(picture: Picture, recipe: Recipe, format: Format) -> IndexedImage | None:
    """The picture with every sample as it is, if the recipe and the format have room for that."""
    found = None if recipe.settings.keep else exactly_indexed(picture.frames, recipe.k)
    if found is None or (format.alpha != "full" and (found[1][:, 3] == 0).sum() > 1):
        return None
    return IndexedImage(*found, picture.tags, picture.timing)


def quantized(
    analysis: Analysis, recipe: Recipe, format: Format, fixed: Palette | None
) -> IndexedImage:
    """The analysed picture on the `fixed` palette, or else on one that is designed for it."""
    picture, palette = analysis.picture, fixed or palette_for(analysis.stats, recipe, format)
    indices = remap(analysis, palette, recipe)
    image = IndexedImage(indices, palette.colors, picture.tags, picture.timing)
    return image if fixed else tidied(image, recipe.settings.keep)
