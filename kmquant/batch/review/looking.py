"""In a worker: scores a result, and cuts its worst spot out of the source and of the result."""

import io
from collections.abc import Iterable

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
from kmquant.model import Picture, U8Array
from kmquant.pipeline.plan import make_plan
from kmquant.pipeline.prepare import prepared
from kmquant.pipeline.scoring import in_batches
from kmquant.settings import MAX_TOTAL_PIXELS, Settings
from kmquant.spool import Data, opened

_WHOLE_VIEW = 320, 240  # the width and height shown at 1:1
_CLOSE_VIEW = 64, 40  # and enlarged


def _decoded(data: Data) -> Iterable[Picture]:
    if is_image(data[:HEAD_BYTES]):
        header = reading.probe(opened(data), Settings(max_pixels=MAX_TOTAL_PIXELS))
        return reading.pictures(data, header)
    return [open_bundle(bytes(data), MAX_TOTAL_PIXELS).decode().shown()]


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
    data: Data, header: Header, settings: Settings, format: Format, result: Data, report: Record
) -> Look | None:
    """A look at the file `result`, which was made of `data` with these settings and this `report`.

    None if nothing visible changed, or if the two cannot be shown in sRGB, as with HDR.
    """
    if report["psnr"] is None:
        return None
    plan, batch = make_plan(settings, header, format), 0
    sources = (picture for _, picture in prepared(reading.pictures(data, header), plan))
    worst: Look | None = None
    try:
        for number, source, shown in in_batches(zip(sources, _decoded(result), strict=True)):
            before, after, batch = in_srgb(source), in_srgb(shown), batch or len(source.frames)
            score, frame, x, y = compare(before, after)
            if worst is None or score < worst.score:
                pair = before.frames[frame], after.frames[frame]
                crops = (_crop(*pair, x, y, view) for view in (_WHOLE_VIEW, _CLOSE_VIEW))
                worst = Look(score, number * batch + frame, x, y, *crops)
    except KmquantError:
        return None
    return worst
