"""Build hook: compile the C kernels, once for each instruction set."""

import compileall
import os
import platform
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# A fused multiply-add rounds differently, which would make output depend on the CPU.
FLAGS = ["-std=gnu11", "-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
X86_PATHS = {
    "avx2": ["-mavx2", "-mbmi", "-mbmi2", "-mlzcnt"],
    "avx512": ["-mavx512f", "-mavx512bw", "-mavx512dq", "-mavx512vl", "-mbmi", "-mbmi2", "-mlzcnt"],
}


def system_compiler() -> list[str] | None:
    """The machine's GCC or Clang, if it has one."""
    if "CC" in os.environ:
        return shlex.split(os.environ["CC"])
    found = next(filter(None, map(shutil.which, ("cc", "gcc", "clang"))), None)
    return [found] if found else None


class KernelHook(BuildHookInterface):  # type: ignore[type-arg]
    """Adds the shared libraries to the wheel, or to the checkout for an editable install."""

    def dependencies(self) -> list[str]:
        return [] if system_compiler() else ["ziglang"]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        folder = Path(self.root, "kmquant", "kernels")
        sources = sorted(map(str, folder.glob("c/*.c")))
        # Zig would otherwise tune for the build machine.
        compiler = system_compiler() or [sys.executable, "-m", "ziglang", "cc", "-mcpu=baseline"]
        paths: dict[str, list[str]] = {"baseline": []}
        if platform.machine().lower() in ("x86_64", "amd64"):
            paths |= X86_PATHS

        def compile_path(name: str) -> str:
            target = folder / f"_{name}{'.dll' if os.name == 'nt' else '.so'}"
            with tempfile.TemporaryDirectory() as scratch:
                subprocess.run(
                    [*compiler, *FLAGS, *paths[name], "-shared", "-fPIC", "-o", target, *sources],
                    check=True,
                    env={"ZIG_GLOBAL_CACHE_DIR": scratch, **os.environ},
                )
            return target.relative_to(self.root).as_posix()

        with ThreadPoolExecutor() as pool:
            build_data["artifacts"].extend(pool.map(compile_path, paths))
        if version == "editable":  # as pip does for a wheel, in case Python may not write bytecode
            compileall.compile_dir(folder.parent, quiet=1)
        build_data["pure_python"] = False
        system = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data["tag"] = f"py3-none-{system}"
