"""How a result compares with its source: its score, and its worst spot."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kmquant.color.profiles import in_srgb, to_srgb
from kmquant.kernels.drawn import Limits, excesses
from kmquant.machine import each_band
from kmquant.metrics.ssimulacra2 import LEAST_SIDE, score
from kmquant.model import Picture, U8Array

_GROUNDS = (26, 230)  # any one ground hides the edges of artwork in its own colour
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


def worst_score(source: Picture, result: Picture) -> float:
    """The worst SSIMULACRA2 score of a result as viewers show it, over all frames and grounds."""
    if source.tags != result.tags:
        source, result = in_srgb(source), in_srgb(result)

    def shown(strip: U8Array) -> U8Array:
        return np.ascontiguousarray(to_srgb(strip, source.tags))

    return min(
        score(before, after, ground, shown)
        for before, after in zip(_sheets(source.frames), _sheets(result.frames), strict=True)
        for ground in (_GROUNDS if source.has_alpha else _GROUNDS[:1])
    )


def _levels_moved(source: U8Array, result: U8Array) -> U8Array:
    """H x W: the most that any channel differs, over black or over white."""

    def moved(rows: slice) -> U8Array:
        everywhere, levels = (
            np.ones(source[rows].shape[:2], np.uint8),
            Limits(math.inf, 1, 1, math.inf),
        )
        return (
            np.ceil(excesses(source[rows], result[rows], everywhere, levels))
            .clip(0, 255)
            .astype(np.uint8)
        )

    return np.concatenate(each_band(moved, source.shape))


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
    squares = [_worst_square(_levels_moved(*pair)) for pair in zip(before, after, strict=True)]
    frame = max(range(len(squares)), key=lambda number: squares[number][0])
    return Verdict(
        worst_score(source, result) if squares[frame][0] else 100.0, frame, *squares[frame][1:]
    )
