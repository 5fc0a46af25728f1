"""Runs each section and prints its table as Markdown."""

import argparse
import shutil
import subprocess
import tempfile
from pathlib import Path

from benchmarks import bundles, looks, palettes, scaling, speed
from benchmarks.common import KMQUANT, Inputs, images_in

SECTIONS = {
    "palettes": (palettes.against_scikit_learn, None),
    "start": (speed.start_up, None),
    "bundles": (bundles.against_jpeg_xl, "cjxl"),
    "looks": (looks.against_pngquant, None),
    "curve": (looks.curve, None),
    "speed": (speed.against_pngquant, None),
    "stages": (speed.stages, None),
    "targets": (looks.targets, None),
    "pixels": (scaling.by_pixels, None),
    "files": (scaling.by_files, None),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("images", help="a folder of photos")
parser.add_argument("--graphics", default="", help="a folder of icons and screenshots")
parser.add_argument("--large", default="", help="a folder of photos of 10 megapixels or more")
parser.add_argument("--only", default="", help=f"some of: {','.join(SECTIONS)}")
arguments = parser.parse_args()
names = arguments.only.split(",") if arguments.only else list(SECTIONS)
if unknown := set(names) - set(SECTIONS):
    parser.error(f"unknown sections: {', '.join(sorted(unknown))}")
if not images_in(arguments.images):
    parser.error(f"no images in {arguments.images}")

subprocess.run([KMQUANT, "--version"], check=True)
with tempfile.TemporaryDirectory() as scratch:
    inputs = Inputs.as_png(Path(scratch), arguments.images, arguments.graphics, arguments.large)
    for name in names:
        section, tool = SECTIONS[name]
        print(f"\n## {name}\n", flush=True)
        if tool and not shutil.which(tool):
            print(f"Not measured: {tool} is not installed.")
        else:
            section(inputs)
