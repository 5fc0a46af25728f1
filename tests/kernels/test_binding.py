"""The Python side of the kernels says what the C does."""

import ctypes
import pkgutil
import re
import shutil
import subprocess
from importlib import import_module

import numpy as np
import pytest
from helpers import ROOT, put

import kmquant.kernels
from kmquant.kernels import library
from kmquant.kernels.measure import count_bytes

SOURCES = {path: path.read_text() for path in sorted((ROOT / "kmquant/kernels/c").iterdir())}
NAMES = [module.name for module in pkgutil.iter_modules(kmquant.kernels.__path__)]
MEMBERS = [
    value
    for name in NAMES
    if not name.startswith("_")
    for value in vars(import_module(f"kmquant.kernels.{name}")).values()
]
KERNELS = {value.name: value for value in MEMBERS if isinstance(value, library.Kernel)}
STRUCTS = {
    value.__name__: value
    for value in MEMBERS
    if isinstance(value, type) and ctypes.Structure in value.__bases__
}
C_NAMES = {"float32": "float", "float64": "double"}


def c_type(kind):
    """How the kernels spell a ctypes type, or a pointer to an array."""
    if kind is None:
        return "void"
    if kind is library.SCRATCH:
        return "void*"
    if isinstance(kind, library.ArrayOf):
        return c_type(np.ctypeslib.as_ctypes_type(kind.dtype)) + "*"
    if issubclass(kind, ctypes._Pointer):
        return c_type(kind._type_) + "*"
    if issubclass(kind, ctypes.Structure):
        return kind.__name__
    dtype = np.dtype(kind)
    return C_NAMES.get(dtype.name, f"{dtype.kind}{8 * dtype.itemsize}")


def test_every_function_has_the_parameters_that_c_gives_it():
    declared = {}
    for result, name, parameters in re.findall(
        r"EXPORT (\w+) (\w+)\(([^)]*)\)", "".join(SOURCES.values())
    ):
        plain = re.sub(r"\b(const|restrict) ", "", parameters).replace("f4", "float")
        types = [kind + star for kind, star in re.findall(r"(\w+) (\*?)\w+", plain)]
        declared[name] = [result, *types]
    assert declared == {
        name: [c_type(kind) for kind in (kernel.returns, *kernel.parameters)]
        for name, kernel in KERNELS.items()
    }


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("name", sorted(STRUCTS))
def test_every_struct_has_the_layout_that_c_gives_it(name):
    (source,) = (path for path, text in SOURCES.items() if f"}} {name};" in text)
    facts = [f"sizeof({name}) == {ctypes.sizeof(STRUCTS[name])}"]
    for field, kind in STRUCTS[name]._fields_:
        member, place = f"(({name} *)0)->{field}", getattr(STRUCTS[name], field)
        facts.append(f"__builtin_offsetof({name}, {field}) == {place.offset}")
        facts.append(f"sizeof({member}) == {place.size}")
        while issubclass(kind, ctypes.Array | ctypes._Pointer):
            kind, member = kind._type_, f"{member}[0]"
        colour = "f4" if kind is ctypes.c_float else "void"  # four floats that Python sees singly
        same = [
            f"__builtin_types_compatible_p(typeof({member}), {t})" for t in (c_type(kind), colour)
        ]
        facts.append(" || ".join(same))
    checks = "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts)
    program = put("layout.c", f'#include "{source.as_posix()}"\n{checks}')
    done = subprocess.run(["cc", "-std=gnu11", "-fsyntax-only", program], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("values", [np.arange(4), np.zeros((4, 4), np.uint8)[:, ::2]])
def test_an_array_of_the_wrong_type_or_order_is_refused(values):
    with pytest.raises(ctypes.ArgumentError, match="the kernel needs"):
        count_bytes(values)
