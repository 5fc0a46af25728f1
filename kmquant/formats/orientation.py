"""EXIF orientation: reading it and applying it."""

import struct

import numpy as np

from kmquant.model import U8Array

EXIF_PREFIX = b"Exif\0\0"  # what a JPEG puts before EXIF data, and some other files too


def _locate(exif: bytes) -> tuple[str, int] | None:
    """The struct format and offset of the orientation value."""
    start = len(EXIF_PREFIX) if exif.startswith(EXIF_PREFIX) else 0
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


def states_orientation(exif: bytes) -> bool:
    """Whether there is an orientation, be it only the one that turns nothing."""
    return _locate(exif) is not None


def bare_exif(turn: int) -> bytes:
    """EXIF data that holds an orientation and nothing else."""
    start = b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"
    return start + bytes([turn]) + bytes(6)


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


def upright_place(x: int, y: int, code: int, size: tuple[int, int]) -> tuple[int, int]:
    """Where `upright` takes a pixel, in a picture that then has this width and height."""
    if code >= 5:
        x, y = y, x
    if code in (2, 3, 6, 7):
        x = size[0] - 1 - x
    if code in (3, 4, 7, 8):
        y = size[1] - 1 - y
    return x, y
