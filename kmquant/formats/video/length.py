"""Whether a video file is all there. FFmpeg takes a cut for the end, and raises no error.

Each container is a row of parts that state their lengths, and only those lengths are read. A part
that was written to a pipe cannot state one, so the parts within it are followed instead.
"""

import io
from typing import BinaryIO

_HEAD_BYTES = 16
_SEGMENT = b"\x18\x53\x80\x67"  # Matroska's outermost part after its header

#: The bytes to the next part, and whether this is the file's last. None for what is no part.
Step = tuple[int, bool] | None


def _mp4(head: bytes) -> Step:
    length = int.from_bytes(head[:4])
    if length == 1:  # the true length follows, in 64 bits
        length = int.from_bytes(head[8:])
    return (length, False) if length >= 8 and head[4:8].isalnum() else None


def _matroska(head: bytes) -> Step:
    name_bytes = 9 - head[0].bit_length()  # a number's first set bit says how long it is
    length_bytes = 9 - head[name_bytes].bit_length()
    if name_bytes > 4 or length_bytes > 8:
        return None
    contents, unknown = name_bytes + length_bytes, (1 << 7 * length_bytes) - 1
    length = int.from_bytes(head[name_bytes:contents]) & unknown
    if length == unknown:
        return contents, False
    return contents + length, head.startswith(_SEGMENT)


def _avi(head: bytes) -> Step:
    length = int.from_bytes(head[4:8], "little")
    if length == 0xFFFFFFFF:
        return 12, False
    return (8 + length + length % 2, False) if head[:4].isalnum() else None


_STEPS = {"MP4": _mp4, "Matroska": _matroska, "AVI": _avi}


def is_cut(stream: BinaryIO, kind: str) -> bool:
    """Whether the file ends within one of its parts."""
    size, at, is_last = stream.seek(0, io.SEEK_END), 0, False
    while at < size and not is_last:
        stream.seek(at)
        # A head that is itself cut is filled up so that it states too much.
        step = _STEPS[kind](stream.read(_HEAD_BYTES).ljust(_HEAD_BYTES, b"A"))
        if step is None:
            return False
        length, is_last = step
        at += length
    return at > size
