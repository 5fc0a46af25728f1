"""A PNG with only the chunks that a viewer needs."""

import io

from kmquant.formats.exif import needed_exif
from kmquant.formats.png.chunks import COLOR_CHUNKS, PIXEL_CHUNKS, Chunk, encode_chunks, walk
from kmquant.formats.png.text import needed_text

_NEEDED = PIXEL_CHUNKS | COLOR_CHUNKS | {b"CgBI", b"pHYs", b"sBIT", b"bKGD"}


def strip(data: bytes) -> bytes:
    source = []
    for name, start, end in walk(io.BytesIO(data)):
        if start + 4 > len(data):  # not even an empty chunk would be whole
            break
        source.append(Chunk(name, data[start:end]))
    chunks = []
    for name, body in source:
        if name in _NEEDED or (name == b"eXIf" and (body := needed_exif(bytes(body)))):
            chunks.append(Chunk(name, body))
    chunks[1:1] = needed_text(source)  # right after the header
    return encode_chunks([*chunks, Chunk(b"IEND", b"")])
