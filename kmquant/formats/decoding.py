"""What several readers need. It imports neither OpenCV nor Pillow until one is used."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from kmquant.errors import KmquantError
from kmquant.formats.header import damaged, unsupported
from kmquant.machine import bands
from kmquant.model import U8Array


@contextmanager
def refusing(kind: str) -> Iterator[None]:
    """Turn whatever a parser or decoder raises about a file of this `kind` into one refusal."""
    try:
        yield
    except (KmquantError, MemoryError, ImportError):
        raise
    except Exception as error:  # decoders raise nearly every type on bad data
        text = str(error).lower()
        if "out of memory" in text or "memory allocation error" in text:
            raise MemoryError from error
        if any(words in text for words in ("unsupported", "not implemented", "decompression bomb")):
            raise unsupported(kind, error) from error
        is_terse = isinstance(error, LookupError | TypeError) or type(error).__module__ == "struct"
        raise damaged(kind, "" if is_terse else error) from error


def opencv_decode(data: bytes, channels: int) -> U8Array | None:
    """A JPEG or WebP as stored, H x W x `channels`: grey, RGB or RGBA. None if OpenCV fails.

    With 4 `channels`, a file without alpha gives 3. OpenCV releases the GIL while it decodes.
    """
    import cv2

    wanted = {1: cv2.IMREAD_GRAYSCALE, 3: cv2.IMREAD_COLOR_RGB, 4: cv2.IMREAD_UNCHANGED}[channels]
    try:
        found = cv2.imdecode(np.frombuffer(data, np.uint8), wanted | cv2.IMREAD_IGNORE_ORIENTATION)
    except cv2.error as error:
        if error.code == cv2.Error.StsNoMem:
            raise MemoryError from error
        return None
    if found is None:
        return None
    samples: U8Array = np.atleast_3d(found.view(np.uint8))
    if channels == 4:
        for rows in bands(*samples.shape[:2]):
            samples[rows, :, 0], samples[rows, :, 2] = (
                samples[rows, :, 2],
                samples[rows, :, 0].copy(),
            )
    return samples


def to_8_bits(samples: NDArray[np.integer], maximum: int = 65535) -> U8Array:
    """H x W or H x W x C samples that run from 0 to `maximum`, scaled and rounded."""
    table = ((np.arange(maximum + 1) * 255 + maximum // 2) // maximum).astype(np.uint8)
    out = np.empty(samples.shape, np.uint8)
    for rows in bands(*samples.shape[:2]):
        table.take(samples[rows], out=out[rows], mode="clip")
    return out
