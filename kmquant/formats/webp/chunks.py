"""WebP's container, RIFF."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

FIRST = 12  # where a file's first chunk starts


def stated_end(head: bytes) -> int:
    """Where a file that starts with these bytes says that it ends."""
    return 8 + int.from_bytes(head[4:8], "little")


def walk(stream: BinaryIO, at: int, end: int) -> Iterator[tuple[bytes, slice]]:
    """The name of each chunk in a row, and where it says that its data lies."""
    while at + 8 <= end:
        stream.seek(at)
        name, size = struct.unpack("<4sI", stream.read(8))
        yield name, slice(at + 8, at + 8 + size)
        at += 8 + size + size % 2


def chunk(name: bytes, data: bytes) -> bytes:
    return name + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)
