"""Writes GIF, with one exact palette and only what changes between frames."""

import struct

import numpy as np

from kmquant.errors import KmquantError
from kmquant.formats.animation import by_drawing, with_clear_entry
from kmquant.formats.gif.blocks import in_blocks as _blocks
from kmquant.formats.gif.blocks import parse, profile_block
from kmquant.formats.writing import Request
from kmquant.kernels.lzw import lzw_encode
from kmquant.model import IndexedImage

_MAX = 65535  # of a side, a delay and a loop count


def encode(image: IndexedImage, extensions: bytes = b"") -> bytes:
    """Every entry is opaque or transparent."""
    frames, colors, clear = image.frames, image.colors, None
    _, height, width = frames.shape
    if max(height, width) > _MAX:
        raise KmquantError(f"GIF holds at most {_MAX} pixels a side")
    if image.animated or image.has_alpha:
        colors, clear = with_clear_entry(colors)
    if np.count_nonzero(colors[:, 3] == 0) > 1:  # GIF has one transparent index
        frames = np.where((colors[:, 3] == 0)[frames], np.uint8(clear or 0), frames)
    bits = max((len(colors) - 1).bit_length(), 1)
    parts = [
        b"GIF89a" + struct.pack("<HHBBB", width, height, 0xF0 | bits - 1, clear or 0, 0),
        colors[:, :3].tobytes().ljust(3 << bits, b"\0"),
    ]
    if image.animated and image.timing.plays != 1:  # GIF counts the plays after the first
        repeats = min(max(image.timing.plays - 1, 0), _MAX)
        parts.append(b"\x21\xff\x0bNETSCAPE2.0" + struct.pack("<BBHB", 3, 1, repeats, 0))
    parts.append(extensions)
    delays, depth = image.timing.ticks(100) if image.animated else [0], max(bits, 2)
    for ways, delay in zip(by_drawing(frames, colors, clear), delays, strict=True):
        patch, data = ways[0], min((lzw_encode(way.pixels, depth) for way in ways), key=len)
        if image.animated or clear is not None:
            flags = (8 if patch.disposal == "clear" else 4) | (clear is not None)
            parts.append(
                b"\x21\xf9" + struct.pack("<BBHBB", 4, flags, min(delay, _MAX), clear or 0, 0)
            )
        box = (patch.left, patch.top, *patch.pixels.shape[::-1])
        parts += [b"\x2c" + struct.pack("<4HBB", *box, 0, depth), _blocks(data)]
    return b"".join([*parts, b"\x3b"])


def write(image: IndexedImage, request: Request) -> bytes:
    """The image as a GIF, with the profile and metadata of any file that it replaces."""
    if request.original is None:
        return encode(image)
    kept = b"" if request.original.strip else b"".join(parse(request.original.data).metadata)
    return encode(image, profile_block(image.tags.icc) + kept)
