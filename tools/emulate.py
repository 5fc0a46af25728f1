"""Runs the tests on another platform's wheel, from Linux: `make test-arm`, `make test-windows`.

conda-forge supplies that platform's Python and PyPI its packages, and both are kept in the cache.
Each run builds the wheel, installs it there, and tests it from a copy of the checkout that lacks
the package, so that only the wheel can be imported.
"""

import argparse
import fcntl
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from pathlib import Path

from tools.wheels import ROOT, build_wheel


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    """Run a step of the set-up, and show its output only if it fails."""
    done = subprocess.run(
        command, env=env, input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if done.returncode:
        sys.exit(f"{done.stdout}\nFailed: {shlex.join(map(str, command))}")


class Guest(ABC):
    """Another platform's Python of one `version`, kept in the folder `home`."""

    tag: str  # of our wheel
    conda_platform: str
    conda_packages: tuple[str, ...] = ()
    uv_platform: str

    def __init__(self, home: Path, version: str) -> None:
        self.home = home
        self.version = version
        self.prefix = home / "python"
        self.packages = home / "packages"

    @abstractmethod
    def finish_setup(self) -> None:
        """Make the freshly unpacked Python runnable, with `packages` on its path."""

    @abstractmethod
    def python(self) -> list[str | Path]:
        """The command that starts this Python."""

    def environment(self) -> dict[str, str]:
        """Its variables. The host's PYTHONPATH, PYTHONDONTWRITEBYTECODE and so on do not apply."""
        kept = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        return kept | {"KMQUANT_EMULATED": "1"}  # tests of the host's own tools skip on this

    def set_up(self) -> None:
        """Download and prepare Python, unless an earlier run finished doing so."""
        ready = self.home / "ready"
        if ready.exists():
            return
        if not shutil.which("micromamba"):
            sys.exit("Install micromamba first: it fetches the other platform's Python.")
        print(f"Setting up Python in {self.home}", flush=True)
        shutil.rmtree(self.home, ignore_errors=True)
        run(
            *("micromamba", "create", "--yes", "--prefix", self.prefix),
            *("--override-channels", "--channel=conda-forge", "--platform", self.conda_platform),
            *(f"python={self.version}", *self.conda_packages),
        )
        self.finish_setup()
        ready.touch()

    def install(self, wheel: Path) -> None:
        """Install `wheel`, and what the tests need. Unlike pip, uv obeys the guest's markers."""
        run(
            *(sys.executable, "-m", "uv", "pip", "install", "--target", self.packages),
            *("--python", sys.executable, "--python-version", self.version),
            *("--python-platform", self.uv_platform, "--only-binary=:all:"),
            *("--reinstall-package=kmquant", f"{wheel}[dev]"),
        )

    def test(self, folder: Path, arguments: list[str]) -> int:
        """Run pytest with `arguments` in `folder`, and return its exit code."""
        # Under Wine, Python cannot start unless its standard streams are pipes.
        with subprocess.Popen(
            [*self.python(), "-m", "pytest", *arguments],
            cwd=folder,
            env=self.environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as pytest:
            assert pytest.stdin and pytest.stdout
            pytest.stdin.close()
            while output := os.read(pytest.stdout.fileno(), 1 << 16):
                sys.stdout.buffer.write(output)
                sys.stdout.buffer.flush()
        return pytest.returncode


class Arm(Guest):
    """Linux on 64-bit Arm, under QEMU's user-mode emulator."""

    tag = "manylinux_2_17_aarch64"
    conda_platform = "linux-aarch64"
    conda_packages = ("sysroot_linux-aarch64=2.28",)
    uv_platform = "aarch64-manylinux_2_28"

    def finish_setup(self) -> None:
        # The script passes itself off as sys.executable, so that child processes are emulated too.
        system = shlex.quote(str(self.prefix / "aarch64-conda-linux-gnu" / "sysroot"))
        python = shlex.quote(str(self.prefix / "bin" / "python"))
        script = Path(self.python()[0])
        qemu = f"{shutil.which('qemu-aarch64-static')} -cpu cortex-a72 -L {system}"
        script.write_text(f'#!/bin/sh\nexec {qemu} -0 "$0" {python} "$@"\n')
        script.chmod(0o755)
        site = self.prefix / "lib" / f"python{self.version}" / "site-packages"
        (site / "packages.pth").write_text(os.path.relpath(self.packages, site))

    def python(self) -> list[str | Path]:
        return [self.prefix / "bin" / "python-in-qemu"]


class Windows(Guest):
    """Windows 10 on x86-64, under Wine."""

    tag = "win_amd64"
    conda_platform = "win-64"
    uv_platform = "x86_64-pc-windows-msvc"

    def finish_setup(self) -> None:
        # micromamba puts pip in lib/, as on Linux, which Windows cannot tell from Lib/.
        shutil.rmtree(self.prefix / "lib", ignore_errors=True)
        site = self.prefix / "Lib" / "site-packages"
        (site / "packages.pth").write_text(os.path.relpath(self.packages, site))
        run("wine", "winecfg", "-v", "win10", env=self.environment())

    def python(self) -> list[str | Path]:
        return ["wine", self.prefix / "python.exe"]

    def environment(self) -> dict[str, str]:
        return super().environment() | {
            "WINEPREFIX": str(self.home / "wine"),
            "WINEDEBUG": "-all",
            # NumPy needs Microsoft's C library, and nothing needs Wine to offer Mono or Gecko.
            "WINEDLLOVERRIDES": "ucrtbase=n,b;mscoree,mshtml=",
            "WINEPATH": str(self.prefix / "Library" / "bin"),
        }


def copy_without_package(folder: Path) -> None:
    """Copy the checkout to `folder`, but for what was built and the package's Python."""
    left_out = {"kmquant", "build", "dist", ".git", ".venv"}
    shutil.copytree(
        ROOT,
        folder,
        ignore=lambda parent, _: left_out if Path(parent) == ROOT else {"__pycache__"},
    )
    shutil.copytree(ROOT / "kmquant/kernels/c", folder / "kmquant/kernels/c")  # some tests read it


def main() -> None:
    guests: dict[str, type[Arm | Windows]] = {"arm": Arm, "windows": Windows}
    parser = argparse.ArgumentParser(prog="python -m tools.emulate", description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="where to keep downloads")
    parser.add_argument("--python", required=True, help="its version, such as 3.11")
    parser.add_argument("guest", choices=guests)
    parser.add_argument("pytest", nargs=argparse.REMAINDER, help="arguments for pytest")
    options = parser.parse_args()

    home = options.cache.resolve() / f"{options.guest}-{options.python}"
    guest = guests[options.guest](home, options.python)
    home.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{home}.lock", "w") as lock, tempfile.TemporaryDirectory() as scratch:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print(f"Waiting for another run that uses {home}", flush=True)
            fcntl.flock(lock, fcntl.LOCK_EX)
        guest.set_up()
        guest.install(build_wheel(guest.tag, Path(scratch)))
        copy_without_package(Path(scratch, "checkout"))
        sys.exit(guest.test(Path(scratch, "checkout"), options.pytest))


if __name__ == "__main__":
    main()
