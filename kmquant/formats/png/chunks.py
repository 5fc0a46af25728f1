"""PNG's container."""

import io
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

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


def walk(stream: BinaryIO, at: int = 0) -> Iterator[tuple[bytes, int, int]]:
    """The name of each chunk of the PNG at `at`, and where it says that its data starts and ends.

    IEND is the last. The stream is left at the chunk's data, which four bytes of checksum follow.
    """
    at = at + len(SIGNATURE)
    name = b""
    while name != b"IEND":
        stream.seek(at)
        if len(head := stream.read(8)) < 8:
            return
        size, name = struct.unpack(">I4s", head)
        yield name, at + 8, at + 8 + size
        at += size + 12


def parse(data: bytes) -> Contents:
    """The chunks of a file. One that is cut short ends them: the pixels may still be whole."""
    view = memoryview(data)
    after_pixels = False
    found = Contents([], {}, [], [], None)
    for name, start, end in walk(io.BytesIO(data)):
        if name == b"IEND":
            return found._replace(trailing=max(len(data) - start - 4, 0))
        if end + 4 > len(data) or not name.isalpha():
            break
        if name[:1].isupper() and name not in PIXEL_CHUNKS:
            raise unsupported("PNG", f"it needs a {name.decode()} chunk to be understood")
        if after_pixels and name in _ONLY_BEFORE_PIXELS:
            found.late.append(name.decode())
        elif deflate.crc32(view[start - 4 : end]) == int.from_bytes(view[end : end + 4]):
            found.chunks.append(Chunk(name, view[start:end]))
            found.firsts.setdefault(name, view[start:end])
        elif name in PIXEL_CHUNKS:
            raise damaged("PNG", f"wrong checksum in {name.decode()}")
        else:
            found.spoilt.append(name.decode())
        after_pixels |= name == b"IDAT"
    return found
