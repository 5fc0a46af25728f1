"""Writes lossless WebP. The container is ours, as libwebp's would merge frames that are alike."""

import io
import struct

from PIL import Image

from kmquant.color.icc import as_profile
from kmquant.errors import KmquantError
from kmquant.formats.animation import by_drawing, with_clear_entry
from kmquant.formats.writing import Request
from kmquant.model import IndexedImage, U8Array, reindexed
from kmquant.settings import Effort

_MAX_SIDE = 16383
_EFFORTS: dict[Effort, tuple[int, int]] = {"fast": (1, 25), "default": (4, 75), "best": (6, 90)}


def _chunk(name: bytes, data: bytes) -> bytes:
    return name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def _triples(*values: int) -> bytes:
    return b"".join(min(value, 0xFFFFFF).to_bytes(3, "little") for value in values)


def _bitstream(indices: U8Array, colors: U8Array, effort: Effort) -> bytes:
    """The VP8L chunk."""
    out, (method, quality) = io.BytesIO(), _EFFORTS[effort]
    pixels = Image.fromarray(reindexed(indices, colors))
    pixels.save(out, "WEBP", lossless=True, exact=True, method=method, quality=quality)
    return out.getvalue()[12:]


def _animation(image: IndexedImage, effort: Effort) -> bytes:
    colors, clear = with_clear_entry(image.colors)
    parts = [_chunk(b"ANIM", struct.pack("<IH", 0, min(image.timing.plays, 65535)))]
    for ways, delay in zip(
        by_drawing(image.frames, colors, clear, align=2), image.timing.ticks(1000), strict=True
    ):
        coded = [(_bitstream(way.pixels, colors, effort), way) for way in ways]
        data, patch = min(coded, key=lambda pair: len(pair[0]))
        height, width = patch.pixels.shape
        fields = _triples(patch.left // 2, patch.top // 2, width - 1, height - 1, delay)
        parts.append(
            _chunk(
                b"ANMF",
                fields + bytes([2 * (not patch.blend) | (patch.disposal == "clear")]) + data,
            )
        )
    return b"".join(parts)


def write(image: IndexedImage, request: Request) -> bytes:
    """The image as a still or animated WebP."""
    (_, height, width), effort = image.frames.shape, request.effort
    if max(height, width) > _MAX_SIDE:
        raise KmquantError(f"WebP holds at most {_MAX_SIDE} pixels a side")
    icc = as_profile(image.tags)
    body = (
        _animation(image, effort)
        if image.animated
        else _bitstream(image.frames[0], image.colors, effort)
    )
    if icc or image.animated:
        flags = 0x20 * bool(icc) | 0x10 * image.has_alpha | 0x02 * image.animated
        extended = _chunk(b"VP8X", struct.pack("<I", flags) + _triples(width - 1, height - 1))
        body = extended + (_chunk(b"ICCP", icc) if icc else b"") + body
    return _chunk(b"RIFF", b"WEBP" + body)
