"""Encodes the views of a source and its result: crops, and the whole at several weights."""

import io
from collections.abc import Sequence
from fractions import Fraction

from PIL import Image

from kmquant.batch.records import Crop, Whole
from kmquant.batch.review.film import Film, Frame
from kmquant.model import Picture

Pair = tuple[Picture, Picture]  # one frame, before and after

_MOST_BYTES = 6_500_000  # for both sides of a view, which then has a page to itself
#: For each reduced view, the most pixels of a frame, and the side of the crop that goes with it.
_REDUCED = ((1_200_000, 288), (300_000, 144), (75_000, 96), (20_000, 0))
_FRAMES_WORTH = 8  # an animation may have the pixels of so many stills
_WORTH_REDUCING = 0.6  # a reduced view must weigh less than this share of the next better one


def _webp(images: Sequence[Image.Image], seconds: Sequence[Fraction], *, exact: bool) -> bytes:
    out = io.BytesIO()
    images[0].save(
        out,
        "WEBP",
        lossless=exact,
        method=1,
        quality=20 if exact else 85,  # without loss, this is only the effort
        save_all=len(images) > 1,
        append_images=images[1:],
        duration=[round(1000 * each) for each in seconds],
        kmax=0,  # no key frames, as nothing seeks
    )
    return out.getvalue()


def _whole(frames: Sequence[Frame], *, exact: bool) -> Whole:
    befores, afters, seconds = zip(*frames, strict=True)
    before, after = (_webp(side, seconds, exact=exact) for side in (befores, afters))
    return Whole(*frames[0].before.size, before, after, exact)


def around(pair: Pair, x: int, y: int, side: int) -> Crop:
    """As much of a square as the frame has, as nearly around `x`, `y` as it fits."""
    _, full_height, full_width, _ = pair[0].frames.shape
    width = min(side, full_width)
    height = min(side, full_height)
    left = min(max(x - width // 2, 0), full_width - width)
    top = min(max(y - height // 2, 0), full_height - height)
    parts = (each.frames[0, top : top + height, left : left + width] for each in pair)
    before, after = (_webp([Image.fromarray(part)], [Fraction(0)], exact=True) for part in parts)
    return Crop(left, top, width, height, before, after)


def wholes(film: Film, worst: Pair, x: int, y: int) -> tuple[Whole, ...]:
    """The views of a film, the lightest first. Its spot is at `x`, `y` of the `worst` frame."""
    views = [_whole(film.frames, exact=True)] if film.is_exact else []
    views = [view for view in views if view.weight <= _MOST_BYTES]
    for area, side in _REDUCED:
        frames, step = film.reduced(area, _FRAMES_WORTH * area)
        detail = around(worst, x, y, side) if side else None
        view = _whole(frames, exact=False)._replace(step=step, detail=detail)
        if view.weight <= (_WORTH_REDUCING * views[-1].weight if views else _MOST_BYTES):
            views.append(view)
    return tuple(reversed(views))
