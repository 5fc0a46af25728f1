"""The colour for a transparent entry.

A program that scales a picture without premultiplying it blends in the colours under alpha 0.
Black there would draw a dark outline; the colour of the visible edges draws none.
"""

import numpy as np

from kmquant.model import I64Array, U8Array


def edge_sums(frame: U8Array) -> I64Array:
    """The sums of R a, G a, B a and a over an H x W x C frame's pixels beside transparent ones."""
    if frame.shape[2] == 3:
        return np.zeros(4, np.int64)
    clear = frame[..., 3] == 0
    beside = np.zeros_like(clear)
    for source, target in ((clear, beside), (clear.T, beside.T)):
        target[1:] |= source[:-1]
        target[:-1] |= source[1:]
    edge = frame.reshape(-1, 4).take(np.flatnonzero(beside & ~clear), axis=0).astype(np.int64)
    return np.append((edge[:, :3] * edge[:, 3:]).sum(axis=0), edge[:, 3].sum())


def edge_color(sums: I64Array) -> U8Array:
    """The RGB mean of some `edge_sums`."""
    return np.asarray((sums[:3] + sums[3] // 2) // max(sums[3], 1), np.uint8)
