"""The smallest ICC profile that shows the same colours as a given one.

A display's profile is mostly its names in many languages and its calibration, which no viewer of
a picture reads, and often has sRGB's curve as a long table.
"""

import struct
from functools import lru_cache

import numpy as np

from kmquant.color.icc import COLORANTS, CURVES, curve_of, matrix_tags, profile_of, tag_places

_SRGB_CURVE = b"para\0\0\0\0\0\3\0\0" + struct.pack(
    ">5i", *(round(65536 * value) for value in (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045))
)
_SAME_LEVEL = 0.1 / 255
#: The types of tag that hold names, notes, dates and serial numbers.
_TEXT_TYPES = {
    b"desc",
    b"text",
    b"mluc",
    b"dict",
    b"data",
    b"dtim",
    b"mmod",
    b"pseq",
    b"psid",
    b"MS10",
}


def _is_srgb_table(curve: bytes) -> bool:
    """Whether it lists sRGB's curve, to within a small part of a level at every code."""
    entries = int.from_bytes(curve[8:12])
    if curve[:4] != b"curv" or entries < 2 or len(curve) < 12 + 2 * entries:
        return False
    codes = np.arange(256) / 255
    low, high = (curve_of(_SRGB_CURVE, codes + way * _SAME_LEVEL) for way in (-1, 1))
    light = curve_of(curve, codes)
    return bool(((low <= light) & (light <= high)).all())


def _without_text(icc: bytes, places: dict[bytes, slice]) -> bytes:
    """A profile of any kind with all that a viewer may go by, and a plain header and name."""
    whole = memoryview(icc)
    tags = {name: whole[place] for name, place in places.items() if place.stop <= len(icc)}
    spans = {(places[name].start, places[name].stop) for name in tags}
    if sum(stop - start for start, stop in spans) > 2 * len(icc):  # no sound profile overlaps so
        return b""
    kept = {name: bytes(body) for name, body in tags.items() if bytes(body[:4]) not in _TEXT_TYPES}
    intent = int.from_bytes(icc[64:68])
    return profile_of(kept, version=icc[8], revision=icc[9], intent=intent, kind=icc[12:24])


@lru_cache(maxsize=8)
def smallest_profile(icc: bytes | None) -> bytes:
    """Only the curves and the matrix or, if a viewer may go by anything else, all but the text.

    It is empty for what is no profile, as viewers ignore that. A second pass changes nothing.
    """
    if not icc or (places := tag_places(icc)) is None:
        return b""
    tags = matrix_tags(icc) or {}
    version = icc[8]
    is_matrix = all(name in tags for name in CURVES + COLORANTS)
    if not is_matrix or version not in (2, 4) or b"cicp" in tags:  # by which browsers know HDR
        return _without_text(icc, places)
    if all(_is_srgb_table(tags[name]) for name in CURVES):
        tags |= dict.fromkeys(CURVES, _SRGB_CURVE)
        tags.pop(b"wtpt", None)  # a formula needs version 4, in which a display's white is D50
        version = 4
    return profile_of(tags, version=version, intent=int.from_bytes(icc[64:68]))
