"""Finds where an animation's colours change so much that a new palette is worth its bytes."""

import math

import numpy as np

from kmquant import tuning
from kmquant.model import F64Array, U8Array

_SAMPLES = 1 << 13


def _shares(frame: U8Array) -> F64Array:
    """The share of an H x W x C frame in each of 4096 cells of colour."""
    step = math.isqrt(frame.shape[0] * frame.shape[1] // _SAMPLES) | 1
    red, green, blue = (frame[::step, ::step, :3] >> 4).astype(np.int16).transpose(2, 0, 1)
    cells = (red * 16 + green) * 16 + blue
    counts = np.bincount(cells.ravel(), minlength=16**3)
    return np.asarray(counts / counts.sum())


class Cuts:
    """Is shown each frame in turn. It compares with a scene's start, so it also ends a slow pan."""

    def __init__(self) -> None:
        self._opening: F64Array | None = None

    def starts_scene(self, frame: U8Array) -> bool:
        """Whether this H x W x C frame ends one scene and starts another."""
        if frame.shape[0] * frame.shape[1] < tuning.Motion.least_pixels_for_scenes:
            return False
        shares = _shares(frame)
        opening = self._opening
        # A colour may spread to twice its area before the rest counts as new.
        cut = (
            opening is not None
            and math.fsum(np.maximum(shares - 2 * opening, 0)) > tuning.Motion.new_colors
        )
        if cut or opening is None:
            self._opening = shares
        return cut
