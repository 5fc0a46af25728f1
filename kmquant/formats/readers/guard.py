"""Runs third-party decoders, whose warnings and limits are process-wide state."""

import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from kmquant.errors import KmquantError
from kmquant.formats.header import damaged, unsupported
from kmquant.machine import bands
from kmquant.model import U8Array

_lock = threading.RLock()


@contextmanager
def _captured_stderr() -> Iterator[Callable[[], str]]:
    """Through a pipe that drops what does not fit, so it needs no disk and cannot block."""
    if sys.stderr:
        sys.stderr.flush()
    stderr, (reader, writer) = os.dup(2), os.pipe()
    try:
        os.set_blocking(reader, False)
        os.set_blocking(writer, False)
        os.dup2(writer, 2)
        with open(reader, "rb", buffering=0, closefd=False) as pipe:
            yield lambda: (pipe.read() or b"").decode(errors="replace")
    finally:
        os.dup2(stderr, 2)
        for descriptor in (stderr, reader, writer):
            os.close(descriptor)


@contextmanager
def decoding(kind: str, max_pixels: int | None = None) -> Iterator[Callable[[], str]]:
    """Keep C libraries off stderr, and turn whatever a decoder raises into one refusal.

    Yields a function that returns what the libraries have printed. Pillow's own pixel limit is off
    unless `max_pixels` is given.
    """
    with _lock, _captured_stderr() as printed, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", Image.DecompressionBombWarning)
        limit = Image.MAX_IMAGE_PIXELS
        try:
            Image.MAX_IMAGE_PIXELS = max_pixels
            yield printed
        except (KmquantError, MemoryError):
            raise
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise KmquantError(
                f"over the limit of {max_pixels:,} pixels; see --max-pixels"
            ) from None
        except Exception as error:  # decoders raise nearly every type on bad data
            if isinstance(error, cv2.error) and error.code == cv2.Error.StsNoMem:
                raise MemoryError from error
            if str(error).startswith("Unsupported"):
                raise unsupported(kind, error) from error
            raise damaged(kind, error.err if isinstance(error, cv2.error) else error) from error
        finally:
            Image.MAX_IMAGE_PIXELS = limit


def opencv_decode(kind: str, data: bytes) -> tuple[NDArray[np.uint8 | np.uint16], str]:
    """The stored samples as H x W grey or H x W x C RGB(A), and the decoder's warnings."""
    with decoding(kind) as printed:
        samples = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        noise = printed()
    if samples is None:
        if "Insufficient memory" in noise:
            raise MemoryError
        raise damaged(kind, noise.partition("libpng error: ")[2].partition("\n")[0])
    if samples.ndim == 3:
        swap = cv2.COLOR_BGR2RGB if samples.shape[2] == 3 else cv2.COLOR_BGRA2RGBA
        for rows in bands(*samples.shape[:2]):
            samples[rows] = cv2.cvtColor(samples[rows], swap)
    return samples, noise  # type: ignore[return-value]


def to_8_bits(samples: NDArray[np.integer], maximum: int = 65535) -> U8Array:
    """Samples that run from 0 to `maximum`, scaled and rounded."""
    table = ((np.arange(maximum + 1) * 255 + maximum // 2) // maximum).astype(np.uint8)
    out = np.empty(samples.shape, np.uint8)
    for rows in bands(*samples.shape[:2]):
        table.take(samples[rows], out=out[rows], mode="clip")
    return out
