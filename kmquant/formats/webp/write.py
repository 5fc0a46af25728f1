"""Writes lossless WebP. The container is ours, as libwebp's would merge frames that are alike."""

import io
import math
import struct
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from typing import IO

import numpy as np

from kmquant.errors import KmquantError
from kmquant.formats.changes import SOLID, Change, changes_of
from kmquant.formats.webp.chunks import chunk
from kmquant.formats.webp.container import chunks_of, has_alpha, start_of_animation, still, triples
from kmquant.formats.writing import Request
from kmquant.model import ColorKeys, IndexedImage, Picture, U8Array, reindexed
from kmquant.settings import Effort

_MAX_SIDE = 16383
_EFFORTS: dict[Effort, tuple[int, int]] = {"fast": (1, 25), "default": (4, 75), "best": (6, 90)}


def _check_size(height: int, width: int) -> None:
    if max(height, width) > _MAX_SIDE:
        raise KmquantError(f"WebP holds at most {_MAX_SIDE} pixels a side")


def bitstream(pixels: U8Array, effort: Effort) -> bytes:
    """The data of the VP8L chunk for H x W x 3 or 4 pixels."""
    from PIL import Image  # which reading a still does without

    _check_size(*pixels.shape[:2])
    out = io.BytesIO()
    method, quality = _EFFORTS[effort]
    Image.fromarray(pixels).save(
        out, "WEBP", lossless=True, exact=True, method=method, quality=quality
    )
    return dict(chunks_of(out.getvalue()))[b"VP8L"]


def write(image: IndexedImage, request: Request) -> bytes:
    """A still, with the metadata of any file that it replaces."""
    pixels = reindexed(image.frames[0], image.colors)
    return still(bitstream(pixels, request.effort), image.tags, request.original)


def write_truecolor(picture: Picture, request: Request) -> bytes:
    """The same for a still of any number of colours."""
    return still(bitstream(picture.frames[0], request.effort), picture.tags, request.original)


def _ways(change: Change) -> Iterator[tuple[ColorKeys, bool]]:
    """The pixels that the box may be stored as, and whether they are drawn over the canvas.

    Each is right even in a player that always draws over, as some do.
    """
    keys = change.keys[change.box]
    changed = change.changed[change.box]
    sparse = not changed.all() and keys.min(where=changed, initial=SOLID) >= SOLID
    if not (sparse and ((keys > 0) & (keys < SOLID)).any()):  # drawn twice, they would darken
        yield np.ascontiguousarray(keys), False
    if sparse:
        yield keys * changed, True


def _smallest(change: Change, effort: Effort) -> tuple[bytes, bool]:
    """The VP8L data of the best of the `_ways`, and whether it is drawn over the canvas."""
    coded = (
        (bitstream(keys[..., None].view(np.uint8), effort), blend) for keys, blend in _ways(change)
    )
    return min(coded, key=lambda pair: len(pair[0]))


def _frame(change: Change, data: bytes, milliseconds: int, *, blend: bool) -> bytes:
    rows, columns = change.box
    height, width = change.keys[change.box].shape
    fields = triples(columns.start // 2, rows.start // 2, width - 1, height - 1, milliseconds)
    return chunk(b"ANMF", fields + bytes([2 * (not blend) | change.wipe]) + chunk(b"VP8L", data))


def animate(images: Iterable[IndexedImage], request: Request, out: IO[bytes]) -> None:
    """Frames, whose delays are rounded to milliseconds such that their running total holds."""
    rest = iter(images)
    first = next(rest)
    alpha = False
    elapsed = Fraction(1, 2)  # so that halves all round up, and 11 ms never becomes a hasty 10
    _, height, width = first.frames.shape
    _check_size(height, width)
    out.write(bytes(12) + start_of_animation(width, height, first.tags, alpha=alpha))
    out.write(chunk(b"ANIM", struct.pack("<IH", 0, min(first.timing.plays, 65535))))
    for image, change in changes_of(chain([first], rest), align=2):
        start = elapsed
        elapsed = elapsed + 1000 * image.timing.delay
        data, blend = _smallest(change, request.effort)
        out.write(_frame(change, data, math.floor(elapsed) - math.floor(start), blend=blend))
        # The flag tells of what is stored, and an opaque clip stores unchanged pixels as clear.
        alpha |= has_alpha(data) or change.wipe
    if (size := out.tell() - 8) >= 1 << 32:
        raise KmquantError("WebP holds at most 4 GiB")
    out.seek(0)
    out.write(b"RIFF" + struct.pack("<I", size) + b"WEBP")
    out.write(start_of_animation(width, height, first.tags, alpha=alpha))
