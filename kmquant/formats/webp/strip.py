"""A WebP with only the chunks that a viewer needs."""

import io
from collections.abc import Iterator

from kmquant.formats import exif
from kmquant.formats.appended import appended
from kmquant.formats.webp.chunks import FIRST, chunk, stated_end, walk

_NEEDED = {b"VP8X", b"ICCP", b"ANIM", b"ALPH", b"VP8 ", b"VP8L"}
_HAS_EXIF, _HAS_XMP = 8, 4
_FRAME_FIELDS = 16  # bytes, before the chunks within a frame


def _needed(data: bytes, at: int) -> Iterator[bytes]:
    for name, place in walk(io.BytesIO(data), at, len(data)):
        body = data[place]
        if name == b"ANMF":
            yield chunk(name, b"".join([body[:_FRAME_FIELDS], *_needed(body, _FRAME_FIELDS)]))
        elif name == b"EXIF" and (tags := exif.needed_exif(body)):
            yield chunk(name, exif.PREFIX + tags if body.startswith(exif.PREFIX) else tags)
        elif name in _NEEDED:
            yield chunk(name, body)


def strip(data: bytes) -> bytes:
    """Whether a viewer obeys EXIF can depend on its flag and its prefix, so both stay."""
    chunks = list(_needed(data[: stated_end(data)], FIRST))
    body = bytearray().join(chunks)
    if body.startswith(b"VP8X"):
        body[8] &= ~_HAS_XMP
        if not any(one.startswith(b"EXIF") for one in chunks):
            body[8] &= ~_HAS_EXIF
    return chunk(b"RIFF", b"WEBP" + body)


def obstacle(data: bytes) -> str | None:
    """The name of something besides metadata that `strip` would lose."""
    end = min(stated_end(data), len(data))
    if b"C2PA" in dict(walk(io.BytesIO(data), FIRST, end)):
        return "signed provenance (C2PA)"
    return appended(data[end:])
