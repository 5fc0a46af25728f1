"""What JPEG needs beyond decoding: its coding process, and telling damage from harmless quirks."""

import io
import re
from typing import BinaryIO

from kmquant.errors import KmquantError
from kmquant.formats.header import damaged

_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_SCAN = 0xDA
_EXTRA_BYTES = re.compile(r"(\d+) extraneous bytes before marker 0x(..)")


def check_precision(stream: BinaryIO) -> None:
    """Refuse by name what the decoders would call unidentified."""
    stream.seek(2)
    while len(head := stream.read(5)) == 5 and head[0] == 0xFF and head[1] not in (_SCAN, 0xFF):
        if head[1] in _FRAME_MARKERS and head[4] != 8:
            raise KmquantError(f"{head[4]}-bit JPEG is not supported")
        stream.seek(max(int.from_bytes(head[2:4]), 2) - 3, io.SEEK_CUR)


def without_junk(data: bytes) -> bytes:
    """The file without stray bytes between its header segments.

    They are harmless, but libjpeg reports only its first complaint, so they would hide real damage.
    """
    parts, at, clean = [data[:2]], 2, True
    while found := re.compile(rb"\xff[\xc0-\xfe]").search(data, at):
        clean &= found.start() == at
        if found[0][1] == _SCAN:
            return data if clean else b"".join([*parts, data[found.start() :]])
        at = found.end() + int.from_bytes(data[found.end() : found.end() + 2])
        parts.append(data[found.start() : at])
    return data


def check_warnings(noise: str, data: bytes) -> None:
    """libjpeg carries on through damage, with garbage for pixels, and only prints a warning."""
    if extra := _EXTRA_BYTES.search(noise):
        # Left-over bytes mean that decoding lost its place, unless they are a camera's padding.
        if bytes(int(extra[1])) + bytes.fromhex("ff" + extra[2]) in data:
            return
    elif not re.search("Corrupt JPEG|Premature end|Inconsistent progression", noise):
        return
    raise damaged("JPEG", noise.strip().splitlines()[0].removeprefix("Corrupt JPEG data: "))
