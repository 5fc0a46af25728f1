"""In a worker: scores a result, and cuts its worst spot out of the source and of the result."""

import io
from bisect import bisect_right
from dataclasses import replace
from itertools import accumulate

import numpy as np
from PIL import Image

from kmquant.batch.records import Crop, Look, Record
from kmquant.color.profiles import in_srgb
from kmquant.errors import KmquantError
from kmquant.formats import reading
from kmquant.formats.bundle.opening import open_bundle
from kmquant.formats.header import HEAD_BYTES, Header, is_image
from kmquant.formats.registry import Format
from kmquant.metrics.verdict import compare
from kmquant.model import Picture, U8Array, reindexed
from kmquant.pipeline.plan import make_plan
from kmquant.pipeline.prepare import prepare
from kmquant.settings import MAX_TOTAL_PIXELS, Settings

_WHOLE_VIEW = 320, 240  # the width and height shown at 1:1
_CLOSE_VIEW = 64, 40  # and enlarged


def _decoded(data: bytes) -> Picture:
    if is_image(data[:HEAD_BYTES]):
        settings = Settings(max_pixels=MAX_TOTAL_PIXELS)
        return reading.decode(*reading.load(io.BytesIO(data), settings))
    image = open_bundle(data, MAX_TOTAL_PIXELS).decode()
    return Picture(reindexed(image.frames, image.colors), image.tags)


def _at_times_of(source: Picture, result: Picture) -> Picture:
    """What the source shows as each frame of the result starts, where their frames differ."""
    if len(source.frames) == len(result.frames):
        return source
    ends, last = list(accumulate(source.timing.delays)), len(source.frames) - 1
    starts = [0.0, *map(float, accumulate(result.timing.delays[:-1]))]
    # Delays are rounded to GIF's hundredths, which may put a start just before its frame's.
    shown = [min(bisect_right(ends, start + 0.005), last) for start in starts]
    return replace(source, frames=source.frames[shown])


def _png(pixels: U8Array) -> bytes:
    out = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(pixels)).save(out, "PNG")
    return out.getvalue()


def _crop(before: U8Array, after: U8Array, x: int, y: int, size: tuple[int, int]) -> Crop:
    """As much of `size` as two H x W x C frames have, as nearly around `x`, `y` as it fits."""
    width, height = min(size[0], before.shape[1]), min(size[1], before.shape[0])
    left = min(max(x - width // 2, 0), before.shape[1] - width)
    top = min(max(y - height // 2, 0), before.shape[0] - height)
    box = np.s_[top : top + height, left : left + width]
    return Crop(left, top, width, height, _png(before[box]), _png(after[box]))


def look(
    data: bytes, header: Header, settings: Settings, format: Format, result: bytes, report: Record
) -> Look | None:
    """A look at the file `result`, which was made of `data` with these settings and this `report`.

    None if nothing visible changed, or if the two cannot be shown in sRGB, as with HDR.
    """
    if report["psnr"] is None:
        return None
    try:
        source = prepare(reading.decode(data, header), make_plan(settings, header, format))
        after = in_srgb(_decoded(result))
        before = _at_times_of(in_srgb(source), after)
        score, frame, x, y = compare(before, after)
    except KmquantError:
        return None
    pair = before.frames[frame], after.frames[frame]
    return Look(
        score, frame, x, y, _crop(*pair, x, y, _WHOLE_VIEW), _crop(*pair, x, y, _CLOSE_VIEW)
    )
