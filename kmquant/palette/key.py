"""Colour keys: the one colour that stands for transparency where there is no alpha."""

import numpy as np

from kmquant.model import U8Array
from kmquant.palette.grid import on_grid
from kmquant.settings import Settings


def _beside(key: U8Array, settings: Settings) -> U8Array:
    """The nearest other RGB on the grid of `--bits`. It differs from `key` in one channel."""
    lines = np.tile(key, (3, 256, 1))
    for channel in range(3):
        lines[channel, :, channel] = np.arange(256)
    others = on_grid(lines.reshape(-1, 4), settings.bits)
    others = others[(others != key).any(axis=1)]
    nearest: U8Array = others[abs(others.astype(np.int16) - key).sum(axis=1).argmin()]
    return nearest[:3]


def with_key(colors: U8Array, settings: Settings) -> U8Array:
    """k x 4 entries, of which the transparent ones have the key's colour, and no others do."""
    if settings.transparent is None:
        return colors
    (key,) = on_grid(np.array([settings.transparent], np.uint8), settings.bits)
    result = colors.copy()
    is_visible = colors[:, 3] > 0
    result[is_visible & (colors[:, :3] == key[:3]).all(axis=1), :3] = _beside(key, settings)
    if not settings.palette:  # whose transparent entries have their colours already
        result[~is_visible, :3] = key[:3]
    return result
