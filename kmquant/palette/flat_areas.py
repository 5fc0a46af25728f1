"""The flat areas that a dither leaves alone, because one entry of a given palette is close."""

import numpy as np

from kmquant import tuning
from kmquant.analysis.flats import FlatAreas
from kmquant.analysis.histogram import are_opaque
from kmquant.clustering.points import squared_distances
from kmquant.color.space import LUMA
from kmquant.model import OPAQUE, ColorKeys, F64Array, Mask, U8Array, pack, reindexed, unpack

#: Each pixel, and the one to its right; and each pixel, and the one below.
_PAIRS = ((np.s_[:, :-1], np.s_[:, 1:]), (np.s_[:-1], np.s_[1:]))


def _levels_apart(first: U8Array, second: U8Array) -> U8Array:
    apart: U8Array = (np.maximum(first, second) - np.minimum(first, second)).max(axis=-1)
    return apart


def bands(flats: FlatAreas) -> ColorKeys:
    """The colours that are steps of a gradient: three or more in a row, of comparable areas."""
    colors = unpack(flats.keys)
    links = _levels_apart(colors[:, None], colors) <= tuning.Flats.ramp_step
    links &= flats.areas >= flats.areas[:, None] / 4
    is_inner = links.sum(axis=1) >= 3  # each is linked to itself as well
    return np.asarray(flats.keys[(links & is_inner).any(axis=1)])


def nearest_entries(keys: ColorKeys, entries: U8Array) -> tuple[U8Array, F64Array]:
    """For N colours, the N x 4 nearest of the opaque `entries`, and their squared distances."""
    opaque = entries[entries[:, 3] == OPAQUE]
    distances = squared_distances(LUMA.points(unpack(keys))[:, None], LUMA.points(opaque))
    return opaque[distances.argmin(axis=1)], distances.min(axis=1)


def areas_of(pixels: U8Array, keys: ColorKeys) -> tuple[Mask, np.typing.NDArray[np.uint32]]:
    """Which of H x W x C pixels belong to one of the sorted `keys`, and the number of that key.

    They have exactly its colour, or lie in the rim of an area that does.
    """
    packed = pack(pixels)
    colors = unpack(keys)[:, : pixels.shape[2]]
    numbers = keys[:-1].searchsorted(packed).astype(np.uint32)
    is_exact = keys[numbers] == packed
    # A lone pixel of a photo may have the colour by chance, and has no rim.
    inside = is_exact.copy()
    for here, beside in _PAIRS:
        inside[here] &= packed[here] == packed[beside]
    for first, second in _PAIRS * tuning.Given.rim_width:
        for old, new in ((first, second), (second, first)):
            joins = np.divmod(np.flatnonzero(inside[old] & ~inside[new]), inside[new].shape[1])
            found = numbers[old][joins]
            is_near = _levels_apart(pixels[new][joins], colors[found]) <= tuning.Given.rim_levels
            is_near &= ~is_exact[new][joins] | (numbers[new][joins] == found)
            joined = joins[0][is_near], joins[1][is_near]
            numbers[new][joined] = found[is_near]
            inside[new][joined] = True
    return inside | is_exact, numbers


def close_to_an_entry(keys: ColorKeys, entries: U8Array) -> ColorKeys:
    """Those of the opaque `keys` that one of the k x 4 `entries` can stand for, sorted."""
    keys = np.sort(keys[are_opaque(keys)])
    if len(keys) == 0:
        return keys
    return keys[nearest_entries(keys, entries)[1] <= tuning.Given.close**2]


def would_vanish(pixels: U8Array, keys: ColorKeys, entries: U8Array) -> ColorKeys:
    """Those of the sorted `keys` that touch a distinct colour with a better claim to their entry.

    A pale bar on a white ground is one. Only a dither can show it.
    """
    if len(keys) < 2:
        return keys[:0]
    nearest, distances = nearest_entries(keys, entries)
    colors = unpack(keys)
    yields = (pack(nearest)[:, None] == pack(nearest)) & (distances[:, None] >= distances)
    yields &= _levels_apart(colors[:, None], colors) > tuning.Given.rim_levels
    if not yields.any():
        return keys[:0]
    inside, numbers = areas_of(pixels, keys)
    touches = np.zeros_like(yields)
    for here, beside in _PAIRS:
        border = inside[here] & inside[beside] & (numbers[here] != numbers[beside])
        touches[numbers[here][border], numbers[beside][border]] = True
    return np.asarray(keys[(yields & (touches | touches.T)).any(axis=1)])


def settled(pixels: U8Array, keys: ColorKeys, entries: U8Array) -> U8Array:
    """H x W x C pixels in which the areas of the sorted `keys` have their entries' colours."""
    if len(keys) == 0:
        return pixels
    inside, numbers = areas_of(pixels, keys)
    colors = nearest_entries(keys, entries)[0][:, : pixels.shape[2]]
    result = reindexed(numbers, colors)
    result[~inside] = pixels[~inside]
    return result
