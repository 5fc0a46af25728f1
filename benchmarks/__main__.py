"""Runs each section and prints its table as Markdown."""

import argparse
import compileall
import shutil
import subprocess
import tempfile
from pathlib import Path

import kmquant
from benchmarks import (
    bundles,
    clips,
    displays,
    library,
    looks,
    manuals,
    palettes,
    posters,
    scaling,
    scans,
    speed,
)
from benchmarks.common import KMQUANT, Inputs, images_in

#: Each section's function, the input that it needs, and any programs.
SECTIONS = {
    "docs": (manuals.against_pngquant, "docs", "butteraugli_main"),
    "in-place": (manuals.in_place, "docs", "butteraugli_main"),
    "docs-speed": (manuals.speed, "docs"),
    "repos": (manuals.repositories, "repos", "butteraugli_main"),
    "repos-speed": (manuals.speed_on_repositories, "repos"),
    "tall": (manuals.tall_screenshot, "docs"),
    "photos": (manuals.photos_in_place, "photos"),
    "looks": (looks.against_pngquant, "photos"),
    "curve": (looks.curve, "photos"),
    "posters": (posters.looks, "photos"),
    "poster-speed": (posters.speed, "photos"),
    "scans": (scans.against_noteshrink, "scans"),
    "scan-words": (scans.words, "scans", "tesseract"),
    "scan-memory": (scans.memory, "scans"),
    "displays": (displays.against_pillow, "photos"),
    "few": (looks.few_colors, "photos"),
    "speed": (speed.against_pngquant, "photos"),
    "start": (speed.start_up, "photos"),
    "targets": (looks.targets, "photos"),
    "gifski": (clips.against_gifski, "clips", "gifski"),
    "gifsicle": (clips.against_gifsicle, "clips", "gifsicle", "ffmpeg"),
    "lossy-gif": (clips.lossy_against_gifsicle, "clips", "gifsicle", "ffmpeg"),
    "budget": (clips.budgets, "clips", "ffmpeg"),
    "frames": (clips.by_frames, "clips", "ffmpeg"),
    "kmeans": (library.kmeans, "photos"),
    "palettes": (palettes.against_scikit_learn, "photos"),
    "threads": (library.threads, "photos"),
    "bundles": (bundles.against_jpeg_xl, "photos", "cjxl"),
    "dither": (bundles.default_dither, "photos"),
    "pixels": (scaling.by_pixels, "photos"),
    "files": (scaling.by_files, "photos"),
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("images", help="a folder of photos")
parser.add_argument("--graphics", default="", help="a folder of icons and screenshots")
parser.add_argument("--large", default="", help="a folder of photos of 10 megapixels or more")
parser.add_argument("--docs", default="", help="a tree of a manual's screenshots and charts")
parser.add_argument("--repos", default="", help="a folder of the PNGs of each repository")
parser.add_argument("--clips", default="", help="a folder of folders of frames, at 10 a second")
parser.add_argument("--scans", default="", help="a folder of photos of notes, boards and pages")
parser.add_argument("--only", default="", help=f"some of: {','.join(SECTIONS)}")
arguments = parser.parse_args()
names = arguments.only.split(",") if arguments.only else list(SECTIONS)
if unknown := set(names) - set(SECTIONS):
    parser.error(f"unknown sections: {', '.join(sorted(unknown))}")
if not images_in(arguments.images):
    parser.error(f"no images in {arguments.images}")

compileall.compile_dir(kmquant.__path__[0], quiet=1)  # as pip does, unless the install is editable
subprocess.run([KMQUANT, "--version"], check=True)
with tempfile.TemporaryDirectory() as scratch:
    folders = arguments.images, arguments.graphics, arguments.large, arguments.docs, arguments.repos
    inputs = Inputs.as_png(Path(scratch), *folders, clips=arguments.clips, scans=arguments.scans)
    for name in names:
        section, needed, *tools = SECTIONS[name]
        print(f"\n## {name}\n", flush=True)
        if missing := [tool for tool in tools if not shutil.which(tool)]:
            print(f"Not measured: {missing[0]} is not installed.")
        elif not getattr(inputs, needed):
            print(f"Not measured: no {needed} were given.")
        else:
            section(inputs)
