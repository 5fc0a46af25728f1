"""A palette in the form that the remapping kernels take."""

import numpy as np

from kmquant.clustering.points import squared_distances
from kmquant.color.space import Space
from kmquant.kernels.mapping import Mapping
from kmquant.model import OPAQUE, pack, unpack
from kmquant.palette.entries import Palette


def mapping(palette: Palette, space: Space) -> Mapping:
    """The palette as points of `space`. Of equal entries, the first is used."""
    keys, solid = pack(palette.colors), palette.colors[:, 3] == OPAQUE
    ids = np.sort(np.unique(keys, return_index=True)[1])
    ids = ids[np.argsort(~solid[ids], kind="stable")]
    entries = space.points(palette.colors[ids])
    distances = squared_distances(space.points(unpack(palette.locked))[:, None], entries)
    distances[(palette.locked >> 24 == OPAQUE)[:, None] & ~solid[ids]] = np.inf
    distances[palette.locked[:, None] == keys[ids]] = -1
    return Mapping(
        space.struct,
        entries.astype(np.float32),
        ids.astype(np.uint8),
        int(np.count_nonzero(solid[ids])),
        (palette.locked, distances.argmin(axis=1).astype(np.uint8)),
    )
