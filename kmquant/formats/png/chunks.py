"""PNG's container."""

import struct
from typing import NamedTuple

import deflate

from kmquant.formats.header import damaged, unsupported

SIGNATURE = b"\x89PNG\r\n\x1a\n"
#: fcTL: sequence, width, height, left, top, the delay as a fraction, disposal and blending.
FRAME_CONTROL = struct.Struct(">5I2H2B")
#: The chunks that make up the pixels. All others are metadata.
PIXEL_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"acTL", b"fcTL", b"fdAT"}
COLOR_CHUNKS = {b"sRGB", b"iCCP", b"gAMA", b"cHRM", b"cICP", b"mDCV", b"cLLI"}
_ONLY_BEFORE_PIXELS = COLOR_CHUNKS | {b"PLTE", b"tRNS", b"acTL", b"pHYs", b"sBIT", b"bKGD", b"hIST"}


class Chunk(NamedTuple):
    name: bytes
    data: bytes | memoryview


class Contents(NamedTuple):
    """What a viewer takes from a file, and what it passes over."""

    chunks: list[Chunk]  # before IEND
    firsts: dict[bytes, bytes | memoryview]  # the data of the first chunk of each name
    spoilt: list[str]  # the names of metadata chunks that fail their checksum
    late: list[str]  # the names of chunks that come too late to count
    trailing: int | None  # the number of bytes after IEND, or None if there is no IEND

    def first(self, name: bytes) -> bytes:
        """The data of the first chunk of this name, or nothing."""
        return bytes(self.firsts.get(name, b""))


def encode_chunks(chunks: list[Chunk]) -> bytes:
    """A whole file, from all its chunks."""
    parts: list[bytes | memoryview] = [SIGNATURE]
    for name, data in chunks:
        crc = deflate.crc32(data, deflate.crc32(name))
        parts += [struct.pack(">I4s", len(data), name), data, struct.pack(">I", crc)]
    return b"".join(parts)


def parse(data: bytes) -> Contents:
    """The chunks of a file. One that is cut short ends them: the pixels may still be whole."""
    view, at, after_pixels = memoryview(data), len(SIGNATURE), False
    found = Contents([], {}, [], [], None)
    while at + 8 <= len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        end = at + 8 + size
        if name == b"IEND":
            return found._replace(trailing=max(len(data) - at - 12, 0))
        if end + 4 > len(data) or not name.isalpha():
            break
        if name[:1].isupper() and name not in PIXEL_CHUNKS:
            raise unsupported("PNG", f"it needs a {name.decode()} chunk to be understood")
        if after_pixels and name in _ONLY_BEFORE_PIXELS:
            found.late.append(name.decode())
        elif deflate.crc32(view[at + 4 : end]) == int.from_bytes(view[end : end + 4]):
            found.chunks.append(Chunk(name, view[at + 8 : end]))
            found.firsts.setdefault(name, view[at + 8 : end])
        elif name in PIXEL_CHUNKS:
            raise damaged("PNG", f"wrong checksum in {name.decode()}")
        else:
            found.spoilt.append(name.decode())
        at, after_pixels = end + 4, after_pixels or name == b"IDAT"
    return found
