"""The palette of one or more scanned pages: paper, and as many of their pens as fit."""

import numpy as np

from kmquant import tuning
from kmquant.analysis.flats import FlatAreas
from kmquant.color.pens import PAPER, are_tints, places_of
from kmquant.errors import KmquantError
from kmquant.model import F64Array, I64Array, U8Array, pack, unpack
from kmquant.palette.entries import Palette, in_order, keys_of
from kmquant.palette.grid import keys_on_grid, on_grid
from kmquant.settings import Settings

# These are added to the distances of `color.pens.places`, which are all under 1.
_OUTLINED = 0.5  # a tint that has no entry is only outlined
_TOO_LIGHT = 100
_NEVER = 10_000


def _costs(colors: U8Array, entries: U8Array) -> F64Array:
    """What it costs each RGB colour to take each RGB entry, and last what it costs to take none.

    No pen may take none, and no tint may take a pen's, which would hide the writing on it.
    """
    steps = places_of(colors)[:, None] - places_of(entries)
    costs = np.sqrt(np.square(steps).sum(axis=2))
    is_tint = are_tints(colors)[:, None]
    is_light_entry = are_tints(entries)
    costs += _TOO_LIGHT * (~is_tint & is_light_entry) + _NEVER * (is_tint & ~is_light_entry)
    return np.hstack([costs, np.where(is_tint, _OUTLINED, _NEVER)])


def entries_for(colors: U8Array, entries: U8Array) -> I64Array:
    """Which of the RGBA `entries` each of a page's RGB `colors` takes. The first is its paper."""
    paper = int(np.square(PAPER - entries[:, :3], dtype=np.int32).sum(axis=1).argmin())
    others = np.flatnonzero((np.arange(len(entries)) != paper) & (entries[:, 3] > 0))
    if len(others) == 0 and len(colors) > 1:
        raise KmquantError("the palette has no visible colour for a pen, beside that of the paper")
    chosen = np.append(others, paper)[_costs(colors[1:], entries[others, :3]).argmin(axis=1)]
    return np.append(paper, chosen)


def _distinct_pens(colors: U8Array, pinned: U8Array) -> U8Array:
    """The pinned colours, and then in turn each that is like none before it."""
    entries = pinned
    for color in colors[:, None]:
        if _costs(color, entries).min() >= tuning.PenColors.alike:
            entries = np.vstack([entries, color])
    return entries


def _least_missed(costs: F64Array, weights: F64Array, pinned: int) -> int:
    """The entry after the `pinned` ones without which the colours cost least."""
    entries = range(pinned, costs.shape[1] - 1)
    totals = [(np.delete(costs, entry, axis=1).min(axis=1) * weights).sum() for entry in entries]
    return entries[int(np.argmin(totals))]


def pens_palette(pens: FlatAreas, k: int, settings: Settings) -> Palette:
    """At most k entries for pages that have these `pens`, and paper."""
    colors = unpack(pens.keys)[:, :3]
    ink = pens.areas * np.square(1 - colors.min(axis=1) / 255)
    order = np.argsort(-ink, kind="stable")
    # That a pen has an entry matters far more than how much was written with it.
    colors = colors[order]
    weights = np.sqrt(np.sqrt(ink[order]))
    kept = unpack(keys_of(settings.keep))[:, :3]
    pinned = kept[(kept != PAPER).any(axis=1)]
    if len(pinned) >= k:
        raise KmquantError(f"k = {k} is too small for the colours to keep and the paper")
    entries = _distinct_pens(colors, pinned)
    while len(entries) >= k:
        gone = _least_missed(_costs(colors, entries), weights, len(pinned))
        entries = np.delete(entries, gone, axis=0)
    keys = keys_on_grid(pack(np.vstack([PAPER, entries])), settings.bits)
    result = in_order(keys, PAPER)
    if settings.transparent:
        key = on_grid(np.array([settings.transparent], np.uint8), settings.bits)
        result[(result[:, :3] == key[:, :3]).all(axis=1), 3] = 0
    return Palette(result, keys)
