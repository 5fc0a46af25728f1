"""Palette design: which entries are pinned, and what the dither may do with the result."""

import numpy as np

from kmquant.analysis.flats import FlatAreas
from kmquant.analysis.hidden import as_rgb
from kmquant.analysis.histogram import Histogram, are_opaque
from kmquant.analysis.stats import ColorStats
from kmquant.errors import KmquantError
from kmquant.model import ColorKeys, distinct, unpack
from kmquant.palette.counting import SOFT_EDGES_FROM, count_entries
from kmquant.palette.entries import Palette, in_order, keys_of
from kmquant.palette.fitting import fit_opaque, fit_translucent, points_of
from kmquant.palette.grid import keys_on_grid, on_grid
from kmquant.palette.hold import hold_drawn
from kmquant.palette.inks import find_inks
from kmquant.recipe import Recipe

_GRID_ROUNDS = 6
_CHEAP_PINS = 0.25  # a share of the entries that is pinned without asking what it costs
_MOST_PIN_COST = 1.9  # times the error


def _required(stats: ColorStats, recipe: Recipe) -> ColorKeys:
    """The entries that the user or transparency demands, and a nine-patch's if they fit."""
    keys = distinct(keys_of(recipe.settings.keep), np.zeros(int(stats.has_clear), np.uint32))
    with_marks = distinct(keys, stats.marks)
    return with_marks if len(with_marks) <= recipe.most else keys


def fewest_colors(stats: ColorStats, recipe: Recipe) -> int:
    """The least k that holds the required entries and one that visible pixels may take."""
    keys, bins = _required(stats, recipe), stats.visible
    usable = are_opaque(keys) if bins.opaque.any() else keys != 0
    return len(keys) + int(len(bins.keys) > 0 and not usable.any())


def _fitted(bins: Histogram, pins: ColorKeys, flats: FlatAreas, recipe: Recipe) -> ColorKeys:
    """The pins, and the other entries that k-means finds for the visible `bins`."""
    counts, keys, is_opaque = count_entries(bins, pins, recipe), pins, are_opaque(pins)
    recipe, all_opaque = recipe._replace(k=counts.total), bins.opaque.all()
    if bins.opaque.any():
        taken = counts.opaque + int(np.count_nonzero(~is_opaque)) + counts.least_translucent
        opaque, spare = bins.part(opaque=True), counts.total - taken
        found = fit_opaque(
            opaque, counts.opaque, pins[is_opaque], flats, recipe, spare, counts.splits
        )
        keys = distinct(pins, found)
    if all_opaque:
        return keys
    return fit_translucent(bins.part(opaque=False), counts.total, keys, recipe)


def _suits_grid(keys: ColorKeys, recipe: Recipe) -> bool:
    """Whether these colours are on the grid, or no dither could do better than rounding them."""
    exact = np.array_equal(keys_on_grid(keys, recipe.settings.bits), keys)
    return exact or not recipe.dither.speckles


def _pin_choices(
    required: ColorKeys, bins: Histogram, flats: FlatAreas, recipe: Recipe
) -> list[ColorKeys]:
    """The `required` entries with the inks and large flat areas, and then with the areas alone."""
    k, choices = recipe.k, [required]
    if recipe.visual and not recipe.auto:  # where the picture decides, it leaves no ink far off
        soft_edges = int(k >= SOFT_EDGES_FROM and not bins.opaque.all())
        if len(inks := find_inks(bins, flats, k - len(required) - soft_edges)):
            choices.insert(0, distinct(required, inks))
    # An area worth a quarter of an entry gets a whole one, but half the entries stay free.
    large, most = flats.keys[flats.areas >= bins.counts.sum() / (4 * k)], (k + len(required)) // 2
    return [
        np.append(pins, large[(large[:, None] != pins).all(axis=1)][: max(most - len(pins), 0)])
        for pins in choices
    ]


def _pinned_and_fitted(
    required: ColorKeys, bins: Histogram, flats: FlatAreas, recipe: Recipe
) -> tuple[ColorKeys, ColorKeys]:
    """The entries that k-means must not blend, and the whole palette around them.

    In a small palette, pins can starve the rest of the picture. They are taken only while the
    error stays near that of a palette without them.
    """
    choices = _pin_choices(required, bins, flats, recipe)
    if len(choices[0]) - len(required) <= _CHEAP_PINS * recipe.k:
        return choices[0], _fitted(bins, choices[0], flats, recipe)
    points, free = points_of(bins, recipe), _fitted(bins, required, flats, recipe)

    def error(keys: ColorKeys) -> float:
        return points.assign(recipe.space.points(unpack(keys))).error

    for pins in choices:
        if error(keys := _fitted(bins, pins, flats, recipe)) <= _MOST_PIN_COST * error(free):
            return pins, keys
    return required, free


def _fitted_to_grid(
    bins: Histogram, keys: ColorKeys, flats: FlatAreas, recipe: Recipe
) -> ColorKeys:
    """`keys` on the grid of `--bits`. Entries that meet there are spent again elsewhere."""
    wanted, bits = len(keys), recipe.settings.bits
    keys = keys_on_grid(keys, bits)
    for _ in range(_GRID_ROUNDS):
        if len(keys) == wanted:
            break
        keys = keys_on_grid(_fitted(bins, keys, flats, recipe._replace(k=wanted, auto=False)), bits)
    return keys


def design(stats: ColorStats, recipe: Recipe) -> Palette:
    """The palette of at most `recipe.k` colours for the pictures that `stats` describes."""
    recipe = recipe._replace(moving=stats.animated)
    k, bins, pins = recipe.k, stats.visible, _required(stats, recipe)
    if k < (needed := fewest_colors(stats, recipe)):
        what = "the colours to keep and " * bool(recipe.settings.keep) + "the image's alpha"
        raise KmquantError(f"k = {k} is too small for {what}; it needs at least {needed}")
    hidden = as_rgb(stats.hidden[1])
    everything = None if stats.colors is None else distinct(stats.colors, pins)
    if everything is not None and len(everything) <= k and _suits_grid(everything, recipe):
        colors = on_grid(in_order(everything, hidden), recipe.settings.bits)
        return Palette(colors, everything, lossless=True)

    visible, bits = float(bins.counts.sum()), recipe.settings.bits
    flats = stats.flats.solid(visible)
    pins, keys = _pinned_and_fitted(pins, bins, flats, recipe)
    if recipe.leeway and recipe.visual:
        keys = hold_drawn(bins, keys, pins, recipe)
    if bits:
        keys = _fitted_to_grid(bins, keys, flats, recipe)
    colors = on_grid(in_order(keys, hidden), bits)
    exact = flats.keys[(flats.keys[:, None] == keys).any(axis=1)]
    if not recipe.perceptual:
        return Palette(colors, distinct(pins, exact))
    # Unless dither was asked for, a flat area with no entry is better a little off than speckled.
    undithered = flats.keys if recipe.dither.priced else exact
    points = points_of(bins, recipe)
    error = points.assign(recipe.space.points(colors)).error / points.weights.sum()
    # Flat areas have no error, and must not hide that of a photo among them.
    error /= max(1 - flats.areas.sum() / visible, 0.1)
    return Palette(colors, distinct(pins, keys_on_grid(pins, bits), undithered), float(error))
