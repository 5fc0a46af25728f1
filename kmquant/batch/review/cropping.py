"""Cuts the same part out of a source and its result, and encodes both without loss."""

import io
import math
from collections.abc import Sequence

from PIL import Image

from kmquant.batch.records import Crop
from kmquant.model import Box, Picture

Pair = tuple[Picture, Picture]  # one frame, before and after

MOST_PIXELS = 12_000_000  # in all frames of a view
_MOST_BYTES = 3_000_000  # for both sides of a view
_MOST_SIDE = 16_383  # WebP's
_MARGIN = 0.85  # a second try aims this far below the limit, so that a third is rare


def _webp(pictures: Sequence[Picture], box: Box) -> bytes:
    first, *rest = (Image.fromarray(picture.frames[0][box]) for picture in pictures)
    out = io.BytesIO()
    first.save(
        out,
        "WEBP",
        lossless=True,
        method=1,
        quality=20,  # without loss, this is only the effort
        save_all=bool(rest),
        append_images=rest,
        duration=[round(1000 * picture.timing.shown_for) for picture in pictures],
        kmax=0,  # no key frames, as nothing seeks
    )
    return out.getvalue()


def around(pairs: Sequence[Pair], x: int, y: int, width: int, height: int) -> Crop:
    """As much of that size as the frames have, as nearly around `x`, `y` as it fits."""
    _, full_height, full_width, _ = pairs[0][0].frames.shape
    width = min(width, full_width)
    height = min(height, full_height)
    left = min(max(x - width // 2, 0), full_width - width)
    top = min(max(y - height // 2, 0), full_height - height)
    box = slice(top, top + height), slice(left, left + width)
    before, after = (_webp(side, box) for side in zip(*pairs, strict=True))
    return Crop(left, top, width, height, before, after, len(pairs))


def widest(pairs: Sequence[Pair], x: int, y: int) -> Crop:
    """All of the frames, if one view can hold them. Nothing is ever scaled.

    Otherwise an animation loses its later frames, down to two, and then the picture is cropped.
    """
    height, width = (min(side, _MOST_SIDE) for side in pairs[0][0].frames.shape[1:3])
    while True:
        excess = width * height / MOST_PIXELS
        if excess <= 1:
            crop = around(pairs, x, y, width, height)
            excess = crop.weight / _MOST_BYTES
            if excess <= 1:
                return crop
        share = _MARGIN / excess
        if len(pairs) > 2:
            pairs = pairs[: max(int(len(pairs) * share), 2)]
        else:
            width, height = (math.ceil(side * math.sqrt(share)) for side in (width, height))
