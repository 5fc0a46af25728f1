"""Palette design: which entries are pinned, and what the dither may do with the result."""

import numpy as np

from kmquant.analysis.flats import FlatAreas
from kmquant.analysis.hidden import as_rgb
from kmquant.analysis.histogram import Histogram, are_opaque
from kmquant.analysis.stats import ColorStats
from kmquant.errors import KmquantError
from kmquant.model import ColorKeys, U8Array, distinct
from kmquant.palette.counting import count_entries
from kmquant.palette.entries import Palette, in_order, keys_of
from kmquant.palette.fitting import fit_opaque, fit_translucent, points_of
from kmquant.palette.flat_areas import bands
from kmquant.palette.grid import keys_on_grid, on_grid
from kmquant.palette.hold import hold_drawn
from kmquant.palette.inks import Inks, find_inks
from kmquant.recipe import Recipe

_GRID_ROUNDS = 6


def _required(stats: ColorStats, recipe: Recipe) -> ColorKeys:
    """The entries that the user or transparency demands, and a nine-patch's if they fit."""
    keys = distinct(keys_of(recipe.settings.keep), np.zeros(int(stats.has_clear), np.uint32))
    with_marks = distinct(keys, stats.marks)
    return with_marks if len(with_marks) <= recipe.most else keys


def fewest_colors(stats: ColorStats, recipe: Recipe) -> int:
    """The least k that holds the required entries and one that visible pixels may take."""
    keys = _required(stats, recipe)
    bins = stats.visible
    usable = are_opaque(keys) if bins.opaque.any() else keys != 0
    return len(keys) + int(len(bins.keys) > 0 and not usable.any())


def _fitted(bins: Histogram, pins: ColorKeys, inks: Inks, recipe: Recipe) -> ColorKeys:
    """The pins, and the other entries that k-means finds for the visible `bins`."""
    counts = count_entries(bins, pins, recipe)
    keys = pins
    is_opaque = are_opaque(pins)
    recipe = recipe._replace(k=counts.total)
    all_opaque = bins.opaque.all()
    if bins.opaque.any():
        taken = counts.opaque + int(np.count_nonzero(~is_opaque)) + counts.least_translucent
        opaque = bins.part(opaque=True)
        spare = counts.total - taken
        found = fit_opaque(
            opaque, counts.opaque, pins[is_opaque], inks, recipe, spare, counts.splits
        )
        keys = distinct(pins, found)
    if all_opaque:
        return keys
    return fit_translucent(bins.part(opaque=False), counts.total, keys, recipe)


def _suits_grid(keys: ColorKeys, bins: Histogram, recipe: Recipe) -> bool:
    """Whether these colours are on the grid, or are best just rounded to it.

    Rounding would stripe a gradient, so that gets even the default dither.
    """
    if not recipe.dither.mixes or np.array_equal(keys_on_grid(keys, recipe.settings.bits), keys):
        return True
    return (
        recipe.dither.priced
        and len(bands(FlatAreas(bins.keys, bins.counts.astype(np.float64)))) == 0
    )


def _with_panels(required: ColorKeys, flats: FlatAreas, visible: float, k: int) -> ColorKeys:
    """The `required` entries, and one for each flat area that is worth a quarter of an entry.

    Half of the k entries stay free.
    """
    large = flats.keys[flats.areas >= visible / (4 * k)]
    large = large[(large[:, None] != required).all(axis=1)]
    return np.append(required, large[: (k - len(required)) // 2])


def _fitted_to_grid(bins: Histogram, keys: ColorKeys, inks: Inks, recipe: Recipe) -> ColorKeys:
    """`keys` on the grid of `--bits`. Entries that meet there are spent again elsewhere."""
    wanted = len(keys)
    bits = recipe.settings.bits
    keys = keys_on_grid(keys, bits)
    for _ in range(_GRID_ROUNDS):
        if len(keys) == wanted:
            break
        keys = keys_on_grid(_fitted(bins, keys, inks, recipe._replace(k=wanted, auto=False)), bits)
    return keys


def _mean_error(bins: Histogram, colors: U8Array, recipe: Recipe) -> float:
    """A poster's edges are left out, since they are meant to take the colour of either side."""
    if recipe.poster and bins.is_edge.any() and not bins.is_edge.all():
        bins = bins.select(~bins.is_edge)
    points = points_of(bins, recipe)
    return float(points.assign(recipe.space.points(colors)).error / points.weights.sum())


def design(stats: ColorStats, recipe: Recipe) -> Palette:
    """The palette of at most `recipe.k` colours for the pictures that `stats` describes."""
    recipe = recipe._replace(moving=stats.animated, rendered=stats.rendered, slack=stats.slack)
    k = recipe.k
    bins = stats.visible
    pins = _required(stats, recipe)
    if k < (needed := fewest_colors(stats, recipe)):
        what = "the image's alpha"
        if recipe.settings.keep:
            what = f"the colours to keep and {what}"
        raise KmquantError(f"k = {k} is too small for {what}; it needs at least {needed}")
    hidden = as_rgb(stats.hidden[1])
    everything = None if stats.colors is None else distinct(stats.colors, pins)
    if everything is not None and len(everything) <= k and _suits_grid(everything, bins, recipe):
        colors = on_grid(in_order(everything, hidden), recipe.settings.bits)
        return Palette(colors, everything, holds_all=True)

    visible = float(bins.counts.sum())
    bits = recipe.settings.bits
    flats = stats.flats.solid(visible)
    if recipe.perceptual:  # or a dither would speckle them
        pins = _with_panels(pins, flats, visible, k)
    inks = find_inks(bins, flats, recipe)
    keys = _fitted(bins, pins, inks, recipe)
    if recipe.leeway and recipe.visual:
        keys = hold_drawn(bins, keys, pins, recipe)
    if bits:
        keys = _fitted_to_grid(bins, keys, inks, recipe)
    colors = on_grid(in_order(keys, hidden), bits)
    exact = inks.keys[(inks.keys[:, None] == keys).any(axis=1)]
    if not (recipe.perceptual or recipe.poster):
        return Palette(colors, distinct(pins, exact))
    # Unless dither was asked for, a flat area with no entry is better a little off than speckled.
    undithered = flats.keys if recipe.dither.priced else flats.keys[:0]
    error = _mean_error(bins, colors, recipe)
    # Flat areas have no error, and must not hide that of a photo among them.
    error /= max(1 - flats.areas.sum() / visible, 0.1)
    locked = distinct(pins, keys_on_grid(pins, bits), exact, undithered)
    return Palette(colors, locked, error, for_drawing=stats.rendered)
