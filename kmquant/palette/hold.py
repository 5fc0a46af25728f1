"""Gives entries to the text and lines that k-means passed over.

Least squares lets a word change colour if it is small enough. Here each drawn colour is compared
with the entry that it would get, and those that are too far off get entries of their own.
"""

from typing import NamedTuple

import numpy as np

from kmquant import tuning
from kmquant.analysis.drawn import INK_LEEWAY
from kmquant.analysis.drawn import limits as limits_for
from kmquant.analysis.histogram import Histogram, are_opaque
from kmquant.clustering.lloyd import relax
from kmquant.clustering.search import remove_cheapest
from kmquant.kernels.drawn import Limits, cover, excesses, raised_to, scaled
from kmquant.kernels.mapping import Mapping
from kmquant.model import ColorKeys, F64Array, U8Array, distinct, pack, unpack
from kmquant.palette.fitting import opaque_points, points_of
from kmquant.recipe import Recipe


def _nearest(colors: U8Array, keys: ColorKeys, recipe: Recipe) -> U8Array:
    """The entry that each of N x 4 colours would be mapped to."""
    opaque = are_opaque(keys)
    space = recipe.space.struct
    entries = unpack(np.concatenate([keys[opaque], keys[~opaque]]))
    numbers = np.arange(len(keys), dtype=np.uint8)
    no_locks = keys[:0], numbers[:0]
    table = Mapping(space, space.points(entries), numbers, int(opaque.sum()), no_locks)
    return np.asarray(entries.take(table.nearest(colors[None])[0], axis=0))


def _without_cheapest(
    bins: Histogram, keys: ColorKeys, staying: ColorKeys, count: int, recipe: Recipe
) -> ColorKeys:
    """`keys` less the `count` that the bins miss least, of those that are not `staying`."""
    free = keys[(keys[:, None] != staying).all(axis=1)]
    centres = recipe.space.points(unpack(np.concatenate([staying, free])))
    kept = remove_cheapest(points_of(bins, recipe), centres, min(count, len(free)), len(staying))
    return distinct(staying, pack(recipe.space.colors(kept[len(staying) :])))


def _settled(bins: Histogram, keys: ColorKeys, pins: ColorKeys, recipe: Recipe) -> ColorKeys:
    """`keys`, with the opaque ones that are not `pins` moved to the means of what they serve."""
    opaque = keys[are_opaque(keys)]
    held = pins[are_opaque(pins)]
    free = opaque[(opaque[:, None] != held).all(axis=1)]
    if len(free) == 0 or not bins.opaque.any():
        return keys
    points = opaque_points(bins.part(opaque=True), recipe)
    centres = recipe.space.points(unpack(np.concatenate([held, free])))[:, :3]
    relaxed = relax(points, centres, 2, len(held))
    moved = pack(recipe.space.colors(relaxed[len(held) :]))
    return distinct(keys[~are_opaque(keys)], held, moved)


def _visibility(bins: Histogram, recipe: Recipe, *, full: bool) -> U8Array:
    """Of each bin. Where the picture decides on k, its smooth areas have a worst spot as well."""
    # The judge passes over a stray pixel or two, so they are seldom worth an entry.
    shares = np.interp(
        bins.counts, (1, tuning.Sight.rare_pixels), (tuning.Sight.rare_visibility, 1)
    )
    visibility = scaled(bins.visibility, shares)
    if full or not recipe.auto:
        return visibility
    # A bin's mean weight says how smooth its surroundings are, if it has enough pixels to tell.
    smoothness = bins.weights / bins.counts * (bins.counts >= tuning.Holding.least_smooth_pixels)
    return raised_to(visibility, smoothness * tuning.Sight.smooth_visibility)


class _Drawn(NamedTuple):
    """The bins whose colours are held."""

    colors: U8Array
    visibility: U8Array
    weights: F64Array


def _missing(
    drawn: _Drawn, keys: ColorKeys, limits: Limits, most: int, recipe: Recipe
) -> ColorKeys:
    """At most `most` new entries, for the drawn colours that `keys` leave beyond the `limits`."""
    mapped = _nearest(drawn.colors, keys, recipe)
    excess = excesses(drawn.colors, mapped, drawn.visibility, limits)
    off = np.flatnonzero(excess > 1)
    # The colours that matter most come first, and so become entries as they are.
    urgency = np.sqrt(drawn.weights[off]) * np.square(excess[off])
    off = off[np.argsort(-urgency, kind="stable")]
    # A later one needs no entry of its own if an earlier one is near enough.
    chosen = off[cover(drawn.colors[off], drawn.visibility[off], limits, most)]
    return pack(drawn.colors[chosen])


def hold_drawn(bins: Histogram, keys: ColorKeys, pins: ColorKeys, recipe: Recipe) -> ColorKeys:
    """The `pins` and `keys`, and more entries until every drawn colour in `bins` is near one.

    Beyond `recipe.most` entries, new ones replace the least useful of `keys`.
    """
    keys = distinct(pins, keys)
    visibility = _visibility(
        bins, recipe, full=len(keys) > tuning.Holding.nearly_full * recipe.most
    )
    if not visibility.any():
        return keys
    held = bins.select(visibility > 0)
    colors = np.ascontiguousarray(np.rint(held.means), np.uint8)
    drawn = _Drawn(colors, visibility[visibility > 0], held.weights)

    leeway = recipe.leeway or 1
    staying = distinct(pins)  # the entries that may neither move nor be replaced
    replaceable = int((len(keys) - len(pins)) * tuning.Holding.most_replaced)
    # New entries draw colours away from old ones, so each round looks at all of them again.
    for done in range(tuning.Holding.rounds):
        room = recipe.most - len(keys)
        if room + replaceable <= 0:
            break
        if room == 0:  # now each entry costs another, so only inks are worth one
            leeway = max(leeway, INK_LEEWAY)
        limits = limits_for(leeway, recipe.slack, tuning.Holding.margin)
        added = _missing(
            drawn, keys, limits, room or min(replaceable, tuning.Holding.at_a_time), recipe
        )
        if len(added) == 0:
            break
        keys = distinct(keys, added)
        if done == 0 and len(keys) < recipe.most:
            # While there is room to make up for it, all may settle once, which lowers the error.
            keys = _settled(bins, keys, staying, recipe)
            continue
        staying = distinct(staying, added)
        surplus = len(keys) - recipe.most
        if surplus > 0:
            keys = _without_cheapest(bins, keys, staying, surplus, recipe)
            replaceable -= surplus
    return keys
