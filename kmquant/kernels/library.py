"""Loads the build of the C kernels that suits this CPU."""

import ctypes
import os
from functools import cache
from pathlib import Path

from kmquant.errors import KmquantError

PATHS = ("baseline", "avx2", "avx512")

# Arguments: p is a pointer, i a 64-bit integer and d a double.
_SIGNATURES = {
    "cpu_level": "",
    "assign": "ppiiipiippp",
    "scatter": "ppiiipppp",
    "bin_pixels": "ppiiipi",
    "bin_bins": "pppi",
    "texture": "piiipp",
    "squared_error": "piipp",
    "count_bytes": "pip",
    "to_space": "ppip",
    "map_nearest": "ppiip",
    "map_diffused": "ppiiiddpp",
    "map_ordered": "ppiiiddppp",
    "thrifty_scratch": "i",
    "map_thrifty": "ppiiipppppp",
    "quick_scratch": "i",
    "map_quick": "ppiiipppp",
    "descend": "ppiippppp",
    "compare_planes": "ppiippp",
    "unfilter": "piiip",
    "lzw_encode": "piip",
    "deflate_end": "pp",
    "kmq_scratch": "",
    "kmq_encode": "piipippi",
    "kmq_decode": "piiipipp",
}
_TYPES = {"p": ctypes.c_void_p, "i": ctypes.c_int64, "d": ctypes.c_double}


@cache
def _open(path: str) -> ctypes.CDLL:
    file = Path(__file__).with_name(f"_{path}{'.dll' if os.name == 'nt' else '.so'}")
    if not file.exists():
        raise KmquantError("the C kernels are not built; install kmquant with pip")
    library = ctypes.CDLL(str(file))
    for name, signature in _SIGNATURES.items():
        function = getattr(library, name)
        function.argtypes = [_TYPES[letter] for letter in signature]
        function.restype = ctypes.c_int64
    return library


@cache
def supported() -> tuple[str, ...]:
    """The paths that this CPU can run, the fastest last."""
    return PATHS[: _open("baseline").cpu_level() + 1]


@cache
def active() -> str:
    """The path in use: the fastest, unless KMQUANT_KERNELS names another."""
    path = os.environ.get("KMQUANT_KERNELS") or supported()[-1]
    if path not in supported():
        raise KmquantError(f"KMQUANT_KERNELS must be one of {', '.join(supported())} on this CPU")
    return path


def call(name: str, *arguments: object) -> int:
    """Run a kernel, without the GIL. An array is passed as the address of its data."""
    plain = [_address(argument) for argument in arguments]
    return int(getattr(_open(active()), name)(*plain))


def _address(argument: object) -> object:
    layout = getattr(argument, "__array_interface__", None)
    if layout is None:
        return argument
    if layout["strides"] is not None:
        raise ValueError("kernels need C-contiguous arrays")
    return layout["data"][0]
