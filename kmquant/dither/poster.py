"""Labels for a poster: few colours, unmixed, in regions that are clean and cheap to store."""

import numpy as np

from kmquant.analysis.blends import are_mostly_blends
from kmquant.analysis.drawn import alike
from kmquant.analysis.stats import Analysis
from kmquant.dither.mapping import in_bands, mapping
from kmquant.dither.plain import nearest
from kmquant.kernels.drawn import is_ink
from kmquant.kernels.labels import Blending, Voting, label_blends, label_regions
from kmquant.machine import each_band
from kmquant.model import I64Array, Mask, U8Array
from kmquant.palette.entries import Palette
from kmquant.recipe import Recipe

#: The votes of the neighbours around a pixel. Files are coded by rows, so its row has the most.
_VOTES = (
    (0, 0, 0, 22, 0, 0, 0),
    (10, 12, 14, 0, 14, 12, 10),
    (0, 0, 0, 16, 0, 0, 0),
)
_SWEEPS = 3
_OVERLAP = 8  # rows on each side of a band that are labelled too, so that no seam shows
#: For palettes up to each size, the labels that are copied together. PNG packs them in one byte.
_PACKING = ((2, 8), (4, 4), (256, 2))
_FEW_SOURCE_COLORS = 128  # even a grey photo has more
_MOST_CORES_IN_A_SHADE = 0.33  # the share of its pixels that are not edges


def _voting(palette: Palette, recipe: Recipe) -> Voting:
    """The prices scale with the palette's error, as a close palette leaves little to trade.

    They level off for a coarse one, or the features of a face would be worth less than their bytes.
    """
    tuning, error = recipe.tuning.poster, palette.error + recipe.tuning.invisible_error
    error /= 1 + error / tuning.most_traded_error
    error *= min(recipe.rate_weight, 1)
    votes = sum(map(sum, _VOTES)) / tuning.agreement  # that are worth that error
    return Voting(
        votes=_VOTES,
        sweeps=_SWEEPS,
        votes_per_error=votes / error,
        packed=next(count for most, count in _PACKING if len(palette.colors) <= most),
        new_byte=round(votes * tuning.new_byte_price),
        new_copy=round(votes * tuning.new_copy_price),
    )


def _regions(pixels: U8Array, palette: Palette, recipe: Recipe) -> U8Array:
    """H x W indices, in which a pixel gives up a little of its colour to match its neighbours."""
    table, voting = mapping(palette, recipe.space), _voting(palette, recipe)

    def with_overlap(rows: slice) -> U8Array:
        top = max(rows.start - _OVERLAP, 0)
        labels = label_regions(table, pixels[top : rows.stop + _OVERLAP], voting)
        return labels[rows.start - top : rows.stop - top]

    return in_bands(with_overlap, pixels)


def _shades(labels: U8Array, visibility: U8Array, k: int) -> Mask:
    """Which of k entries are shades, which only smooth the edges of others, and not inks."""

    def census(rows: slice) -> I64Array:
        is_drawn = visibility[rows] > 0
        drawn = labels[rows][is_drawn]
        cores = drawn[is_ink(visibility[rows][is_drawn])]
        return np.array([np.bincount(cores, minlength=k), np.bincount(drawn, minlength=k)])

    cores, drawn = np.sum(each_band(census, labels.shape), axis=0)
    return np.asarray(cores < _MOST_CORES_IN_A_SHADE * drawn)


def _blending(palette: Palette, analysis: Analysis, recipe: Recipe) -> Blending:
    tuning = recipe.tuning.poster
    return Blending(
        chroma=recipe.poster_chroma,
        dilution=tuning.dilution_cost,
        overshoot=tuning.overshoot_cost,
        usual=tuning.usual_error * palette.error,
        faint=alike(analysis.grounds.noise) ** 2,
        loosely=tuning.loosely_on_blend**2,
        closely=tuning.closely_on_blend**2,
        softness=2 if analysis.grounds.is_photographed else 1,
    )


def labelled(analysis: Analysis, palette: Palette, recipe: Recipe) -> U8Array:
    """H x W indices into `palette`."""
    recipe = recipe._replace(rendered=palette.for_drawing)
    pixels, visibility, colors = analysis.pixels, analysis.visibility, palette.colors
    has_few_colors = analysis.has_at_most(_FEW_SOURCE_COLORS)
    has_grain = not (recipe.rendered or has_few_colors)
    labels = _regions(pixels, palette, recipe) if has_grain else nearest(analysis, palette, recipe)
    if visibility is None or (has_few_colors and not are_mostly_blends(analysis.stats.histogram)):
        return labels
    is_shade = _shades(labels, visibility, len(colors))
    blending = _blending(palette, analysis, recipe)
    each_band(
        lambda rows: label_blends(pixels, visibility, colors, is_shade, blending, rows, labels),
        labels.shape,
    )
    return labels
