"""Why a file still takes its bytes after a run in place, and what would reduce them."""

import os
from enum import Enum
from typing import Any, NamedTuple

from kmquant.errors import MAY_BE_DATA, KmquantError
from kmquant.formats.header import HEAD_BYTES, identify
from kmquant.formats.kinds import KINDS
from kmquant.settings import Settings

# In a PNG's first chunk.
_DEPTH_AT = 24
_COLOR_TYPE_AT = 25
_PALETTE = 3
_HAS_COLOR = 2  # a bit of the colour type


class Reason(Enum):
    """Each value has the files in words, and the advice if there is any."""

    PALETTE = "on a palette", None
    FULL_COLOR = "in full colour or grey", None
    GIF = "in GIFs", "--quality 80 would reduce the animated ones"
    DEEP = "in 16-bit PNGs", "--quality 90 would reduce those that are pictures"
    DATA = "in what may be data", "if they are pictures, --pictures would reduce them"
    JPEG = "in JPEGs and the like", "use another tool, such as jpegoptim"
    SVG = "in SVGs, which are not counted above", "use another tool, such as SVGO"
    OTHER_FORMAT = "in other formats", "-o would convert them"
    PROTECTED = "in protected or lossless files", None

    @property
    def is_usual(self) -> bool:
        """Whether it is what a run leaves when it has done all that it should."""
        return self in (Reason.PALETTE, Reason.FULL_COLOR, Reason.PROTECTED)


class Remainder(NamedTuple):
    """The bytes of one file, once the run is over or its check has been acted on."""

    reason: Reason
    size: int


def may_be_data(record: dict[str, Any]) -> bool:
    return any(MAY_BE_DATA in (record[field] or "") for field in ("reason", "note"))


def _reason(head: bytes, record: dict[str, Any], settings: Settings) -> Reason:
    """For a file that starts with these bytes."""
    try:
        kind = KINDS[identify(head)]
    except (KmquantError, KeyError):
        return Reason.OTHER_FORMAT
    is_lossy_webp = kind.name == "WebP" and (b"VP8 " in head or b"ALPH" in head)
    if kind.name == "JPEG" or kind.lossy or is_lossy_webp:
        return Reason.JPEG
    if not kind.rewritten:
        return Reason.OTHER_FORMAT
    if settings.lossless:
        return Reason.PROTECTED
    if may_be_data(record):
        return Reason.DATA
    if kind.name == "GIF":
        return Reason.GIF if settings.quality is None else Reason.PALETTE
    is_png = kind.name == "PNG" and len(head) > _COLOR_TYPE_AT
    is_deep_color = is_png and head[_DEPTH_AT] == 16 and head[_COLOR_TYPE_AT] & _HAS_COLOR
    if is_deep_color and not settings.asks_for_a_loss:
        return Reason.DEEP
    is_indexed = record["k"] or (is_png and head[_COLOR_TYPE_AT] == _PALETTE)
    return Reason.PALETTE if is_indexed else Reason.FULL_COLOR


def remainder_of(
    record: dict[str, Any], settings: Settings, *, protected: bool
) -> Remainder | None:
    """That of the file with this record, unless it cannot be read."""
    try:
        with open(record["input"], "rb") as file:
            head = file.read(HEAD_BYTES)
            size = record["output_bytes"] or os.fstat(file.fileno()).st_size
    except OSError:
        return None
    return Remainder(Reason.PROTECTED if protected else _reason(head, record, settings), size)
