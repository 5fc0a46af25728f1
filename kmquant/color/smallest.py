"""The smallest ICC profile that shows the same colours as a given one.

A display's profile is mostly its names in many languages and its calibration, which no viewer of
a picture reads, and often has sRGB's curve as a long table.
"""

import struct
from functools import lru_cache

import numpy as np

from kmquant.color.icc import COLORANTS, CURVES, curve_of, matrix_tags, profile_of

_SRGB_CURVE = b"para\0\0\0\0\0\3\0\0" + struct.pack(
    ">5i", *(round(65536 * value) for value in (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045))
)
_SAME_LEVEL = 0.1 / 255


def _is_srgb_table(curve: bytes) -> bool:
    """Whether it lists sRGB's curve, to within a small part of a level at every code."""
    entries = int.from_bytes(curve[8:12])
    if curve[:4] != b"curv" or entries < 2 or len(curve) < 12 + 2 * entries:
        return False
    codes = np.arange(256) / 255
    low, high = (curve_of(_SRGB_CURVE, codes + way * _SAME_LEVEL) for way in (-1, 1))
    light = curve_of(curve, codes)
    return bool(((low <= light) & (light <= high)).all())


@lru_cache(maxsize=8)
def smallest_profile(icc: bytes) -> bytes:
    """Only the curves and the matrix; or `icc` itself, if a viewer may go by anything else."""
    tags, version = matrix_tags(icc), int.from_bytes(icc[8:9])
    if tags is None or version not in (2, 4) or b"cicp" in tags:  # by which browsers know HDR
        return icc
    if not all(name in tags for name in CURVES + COLORANTS):
        return icc
    if all(_is_srgb_table(tags[name]) for name in CURVES):
        tags |= dict.fromkeys(CURVES, _SRGB_CURVE)
        tags.pop(b"wtpt", None)  # a formula needs version 4, in which a display's white is D50
        version = 4
    small = profile_of(tags, version=version, intent=int.from_bytes(icc[64:68]))
    return min(icc, small, key=len)
