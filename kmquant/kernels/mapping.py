"""The binding of mapping.c and dither.c: pixels to points, and points to palette entries."""

from ctypes import POINTER, Structure, c_float, c_int32, c_uint8, c_uint32
from ctypes import pointer as pointer_to

import numpy as np

from kmquant.kernels.library import F32, U8, Int, Kernel, Real, limit, pointer
from kmquant.model import ColorKeys, F32Array, U8Array


class Space(Structure):
    """How stored samples become points of a working space; mapping.h describes the fields."""

    _fields_ = (
        ("curve", c_float * 256),
        ("cones", c_float * 3 * 3),
        ("bias", c_float),
        ("opponents", c_float * 3 * 3),
        ("crowding", c_float),
        ("grey", c_float * 3),
        ("alpha", c_float),
        ("has_cones", c_int32),
        ("has_opponents", c_int32),
    )

    def points(self, colors: U8Array) -> F32Array:
        """N x 4 RGBA colours as N x 4 points."""
        points = np.empty((len(colors), 4), np.float32)
        _to_space(self, np.ascontiguousarray(colors), len(colors), points)
        return points


class Feedback(Structure):
    """What a plain dither does with an error, on each axis; dither.c describes the fields."""

    _fields_ = (("limit", c_float * 4), ("forgiven", c_float * 4))


class Mapping(Structure):
    """A palette as the remapping kernels take it. Each method maps H x W x C pixels to H x W."""

    _fields_ = (
        ("space", POINTER(Space)),
        ("entries", POINTER(c_float)),
        ("ids", POINTER(c_uint8)),
        ("count", Int),
        ("opaque", Int),
        ("lock_keys", POINTER(c_uint32)),
        ("lock_entries", POINTER(c_uint8)),
        ("locks", Int),
    )

    def __init__(
        self,
        space: Space,
        points: F32Array,
        indices: U8Array,
        opaque: int,
        locks: tuple[ColorKeys, U8Array],
    ) -> None:
        """Take k x 4 `points` in `space`, of which the first `opaque` are opaque.

        `indices` holds the index that each point is written as. `locks` pairs source colours with
        the numbers of the points that they always take, undithered.
        """
        if len(locks[0]) > limit("MAX_LOCKS"):
            raise ValueError("too many locked colours")
        self.points = points
        self.indices = indices
        self._locks = locks
        super().__init__(
            space=pointer_to(space),
            entries=pointer(points, c_float),
            ids=pointer(indices, c_uint8),
            count=len(points),
            opaque=opaque,
            lock_keys=pointer(locks[0], c_uint32),
            lock_entries=pointer(locks[1], c_uint8),
            locks=len(locks[0]),
        )

    def run(self, kernel: Kernel, pixels: U8Array, *arguments: object) -> U8Array:
        """Call a kernel that takes a mapping, pixels and their shape, `arguments` and an output."""
        out = np.empty(pixels.shape[:2], np.uint8)
        kernel(self, pixels, *pixels.shape, *arguments, out)
        return out

    def nearest(self, pixels: U8Array) -> U8Array:
        """Each pixel's nearest entry."""
        return self.run(_map_nearest, pixels)

    def diffused(self, pixels: U8Array, strength: float, feedback: Feedback) -> U8Array:
        """Floyd-Steinberg, passing on `strength` of the error that `feedback` leaves."""
        errors = np.zeros((2, pixels.shape[1] + 2, 4), np.float32)
        return self.run(_map_diffused, pixels, strength, feedback, errors)

    def ordered(
        self, pixels: U8Array, strength: float, feedback: Feedback, rank: U8Array, pattern: U8Array
    ) -> U8Array:
        """An ordered dither: the 8 x 8 `pattern` picks among entries sorted by their k `rank`s."""
        return self.run(_map_ordered, pixels, strength, feedback, rank, pattern)


#: The parameters that every remapping kernel starts with.
PIXELS = (POINTER(Mapping), U8, Int, Int, Int)

_to_space = Kernel("to_space", POINTER(Space), U8, Int, F32)
_map_nearest = Kernel("map_nearest", *PIXELS, U8)
_map_diffused = Kernel("map_diffused", *PIXELS, Real, POINTER(Feedback), F32, U8)
_map_ordered = Kernel("map_ordered", *PIXELS, Real, POINTER(Feedback), U8, U8, U8)
