"""Gives entries to the text and lines that k-means passed over.

Least squares lets a word change colour if it is small enough. Here each drawn colour is compared
with the entry that it would get, and those that are too far off get entries of their own.
"""

import numpy as np

from kmquant.analysis.drawn import TOLERANCES
from kmquant.analysis.histogram import Histogram
from kmquant.clustering.points import KernelPoints
from kmquant.clustering.search import remove_cheapest
from kmquant.kernels.drawn import cover, differences
from kmquant.model import OPAQUE, ColorKeys, F32Array, U8Array, distinct, pack, unpack
from kmquant.palette.fitting import points_of
from kmquant.recipe import Recipe

_MARGIN = 0.8  # of the tolerance: the dither may add a little
_ROUNDS = 5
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


def hold_drawn(bins: Histogram, keys: ColorKeys, pins: ColorKeys, recipe: Recipe) -> ColorKeys:
    """The `pins` and `keys`, and more entries until every drawn colour in `bins` is near one.

    Beyond `recipe.most` entries, new ones replace the least useful of `keys`.
    """
    keys, drawn = distinct(pins, keys), bins.select(bins.support > 0)
    colors = np.ascontiguousarray(np.rint(drawn.means), np.uint8)
    limits: F32Array = TOLERANCES[drawn.support] * np.float32(_MARGIN * (recipe.leeway or 1))
    staying, replaceable = distinct(pins), int((len(keys) - len(pins)) * _MOST_REPLACED)
    for _ in range(_ROUNDS):
        excess = differences(colors, _nearest(colors, keys, recipe)) / limits
        off, room = np.flatnonzero(excess > 1), recipe.most - len(keys)
        if len(off) == 0 or room + replaceable <= 0:
            break
        # The colours that matter most come first, and so become entries as they are.
        off = off[np.argsort(-np.sqrt(drawn.weights[off]) * np.square(excess[off]), kind="stable")]
        added = pack(colors[off[cover(colors[off], limits[off], room + min(replaceable, 32))]])
        keys, staying = distinct(keys, added), distinct(staying, added)
        if (surplus := len(keys) - recipe.most) > 0:
            keys, replaceable = (
                _without_cheapest(bins, keys, staying, surplus, recipe),
                replaceable - surplus,
            )
    return keys
