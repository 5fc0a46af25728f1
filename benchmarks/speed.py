"""Whole processes against pngquant, and where our time goes."""

import sys
from collections import defaultdict
from functools import partial

from PIL import Image

from benchmarks.common import (
    KMQUANT,
    PNGQUANT,
    heading,
    row,
    run,
    side_by_side,
    time_and_peak,
    timed,
)
from kmquant import machine
from kmquant.analysis.stats import Analysis
from kmquant.dither.remap import remap
from kmquant.formats.png import reading
from kmquant.formats.png import write as png_write
from kmquant.metrics.report import Measures
from kmquant.model import IndexedImage
from kmquant.palette.design import design
from kmquant.palette.entries import tidied
from kmquant.recipe import Recipe
from kmquant.settings import Settings

DIRECTORY_FILES = 120


def _ours(inputs, source, *options):
    return run(KMQUANT, "compress", source, "-o", inputs.empty("out"), "-q", *options)


def start_up(inputs):
    source = inputs.scratch / "768x512.png"
    Image.open(inputs.photos[0]).resize((768, 512)).save(source)
    ours, imports = side_by_side(
        lambda: _ours(inputs, source, "-k", 4, "--tune", "mse"),
        lambda: run(sys.executable, "-c", "import numpy, cv2, click, PIL.Image"),
        repeats=21,
    )
    heading("768 x 512, k = 4", "imports alone", "ratio")
    row(f"{ours * 1e3:.0f} ms", f"{imports * 1e3:.0f} ms", f"{ours / imports:.2f}")


def against_pngquant(inputs):
    many = inputs.repeated(inputs.photos, DIRECTORY_FILES)
    smallest = min(inputs.graphics or inputs.photos, key=lambda path: path.stat().st_size)

    def theirs(source):
        paths = sorted(source.iterdir()) if source.is_dir() else [source]
        names, out = "\0".join(path.name for path in paths), inputs.empty("out")
        command = (PNGQUANT, "--strip", "-o", out / "{}", paths[0].parent / "{}")
        run("xargs", "-0", "-P", machine.cores(), "-I{}", *command, input=names)

    works = {
        f"{DIRECTORY_FILES} photos": many,
        "one photo": inputs.photos[0],
        "one small file": smallest,
    }
    works |= {f"{Image.open(p).width * Image.open(p).height / 1e6:.0f} MP": p for p in inputs.large}
    heading("work", "pngquant", "kmquant", "faster by", "`--effort fast`", "faster by")
    for name, source in works.items():
        base, *times = side_by_side(
            partial(theirs, source),
            partial(_ours, inputs, source),
            partial(_ours, inputs, source, "--effort", "fast"),
        )
        row(
            name,
            f"{base:.2f} s",
            *(cell for t in times for cell in (f"{t:.2f} s", f"{base / t:.1f}")),
        )
    one, two = side_by_side(
        *(partial(_ours, inputs, many, "-j", jobs) for jobs in (1, 2)), repeats=9
    )
    print(f"\nOn the {DIRECTORY_FILES} photos, two jobs are {one / two:.2f} times as fast as one.")
    for source in inputs.large[-1:]:
        out = inputs.empty("out")
        _, ours = time_and_peak(KMQUANT, "compress", source, "-o", out, "-q")
        _, peer = time_and_peak(PNGQUANT, "--strip", "-o", out / "peer.png", source)
        print(f"Peak memory at {list(works)[-1]} is {ours:.0f} MiB, and pngquant's {peer:.0f} MiB.")


def _stage_times(path, settings):
    times, recipe = {}, Recipe.of(settings)
    with open(path, "rb") as file:
        times["decode"], picture = timed(lambda: reading.decode(*reading.load(file, settings)))
    analysis = Analysis(picture, recipe)
    times["analysis"], stats = timed(lambda: analysis.stats)
    times["palette"], palette = timed(design, stats, recipe)
    times["dither"], image = timed(
        lambda: tidied(IndexedImage(remap(analysis, palette, recipe), palette.colors))
    )
    times["report"], _ = timed(Measures.of, picture, image, 0)
    times["deflate"], _ = timed(png_write.encode, image, settings.effort)
    return times


def stages(inputs):
    works = {
        f"a photo, {effort}": (inputs.photos, effort) for effort in ("fast", "default", "best")
    }
    works |= {"the last large photo": (inputs.large[-1:], "default")} if inputs.large else {}
    for number, (name, (paths, effort)) in enumerate(works.items()):
        totals = defaultdict(float)
        for path in paths:
            for stage, seconds in _stage_times(path, Settings(effort=effort)).items():
                totals[stage] += seconds / len(paths)
        if number == 0:
            heading("ms", *totals)
        row(name, *(f"{seconds * 1e3:.0f}" for seconds in totals.values()))
