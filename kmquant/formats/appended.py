"""What may follow the picture in a JPEG or WebP, and is more than metadata."""

import re

# A video may hold anything, so it is looked for first.
_APPENDED = (
    (rb"\0\0\0.ftyp", "motion photo's video"),
    (rb"HDRGainMap|hdr-gain-map", "gain map"),
    (rb"\xff\xd8\xff[\xc0-\xfe]", "further pictures"),
)


def appended(tail: bytes) -> str | None:
    """The name of what these bytes hold, if it would be missed."""
    return next((name for sign, name in _APPENDED if re.search(sign, tail, re.DOTALL)), None)
