"""Finds the inks of a drawing: the colours that were chosen, and not made by anti-aliasing."""

import numpy as np

from kmquant.analysis.flats import FlatAreas
from kmquant.analysis.histogram import Histogram, are_opaque
from kmquant.kernels.drawn import is_ink
from kmquant.model import ColorKeys, F64Array, Mask, pack, unpack

#: Colours within this many levels of one another are one ink, saved or converted imperfectly.
SAME_INK = 4
_CANDIDATES = 64
_GROUNDS = 6
_LEAST_PIXELS = 6
_BLEND_LEVELS = 10  # how far a blend may lie from the line between its two inks
_RINGING = 0.15  # the share by which a sharp resampling filter overshoots an edge
_RING_RARITY = 2  # an ink has this many times the pixels of any colour in its rim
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


def _rings(colors: F64Array, counts: F64Array, grounds: F64Array) -> Mask:
    """Which of N colours only overshoot a commoner one, away from one of the `grounds`.

    A sharp resampling filter leaves such a rim inside each stroke.
    """
    rings = np.zeros(len(colors), bool)
    is_commoner = counts > _RING_RARITY * counts[:, None]
    for ground in grounds:
        lines = (colors + _RINGING * (colors - ground)).clip(0, 255) - colors
        offsets = colors[:, None] - colors
        shares = (offsets * lines).sum(axis=2) / np.maximum(np.square(lines).sum(axis=1), 1)
        off = np.square(offsets - shares.clip(0, 1)[..., None] * lines).sum(axis=2)
        rings |= ((off < _BLEND_LEVELS**2) & is_commoner).any(axis=1)
    return rings


def _blends(colors: F64Array, grounds: F64Array) -> Mask:
    """Which of N colours lie between a ground and a stronger one, as a thin stroke's core does."""
    strength = np.square(colors[:, None] - grounds).sum(axis=2)
    stronger = strength[..., None] < strength.T
    on_line = _off_blends(colors, grounds, colors) < _BLEND_LEVELS**2
    return np.asarray((on_line & stronger).any(axis=(1, 2)))


def _explain_the_picture(bins: Histogram, inks: F64Array, grounds: F64Array) -> bool:
    """Whether nearly all that is not ground is one of the `inks`, its soft edge or its rim."""
    rough = bins.part(opaque=True).coarsened(512)
    off = np.full(len(rough.counts), np.inf)
    for ground in grounds:
        overshot = (inks + _RINGING * (inks - ground)).clip(0, 255)
        ends = np.concatenate([inks, overshot, (ground + _RINGING * (ground - inks)).clip(0, 255)])
        off = np.minimum(off, _off_blends(rough.means[:, :3], ground[None], ends).min(axis=(1, 2)))
    unexplained = rough.counts[off >= _BLEND_LEVELS**2].sum()
    return bool(unexplained <= (1 - _LEAST_EXPLAINED) * (rough.counts.sum() - rough.counts.max()))


def find_inks(bins: Histogram, flats: FlatAreas, room: int) -> ColorKeys:
    """The opaque inks, the most used first, as far as they deserve some of `room` entries.

    In a picture that holds little else, all do if they fit. In any other, the flat ones may take a
    quarter of the room.
    """
    flat: ColorKeys = flats.keys[are_opaque(flats.keys)]
    if len(flat) == 0:
        return flat
    cores = bins.select(bins.opaque & is_ink(bins.visibility) & (bins.counts >= _LEAST_PIXELS))
    commonest = np.argsort(-cores.counts, kind="stable")[:_CANDIDATES]
    keys: ColorKeys = np.concatenate([flat, pack(np.rint(cores.means[commonest]).astype(np.uint8))])
    counts = np.concatenate([np.full(len(flat), np.inf), cores.counts[commonest]])
    colors = unpack(keys)[:, :3].astype(np.float64)

    kept = first_of_each(colors) == np.arange(len(keys))
    is_flat = kept & (np.arange(len(keys)) < len(flat))
    grounds = colors[is_flat][:_GROUNDS]
    # A rim goes first, or the ink within it would pass for a blend of rim and ground.
    kept[kept] = ~_rings(colors[kept], counts[kept], grounds)
    kept[kept] = is_flat[kept] | ~_blends(colors[kept], grounds)
    if np.count_nonzero(kept) <= room and _explain_the_picture(bins, colors[kept], grounds):
        return np.asarray(keys[kept])
    return keys[is_flat] if np.count_nonzero(is_flat) <= room // 4 else flat[:0]
