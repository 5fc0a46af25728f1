"""The score of a result, as viewers show it."""

import math

import numpy as np

from kmquant.color.profiles import in_srgb, to_srgb
from kmquant.metrics.ssimulacra2 import LEAST_SIDE, lowest_score
from kmquant.model import Picture, U8Array

_GROUNDS = (26, 230)  # any one ground hides the edges of artwork in its own colour


def _sheets(frames: U8Array) -> list[U8Array]:
    """F x H x W x ... frames for scoring. Those too small for the metric are laid out in grids."""
    count, height, width, *rest = frames.shape
    down = math.ceil(LEAST_SIDE / height)
    across = math.ceil(LEAST_SIDE / width)
    if count == 1 or down * across == 1:
        return list(frames)
    sheets = []
    for start in range(0, count, down * across):
        cells = frames[start + np.arange(down * across) % min(down * across, count - start)]
        grid = cells.reshape(down, across, height, width, *rest).swapaxes(1, 2)
        sheets.append(grid.reshape(down * height, across * width, *rest))
    return sheets


def worst_score(source: Picture, result: Picture) -> float:
    """The worst SSIMULACRA2 score of a result as viewers show it, over all frames and grounds."""
    if source.tags != result.tags:
        source = in_srgb(source)
        result = in_srgb(result)

    def shown(strip: U8Array) -> U8Array:
        return np.ascontiguousarray(to_srgb(strip, source.tags))

    grounds = _GROUNDS if source.has_alpha else _GROUNDS[:1]
    sheets = zip(_sheets(source.frames), _sheets(result.frames), strict=True)
    return min(lowest_score(before, after, grounds, shown) for before, after in sheets)
