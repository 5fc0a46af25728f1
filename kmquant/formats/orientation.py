"""EXIF orientation: reading it and applying it."""

import struct

import numpy as np

from kmquant.model import U8Array


def _locate(exif: bytes) -> tuple[str, int] | None:
    """The struct format and offset of the orientation value."""
    start = 6 if exif.startswith(b"Exif\0\0") else 0
    order = "<" if exif[start : start + 2] == b"II" else ">"
    try:
        directory = start + struct.unpack_from(order + "I", exif, start + 4)[0]
        for number in range(struct.unpack_from(order + "H", exif, directory)[0]):
            entry = directory + 2 + 12 * number
            tag, kind, _, _ = struct.unpack_from(order + "HHII", exif, entry)
            if tag == 0x0112:
                return order + ("H" if kind == 3 else "I"), entry + 8
    except struct.error:  # viewers show a picture with broken EXIF as it is stored
        pass
    return None


def orientation(exif: bytes | None) -> int:
    found = _locate(exif or b"")
    value: int = struct.unpack_from(found[0], exif or b"", found[1])[0] if found else 1
    return value if 1 <= value <= 8 else 1


def upright(frames: U8Array, code: int) -> U8Array:
    """F x H x W x C frames, turned as an orientation from 1 to 8 says."""
    if code == 1:
        return frames
    whole = np.ascontiguousarray(frames).view(f"V{frames.shape[3]}")  # copies by the pixel
    whole = whole.swapaxes(1, 2) if code >= 5 else whole
    whole = whole[:, :, ::-1] if code in (2, 3, 6, 7) else whole
    whole = whole[:, ::-1] if code in (3, 4, 7, 8) else whole
    return whole.copy().view(np.uint8)
