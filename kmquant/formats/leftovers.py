"""What a file keeps if `--strip` has to leave it as it is.

The file may be of a kind that is not read, or be damaged. So a position is looked for by its own
signs, wherever it lies.
"""

import io
import re
from contextlib import suppress
from enum import Enum
from itertools import islice
from typing import BinaryIO

from kmquant.errors import KmquantError
from kmquant.formats import reading
from kmquant.formats.decoding import refusing
from kmquant.formats.header import HEAD_BYTES, VIDEOS, identify
from kmquant.formats.png.text import packed_metadata
from kmquant.formats.rewriting import hidden_in
from kmquant.formats.tiff.tags import Tag, directories
from kmquant.settings import Settings


class Leftovers(Enum):
    """Each in the words of a report."""

    POSITION = "a GPS position"
    METADATA = "its metadata"
    HIDDEN = "a picture under alpha 0"


_END_BYTES = 32 << 20  # of a larger file, only this much of each end is searched
_EXIF = re.compile(rb"II\*\0..\0\0|MM\0\*\0\0..", re.DOTALL)
_EXIF_BYTES = 1 << 17
_MOST_EXIFS = 1000
#: As XMP states a position, and as the videos of Android, Apple, 3GPP and Matroska do.
_POSITION = re.compile(
    rb"GPSL(?:at|ong)itude|\xa9xyz\0|location\.ISO6709|loci\0{4}|LOCATION.{2,24}[+-]\d\d", re.DOTALL
)
_XMP_OR_EXIF = re.compile(rb"<x:xmpmeta|Exif\0\0|Exif(?=\0{4})|brobExif")
_GPS_VERSION = 0  # the one tag that a camera writes even without a position


def _has_gps_tags(stream: BinaryIO) -> bool:
    """Whether a TIFF file, or EXIF data, has any."""
    with suppress(ValueError):
        for directory in islice(directories(stream), _MOST_EXIFS):
            if Tag.GPS in directory and directory.child(Tag.GPS).tags - {_GPS_VERSION}:
                return True
    return False


def _has_position(data: bytes) -> bool:
    starts = (found.start() for found in islice(_EXIF.finditer(data), _MOST_EXIFS))
    exifs = (io.BytesIO(data[start : start + _EXIF_BYTES]) for start in starts)
    return bool(_POSITION.search(data)) or any(map(_has_gps_tags, exifs))


def _is_bare(data: bytes, kind: str) -> bool:
    """Whether stripping would change nothing. A file that cannot be stripped may hold anything."""
    with suppress(KmquantError), refusing(kind):
        return kind not in VIDEOS and reading.reader_of(kind).strip(data) == data
    return False


def _hides_a_picture(data: bytes, settings: Settings) -> bool:
    with suppress(KmquantError):
        _, header = reading.load(io.BytesIO(data), settings)
        return hidden_in(data, header, reading.pictures(data, header)) == "picture"
    return False


def leftovers_in(file: BinaryIO, settings: Settings) -> Leftovers | None:
    """The worst that a seekable file keeps; None if it has nothing to strip."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    data = file.read(_END_BYTES)
    file.seek(max(size - _END_BYTES, len(data)))
    data += file.read()
    try:
        kind = identify(data[:HEAD_BYTES])
    except KmquantError:
        kind = None
    places = [data, *packed_metadata(data)] if kind == "PNG" else [data]
    if any(map(_has_position, places)) or (kind == "TIFF" and _has_gps_tags(file)):
        return Leftovers.POSITION
    if kind is None:
        return Leftovers.METADATA if _XMP_OR_EXIF.search(data) else None
    if len(data) < size or not _is_bare(data, kind):
        return Leftovers.METADATA
    return Leftovers.HIDDEN if _hides_a_picture(data, settings) else None
