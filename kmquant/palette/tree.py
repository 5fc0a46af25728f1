"""The order in which a .kmq bundle's model takes a palette."""

import numpy as np

from kmquant.clustering.points import principal_axes
from kmquant.model import U8Array


def tree_order(colors: U8Array) -> U8Array:
    """An order for k x 4 entries, in which each halving of the list parts two regions of colour."""
    k = len(colors)
    order = np.arange(k)
    starts = np.array([0])
    while len(starts) < k:
        sizes = np.diff(starts, append=k)
        group = np.repeat(np.arange(len(starts)), sizes)
        points = colors[order].astype(np.float64)
        points -= (np.add.reduceat(points, starts) / sizes[:, None])[group]
        axes = principal_axes(np.add.reduceat(points[:, :, None] * points[:, None, :], starts))
        order = order[np.lexsort(((points * axes[group]).sum(axis=1), group))]
        starts = np.union1d(starts, starts + sizes // 2)
    return order.astype(np.uint8)
