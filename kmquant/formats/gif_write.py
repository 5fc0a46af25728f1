"""Writes GIF, with one exact palette and only what changes between frames."""

import struct
from collections.abc import Iterator

import numpy as np

from kmquant.errors import KmquantError
from kmquant.formats.animation import Patch, bounding_box, with_clear_entry
from kmquant.kernels.binding import lzw_encode
from kmquant.model import Bytes, IndexedImage

_MAX = 65535  # of a side, a delay and a loop count


def _changes(frames: Bytes, clear: int | None) -> Iterator[list[Patch]]:
    """For each frame, the ways to store it.

    Drawing cannot make a pixel transparent, so the frame before must cover it and be cleared.
    """
    canvas = None
    for number, frame in enumerate(frames):
        after = frames[(number + 1) % len(frames)]  # some players do not wipe the canvas to loop
        vanishing = (after == clear) & (frame != clear) if clear is not None else np.False_
        changed = np.ones(frame.shape, bool) if canvas is None else frame != canvas
        box = bounding_box(changed | vanishing)
        versions = [frame[box]]
        if clear is not None and canvas is not None:
            versions.append(np.where(changed[box], frame[box], np.uint8(clear)))
        wipe = bool(vanishing.any())
        yield [
            Patch(v, box[1].start, box[0].start, True, "clear" if wipe else "keep")
            for v in versions
        ]
        canvas = frame.copy()
        if wipe:
            canvas[box] = clear


def _blocks(data: bytes) -> bytes:
    parts = (data[start : start + 255] for start in range(0, len(data), 255))
    return b"".join(bytes([len(part)]) + part for part in parts) + b"\0"


def encode(image: IndexedImage, metadata: bytes = b"") -> bytes:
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
    parts.append(metadata)
    delays, depth = image.timing.ticks(100) if image.animated else [0], max(bits, 2)
    for ways, delay in zip(_changes(frames, clear), delays, strict=True):
        patch, data = ways[0], min((lzw_encode(way.pixels, depth) for way in ways), key=len)
        if image.animated or clear is not None:
            flags = (8 if patch.disposal == "clear" else 4) | (clear is not None)
            parts.append(
                b"\x21\xf9" + struct.pack("<BBHBB", 4, flags, min(delay, _MAX), clear or 0, 0)
            )
        box = (patch.left, patch.top, *patch.pixels.shape[::-1])
        parts += [b"\x2c" + struct.pack("<4HBB", *box, 0, depth), _blocks(data)]
    return b"".join([*parts, b"\x3b"])
