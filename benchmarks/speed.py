"""Whole processes against pngquant."""

import sys
from functools import partial

from PIL import Image

from benchmarks.common import (
    KMQUANT,
    PNGQUANT,
    heading,
    ours,
    pngquant,
    row,
    run,
    side_by_side,
    time_and_peak,
)

DIRECTORY_FILES = 120


def _smallest(inputs):
    return min(inputs.graphics or inputs.photos, key=lambda path: path.stat().st_size)


def start_up(inputs):
    icon, imports = side_by_side(
        lambda: ours(inputs, _smallest(inputs)),
        lambda: run(sys.executable, "-c", "import numpy, click"),
        repeats=21,
    )
    heading("one small file", "imports alone", "ratio")
    row(f"{icon * 1e3:.0f} ms", f"{imports * 1e3:.0f} ms", f"{icon / imports:.2f}")


def against_pngquant(inputs):
    many = inputs.repeated(inputs.photos, DIRECTORY_FILES)
    works = {
        f"{DIRECTORY_FILES} photos": many,
        "one photo": inputs.photos[0],
        "one small file": _smallest(inputs),
    }
    works |= {f"{Image.open(p).width * Image.open(p).height / 1e6:.0f} MP": p for p in inputs.large}
    heading("work", "pngquant", "kmquant", "faster by", "`--effort fast`", "faster by")
    for name, source in works.items():
        base, *times = side_by_side(
            partial(pngquant, inputs, source),
            partial(ours, inputs, source),
            partial(ours, inputs, source, "--effort", "fast"),
            repeats=3 if source.is_dir() or source in inputs.large else 15,
        )
        row(
            name,
            f"{base:.2f} s",
            *(cell for t in times for cell in (f"{t:.2f} s", f"{base / t:.1f}")),
        )
    one, two = side_by_side(
        *(partial(ours, inputs, many, "-j", jobs) for jobs in (1, 2)), repeats=3
    )
    print(f"\nOn the {DIRECTORY_FILES} photos, two jobs are {one / two:.2f} times as fast as one.")
    for source in inputs.large[-1:]:
        out = inputs.empty("out")
        _, own = time_and_peak(KMQUANT, "compress", source, "-o", out, "-q")
        _, peer = time_and_peak(PNGQUANT, "--strip", "-o", out / "peer.png", source)
        print(f"Peak memory at {list(works)[-1]} is {own:.0f} MiB, and pngquant's {peer:.0f} MiB.")
        for kind in ("baseline", "progressive"):
            jpeg = out / f"{kind}.jpg"
            Image.open(source).save(jpeg, quality=90, progressive=kind == "progressive")
            _, own = time_and_peak(KMQUANT, "compress", jpeg, "-o", out, "-q")
            print(f"As a {kind} JPEG it takes {own:.0f} MiB.")
