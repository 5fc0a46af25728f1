"""Pictures that have few enough colours for a palette to hold them all."""

import numpy as np

from kmquant.kernels.exact import index_exactly
from kmquant.kernels.pixels import renumber
from kmquant.model import ColorKeys, I64Array, U8Array, unpack


def distinct_colors(frames: U8Array, limit: int) -> ColorKeys | None:
    """Every colour of ... x C pixels, sorted, or None as soon as there are more than `limit`.

    All transparent pixels count as one colour.
    """
    keys = index_exactly(frames, limit, hidden=False)
    return None if keys is None else np.sort(keys)


def palette_order(colors: U8Array) -> I64Array:
    """The order for k x 4 entries: translucent first, which keeps PNG's tRNS short, then by luma.

    It depends on the set alone, so encoding our own output again gives the same bytes.
    """
    r, g, b, a = colors.T.astype(np.int32)
    return np.lexsort((r, g, b, 299 * r + 587 * g + 114 * b, a))


def renumbered(frames: U8Array, colors: U8Array, order: I64Array) -> tuple[U8Array, U8Array]:
    """F x H x W indices and their k x 4 colours, with only the entries in `order`, and in it.

    The commonest entry at the sides comes first of all. A 0 stands between a PNG's rows, so a run
    of that entry can then go on from row to row. The indices are changed in place.
    """
    ground = np.bincount(frames[..., [0, -1]].ravel()).argmax()
    order = np.append(ground, order[order != ground])
    if np.array_equal(order, np.arange(len(colors))):
        return frames, colors
    table = np.zeros(256, np.uint8)
    table[order] = np.arange(len(order))
    return renumber(frames, table, in_place=True), colors[order]


def exactly_indexed(frames: U8Array, limit: int) -> tuple[U8Array, U8Array] | None:
    """F x H x W indices and k x 4 colours that hold every sample of F x H x W x C frames.

    Colours under alpha 0 are kept. Returns None if that takes more than `limit` entries.
    """
    indices = np.empty(frames.shape[:3], np.uint8)
    keys = index_exactly(frames, limit, hidden=True, out=indices)
    if keys is None:
        return None
    return renumbered(indices, unpack(keys), palette_order(unpack(keys)))
