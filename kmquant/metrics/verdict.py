"""How a result compares with its source: its score, and its worst spot."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from kmquant.color.profiles import in_srgb
from kmquant.kernels.drawn import differences
from kmquant.metrics.ssimulacra2 import LEAST_SIDE, Scorer, over
from kmquant.model import F32Array, Picture, U8Array, reindexed

_GROUNDS = (128, 26, 230)  # any one ground hides the edges of artwork in its own colour
_SPOT = 16  # pixels along the side of the squares among which the worst is found


class Verdict(NamedTuple):
    """The score of a whole result, and the middle of the square where it differs most."""

    score: float
    frame: int
    x: int
    y: int


def _sheets(frames: U8Array) -> list[U8Array]:
    """F x H x W x ... frames for scoring. Those too small for the metric are laid out in grids."""
    count, height, width, *rest = frames.shape
    down, across = math.ceil(LEAST_SIDE / height), math.ceil(LEAST_SIDE / width)
    if count == 1 or down * across == 1:
        return list(frames)
    sheets = []
    for start in range(0, count, down * across):
        cells = frames[start + np.arange(down * across) % min(down * across, count - start)]
        grid = cells.reshape(down, across, height, width, *rest).swapaxes(1, 2)
        sheets.append(grid.reshape(down * height, across * width, *rest))
    return sheets


class Reference:
    """F x H x W x C sRGB frames, ready to have results scored against them."""

    def __init__(self, frames: U8Array) -> None:
        grounds = _GROUNDS if frames.shape[3] == 4 else _GROUNDS[:1]
        self._scorers = [
            (number, ground, Scorer(over(sheet, ground)))
            for number, sheet in enumerate(_sheets(frames))
            for ground in grounds
        ]

    def _worst(self, frames: U8Array, shown: Callable[[U8Array, int], U8Array]) -> float:
        sheets = _sheets(frames)
        return min(scorer.score(shown(sheets[n], ground)) for n, ground, scorer in self._scorers)

    def score(self, frames: U8Array) -> float:
        """The worst SSIMULACRA2 score of F x H x W x C frames, over all frames and grounds."""
        return self._worst(frames, over)

    def score_indexed(self, indices: U8Array, colors: U8Array) -> float:
        """The same, for F x H x W indices into k x 4 colours."""
        return self._worst(indices, lambda sheet, ground: reindexed(sheet, over(colors, ground)))


def spot_error(source: U8Array, result: U8Array, support: U8Array, tolerances: F32Array) -> float:
    """The most that a pixel has moved, in multiples of `tolerances[support]` levels.

    `source` and `result` are H x W x 3 or 4, and `support` is H x W.
    """
    moved = differences(source, result)
    suspects = np.flatnonzero((moved > 1) & (support > 0))
    ratios = moved.take(suspects) / tolerances.take(support.take(suspects))
    return float(ratios.max(initial=0))


def _worst_square(moved: U8Array) -> tuple[int, int, int]:
    """The summed squared difference in the worst square of an H x W map, and its middle."""
    height, width = moved.shape
    rows: Sequence[int] = range(0, height, _SPOT)
    strips = np.array(
        [np.square(moved[top : top + _SPOT], dtype=np.int32).sum(axis=0) for top in rows]
    )
    sums = np.add.reduceat(strips, range(0, width, _SPOT), axis=1)
    row, column = divmod(int(sums.argmax()), sums.shape[1])
    x, y = column * _SPOT + _SPOT // 2, row * _SPOT + _SPOT // 2
    return int(sums.max()), min(x, width - 1), min(y, height - 1)


def compare(source: Picture, result: Picture) -> Verdict:
    """The verdict on a result of the same size and number of frames as its source."""
    before, after = in_srgb(source).frames, in_srgb(result).frames
    squares = [_worst_square(differences(*pair)) for pair in zip(before, after, strict=True)]
    frame = max(range(len(squares)), key=lambda number: squares[number][0])
    score = Reference(before).score(after) if squares[frame][0] else 100.0
    return Verdict(score, frame, *squares[frame][1:])
