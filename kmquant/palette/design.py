"""Palette design: which entries are pinned, and what the dither may do with the result."""

import numpy as np

from kmquant.analysis.edges import edge_color
from kmquant.analysis.stats import ColorStats
from kmquant.errors import KmquantError
from kmquant.model import OPAQUE, ColorKeys, distinct
from kmquant.palette.entries import Palette, in_order, keys_of
from kmquant.palette.fitting import fit_opaque, points_of
from kmquant.palette.hold import hold_drawn
from kmquant.palette.translucent import fit_with_alpha
from kmquant.recipe import Recipe


def _required(stats: ColorStats, recipe: Recipe) -> ColorKeys:
    """The entries that the user or transparency demands, and a nine-patch's if they fit."""
    keys = distinct(keys_of(recipe.settings.keep), np.zeros(int(stats.has_clear), np.uint32))
    with_marks = distinct(keys, stats.marks)
    return with_marks if len(with_marks) <= recipe.most else keys


def fewest_colors(stats: ColorStats, recipe: Recipe) -> int:
    """The least k that holds the required entries and one that visible pixels may take."""
    keys, bins = _required(stats, recipe), stats.visible
    usable = keys >> 24 == OPAQUE if bins.opaque.any() else keys != 0
    return len(keys) + int(len(bins.keys) > 0 and not usable.any())


def design(stats: ColorStats, recipe: Recipe) -> Palette:
    """The palette of at most `recipe.k` colours for the pictures that `stats` describes."""
    k, bins, pins = recipe.k, stats.visible, _required(stats, recipe)
    if k < (needed := fewest_colors(stats, recipe)):
        what = "the colours to keep and " * bool(recipe.settings.keep) + "the image's alpha"
        raise KmquantError(f"k = {k} is too small for {what}; it needs at least {needed}")
    hidden = edge_color(stats.edges)
    if stats.colors is not None and len(everything := distinct(stats.colors, pins)) <= k:
        return Palette(in_order(everything, hidden), everything, lossless=True)

    visible = float(bins.counts.sum())
    flats = stats.flats.solid(visible)
    # An area worth a quarter of an entry gets a whole one, but half the entries stay free.
    large = flats.keys[
        (flats.areas >= visible / (4 * k)) & (flats.keys[:, None] != pins).all(axis=1)
    ]
    pins = np.concatenate([pins, large[: (k - len(pins)) // 2]])
    if bins.opaque.all():
        solid = pins >> 24 == OPAQUE
        room = k - int(np.count_nonzero(~solid))
        keys = fit_opaque(bins, room, pins[solid], np.zeros((0, 3)), flats, recipe)
    else:
        keys = fit_with_alpha(bins, pins, flats, recipe)
    if recipe.leeway and recipe.visual:
        keys = hold_drawn(bins, keys, pins, recipe)
    colors = in_order(np.concatenate([pins, keys]), hidden)
    exact = flats.keys[(flats.keys[:, None] == keys).any(axis=1)]
    if not recipe.perceptual:
        return Palette(colors, distinct(pins, exact))
    # Unless dither was asked for, a flat area with no entry is better a little off than speckled.
    plain = flats.keys if recipe.method == "priced" else exact
    points = points_of(bins, recipe)
    error = points.assign(recipe.space.points(colors)).error / points.weights.sum()
    # Flat areas have no error, and must not hide that of a photo among them.
    error /= max(1 - flats.areas.sum() / visible, 0.1)
    return Palette(colors, distinct(pins, plain), float(error))
