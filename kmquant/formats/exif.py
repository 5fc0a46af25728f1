"""The little of EXIF that outlives stripping."""

import struct
import warnings

from PIL import Image

from kmquant.formats.orientation import EXIF_PREFIX, orientation


def needed_exif(exif: bytes) -> bytes:
    """New EXIF data that says only what a viewer needs; empty if that is nothing."""
    needed, whole = Image.Exif(), Image.Exif()
    if (turn := orientation(exif)) > 1:
        needed[0x0112] = turn
    try:
        with warnings.catch_warnings(action="ignore"):
            whole.load(exif)
            adobe_rgb = whole.get_ifd(0xA005).get(1) == "R03"
    except (KeyError, OSError, SyntaxError, TypeError, ValueError, struct.error):
        adobe_rgb = False
    if adobe_rgb:  # cameras say so here, and embed no profile
        needed[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    return needed.tobytes().removeprefix(EXIF_PREFIX) if needed else b""
