"""In a worker: scores a result, finds its worst spot, and makes the views of it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kmquant.analysis.stats import Analysis
from kmquant.batch.records import Look
from kmquant.batch.review import views
from kmquant.batch.review.film import Film
from kmquant.batch.review.views import Pair
from kmquant.color.profiles import in_srgb
from kmquant.errors import KmquantError
from kmquant.formats.orientation import upright, upright_place
from kmquant.metrics.spots import Spot
from kmquant.model import Picture, U8Array
from kmquant.pipeline.scoring import scores_by_batch, spots_in

_CLOSE_SIDE = 48
_LIGHT = 200  # the least level, in every channel, of a colour that hardly shows on white
_SAMPLED_SIDE = 256


def _is_light(frame: U8Array) -> bool:
    """Whether an H x W x C frame has transparency, and most of what shows is nearly white."""
    if frame.shape[2] == 3:
        return False
    sample = frame[:: max(min(frame.shape[:2]) // _SAMPLED_SIDE, 1)]
    alpha = sample[..., 3]
    is_light = sample[..., :3].min(axis=-1) >= _LIGHT
    return bool(2 * alpha[is_light].sum(dtype=np.int64) > alpha.sum(dtype=np.int64))


def _look(film: Film, worst: Pair, x: int, y: int) -> Look:
    """The views of a film whose spot is at `x`, `y` of the `worst` frame."""
    close = views.around(worst, x, y, _CLOSE_SIDE)
    return Look(None, *film.full_size, 0, x, y, close, views.wholes(film, worst, x, y))


def look_at_scan(pairs: Iterator[tuple[Analysis, Picture]]) -> Look | None:
    """A look at the first frame of a scan. It has no score, and its spot is amid the writing."""
    analysis, shown = next(pairs)
    try:
        photo = in_srgb(analysis.picture)
        page = in_srgb(shown)
    except KmquantError:
        return None
    light = page.frames[0, ..., 1]
    y = _middle((light < _LIGHT).sum(axis=1))
    x = _middle(light[y] < _LIGHT)
    film = Film()
    film.add(photo, page)
    return _look(film, (photo, page), x, y)._replace(has_alpha=page.has_alpha)


def _middle(counts: NDArray[np.integer | np.bool_]) -> int:
    """The place that has half of the counts on each side."""
    below = np.cumsum(counts)
    return int(np.searchsorted(below, below[-1] / 2))


def look(pairs: Iterator[tuple[Analysis, Picture]], turn: int = 1) -> Look | None:
    """A look at a result, given each of its frames after the analysis of its source.

    Viewers give those frames the EXIF orientation `turn`. None if the two cannot be shown in sRGB,
    as with HDR.
    """
    film = Film()
    worst: list[tuple[Spot, int, Pair]] = []  # with the number of its frame, and that frame

    def noting_what_is_shown() -> Iterator[Pair]:
        for number, (analysis, shown) in enumerate(pairs):
            pair = in_srgb(analysis.picture), in_srgb(shown)
            before, after = (replace(each, frames=upright(each.frames, turn)) for each in pair)
            film.add(before, after)
            spot = Spot.worst_of(spots_in(analysis, shown, patches=True).tiles)
            if not worst or spot.excess > worst[0][0].excess:
                worst[:] = [(spot, number, (before, after))]
            yield pair

    try:
        score = min(scores_by_batch(noting_what_is_shown()).values())
    except KmquantError:
        return None
    spot, frame, pair = worst[0]
    x, y = upright_place(spot.x, spot.y, turn, film.full_size)
    return _look(film, pair, x, y)._replace(
        score=score,
        frame=frame,
        has_alpha=any(each.before.mode == "RGBA" for each in film.frames),
        is_light=_is_light(pair[0].frames[0]),
    )
