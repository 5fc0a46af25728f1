"""Cross-builds wheels with Zig: `make wheels`."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from hatch_build import TARGETS

ROOT = Path(__file__).resolve().parent.parent


def build_wheel(platform: str, folder: Path) -> Path:
    """Build the checkout's wheel for the tag `platform` in `folder`, and return its path."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.resolve()) as scratch:
        subprocess.run(
            [sys.executable, "-m", "hatchling", "build", "--target=wheel", "--directory", scratch],
            cwd=ROOT,
            env=os.environ | {"KMQUANT_TARGET": platform, "HATCH_QUIET": "1"},
            check=True,
        )
        (wheel,) = Path(scratch).iterdir()
        return wheel.replace(folder / wheel.name)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.wheels", description=__doc__)
    parser.add_argument("platforms", nargs="*", help=f"by default, all of {', '.join(TARGETS)}")
    platforms = parser.parse_args().platforms or list(TARGETS)
    if unknown := [platform for platform in platforms if platform not in TARGETS]:
        parser.error(f"{unknown[0]} is not one of {', '.join(TARGETS)}")
    for platform in platforms:
        try:
            print(build_wheel(platform, ROOT / "dist").relative_to(ROOT), flush=True)
        except subprocess.CalledProcessError:
            sys.exit(f"The wheel for {platform} did not build.")


if __name__ == "__main__":
    main()
