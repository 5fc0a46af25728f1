"""Palettes for displays that have fewer than 8 bits a channel."""

import numpy as np

from kmquant.arguments import Bits
from kmquant.model import ColorKeys, U8Array, distinct, pack, unpack


def _nearest_levels(bits: int) -> U8Array:
    """For each 8-bit value, the nearest that repeats its top `bits`, as displays widen them."""
    levels = np.array([int((f"{code:0{bits}b}" * 8)[:8], 2) for code in range(1 << bits)])
    return np.asarray(levels[abs(np.arange(256)[:, None] - levels).argmin(axis=1)], np.uint8)


def on_grid(colors: U8Array, bits: Bits | None) -> U8Array:
    """k x 4 colours with their red, green and blue moved to the nearest that `bits` can hold."""
    if bits is None:
        return colors
    channels = [_nearest_levels(depth)[colors[:, number]] for number, depth in enumerate(bits)]
    return np.column_stack([*channels, colors[:, 3]])


def keys_on_grid(keys: ColorKeys, bits: Bits | None) -> ColorKeys:
    """The distinct keys that these become on the grid."""
    return keys if bits is None else distinct(pack(on_grid(unpack(keys), bits)))
