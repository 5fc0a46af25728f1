"""Build hook: compile the C kernels, once for each instruction set, and tag the wheel.

The kernels are built for the running Python, unless KMQUANT_TARGET names a key of TARGETS.
"""

import compileall
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import mac_platforms

ZIG_REQUIREMENT = "ziglang~=0.17.1"
# Without -mcpu, Zig would use every instruction that the build machine has.
ZIG = [sys.executable, "-m", "ziglang", "cc", "-mcpu=baseline", "-s"]

# A fused multiply-add rounds differently, which would make output depend on the CPU.
FLAGS = ["-std=gnu11", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
X86_PATHS = {
    "avx2": ["-mavx2", "-mbmi", "-mbmi2", "-mlzcnt"],
    "avx512": ["-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mbmi", "-mbmi2", "-mlzcnt"],
}

# The platform tag of each wheel, and the Zig target that keeps its promise.
TARGETS = {
    "manylinux_2_17_x86_64": "x86_64-linux-gnu.2.17",
    "manylinux_2_17_aarch64": "aarch64-linux-gnu.2.17",
    "musllinux_1_2_x86_64": "x86_64-linux-musl",
    "musllinux_1_2_aarch64": "aarch64-linux-musl",
    "macosx_11_0_x86_64": "x86_64-macos.11.0",
    "macosx_11_0_arm64": "aarch64-macos.11.0",
    "win_amd64": "x86_64-windows-gnu",
}


def native_platform() -> str:
    """The platform tag for kernels that are built for the running Python."""
    if sys.platform == "darwin":  # Python may be universal2, but the kernels are for one CPU
        return next(mac_platforms())
    return sysconfig.get_platform().replace("-", "_").replace(".", "_")


def libraries(platform: str) -> dict[str, list[str]]:
    """The file name and extra compiler flags of each library that a platform tag needs."""
    paths = {"baseline": [], **(X86_PATHS if platform.endswith(("x86_64", "amd64")) else {})}
    suffix = ".dll" if platform.startswith("win") else ".so"
    return {f"_{name}{suffix}": flags for name, flags in paths.items()}


def link_command(compiler: list[str], sources: list[Path], name: str) -> list[str]:
    """The command with which `compiler` makes the shared library `name` from `sources`."""
    return [*compiler, *FLAGS, "-shared", "-fPIC", "-o", name, *map(str, sources)]


def works(compiler: list[str], source: Path) -> bool:
    """Whether `compiler` turns the C file `source` into libraries that this Python can load.

    To exist is not enough. A new Mac's `cc` only offers to install a compiler, and others lack
    the C library's headers, are too old, or build for another CPU.
    """
    load = [sys.executable, "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1])"]
    wanted = libraries(native_platform())
    builds = [link_command([*compiler, *wanted[name]], [source], name) for name in wanted]
    with tempfile.TemporaryDirectory() as scratch:
        baseline = str(Path(scratch, next(iter(wanted))))
        try:
            for command in (*builds, [*load, baseline]):
                subprocess.run(command, cwd=scratch, check=True, capture_output=True)
        except (OSError, subprocess.CalledProcessError):
            return False
    return True


def system_compiler(source: Path) -> list[str] | None:
    """The first of $CC, cc, gcc and clang that can build the C file `source`, if any can."""
    # MinGW's GCC does not align the stack for AVX, so its kernels would build and then crash.
    names = [] if os.name == "nt" else ["cc", "gcc", "clang"]
    candidates = [shlex.split(os.environ.get("CC", ""), posix=os.name != "nt")]
    candidates += ([name] for name in names)
    return next((found for found in candidates if found and works(found, source)), None)


def build_libraries(compiler: list[str], sources: list[Path], platform: str, folder: Path) -> None:
    """Compile `sources` with `compiler`, and put every library for `platform` in `folder`."""
    wanted = libraries(platform)
    folder.mkdir(parents=True, exist_ok=True)
    # Linkers leave import libraries and the like beside their output, so they work elsewhere.
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        cache = os.path.abspath(os.environ.get("ZIG_GLOBAL_CACHE_DIR") or scratch)
        environment = os.environ | {"ZIG_GLOBAL_CACHE_DIR": cache}

        def build(name: str) -> None:
            command = link_command([*compiler, *wanted[name]], sources, name)
            subprocess.run(command, cwd=scratch, env=environment, check=True)
            (folder / name).unlink(missing_ok=True)  # a running program may have it mapped
            shutil.copy(Path(scratch, name), folder)

        list(pool.map(build, wanted))


class KernelHook(BuildHookInterface):  # type: ignore[type-arg]
    """Adds the shared libraries to the wheel and, unless it is a cross-build, to the checkout."""

    @cached_property
    def target(self) -> str | None:
        """The platform tag to cross-build for, if any."""
        target = os.environ.get("KMQUANT_TARGET") or None
        if target and target not in TARGETS:
            raise ValueError(f"KMQUANT_TARGET must be one of {', '.join(TARGETS)}")
        return target

    @cached_property
    def compiler(self) -> list[str]:
        """The command that compiles for the wheel's platform."""
        if self.target:
            return [*ZIG, "-target", TARGETS[self.target]]
        return system_compiler(Path(self.root, "kmquant", "kernels", "c", "cpu.c")) or ZIG

    def dependencies(self) -> list[str]:
        return [ZIG_REQUIREMENT] if self.compiler[: len(ZIG)] == ZIG else []

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        kernels = Path(self.root, "kmquant", "kernels")
        platform = self.target or native_platform()
        folder = Path(self.root, "build", platform) if self.target else kernels
        build_libraries(self.compiler, sorted(kernels.glob("c/*.c")), platform, folder)
        if version == "editable":  # as pip does for a wheel, in case Python may not write bytecode
            compileall.compile_dir(kernels.parent, quiet=1)
        else:
            for name in libraries(platform):
                build_data["force_include"][str(folder / name)] = f"kmquant/kernels/{name}"
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-{platform}"
