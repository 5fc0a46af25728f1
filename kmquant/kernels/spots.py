"""The binding of spots.c: the worst spot of a result."""

import math
from ctypes import POINTER, Structure, c_float
from typing import NamedTuple

import numpy as np

from kmquant.kernels.drawn import Limits
from kmquant.kernels.library import F32, I64, U8, Int, Kernel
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


class Spot(NamedTuple):
    """A place in a picture, and how bad it is there."""

    excess: float = 0
    x: int = 0
    y: int = 0

    def lowered(self, rows: int) -> "Spot":
        """The same spot in a picture that has so many more rows at its top."""
        return self._replace(y=self.y + rows)


_PAIR = U8, Int, U8, Int
_marks = Kernel("worst_marks", POINTER(Limits), POINTER(Sparing), *_PAIR, U8, Int, Int, F32, I64)
_patch_scratch = Kernel("patch_scratch", Int, Int, returns=Int)
_patch = Kernel("worst_patch", POINTER(Eye), *_PAIR, Int, Int, Int, Int, Int, F32, F32, I64)


def _found(kernel: Kernel, width: int, *arguments: object) -> Spot:
    excess = np.empty(1, np.float32)
    place = np.zeros(1, np.int64)
    kernel(*arguments, excess, place)
    y, x = divmod(int(place[0]), width)
    return Spot(float(excess[0]), x, y)


def _pair(source: U8Array, result: U8Array) -> tuple[U8Array, int, U8Array, int]:
    if source.shape[:2] != result.shape[:2]:
        raise ValueError("the pictures differ in size")
    return source, source.shape[2], result, result.shape[2]


def worst_marks(
    source: U8Array, result: U8Array, visibility: U8Array, limits: Limits, sparing: Sparing
) -> Spot:
    """The greatest excess that the marks of a square share, in two H x W x C pictures."""
    height, width = visibility.shape
    return _found(_marks, width, limits, sparing, *_pair(source, result), visibility, height, width)


def worst_patch(
    source: U8Array, result: U8Array, ground: int, margins: tuple[int, int], eye: Eye
) -> Spot:
    """How much the worst patch shows over a grey `ground`, but for `margins` of even rows."""
    height, width, _ = source.shape
    work = np.zeros(_patch_scratch(height, width), np.float32)
    cells = [rows // 2 for rows in margins]
    squared = _found(
        _patch, width, eye, *_pair(source, result), height, width, ground, *cells, work
    )
    return squared._replace(excess=math.sqrt(squared.excess))
