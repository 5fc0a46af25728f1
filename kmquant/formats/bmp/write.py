"""Writes uncompressed indexed BMP in its plainest form, which is all that most firmware reads."""

import struct

import numpy as np

from kmquant.errors import KmquantError
from kmquant.formats.packed_rows import packed_rows
from kmquant.formats.writing import Request
from kmquant.model import IndexedImage

_HEADERS = struct.Struct("<2sI4xI IiiHHIIiiII")


def write(image: IndexedImage, request: Request) -> bytes:
    """A still at the least depth of 1, 4 or 8 bits, with every index and colour as it is.

    BMP's entries have no alpha, so a transparent one is stored as its colour alone.
    """
    (indices,), (_, height, width) = image.frames, image.frames.shape
    depth = next(bits for bits in (1, 4, 8) if len(image.colors) <= 1 << bits)
    table = np.zeros((1 << depth, 4), np.uint8)  # whole, since firmware often counts on that
    table[: len(image.colors), :3] = image.colors[:, 2::-1]
    start, stride = _HEADERS.size + table.size, (width * depth + 31) // 32 * 4
    if start + height * stride >= 1 << 32:
        raise KmquantError("BMP holds at most 4 GiB")
    rows = packed_rows(indices[::-1], depth, stride)  # the bottom row comes first
    x, y, in_metres = struct.unpack(">iiB", image.tags.density or bytes(9))
    resolution = (x, y) if in_metres == 1 else (0, 0)
    # The count of "important" colours tells the palette from its padding.
    layout = (40, width, height, 1, depth, 0, rows.size, *resolution, len(table), len(image.colors))
    return b"".join(
        [_HEADERS.pack(b"BM", start + rows.size, start, *layout), table.data, rows.data]
    )
