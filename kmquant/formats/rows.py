"""Finds the images in a stream that holds several in a row, as `ffmpeg -f image2pipe` writes."""

import re
import struct
import zlib
from itertools import takewhile

from kmquant.formats.header import HEAD_BYTES, damaged
from kmquant.formats.png.chunks import walk
from kmquant.spool import Data, opened

_PIECE_BYTES = 1 << 16
_PNM = re.compile(rb"P([56])" + rb"(?:\s|#.*\n)+(\d{1,9})" * 3 + rb"\s")
_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # restarts and stuffed bytes are image data
# A camera's JPEG may be followed by a preview or a gain map, which is no frame.
_CAMERA = (b"Exif", b"MPF\0")
_UNCOUNTED = b"\0\0\0\x08acTL\xff\xff\xff\xff"


def _png_chunks(data: Data, at: int) -> list[tuple[bytes, int]]:
    """The name and the end of each chunk of the PNG at `at`, up to IEND or to any damage."""
    named = takewhile(lambda chunk: chunk[0].isalpha(), walk(opened(data), at))
    return [(name, end + 4) for name, _, end in named]


def _png_end(data: Data, at: int) -> int:
    chunks = _png_chunks(data, at)
    return chunks[-1][1] if chunks and chunks[-1][0] == b"IEND" else len(data)


def _pnm_end(data: Data, at: int) -> int:
    if not (head := _PNM.match(data[at : at + HEAD_BYTES])):
        return len(data)
    kind, width, height, top = map(int, head.groups())
    return at + head.end() + width * height * (3 if kind == 6 else 1) * (2 if top > 255 else 1)


def _jpeg_end(data: Data, at: int) -> int:
    at += 2
    while at < len(data):
        if not (found := _MARKER.search(data[at : at + _PIECE_BYTES + 1])):
            at += _PIECE_BYTES
            continue
        at += found.start()
        segment = data[at : at + 8]
        if segment[1] == 0xD9:
            return at + 2
        if segment[4:] in _CAMERA:
            break
        at += 2 + int.from_bytes(segment[2:4])
    return len(data)


def sizes(data: Data) -> list[int]:
    """The length of each PNG, binary PNM or JPEG in a row. Anything else is one piece."""
    for signature, end_of in (
        (b"\x89PNG", _png_end),
        (b"P5", _pnm_end),
        (b"P6", _pnm_end),
        (b"\xff\xd8\xff", _jpeg_end),
    ):
        starts = []
        at = 0
        while data[at : at + len(signature)] == signature:
            starts.append(at)
            at = end_of(data, at)
        if starts:
            return [
                end - start for start, end in zip(starts, [*starts[1:], len(data)], strict=True)
            ]
    return [len(data)]


def counted(data: bytes) -> bytes:
    """The file with its frames counted, if it is an APNG whose writer could not go back to that."""
    at = data.find(_UNCOUNTED, 0, data.find(b"IDAT")) if data.startswith(b"\x89PNG") else -1
    if at < 0:
        return data
    names = [name for name, _ in _png_chunks(data, 0)]
    if names[-1:] != [b"IEND"]:
        raise damaged("APNG", "it ends too soon")
    chunk = b"acTL" + struct.pack(">I", names.count(b"fcTL")) + data[at + 12 : at + 16]
    return b"".join([data[: at + 4], chunk, struct.pack(">I", zlib.crc32(chunk)), data[at + 20 :]])
