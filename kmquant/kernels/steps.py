"""The binding of steps.c: sums of the steps between neighbouring pixels."""

from ctypes import POINTER, Structure

from kmquant.kernels.library import U8, Int, Kernel, Real
from kmquant.model import U8Array


class Steps(Structure):
    """What counts as a step, and the sums so far; steps.c describes the fields."""

    _fields_ = (
        ("longest", Int),
        ("steep", Int),
        ("length", Real),
        ("in_light", Real),
        ("lone", Real),
        ("climb", Real),
        ("on_ramps", Real),
        ("moves", Real * 3),
    )

    def add(self, pixels: U8Array, stride: int, every: int) -> None:
        """Add steps of `stride` pixels, along one row and one column in `every` of H x W x C."""
        _add_steps(self, pixels, *pixels.shape, stride, every)


_add_steps = Kernel("add_steps", POINTER(Steps), U8, Int, Int, Int, Int, Int)
