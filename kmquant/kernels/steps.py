"""The binding of steps.c: sums of the steps between neighbouring pixels."""

from ctypes import POINTER, Structure

import numpy as np

from kmquant.kernels.library import U8, Int, Kernel, Real
from kmquant.model import U8Array


class Steps(Structure):
    """What counts as a step, and the sums so far; steps.c describes the fields."""

    _fields_ = (
        ("longest", Int),
        ("steep", Int),
        ("length", Real),
        ("in_light", Real),
        ("products", Real * 3 * 3),
        ("lone", Real),
        ("climb", Real),
        ("on_ramps", Real),
        ("moves", Real * 3),
    )

    def add(self, pixels: U8Array, window: tuple[slice, slice], stride: int, every: int) -> None:
        """Add steps of `stride` pixels within a window of H x W x C.

        They are taken along one row and one column in `every`.
        """
        height, width, channels = pixels.shape
        rows = range(height)[window[0]]
        columns = range(width)[window[1]]
        place = rows.start, columns.start, len(rows), len(columns)
        _add_steps(self, pixels, width, channels, *place, stride, every)


def total(parts: list[Steps]) -> Steps:
    """The sums of several windows together."""
    names = "length", "in_light", "lone", "climb", "on_ramps"
    sums = {name: sum(getattr(part, name) for part in parts) for name in names}
    moves = tuple(sum(part.moves[channel] for part in parts) for channel in range(3))
    whole = Steps(**sums, moves=moves)
    np.asarray(whole.products)[:] = sum(np.asarray(part.products) for part in parts)
    return whole


_add_steps = Kernel("add_steps", POINTER(Steps), U8, *[Int] * 8)
