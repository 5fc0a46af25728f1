"""Writes lossless WebP. The container is ours, as libwebp's would merge frames that are alike."""

import io
import struct
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from typing import IO

import numpy as np
from PIL import Image

from kmquant.color.icc import as_profile
from kmquant.errors import KmquantError
from kmquant.formats.changes import SOLID, Change, changes_of
from kmquant.formats.writing import Request
from kmquant.model import ColorKeys, IndexedImage, U8Array, reindexed
from kmquant.settings import Effort

_MAX_SIDE = 16383
_EFFORTS: dict[Effort, tuple[int, int]] = {"fast": (1, 25), "default": (4, 75), "best": (6, 90)}


def _chunk(name: bytes, data: bytes) -> bytes:
    return name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def _triples(*values: int) -> bytes:
    return b"".join(min(value, 0xFFFFFF).to_bytes(3, "little") for value in values)


def _bitstream(rgba: U8Array, effort: Effort) -> bytes:
    """The VP8L chunk."""
    out, (method, quality) = io.BytesIO(), _EFFORTS[effort]
    Image.fromarray(rgba).save(
        out, "WEBP", lossless=True, exact=True, method=method, quality=quality
    )
    return out.getvalue()[12:]


def _check_size(image: IndexedImage) -> None:
    if max(image.frames.shape) > _MAX_SIDE:
        raise KmquantError(f"WebP holds at most {_MAX_SIDE} pixels a side")


def _extended(image: IndexedImage, *, alpha: bool, animated: bool) -> bytes:
    """The chunks that come before the pixels of an animation, or of a still with a profile."""
    (_, height, width), icc = image.frames.shape, as_profile(image.tags)
    flags = 0x20 * bool(icc) | 0x10 * alpha | 0x02 * animated
    start = _chunk(b"VP8X", struct.pack("<I", flags) + _triples(width - 1, height - 1))
    return start + (_chunk(b"ICCP", icc) if icc else b"") if icc or animated else b""


def write(image: IndexedImage, request: Request) -> bytes:
    """A still."""
    _check_size(image)
    pixels = _bitstream(reindexed(image.frames[0], image.colors), request.effort)
    start = _extended(image, alpha=image.has_alpha, animated=False)
    return _chunk(b"RIFF", b"WEBP" + start + pixels)


def _ways(change: Change) -> Iterator[tuple[ColorKeys, bool]]:
    """The pixels that the box may be stored as, and whether they are drawn over the canvas.

    Each is right even in a player that always draws over, as some do.
    """
    keys, changed = change.keys[change.box], change.changed[change.box]
    sparse = not changed.all() and keys.min(where=changed, initial=SOLID) >= SOLID
    if not (sparse and ((keys > 0) & (keys < SOLID)).any()):  # drawn twice, they would darken
        yield np.ascontiguousarray(keys), False
    if sparse:
        yield keys * changed, True


def _frame(change: Change, milliseconds: int, effort: Effort) -> bytes:
    coded = (
        (_bitstream(keys[..., None].view(np.uint8), effort), blend) for keys, blend in _ways(change)
    )
    data, blend = min(coded, key=lambda pair: len(pair[0]))
    (rows, columns), (height, width) = change.box, change.keys[change.box].shape
    fields = _triples(columns.start // 2, rows.start // 2, width - 1, height - 1, milliseconds)
    return _chunk(b"ANMF", fields + bytes([2 * (not blend) | change.wipe]) + data)


def animate(images: Iterable[IndexedImage], request: Request, out: IO[bytes]) -> None:
    """Frames, whose delays are rounded to milliseconds such that their running total holds."""
    rest = iter(images)
    first, alpha, elapsed = next(rest), False, Fraction(0)
    _check_size(first)
    out.write(bytes(12) + _extended(first, alpha=alpha, animated=True))
    out.write(_chunk(b"ANIM", struct.pack("<IH", 0, min(first.timing.plays, 65535))))
    for image, change in changes_of(chain([first], rest), align=2):
        start, elapsed = elapsed, elapsed + 1000 * image.timing.delay
        out.write(_frame(change, round(elapsed) - round(start), request.effort))
        alpha |= image.has_alpha
    if (size := out.tell() - 8) >= 1 << 32:
        raise KmquantError("WebP holds at most 4 GiB")
    out.seek(0)
    out.write(b"RIFF" + struct.pack("<I", size) + b"WEBP")
    out.write(_extended(first, alpha=alpha, animated=True))
