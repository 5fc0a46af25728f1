"""A WebP with only the chunks that a viewer needs."""

import io
from collections.abc import Iterator

from kmquant.color.smallest import smallest_profile
from kmquant.formats.appended import appended
from kmquant.formats.orientation import EXIF_PREFIX
from kmquant.formats.webp.chunks import (
    FIRST,
    HAS_PROFILE,
    announces_profile,
    canvas_size,
    chunk,
    stated_end,
    walk,
)
from kmquant.formats.xmp import needed_xmp

_NEEDED = {b"VP8X", b"ANIM", b"ALPH", b"VP8 ", b"VP8L"}
_FLAGS = {b"ICCP": HAS_PROFILE, b"EXIF": 8, b"XMP ": 4}  # by which VP8X announces these chunks
_FRAME_FIELDS = 16  # bytes, before the chunks within a frame


def _needed(data: bytes, at: int) -> Iterator[bytes]:
    from kmquant.formats.exif import needed_exif  # which loads Pillow

    chunks = [(name, data[place]) for name, place in walk(io.BytesIO(data), at, len(data))]
    exif = dict(chunks).get(b"EXIF", b"")
    for name, body in chunks:
        if name == b"ANMF":
            yield chunk(name, b"".join([body[:_FRAME_FIELDS], *_needed(body, _FRAME_FIELDS)]))
        elif name == b"EXIF" and (tags := needed_exif(body, canvas_size(data))):
            yield chunk(name, EXIF_PREFIX + tags if body.startswith(EXIF_PREFIX) else tags)
        elif name == b"XMP " and (tags := needed_xmp(body, exif)):
            yield chunk(name, tags)
        elif name == b"ICCP" and announces_profile(data) and (icc := smallest_profile(body)):
            yield chunk(name, icc)
        elif name in _NEEDED:
            yield chunk(name, body)


def strip(data: bytes) -> bytes:
    """Whether a viewer obeys EXIF can depend on its flag and its prefix, so both stay."""
    chunks = list(_needed(data[: stated_end(data)], FIRST))
    body = bytearray().join(chunks)
    if body.startswith(b"VP8X"):
        for name, flag in _FLAGS.items():
            if not any(one.startswith(name) for one in chunks):
                body[8] &= ~flag
    return chunk(b"RIFF", b"WEBP" + body)


def obstacle(data: bytes) -> str | None:
    """The name of something besides metadata that `strip` would lose."""
    end = min(stated_end(data), len(data))
    if b"C2PA" in dict(walk(io.BytesIO(data), FIRST, end)):
        return "signed provenance (C2PA)"
    return appended(data[end:])
