"""Pictures that have few enough colours for a palette to hold them all."""

import numpy as np

from kmquant.kernels.exact import index_exactly
from kmquant.model import ColorKeys, I64Array, U8Array, reindexed, unpack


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


def exactly_indexed(frames: U8Array, limit: int) -> tuple[U8Array, U8Array] | None:
    """F x H x W indices and k x 4 colours that hold every sample of F x H x W x C frames.

    Colours under alpha 0 are kept. Returns None if that takes more than `limit` entries.
    """
    indices = np.empty(frames.shape[:3], np.uint8)
    keys = index_exactly(frames, limit, hidden=True, out=indices)
    if keys is None:
        return None
    order = palette_order(unpack(keys))
    return reindexed(indices, order.argsort().astype(np.uint8)), unpack(keys)[order]
