"""The chunks beside a still's pixels: those of a new file, and those that a rewrite carries."""

import io
import struct

from kmquant.color.icc import as_profile
from kmquant.color.smallest import smallest_profile
from kmquant.formats.webp.chunks import (
    FIRST,
    HAS_PROFILE,
    announces_profile,
    chunk,
    stated_end,
    walk,
)
from kmquant.formats.webp.strip import strip
from kmquant.formats.writing import Original
from kmquant.model import Tags

_HAS_ALPHA = 0x10
_IS_ANIMATED = 0x02
_SIDE_BITS = 14

Chunks = list[tuple[bytes, bytes]]  # the name and data of each


def triples(*values: int) -> bytes:
    return b"".join(min(value, 0xFFFFFF).to_bytes(3, "little") for value in values)


def chunks_of(data: bytes) -> Chunks:
    end = min(stated_end(data), len(data))
    return [(name, data[place]) for name, place in walk(io.BytesIO(data), FIRST, end)]


def file_of(chunks: Chunks) -> bytes:
    return chunk(b"RIFF", b"WEBP" + b"".join(chunk(*one) for one in chunks))


def _profile(tags: Tags) -> bytes:
    return smallest_profile(as_profile(tags))


def _features(flags: int, width: int, height: int) -> tuple[bytes, bytes]:
    return b"VP8X", struct.pack("<I", flags) + triples(width - 1, height - 1)


def has_alpha(bitstream: bytes) -> bool:
    """Whether a VP8L chunk's data says that it has any pixel that is not opaque."""
    return bool(int.from_bytes(bitstream[1:5], "little") >> 2 * _SIDE_BITS & 1)


def _flags(*, profile: bool, alpha: bool) -> int:
    return (HAS_PROFILE if profile else 0) | (_HAS_ALPHA if alpha else 0)


def start_of_animation(width: int, height: int, tags: Tags, *, alpha: bool) -> bytes:
    """The chunks that come before ANIM."""
    icc = _profile(tags)
    flags = _IS_ANIMATED | _flags(profile=bool(icc), alpha=alpha)
    return chunk(*_features(flags, width, height)) + (chunk(b"ICCP", icc) if icc else b"")


def still(bitstream: bytes, tags: Tags, original: Original | None) -> bytes:
    """The file for a VP8L chunk's data, with the metadata of any `original`, or else these tags.

    Viewers disagree on the orientation in EXIF, so even a stripped file keeps that as it was.
    """
    source: Chunks = []
    if original:
        source = chunks_of(strip(original.data) if original.strip else original.data)
    first = dict(reversed(source))
    if original and not (original.strip or original.converted):
        icc = first.get(b"ICCP")
        is_announced = announces_profile(original.data)
    else:
        icc = _profile(tags)
        is_announced = True
    before: Chunks = [(b"ICCP", icc)] if icc else []
    after = [one for one in source if one[0] not in (b"VP8X", b"ICCP", b"ALPH", b"VP8L")]
    if before or (after and b"VP8X" in first):
        fields = int.from_bytes(bitstream[1:5], "little")
        width, height = (1 + (fields >> at) % (1 << _SIDE_BITS) for at in (0, _SIDE_BITS))
        flags = int.from_bytes(first.get(b"VP8X", b"")[:1]) & ~(HAS_PROFILE | _HAS_ALPHA)
        flags |= _flags(profile=bool(icc and is_announced), alpha=has_alpha(bitstream))
        before.insert(0, _features(flags, width, height))
    return file_of([*before, (b"VP8L", bitstream), *after])
