"""Labels for a poster: few colours, unmixed, in regions that are clean and cheap to store."""

import numpy as np

from kmquant import tuning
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

_OVERLAP = 8  # rows on each side of a band that are labelled too, so that no seam shows
#: For palettes up to each size, the labels that are copied together. PNG packs them in one byte.
_PACKING = ((2, 8), (4, 4), (256, 2))


def _voting(palette: Palette, recipe: Recipe) -> Voting:
    """The prices scale with the palette's error, as a close palette leaves little to trade.

    They level off for a coarse one, or the features of a face would be worth less than their bytes.
    """
    error = palette.error + tuning.Prices.invisible_error
    error /= 1 + error / tuning.Poster.most_traded_error
    error *= min(recipe.rate_weight, 1)
    votes = (
        sum(map(sum, tuning.Poster.votes)) / tuning.Poster.agreement
    )  # that are worth that error
    return Voting(
        votes=tuning.Poster.votes,
        sweeps=tuning.Poster.sweeps,
        votes_per_error=votes / error,
        packed=next(count for most, count in _PACKING if len(palette.colors) <= most),
        new_byte=round(votes * tuning.Poster.new_byte_price),
        new_copy=round(votes * tuning.Poster.new_copy_price),
    )


def _regions(pixels: U8Array, palette: Palette, recipe: Recipe) -> U8Array:
    """H x W indices, in which a pixel gives up a little of its colour to match its neighbours."""
    table = mapping(palette, recipe.space)
    voting = _voting(palette, recipe)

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
    return np.asarray(cores < tuning.Poster.most_cores_in_a_shade * drawn)


def _blending(palette: Palette, analysis: Analysis, recipe: Recipe) -> Blending:
    return Blending(
        chroma=recipe.poster_chroma,
        dilution=tuning.Poster.dilution_cost,
        overshoot=tuning.Poster.overshoot_cost,
        usual=tuning.Poster.usual_error * palette.error,
        faint=alike(analysis.grounds.noise) ** 2,
        loosely=tuning.Poster.loosely_on_blend**2,
        closely=tuning.Poster.closely_on_blend**2,
        softness=2 if analysis.grounds.is_photographed else 1,
    )


def labelled(analysis: Analysis, palette: Palette, recipe: Recipe) -> U8Array:
    """H x W indices into `palette`."""
    recipe = recipe._replace(rendered=palette.for_drawing)
    pixels = analysis.pixels
    visibility = analysis.visibility
    colors = palette.colors
    has_few_colors = analysis.has_at_most(tuning.Poster.few_source_colors)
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
