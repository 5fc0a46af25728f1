"""Writes indexed APNG, with only what changes between frames."""

import struct
from collections.abc import Iterable
from fractions import Fraction
from itertools import chain
from typing import IO

import numpy as np

from kmquant.formats.png.chunks import FRAME_CONTROL, SIGNATURE, Chunk, encode_chunks
from kmquant.formats.png.image_data import image_data
from kmquant.formats.png.metadata import for_result
from kmquant.formats.png.raster import Raster
from kmquant.formats.writing import Request
from kmquant.model import OPAQUE, IndexedImage, U8Array, bounding_box, with_clear_entry
from kmquant.settings import Effort


def _delay(seconds: Fraction) -> tuple[int, int]:
    """The nearest fraction of two 16-bit numbers."""
    near = min(seconds, Fraction(65535)).limit_denominator(max(65535 // (int(seconds) + 1), 1))
    exact = max(seconds.numerator, seconds.denominator) <= 65535
    return (seconds if exact else near).as_integer_ratio()


def _patch(
    image: IndexedImage, before: U8Array | None, clear: int | None, effort: Effort
) -> tuple[bytes, tuple[int, ...], bool]:
    """A frame's data, its size and corner, and whether it is drawn over the frame `before`."""
    frame = image.frames[0]
    changed = np.ones(frame.shape, bool) if before is None else frame != before
    box = bounding_box(changed)
    pixels = frame[box]
    changed = changed[box]
    ways = [(image_data(pixels, 8, effort), False)]
    solid = not image.has_alpha or (image.colors[:, 3] == OPAQUE)[pixels[changed]].all()
    if clear is not None and solid and not changed.all():
        ways.append((image_data(np.where(changed, pixels, np.uint8(clear)), 8, effort), True))
    data, blend = min(ways, key=lambda way: len(way[0]))
    return data, (*pixels.shape[::-1], box[1].start, box[0].start), blend


def _encoded(name: bytes, data: bytes) -> bytes:
    return encode_chunks([Chunk(name, data)])[len(SIGNATURE) :]


def animate(images: Iterable[IndexedImage], request: Request, out: IO[bytes]) -> None:
    """Frames that share one palette, with the metadata of any file that they replace."""
    rest = iter(images)
    first = next(rest)
    before = None
    count = 0
    colors, clear = with_clear_entry(first.colors)
    raster = Raster.indexed(first.frames[0], colors)._replace(depth=8)  # FFmpeg misplaces less
    early, between, late = for_result(raster, first.tags, request.original)
    out.write(encode_chunks([raster.header, *early, *raster.tables, *between]))
    count_at = out.tell()
    out.write(_encoded(b"acTL", bytes(8)))
    for image in chain([first], rest):
        data, box, blend = _patch(image, before, clear, request.effort)
        fields = (max(2 * count - 1, 0), *box, *_delay(image.timing.delay), 0, blend)
        out.write(_encoded(b"fcTL", FRAME_CONTROL.pack(*fields)))
        out.write(
            _encoded(b"fdAT", (2 * count).to_bytes(4) + data) if count else _encoded(b"IDAT", data)
        )
        before = image.frames[0]
        count = count + 1
    out.write(encode_chunks([*late, Chunk(b"IEND", b"")])[len(SIGNATURE) :])
    out.seek(count_at)
    out.write(_encoded(b"acTL", struct.pack(">II", count, first.timing.plays)))
