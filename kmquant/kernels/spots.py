"""The binding of spots.c: the worst spot of a result."""

from ctypes import POINTER, Structure, c_float

import numpy as np

from kmquant.kernels.drawn import Limits
from kmquant.kernels.library import F32, U8, Int, Kernel
from kmquant.model import U8Array


class Sparing(Structure):
    """How many marks may be beyond their limits; spots.c describes the fields."""

    _fields_ = (("spared", Int), ("share", c_float), ("lone_limit", c_float))


class Eye(Structure):
    """How much the error of a patch shows; spots.c describes the fields."""

    _fields_ = (
        ("curve", c_float * 256),
        ("pixel", c_float),
        ("cell", c_float),
        ("line", c_float),
        ("masking", c_float),
        ("broad", c_float * 3),
        ("brightness", c_float),
    )


_marks = Kernel(
    "worst_marks", POINTER(Limits), POINTER(Sparing), U8, Int, U8, Int, U8, Int, Int, F32
)
_patch_scratch = Kernel("patch_scratch", Int, Int, returns=Int)
_patch = Kernel("worst_patch", POINTER(Eye), U8, Int, U8, Int, Int, Int, Int, Int, Int, F32, F32)


def _pair(source: U8Array, result: U8Array) -> tuple[U8Array, int, U8Array, int]:
    if source.shape[:2] != result.shape[:2]:
        raise ValueError("the pictures differ in size")
    return source, source.shape[2], result, result.shape[2]


def worst_marks(
    source: U8Array, result: U8Array, visibility: U8Array, limits: Limits, sparing: Sparing
) -> float:
    """The greatest excess that the marks of a square share, in two H x W x C pictures."""
    out = np.empty(1, np.float32)
    _marks(limits, sparing, *_pair(source, result), visibility, *visibility.shape, out)
    return float(out[0])


def worst_patch(
    source: U8Array, result: U8Array, ground: int, margins: tuple[int, int], eye: Eye
) -> float:
    """How much the worst patch shows over a grey `ground`, but for `margins` of even rows."""
    size, out = source.shape[:2], np.empty(1, np.float32)
    work = np.zeros(_patch_scratch(*size), np.float32)
    _patch(eye, *_pair(source, result), *size, ground, margins[0] // 2, margins[1] // 2, work, out)
    return float(np.sqrt(out[0]))
