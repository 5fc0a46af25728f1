"""Tells a drawing with smooth edges from pixel art, though both may have few colours."""

import numpy as np

from kmquant import tuning
from kmquant.analysis.histogram import Histogram
from kmquant.color.space import RGB


def are_mostly_blends(bins: Histogram) -> bool:
    """Whether most of a few colours lie exactly between a ground and another of them."""
    colors = RGB.mean_points(bins.means)
    is_blend = np.zeros(len(colors), bool)
    for ground in np.argsort(-bins.counts, kind="stable")[: tuning.Blends.grounds]:
        steps = colors - colors[ground]
        is_rare = tuning.Blends.rarity * bins.counts <= bins.counts[ground]
        # A row is for the colour in question, and a column for the one at the far end.
        places = (steps[:, None] * steps).sum(axis=2) / np.maximum(np.square(steps).sum(axis=1), 1)
        misses = abs(steps[:, None] - places[..., None] * steps).max(axis=2)
        is_blend |= is_rare & (
            (places > 0) & (places < 1) & (misses <= tuning.Blends.rounding)
        ).any(axis=1)
    return bool(2 * np.count_nonzero(is_blend) >= len(colors))
