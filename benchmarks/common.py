"""Inputs, timing and tables."""

import shutil
import statistics
import subprocess
import sys
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from kmquant.batch.walk import IMAGE_SUFFIXES
from kmquant.machine import cores

KMQUANT = Path(sys.executable).with_name("kmquant")
PNGQUANT = Path(sys.executable).with_name("pngquant")
geometric_mean = statistics.geometric_mean

# A child's peak counts the process that it was forked from, so fork from a small one.
_PEAK = """import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss)
sys.exit(status != 0)"""


def images_in(folder):
    found = Path(folder).rglob("*") if folder else ()
    return sorted(path for path in found if path.suffix.lower() in IMAGE_SUFFIXES)


@dataclass
class Inputs:
    scratch: Path
    photos: list
    graphics: list
    large: list
    docs: list
    repos: list  # each name starts with that of its repository, and a plus sign
    clips: str
    scans: list  # as they are, since both sides read JPEG

    @classmethod
    def as_png(cls, scratch, *folders, clips, scans):
        """Copies of each folder's images as PNG, which every peer reads."""
        groups = [[] for _ in folders]
        for number, (folder, group) in enumerate(zip(folders, groups, strict=True)):
            (scratch / str(number)).mkdir()
            for path in images_in(folder):
                name = "+".join(path.relative_to(folder).parts)
                group.append(scratch / str(number) / f"{name}.png")
                if path.suffix == ".png":
                    shutil.copyfile(path, group[-1])
                else:
                    Image.open(path).save(group[-1])
        return cls(scratch, *groups, clips, images_in(scans))

    def empty(self, name):
        shutil.rmtree(self.scratch / name, ignore_errors=True)
        (self.scratch / name).mkdir()
        return self.scratch / name

    def repeated(self, paths, count):
        """A folder of `count` files, going round `paths`. A text chunk makes each one distinct."""
        folder = self.empty("many")
        for number in range(count):
            data = paths[number % len(paths)].read_bytes()
            text = b"tEXtCopy\0%05d" % number
            chunk = (len(text) - 4).to_bytes(4) + text + zlib.crc32(text).to_bytes(4)
            (folder / f"{number:05}.png").write_bytes(data[:33] + chunk + data[33:])
        return folder


def run(*command, **options):
    options = {"check": True, "capture_output": True, "text": True} | options
    return subprocess.run(list(map(str, command)), **options)


def ours(inputs, source, *options):
    """Compresses a file or a folder into an empty folder, which it returns."""
    out = inputs.empty("ours")
    run(KMQUANT, "compress", source, "-o", out, "-q", *options)
    return out


def pngquant(inputs, source, *options):
    """The same with pngquant, on all cores."""
    paths = sorted(source.iterdir()) if source.is_dir() else [source]
    names = "\0".join(path.name for path in paths)
    out = inputs.empty("theirs")
    command = (PNGQUANT, "--strip", "-o", out / "{}", *options, paths[0].parent / "{}")
    run("xargs", "-0", "-P", cores(), "-I{}", *command, input=names)
    return out


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


def side_by_side(*functions, repeats=3):
    """The median seconds of each, run in turn so that they share the machine's moods."""
    rounds = [[timed(function)[0] for function in functions] for _ in range(repeats)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def time_and_peak(*command):
    """Seconds, and the peak MiB of the largest process (on Linux)."""
    seconds, done = timed(run, sys.executable, "-S", "-c", _PEAK, *command)
    return seconds, int(done.stdout.split()[-1]) / 1024


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    row(*cells)
    row(*["---"] * len(cells))
