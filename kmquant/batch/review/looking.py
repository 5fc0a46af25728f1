"""In a worker: scores a result, finds its worst spot, and makes the views of it."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from kmquant.batch.records import Look
from kmquant.batch.review import cropping
from kmquant.batch.review.cropping import Pair
from kmquant.color.profiles import in_srgb
from kmquant.errors import KmquantError
from kmquant.metrics.verdict import compare
from kmquant.model import Picture, U8Array
from kmquant.pipeline.scoring import in_batches

_CLOSE_SIDE = 48
_LIGHT = 200  # the least level, in every channel, of a colour that hardly shows on white
_SAMPLED_SIDE = 256


def _is_light(frame: U8Array) -> bool:
    """Whether an H x W x C frame has transparency, and most of what shows is nearly white."""
    if frame.shape[2] == 3:
        return False
    sample = frame[:: max(min(frame.shape[:2]) // _SAMPLED_SIDE, 1)]
    alpha, is_light = sample[..., 3], sample[..., :3].min(axis=-1) >= _LIGHT
    return bool(2 * alpha[is_light].sum(dtype=np.int64) > alpha.sum(dtype=np.int64))


def look_at_scan(pairs: Iterator[Pair]) -> Look | None:
    """A look at the first frame of a scan. It has no score, and its spot is amid the writing."""
    try:
        photo, page = map(in_srgb, next(pairs))
    except KmquantError:
        return None
    light = page.frames[0, ..., 1]
    y = _middle((light < _LIGHT).sum(axis=1))
    x = _middle(light[y] < _LIGHT)
    close = cropping.around([(photo, page)], x, y, _CLOSE_SIDE, _CLOSE_SIDE)
    return Look(None, 0, x, y, close, cropping.widest([(photo, page)], x, y), page.has_alpha)


def _middle(counts: NDArray[np.integer | np.bool_]) -> int:
    """The place that has half of the counts on each side."""
    below = np.cumsum(counts)
    return int(np.searchsorted(below, below[-1] / 2))


def look(pairs: Iterator[Pair]) -> Look | None:
    """A look at a result, given each frame of its source together with its own.

    None if the two cannot be shown in sRGB, as with HDR.
    """
    opening: list[Pair] = []

    def in_srgb_keeping_the_first() -> Iterator[Pair]:
        for source, shown in pairs:
            pair = in_srgb(source), in_srgb(shown)
            _, height, width, _ = source.frames.shape
            if len(opening) * height * width < cropping.MOST_PIXELS:
                opening.append(pair)
            yield pair

    worst: Look | None = None
    lowest = math.inf
    batch = 0  # small frames are scored several at a time
    try:
        for number, before, after in in_batches(in_srgb_keeping_the_first()):
            batch = batch or len(before.frames)
            score, frame, x, y = compare(before, after)
            if score < lowest:
                lowest = score
                still = Picture(before.frames[frame][None]), Picture(after.frames[frame][None])
                close = cropping.around([still], x, y, _CLOSE_SIDE, _CLOSE_SIDE)
                worst = Look(score, number * batch + frame, x, y, close, None)
    except KmquantError:
        return None
    assert worst is not None
    return worst._replace(
        wide=cropping.widest(opening, worst.x, worst.y),
        has_alpha=any(before.has_alpha for before, _ in opening),
        is_light=_is_light(opening[0][0].frames[0]),
    )
