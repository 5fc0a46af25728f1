"""A PNG with only the chunks that a viewer needs."""

import io

from kmquant.formats.exif import needed_exif
from kmquant.formats.png.chunks import COLOR_CHUNKS, PIXEL_CHUNKS, Chunk, encode_chunks, walk

_NEEDED = PIXEL_CHUNKS | COLOR_CHUNKS | {b"CgBI", b"pHYs", b"sBIT", b"bKGD"}


def strip(data: bytes) -> bytes:
    chunks = []
    for name, start, end in walk(io.BytesIO(data)):
        if start + 4 > len(data):  # not even an empty chunk would be whole
            break
        body = data[start:end]
        if name in _NEEDED or (name == b"eXIf" and (body := needed_exif(body))):
            chunks.append(Chunk(name, body))
    return encode_chunks([*chunks, Chunk(b"IEND", b"")])
