"""Finds the inks of a drawing: the colours that were chosen, and not made by anti-aliasing."""

import numpy as np

from kmquant.analysis.flats import FlatAreas
from kmquant.analysis.histogram import Histogram
from kmquant.model import OPAQUE, ColorKeys, F64Array, pack, unpack

#: Colours within this many levels of one another are one ink, saved or converted imperfectly.
SAME_INK = 4
_CANDIDATES = 64
_GROUNDS = 6
_LEAST_PIXELS = 6
_BLEND_LEVELS = 10  # how far a blend may lie from the line between its two inks
_RINGING = 0.15  # the share by which a sharp resampling filter overshoots an edge
_LEAST_EXPLAINED = 0.85


def _off_blends(colors: F64Array, grounds: F64Array, inks: F64Array) -> F64Array:
    """N x G x M: the squared distances of N colours from the blends of each ground and each ink."""
    lines, offsets = inks - grounds[:, None], colors[:, None, None] - grounds[:, None]
    shares = (offsets * lines).sum(axis=3) / np.maximum(np.square(lines).sum(axis=2), 1)
    distances: F64Array = np.square(offsets - shares.clip(0, 1)[..., None] * lines).sum(axis=3)
    return distances


def first_of_each(colors: F64Array) -> np.typing.NDArray[np.int64]:
    """For each of N x 3 colours, the number of the first that is the same ink."""
    same = abs(colors[:, None] - colors).max(axis=2, initial=0) <= SAME_INK
    firsts = np.arange(len(colors))
    for number in range(len(colors)):
        firsts[number] = (same[number] & (firsts == np.arange(len(colors)))).argmax()
    return firsts


def find_inks(bins: Histogram, flats: FlatAreas, room: int) -> ColorKeys:
    """The opaque inks, the most used first, as far as they deserve some of `room` entries.

    In a picture that holds little else, all do if they fit. In any other, the flat ones may take a
    quarter of the room.
    """
    none, grounds = np.zeros(0, np.uint32), flats.keys[flats.keys >> 24 == OPAQUE]
    cores = bins.select(bins.opaque & (bins.visibility % 2 == 1) & (bins.counts >= _LEAST_PIXELS))
    thin = pack(np.rint(cores.means).astype(np.uint8))[np.argsort(-cores.counts, kind="stable")]
    keys: ColorKeys = np.concatenate([grounds, thin[:_CANDIDATES]])
    colors = unpack(keys)[:, :3].astype(np.float64)
    distinct = np.flatnonzero(first_of_each(colors) == np.arange(len(keys)))
    keys, colors, is_flat = keys[distinct], colors[distinct], distinct < len(grounds)
    if len(keys) == 0:
        return none
    # A thin stroke covers its pixels in part, so its core is often a blend too.
    under = colors[: min(max(np.count_nonzero(is_flat), 1), _GROUNDS)]
    strength = np.square(colors[:, None] - under).sum(axis=2)
    stronger = strength[..., None] < strength.T
    blended = ((_off_blends(colors, under, colors) < _BLEND_LEVELS**2) & stronger).any(axis=(1, 2))
    for ground in under:
        overshot = (colors[is_flat] + _RINGING * (colors[is_flat] - ground)).clip(0, 255)
        off = _off_blends(colors, colors[is_flat], overshot).diagonal(axis1=1, axis2=2)
        blended |= (off < _BLEND_LEVELS**2).any(axis=1)
    few = keys[is_flat] if np.count_nonzero(is_flat) <= room // 4 else none
    keys, colors = keys[is_flat | ~blended], colors[is_flat | ~blended]
    if len(keys) > room:
        return few
    rough = bins.select(bins.opaque).coarsened(512)
    explained = _off_blends(rough.means[:, :3], under, colors).min(axis=(1, 2)) < _BLEND_LEVELS**2
    unexplained, busy = rough.counts[~explained].sum(), rough.counts.sum() - rough.counts.max()
    return keys if is_flat.any() and unexplained <= (1 - _LEAST_EXPLAINED) * busy else few
