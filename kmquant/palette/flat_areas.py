"""The flat areas that a dither leaves alone, because one entry of a given palette is close."""

import numpy as np

from kmquant import tuning
from kmquant.analysis.flats import FlatAreas
from kmquant.analysis.histogram import are_opaque
from kmquant.model import ColorKeys, Mask, U8Array, pack, reindexed, unpack
from kmquant.palette.display import Display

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


def areas_of(pixels: U8Array, keys: ColorKeys) -> tuple[Mask, np.typing.NDArray[np.uint32]]:
    """Which of H x W x C pixels belong to one of the sorted `keys`, and the number of that key.

    They lie in an area of exactly its colour, or in the rim of one. A lone pixel of that colour
    is in no area, but has the number.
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
    return inside, numbers


def close_to_an_entry(keys: ColorKeys, display: Display) -> ColorKeys:
    """Those of the opaque `keys` that one entry can stand for, sorted."""
    keys = np.sort(keys[are_opaque(keys)])
    if len(keys) == 0:
        return keys
    return keys[display.nearest(keys)[1] <= tuning.Given.close**2]


def would_vanish(pixels: U8Array, keys: ColorKeys, display: Display) -> ColorKeys:
    """Those of the sorted `keys` that touch a distinct colour with a better claim to their entry.

    A pale bar on a white ground is one. Only a dither can show it.
    """
    if len(keys) < 2:
        return keys[:0]
    nearest, distances = display.nearest(keys)
    colors = unpack(keys)
    yields = (nearest[:, None] == nearest) & (distances[:, None] >= distances)
    yields &= _levels_apart(colors[:, None], colors) > tuning.Given.rim_levels
    if not yields.any():
        return keys[:0]
    inside, numbers = areas_of(pixels, keys)
    touches = np.zeros_like(yields)
    for here, beside in _PAIRS:
        border = inside[here] & inside[beside] & (numbers[here] != numbers[beside])
        touches[numbers[here][border], numbers[beside][border]] = True
    return np.asarray(keys[(yields & (touches | touches.T)).any(axis=1)])


def settle(pixels: U8Array, source: U8Array, display: Display) -> None:
    """Give H x W x C `pixels` their entries' colours in the plain areas of their `source`."""
    if len(display.plain):
        inside, numbers = areas_of(source, display.plain)
        inside |= display.plain[numbers] == pack(source)
        colors = display.shown[display.nearest(display.plain)[0], : pixels.shape[2]]
        np.copyto(pixels, reindexed(numbers, colors), where=inside[..., None])
