"""Whether a video file is all there. FFmpeg takes a cut for the end, and raises no error.

Each container is a row of parts that state their lengths, and only those lengths are read. A part
that was written to a pipe cannot state one, so the parts within it are followed instead.
"""

import io
from typing import BinaryIO, NamedTuple

_HEAD_BYTES = 16
_SEGMENT = b"\x18\x53\x80\x67"  # Matroska's outermost part after its header

#: Any bytes may follow a video, and text passes for the head of a very long part. So a part that
#: runs past the end of the file means a cut only if it has one of these names.
_MP4_NAMES = (
    *(b"ftyp", b"moov", b"mdat", b"moof", b"mfra", b"sidx", b"styp", b"emsg", b"prft"),
    *(b"meta", b"udta", b"uuid", b"free", b"skip", b"wide"),
)
_MATROSKA_NAMES = (
    _SEGMENT,
    b"\x1a\x45\xdf\xa3",  # the header
    b"\x11\x4d\x9b\x74",  # SeekHead
    b"\x15\x49\xa9\x66",  # Info
    b"\x16\x54\xae\x6b",  # Tracks
    b"\x12\x54\xc3\x67",  # Tags
    b"\x1c\x53\xbb\x6b",  # Cues
    b"\x1f\x43\xb6\x75",  # Cluster
    *(b"\xe7", b"\xa3", b"\xa0"),  # within a cluster: Timestamp, SimpleBlock and BlockGroup
)
_AVI_NAMES = (b"RIFF", b"LIST", b"JUNK", b"idx1", b"ix0", b"00", b"01", b"02", b"03")


class _Part(NamedTuple):
    length: int  # the bytes from its start to the next part
    is_known: bool  # by its name
    is_last: bool = False


def _mp4(head: bytes) -> _Part | None:
    length = int.from_bytes(head[:4])
    if length == 1:  # the true length follows, in 64 bits
        length = int.from_bytes(head[8:])
    name = head[4:8]
    return _Part(length, name in _MP4_NAMES) if length >= 8 and name.isalnum() else None


def _matroska(head: bytes) -> _Part | None:
    name_bytes = 9 - head[0].bit_length()  # a number's first set bit says how long it is
    length_bytes = 9 - head[name_bytes].bit_length()
    if name_bytes > 4 or length_bytes > 8:
        return None
    contents = name_bytes + length_bytes
    unknown = (1 << 7 * length_bytes) - 1
    length = int.from_bytes(head[name_bytes:contents]) & unknown
    is_known = head.startswith(_MATROSKA_NAMES)
    if length == unknown:
        return _Part(contents, is_known)
    return _Part(contents + length, is_known, is_last=head.startswith(_SEGMENT))


def _avi(head: bytes) -> _Part | None:
    length = int.from_bytes(head[4:8], "little")
    is_known = head.startswith(_AVI_NAMES)
    if length == 0xFFFFFFFF:
        return _Part(12, is_known)
    return _Part(8 + length + length % 2, is_known) if head[:4].isalnum() else None


_PARTS = {"MP4": _mp4, "Matroska": _matroska, "AVI": _avi}


def is_cut(stream: BinaryIO, kind: str) -> bool:
    """Whether the file ends within one of its parts."""
    size = stream.seek(0, io.SEEK_END)
    at = 0
    while at < size:
        stream.seek(at)
        # A head that is itself cut is filled up so that it states too much.
        part = _PARTS[kind](stream.read(_HEAD_BYTES).ljust(_HEAD_BYTES, b"A"))
        if part is None:
            return False
        at += part.length
        if at > size:
            return part.is_known
        if part.is_last:
            break
    return False
