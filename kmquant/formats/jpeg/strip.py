"""A JPEG's tables and scans, with only the segments that a viewer needs."""

from kmquant.color.smallest import smallest_profile
from kmquant.formats.appended import appended
from kmquant.formats.decoding import refusing
from kmquant.formats.jpeg.previews import tail_without_previews
from kmquant.formats.jpeg.read import profile_in
from kmquant.formats.jpeg.stream import (
    ADOBE,
    EXIF,
    ICC,
    JFIF,
    PROFILE_PREFIX,
    Checked,
    check,
    segment,
)
from kmquant.formats.orientation import EXIF_PREFIX
from kmquant.formats.xmp import needed_xmp

_PIECE_BYTES = 65519  # of a profile, which is what fits in a segment
_XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
# What a JPEG's segments may hold or point to besides metadata, by marker and a telling name.
_LOST = (
    (0xEB, b"c2pa", "signed provenance (C2PA)"),
    (0xE1, b"ns.adobe.com/hdr-gain-map", "gain map"),
    (0xE2, b"urn:iso:std:iso:ts:21496", "gain map"),
    (0xE1, b"GDepth:Data", "depth map"),
    (0xE1, b"GImage:Data", "further pictures"),
    (0xE1, b"GAudio:Data", "sound"),
    (0xEB, b"RESI", "JPEG XT layer"),
)


def _profile_segments(jpeg: Checked) -> list[bytes]:
    """The profile without its text, in numbered pieces."""
    icc, _ = profile_in(jpeg)
    small = smallest_profile(icc)
    pieces = [small[start : start + _PIECE_BYTES] for start in range(0, len(small), _PIECE_BYTES)]
    return [
        segment(ICC, PROFILE_PREFIX + bytes([number, len(pieces)]) + piece)
        for number, piece in enumerate(pieces, 1)
    ]


def _needed(marker: int, body: bytes, exif: bytes, size: tuple[int, int]) -> bytes:
    """What stays of any other application segment, in a file with this `exif` and `size`."""
    from kmquant.formats.exif import needed_exif  # which loads Pillow

    if marker == JFIF and body.startswith(b"JFIF\0") and len(body) >= 14:
        return body[:12] + bytes(2)  # a thumbnail of 0 x 0
    if marker == EXIF and body.startswith(EXIF_PREFIX) and (tags := needed_exif(body, size)):
        return EXIF_PREFIX + tags
    if marker == EXIF and body.startswith(_XMP_PREFIX) and (tags := needed_xmp(body, exif)):
        return _XMP_PREFIX + tags
    return body[:12] if marker == ADOBE and body.startswith(b"Adobe") else b""


def strip(data: bytes) -> bytes:
    """Only a walk through the scans can tell where the last block ends, and other bytes begin."""
    jpeg = check(data)
    exif = next((body for _, body in jpeg.metadata if body.startswith(EXIF_PREFIX)), b"")
    size = jpeg.frame.width, jpeg.frame.height
    needed = ((marker, _needed(marker, body, exif, size)) for marker, body in jpeg.metadata)
    segments = [segment(marker, body) for marker, body in needed if body]
    return b"".join([b"\xff\xd8", *segments, *_profile_segments(jpeg), *jpeg.coded, b"\xff\xd9"])


def obstacle(data: bytes) -> str | None:
    """The name of something besides metadata that `strip` would lose."""
    with refusing("JPEG"):
        jpeg = check(data)
    for marker, sign, name in _LOST:
        if any(code == marker and sign in body for code, body in jpeg.metadata):
            return name
    return appended(tail_without_previews(data, jpeg))
