"""WebP's container, RIFF."""

import struct
from collections.abc import Iterator
from typing import BinaryIO

FIRST = 12  # where a file's first chunk starts
HAS_PROFILE = 0x20  # a flag of VP8X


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


def announces_profile(head: bytes) -> bool:
    """Whether a file that starts with these bytes has the flag without which ICCP is ignored."""
    return head[FIRST : FIRST + 4] == b"VP8X" and bool(int.from_bytes(head[20:21]) & HAS_PROFILE)


def canvas_size(head: bytes) -> tuple[int, int]:
    """The width and height, if the file starts with VP8X."""
    return 1 + int.from_bytes(head[24:27], "little"), 1 + int.from_bytes(head[27:30], "little")
