"""`--scan` against noteshrink, and the words that Tesseract reads before and after."""

import shutil
import sys
from functools import partial
from pathlib import Path

from PIL import Image, ImageOps

from benchmarks.common import (
    KMQUANT,
    geometric_mean,
    heading,
    ours,
    row,
    run,
    side_by_side,
    time_and_peak,
)

_NOTESHRINK = Path(sys.executable).with_name("noteshrink")
_SCAN = "--scan", "-k", 4
_CONFIDENCE = 80
_LEAST_WORDS = 100  # that Tesseract reads, before or after, on a page that counts as printed
_PHONE_PHOTO = 4032, 3024


def _noteshrink(inputs, *pages):
    """The folder of its results. `-c true` keeps it from making a PDF too."""
    out = inputs.empty("theirs")
    run(_NOTESHRINK, "-q", "-w", "-n", 4, "-c", "true", "-b", out / "page", *pages)
    return out


def _only_file(folder):
    (path,) = folder.iterdir()
    return path


def against_noteshrink(inputs):
    heading("page", "noteshrink", "kmquant", "bytes / noteshrink's", "faster by")
    ratios = []
    speeds = []
    for page in inputs.scans:
        peer_time, own_time = side_by_side(
            partial(_noteshrink, inputs, page), partial(ours, inputs, page, *_SCAN)
        )
        peer = _only_file(inputs.scratch / "theirs").stat().st_size
        own = _only_file(inputs.scratch / "ours").stat().st_size
        ratios.append(own / peer)
        speeds.append(peer_time / own_time)
        row(
            page.stem,
            f"{peer / 1000:.1f} kB, {peer_time:.2f} s",
            f"{own / 1000:.1f} kB, {own_time:.2f} s",
            f"{ratios[-1]:.2f}",
            f"{speeds[-1]:.1f}",
        )
    row("geometric mean", "", "", f"{geometric_mean(ratios):.3f}", f"{geometric_mean(speeds):.1f}")

    folder = inputs.empty("pages")
    for number, page in enumerate(inputs.scans):
        shutil.copyfile(page, folder / f"{number:03}{page.suffix}")
    peer_time, own_time = side_by_side(
        partial(_noteshrink, inputs, *sorted(folder.iterdir())),
        partial(ours, inputs, folder, *_SCAN, "--no-cache"),
    )
    times = f"{peer_time:.2f} s", f"{own_time:.2f} s"
    row("all, as a folder", *times, "", f"{peer_time / own_time:.1f}")


def _words(path):
    _, *lines = run("tesseract", path, "-", "tsv").stdout.splitlines()
    fields = (line.split("\t") for line in lines)
    return sum(bool(text.strip()) and float(sure) >= _CONFIDENCE for *_, sure, text in fields)


def words(inputs):
    heading("printed page", "words in the photo", "after `--scan -k 4`", "ratio")
    upright = inputs.scratch / "upright.png"  # Tesseract ignores EXIF
    for page in inputs.scans:
        photo = Image.open(page)
        ImageOps.exif_transpose(photo).save(upright, dpi=photo.info.get("dpi"), compress_level=1)
        before = _words(upright)
        after = _words(_only_file(ours(inputs, page, *_SCAN)))
        if max(before, after) >= _LEAST_WORDS:
            row(page.stem, before, after, f"{after / max(before, 1):.2f}")


def memory(inputs):
    heading("page, resized to 12 MP", "seconds", "peak MiB")
    large = inputs.scratch / "large.jpg"
    out = inputs.scratch / "large.png"
    for page in inputs.scans:
        Image.open(page).convert("RGB").resize(_PHONE_PHOTO).save(large, quality=92)
        seconds, peak = time_and_peak(KMQUANT, "compress", large, "-qfo", out, *_SCAN)
        row(page.stem, f"{seconds:.2f}", f"{peak:.0f}")
