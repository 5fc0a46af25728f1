"""The directories of tags in a TIFF file, and in EXIF data, which has the same layout.

Pillow's parser reports flaws as Python warnings, and flawed EXIF data is common.
"""

import io
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from kmquant.color.profiles import density
from kmquant.formats.orientation import EXIF_PREFIX

_TYPES = {1: "u1", 3: "u2", 4: "u4", 5: "2u4", 7: "u1", 8: "i2", 9: "i4", 13: "u4", 16: "u8"}
_WIDTHS = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8, 16: 8}  # of a value, if over a byte
_UNITS_IN_A_METRE = {2: 1 / 0.0254, 3: 100}


class Tag:
    """The numbers of the tags that matter here."""

    SUBFILE_TYPE = 254
    WIDTH = 256
    HEIGHT = 257
    BITS = 258
    COMPRESSION = 259
    PHOTOMETRIC = 262
    FILL_ORDER = 266
    STRIP_OFFSETS = 273
    ORIENTATION = 274
    SAMPLES = 277
    STRIP_ROWS = 278
    STRIP_SIZES = 279
    X_RESOLUTION = 282
    Y_RESOLUTION = 283
    PLANAR = 284
    RESOLUTION_UNIT = 296
    PREDICTOR = 317
    TILE_WIDTH = 322
    TILE_HEIGHT = 323
    TILE_OFFSETS = 324
    TILE_SIZES = 325
    SUB_IMAGES = 330
    EXTRA_SAMPLES = 338
    SAMPLE_FORMAT = 339
    JPEG_TABLES = 347
    ICC = 34675
    GPS = 34853


class Directory:
    """One image's tags, whose values are read from `stream` when they are asked for."""

    def __init__(self, stream: BinaryIO, order: str, word: str, offset: int) -> None:
        """`order` and `word` are `struct`'s codes for the byte order and for an offset."""
        self._stream = stream
        self._order = order
        self._word = struct.Struct(order + word)
        self._size = stream.seek(0, io.SEEK_END)
        counter = struct.Struct(order + ("Q" if word == "Q" else "H"))
        entry = struct.Struct(f"{order}HH{word}{self._word.size}s")
        size = counter.unpack(self._read(offset, counter.size))[0] * entry.size
        table = self._read(offset + counter.size, size)
        self.offset = offset
        self._counter = counter
        self._entry = entry
        self._rows = list(entry.iter_unpack(table))
        self._entries = {tag: rest for tag, *rest in self._rows}
        self.next: int = self._word.unpack(
            stream.read(self._word.size).ljust(self._word.size, b"\0")
        )[0]

    def _read(self, offset: int, size: int) -> bytes:
        if offset + size > self._size:
            raise ValueError("an image directory is missing or cut short")
        self._stream.seek(offset)
        return self._stream.read(size)

    def __contains__(self, tag: int) -> bool:
        return tag in self._entries

    @property
    def tags(self) -> set[int]:
        return set(self._entries)

    def child(self, tag: int) -> "Directory":
        """The directory that this tag points to. Raises ValueError if it is not all there."""
        return Directory(self._stream, self._order, self._word.format[1:], self.number(tag))

    def values(self, tag: int) -> NDArray[Any]:
        """The tag's N numbers, or N x 2 for fractions; none if it is absent."""
        kind, count, field = self._entries.get(tag, (0, 0, b""))
        if kind not in _TYPES:
            return np.empty(0, np.uint8)
        item = np.dtype(self._order + _TYPES[kind])
        if count * item.itemsize > len(field):
            field = self._read(self._word.unpack(field)[0], count * item.itemsize)
        return np.frombuffer(field, item, count)

    def place_of(self, tag: int) -> int:
        """The offset of values that are too long for their entry."""
        offset: int = self._word.unpack(self._entries[tag][2])[0]
        return offset

    def number(self, tag: int, default: int = 0) -> int:
        """The tag's first number."""
        return int(next(self.values(tag).flat, default))

    def keeping(self, tags: set[int]) -> tuple[bytes, list[tuple[int, int]]]:
        """A last directory of only these tags, and the offset and size of all that it needs.

        That is the file's header, and the values that are too long for their entries.
        """
        rows = [row for row in self._rows if row[0] in tags]
        spans = [(0, 2 * self._word.size)]
        for _, kind, count, field in rows:
            if (size := count * _WIDTHS.get(kind, 1)) > len(field):
                spans.append((self._word.unpack(field)[0], size))
        table = b"".join(self._entry.pack(*row) for row in rows)
        return self._counter.pack(len(rows)) + table + self._word.pack(0), spans

    def density(self) -> bytes | None:
        """pHYs data for the resolution, if one is stated soundly."""
        try:
            (x, per_x), (y, per_y) = (
                self.values(tag)[0].tolist() for tag in (Tag.X_RESOLUTION, Tag.Y_RESOLUTION)
            )
            return density(
                x / per_x, y / per_y, _UNITS_IN_A_METRE[self.number(Tag.RESOLUTION_UNIT, 2)]
            )
        except (LookupError, TypeError, ValueError, ZeroDivisionError):
            return None


def directories(stream: BinaryIO) -> Iterator[Directory]:
    """Each directory of a seekable file. Raises ValueError at one that is not all there."""
    stream.seek(0)
    head = stream.read(16).ljust(16, b"\0")
    order = "<" if head[:2] == b"II" else ">"
    word = "Q" if b"+" in head[2:4] else "I"
    offset = struct.unpack_from(order + word, head, struct.calcsize(order + word))[0]
    seen = {0}
    if not offset:
        raise ValueError("an image directory is missing")
    while offset not in seen:
        seen.add(offset)
        directory = Directory(stream, order, word, offset)
        yield directory
        offset = directory.next


def exif_density(exif: bytes | None) -> bytes | None:
    """pHYs data for the resolution in EXIF data, if it has one."""
    try:
        return next(directories(io.BytesIO((exif or b"").removeprefix(EXIF_PREFIX)))).density()
    except ValueError:  # broken EXIF does not spoil the picture
        return None
