"""Gives entries to the text and lines that k-means passed over.

Least squares lets a word change colour if it is small enough. Here each drawn colour is compared
with the entry that it would get, and those that are too far off get entries of their own.
"""

import numpy as np

from kmquant.analysis.drawn import SOUND
from kmquant.analysis.drawn import limits as limits_for
from kmquant.analysis.histogram import Histogram
from kmquant.clustering.lloyd import relax
from kmquant.clustering.points import KernelPoints
from kmquant.clustering.search import remove_cheapest
from kmquant.kernels.drawn import cover, excesses
from kmquant.model import OPAQUE, ColorKeys, U8Array, distinct, pack, unpack
from kmquant.palette.fitting import opaque_points, points_of
from kmquant.recipe import Recipe

_MARGIN = 0.9  # of the tolerance: the dither may add a little
_LEAST_SMOOTH_PIXELS = 4
_ROUNDS = 5
_AT_A_TIME = 32
_NEARLY_FULL = 0.9
_MOST_REPLACED = 1 / 3  # of a full palette


def _nearest(colors: U8Array, keys: ColorKeys, recipe: Recipe) -> U8Array:
    """The entry that each of N x 4 colours would be mapped to."""
    entries, result = unpack(keys), np.empty_like(colors)
    for opaque in (True, False):
        rows = np.flatnonzero((colors[:, 3] == OPAQUE) == opaque)
        usable = entries[entries[:, 3] == OPAQUE] if opaque else entries
        if len(rows):
            points = KernelPoints(recipe.space.points(colors[rows]), np.ones(len(rows)))
            result[rows] = usable[points.assign(recipe.space.points(usable)).labels]
    return result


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
    opaque = keys[keys >> 24 == OPAQUE]
    held = pins[pins >> 24 == OPAQUE]
    free = opaque[(opaque[:, None] != held).all(axis=1)]
    if len(free) == 0 or not bins.opaque.any():
        return keys
    points = opaque_points(bins.select(bins.opaque), recipe)
    centres = recipe.space.points(unpack(np.concatenate([held, free])))[:, :3]
    moved = pack(recipe.space.colors(relax(points, centres, 2, len(held))[len(held) :]))
    return distinct(keys[keys >> 24 != OPAQUE], held, moved)


def _visibility(bins: Histogram, recipe: Recipe, *, full: bool) -> U8Array:
    """Of each bin. Where the picture decides on k, its smooth areas have a worst spot as well."""
    if full or not recipe.auto:
        return bins.visibility
    smoothness = bins.weights / bins.counts * (bins.counts >= _LEAST_SMOOTH_PIXELS)
    smooth = np.minimum(smoothness * recipe.tuning.smooth_visibility, 254).astype(np.uint8) & 254
    return np.asarray(np.maximum(bins.visibility, smooth) | bins.visibility & 1, np.uint8)


def hold_drawn(bins: Histogram, keys: ColorKeys, pins: ColorKeys, recipe: Recipe) -> ColorKeys:
    """The `pins` and `keys`, and more entries until every drawn colour in `bins` is near one.

    Beyond `recipe.most` entries, new ones replace the least useful of `keys`.
    """
    keys = distinct(pins, keys)
    visibility = _visibility(bins, recipe, full=len(keys) > _NEARLY_FULL * recipe.most)
    drawn, visibility = bins.select(visibility > 0), visibility[visibility > 0]
    if len(visibility) == 0:
        return keys
    colors = np.ascontiguousarray(np.rint(drawn.means), np.uint8)
    leeway = recipe.leeway or 1
    staying, replaceable = distinct(pins), int((len(keys) - len(pins)) * _MOST_REPLACED)
    for done in range(_ROUNDS):
        if len(keys) == recipe.most:  # now each entry costs another, so only inks are worth one
            leeway = max(leeway, SOUND)
        limits = limits_for(recipe.tuning, leeway, _MARGIN)
        excess = excesses(colors, _nearest(colors, keys, recipe), visibility, limits)
        off, room = np.flatnonzero(excess > 1), recipe.most - len(keys)
        if len(off) == 0 or room + replaceable <= 0:
            break
        # The colours that matter most come first, and so become entries as they are.
        off = off[np.argsort(-np.sqrt(drawn.weights[off]) * np.square(excess[off]), kind="stable")]
        added = pack(
            colors[
                off[
                    cover(
                        colors[off], visibility[off], limits, room or min(replaceable, _AT_A_TIME)
                    )
                ]
            ]
        )
        keys = distinct(keys, added)
        if done == 0 and len(keys) < recipe.most:
            keys = _settled(bins, keys, staying, recipe)
            continue
        staying = distinct(staying, added)
        if (surplus := len(keys) - recipe.most) > 0:
            keys, replaceable = (
                _without_cheapest(bins, keys, staying, surplus, recipe),
                replaceable - surplus,
            )
    return keys
