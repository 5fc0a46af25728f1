"""The previews that a camera stores after a JPEG's picture, and lists in its MPF segment."""

import io
import struct
from collections.abc import Iterator
from contextlib import suppress

from kmquant.errors import KmquantError
from kmquant.formats.jpeg.stream import ICC, Checked, frame_header
from kmquant.formats.tiff.tags import directories

_MPF = b"MPF\0"  # it shares its marker with the profile
_ENTRIES = 0xB002
# The classes of picture that matter here.
_UNDEFINED = 0
_THUMBNAIL = 1
_SAME_SHAPE = 0.05


def _listed(data: bytes, jpeg: Checked) -> Iterator[tuple[int, slice]]:
    """The class and the place in the file of each picture after the first."""
    for marker, body in jpeg.metadata:
        if marker == ICC and body.startswith(_MPF):
            table = body.removeprefix(_MPF)
            base = data.index(body) + len(_MPF)
            entries = next(directories(io.BytesIO(table))).values(_ENTRIES).tobytes()
            order = "<" if table.startswith(b"II") else ">"
            for attributes, size, offset in struct.iter_unpack(order + "3I4x", entries[16:]):
                yield attributes >> 16 & 0xFF, slice(base + offset, base + offset + size)
            return


def _is_small_copy(picture: bytes, jpeg: Checked) -> bool:
    """Whether a picture of no stated class is a preview. A map is grey, or XMP describes it."""
    frame = frame_header(picture)
    whole = jpeg.frame
    if frame is None or len(frame.names) != len(whole.names) or b"<x:xmpmeta" in picture:
        return False
    stretch = frame.width * whole.height / (frame.height * whole.width)
    return frame.width < whole.width and abs(stretch - 1) < _SAME_SHAPE


def tail_without_previews(data: bytes, jpeg: Checked) -> bytes:
    """The bytes after the picture in the file `data`, less its previews."""
    kept = []
    at = jpeg.end
    with suppress(KmquantError, ValueError, struct.error):  # a broken list excuses nothing more
        for kind, place in _listed(data, jpeg):
            if place.start < at or not data.startswith(b"\xff\xd8", place.start):
                break
            if kind == _THUMBNAIL or (kind == _UNDEFINED and _is_small_copy(data[place], jpeg)):
                kept.append(data[at : place.start])
            else:
                kept.append(data[at : place.stop])
            at = place.stop
    return b"".join([*kept, data[at:]])
