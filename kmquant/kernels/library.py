"""Loads the build of the C kernels that suits this CPU, and calls them with checked types.

A binding module declares each C function as a `Kernel`, and each C struct as a `ctypes.Structure`
of the same name. The tests compare both with the C source.
"""

import ctypes
import os
from functools import cache
from typing import Any

import numpy as np

from kmquant.errors import KmquantError

PATHS = ("baseline", "avx2", "avx512")
Int = ctypes.c_int64
Real = ctypes.c_double
_MEMORY = ctypes.c_char * 0


class ArrayOf:
    """A pointer argument that takes only a C-contiguous array of one type, or None if optional."""

    def __init__(self, dtype: type[np.generic], *, optional: bool = False) -> None:
        self.dtype = np.dtype(dtype)
        self._optional = optional

    def address(self, array: np.typing.NDArray[Any] | None) -> int | None:
        """Where the array's data is. The caller keeps the array alive while that is in use."""
        if array is None and self._optional:
            return None
        if not isinstance(array, np.ndarray) or array.dtype != self.dtype:
            found = getattr(array, "dtype", type(array))
            raise TypeError(f"the kernel needs an array of {self.dtype}, not {found}")
        layout = array.__array_interface__
        if layout["strides"] is not None:
            raise TypeError("the kernel needs a C-contiguous array")
        address: int = layout["data"][0]
        return address

    def from_param(self, array: np.typing.NDArray[Any] | None) -> object:
        if isinstance(array, np.ndarray) and array.dtype == self.dtype and array.flags.carray:
            # This is far quicker, but only for a writable array.
            return _MEMORY.from_buffer(array)  # type: ignore[arg-type]
        return ctypes.c_void_p(self.address(array))


U8 = ArrayOf(np.uint8)
U16 = ArrayOf(np.uint16)
U32 = ArrayOf(np.uint32)
I16 = ArrayOf(np.int16)
I32 = ArrayOf(np.int32)
I64 = ArrayOf(np.int64)
F32 = ArrayOf(np.float32)
F64 = ArrayOf(np.float64)
OPTIONAL_U8 = ArrayOf(np.uint8, optional=True)
OPTIONAL_F32 = ArrayOf(np.float32, optional=True)
#: Working memory whose layout only the C knows: a `void *` there, and bytes here.
SCRATCH = ArrayOf(np.uint8)


_array_of = cache(ArrayOf)  # NumPy is slow to find the dtype of a C type


def pointer(array: np.typing.NDArray[Any], ctype: Any) -> Any:
    """A typed pointer for a struct's field. The caller keeps the array alive."""
    return ctypes.cast(_array_of(ctype).address(array) or 0, ctypes.POINTER(ctype))


@cache
def _open(path: str) -> ctypes.CDLL:
    suffix = ".dll" if os.name == "nt" else ".so"
    file = os.path.join(os.path.dirname(__file__), f"_{path}{suffix}")
    if not os.path.exists(file):
        raise KmquantError("the C kernels are not built; install kmquant with pip")
    return ctypes.CDLL(file)


@cache
def supported() -> tuple[str, ...]:
    """The paths that this CPU can run, the fastest last."""
    return PATHS[: _cpu_level.function("baseline")() + 1]


@cache
def active() -> str:
    """The path in use: the fastest, unless KMQUANT_KERNELS names another."""
    path = os.environ.get("KMQUANT_KERNELS") or supported()[-1]
    if path not in supported():
        raise KmquantError(f"KMQUANT_KERNELS must be one of {', '.join(supported())} on this CPU")
    return path


@cache
def limit(name: str) -> int:
    """A size that the C is compiled for, and publishes with `PUBLISH` from sizes.h."""
    return Int.in_dll(_open("baseline"), f"limit_{name}").value


class Kernel:
    """A C function, with the types of its parameters. It runs without the GIL."""

    def __init__(self, name: str, *parameters: Any, returns: type[Int] | None = None) -> None:
        self.name = name
        self.parameters = parameters
        self.returns = returns
        self._functions: dict[str, Any] = {}

    def function(self, path: str) -> Any:
        if path not in self._functions:
            function = _open(path)[self.name]
            function.argtypes = self.parameters
            function.restype = self.returns
            self._functions[path] = function
        return self._functions[path]

    def __call__(self, *arguments: object) -> int:
        return self.function(active())(*arguments) or 0


_cpu_level = Kernel("cpu_level", returns=Int)
