"""A PNG with only the chunks that a viewer needs."""

import io

from kmquant.formats.png.chunks import COLOR_CHUNKS, PIXEL_CHUNKS, Chunk, encode_chunks, walk
from kmquant.formats.png.metadata import bare_exif_of, bare_profile
from kmquant.formats.png.read import profile_in
from kmquant.formats.png.text import needed_text

_CUT_DOWN = {b"eXIf", b"iCCP"}
_NEEDED = PIXEL_CHUNKS | (COLOR_CHUNKS - _CUT_DOWN) | {b"CgBI", b"pHYs", b"sBIT", b"bKGD"}


def strip(data: bytes) -> bytes:
    source = []
    for name, start, end in walk(io.BytesIO(data)):
        if start + 4 > len(data):  # not even an empty chunk would be whole
            break
        source.append(Chunk(name, data[start:end]))
    chunks = []
    for name, body in source:
        if name == b"eXIf":
            body = bare_exif_of(bytes(source[0].data), bytes(body))
        elif name == b"iCCP":
            body = bare_profile(profile_in(bytes(body)))
        if name in _NEEDED or (name in _CUT_DOWN and body):
            chunks.append(Chunk(name, body))
    chunks[1:1] = needed_text(source)  # right after the header
    return encode_chunks([*chunks, Chunk(b"IEND", b"")])
