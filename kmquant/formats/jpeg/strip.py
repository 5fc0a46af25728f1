"""A JPEG's tables and scans, with only the segments that a viewer needs."""

from kmquant.formats.appended import appended
from kmquant.formats.decoding import refusing
from kmquant.formats.exif import needed_exif
from kmquant.formats.jpeg.stream import ADOBE, EXIF, ICC, JFIF, check, segment
from kmquant.formats.orientation import EXIF_PREFIX
from kmquant.formats.xmp import needed_xmp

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


def _needed(marker: int, body: bytes, exif: bytes) -> bytes:
    """What stays of an application segment's contents, in a file that has this `exif`."""
    if marker == ICC and body.startswith(b"ICC_PROFILE\0"):
        return body
    if marker == JFIF and body.startswith(b"JFIF\0") and len(body) >= 14:
        return body[:12] + bytes(2)  # a thumbnail of 0 x 0
    if marker == EXIF and body.startswith(EXIF_PREFIX) and (tags := needed_exif(body)):
        return EXIF_PREFIX + tags
    if marker == EXIF and body.startswith(_XMP_PREFIX) and (tags := needed_xmp(body, exif)):
        return _XMP_PREFIX + tags
    return body[:12] if marker == ADOBE and body.startswith(b"Adobe") else b""


def strip(data: bytes) -> bytes:
    """Only a walk through the scans can tell where the last block ends, and other bytes begin."""
    jpeg = check(data)
    exif = next((body for _, body in jpeg.metadata if body.startswith(EXIF_PREFIX)), b"")
    needed = ((marker, _needed(marker, body, exif)) for marker, body in jpeg.metadata)
    segments = [segment(marker, body) for marker, body in needed if body]
    return b"".join([b"\xff\xd8", *segments, *jpeg.coded, b"\xff\xd9"])


def obstacle(data: bytes) -> str | None:
    """The name of something besides metadata that `strip` would lose."""
    with refusing("JPEG"):
        jpeg = check(data)
    for marker, sign, name in _LOST:
        if any(code == marker and sign in body for code, body in jpeg.metadata):
            return name
    return appended(data[jpeg.end :])
