"""What every dither needs: the palette as the kernels take it, and a way to share out rows."""

from collections.abc import Callable

import numpy as np

from kmquant.analysis.histogram import are_opaque
from kmquant.clustering.points import squared_distances
from kmquant.color.space import Space
from kmquant.kernels.mapping import Mapping
from kmquant.machine import bands, in_threads
from kmquant.model import OPAQUE, U8Array, pack, unpack
from kmquant.palette.entries import Palette


def mapping(palette: Palette, space: Space) -> Mapping:
    """The palette as points of `space`. Of equal entries, the first is used."""
    keys = pack(palette.colors)
    opaque = palette.colors[:, 3] == OPAQUE
    ids = np.sort(np.unique(keys, return_index=True)[1])
    # Opaque entries come first, since opaque pixels may take no others.
    ids = ids[np.argsort(~opaque[ids], kind="stable")]
    entries = space.points(palette.colors[ids])
    # A locked colour gets its own entry, or else the nearest that it may take.
    distances = squared_distances(space.points(unpack(palette.locked))[:, None], entries)
    distances[are_opaque(palette.locked)[:, None] & ~opaque[ids]] = np.inf
    distances[palette.locked[:, None] == keys[ids]] = -1
    return Mapping(
        space.struct,
        entries.astype(np.float32),
        ids.astype(np.uint8),
        int(np.count_nonzero(opaque[ids])),
        (palette.locked, distances.argmin(axis=1).astype(np.uint8)),
    )


def in_bands(mapper: Callable[[slice], U8Array], pixels: U8Array) -> U8Array:
    """H x W indices for H x W x C pixels. `mapper` gives those of some rows, on several threads."""
    shape = pixels.shape[:2]
    indices = np.empty(shape, np.uint8)
    pieces = bands(*shape)
    for rows, band in zip(pieces, in_threads(mapper, pieces), strict=True):
        indices[rows] = band
    return indices
