"""The shape in which a video shows: upright, in square pixels, and of one size throughout."""

import math
from fractions import Fraction

import av
import numpy as np

from kmquant.model import U8Array

#: EXIF's orientation, by the signs of a, b, c and d in a display matrix.
_ORIENTATIONS = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}


def orientation(frame: av.VideoFrame) -> int:
    """How the frame is turned and mirrored, to the nearest right angle."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32, 5).tolist()
    nearest = (a, 0, 0, d) if abs(a) >= abs(b) else (0, b, c, 0)
    return _ORIENTATIONS.get(tuple(np.sign(nearest).tolist()), 1)


def square_width(width: int, pixel_aspect: Fraction) -> int:
    return max(math.ceil(width * pixel_aspect - Fraction(1, 2)), 1)


def fitted(pixels: U8Array, pixel_aspect: Fraction, width: int, height: int) -> U8Array:
    """The frame in square pixels, as large as fits this size, and in the middle of it.

    Any bars beside it are black, or transparent if the frame has alpha.
    """
    own_width = square_width(pixels.shape[1], pixel_aspect)
    own_height = len(pixels)
    scale = min(Fraction(width, own_width), Fraction(height, own_height))
    size = max(round(own_width * scale), 1), max(round(own_height * scale), 1)
    if size != pixels.shape[1::-1]:
        from PIL import Image

        pixels = np.array(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))
    if size == (width, height):
        return pixels
    spare_x = width - size[0]
    spare_y = height - size[1]
    bars = [(spare // 2, spare - spare // 2) for spare in (spare_y, spare_x, 0)]
    return np.pad(pixels, bars)
