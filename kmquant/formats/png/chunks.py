"""PNG's container."""

import struct
from typing import NamedTuple

import deflate

from kmquant.formats.header import damaged

SIGNATURE = b"\x89PNG\r\n\x1a\n"
#: fcTL: sequence, width, height, left, top, the delay as a fraction, disposal and blending.
FRAME_CONTROL = struct.Struct(">5I2H2B")
_TEXT = (b"tEXt", b"zTXt", b"iTXt")


class Chunk(NamedTuple):
    name: bytes
    data: bytes | memoryview


def encode_chunks(chunks: list[Chunk]) -> bytes:
    """A whole file."""
    parts: list[bytes | memoryview] = [SIGNATURE]
    for name, data in chunks:
        crc = deflate.crc32(data, deflate.crc32(name))
        parts += [struct.pack(">I4s", len(data), name), data, struct.pack(">I", crc)]
    return b"".join(parts)


def decode_chunks(data: bytes) -> list[Chunk]:
    """The chunks before IEND. Only a text chunk may have a wrong checksum."""
    view, chunks, at = memoryview(data), list[Chunk](), len(SIGNATURE)
    while at + 12 <= len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        end = at + 8 + size
        if name == b"IEND":
            return chunks
        if end + 4 > len(data) or not name.isalpha():
            break
        if (
            deflate.crc32(view[at + 4 : end]) != int.from_bytes(view[end : end + 4])
            and name not in _TEXT
        ):
            raise damaged("PNG", f"wrong checksum in {name.decode()}")
        chunks.append(Chunk(name, view[at + 8 : end]))
        at = end + 4
    raise damaged("PNG", "it ends too soon")
