"""Bytes and time of .kmq, against lossless JPEG XL and our own PNG."""

from statistics import fmean

import numpy as np
from PIL import Image

import kmquant
from benchmarks.common import geometric_mean, heading, row, run, side_by_side, timed
from kmquant.metrics.ssimulacra2 import score as ssimulacra2


def _compare(path, k, scratch):
    image = kmquant.quantize(path, k, tune="mse")
    png, kmq, jxl = (scratch / f"bundle.{suffix}" for suffix in ("png", "kmq", "jxl"))
    image.save(png)
    times = side_by_side(
        lambda: (kmq.unlink(missing_ok=True), image.save(kmq)),
        lambda: kmquant.load(kmq),
        lambda: run("cjxl", "-d", 0, "-e", 7, png, jxl),
    )
    assert np.array_equal(kmquant.load(kmq).to_array(), image.to_array())
    run("cjxl", "-d", 0, "-e", 9, png, jxl)
    size = kmq.stat().st_size
    return (
        size / jxl.stat().st_size,
        size / png.stat().st_size,
        times[0] / times[2],
        times[1] / times[2],
    )


def _against_png(path, k, tune, scratch):
    image = kmquant.quantize(path, k, tune=tune)
    image.save(scratch / "bundle.png"), image.save(scratch / "bundle.kmq")
    return (scratch / "bundle.kmq").stat().st_size / (scratch / "bundle.png").stat().st_size


def against_jpeg_xl(inputs):
    heading(
        "k", "bytes / `-e 9`", "bytes / our PNG", "encode time / `-e 7`", "decode time / `-e 7`"
    )
    for k in (4, 16, 256):
        columns = zip(*(_compare(path, k, inputs.scratch) for path in inputs.photos), strict=True)
        row(k, *(f"{geometric_mean(column):.3f}" for column in columns))
    ratios = [
        _against_png(path, k, tune, inputs.scratch)
        for path in inputs.graphics
        for k in (4, 16, 256)
        for tune in ("mse", "visual")
    ]
    if ratios:
        mean = geometric_mean(ratios)
        print(f"\nGraphics, against our PNG: {mean:.3f}, and {max(ratios):.3f} at worst.")


def default_dither(inputs):
    """What a dither that the bundle's own model prices saves, against storing the PNG's."""

    def measured(path, format):
        source = np.array(Image.open(path).convert("RGB"))
        time, image = timed(kmquant.quantize, source, format=format)
        more, data = timed(image.to_bytes, "kmq")
        return len(data), ssimulacra2(source, image.to_array()), time + more

    heading("dithered for", "kB as `.kmq`", "SSIMULACRA2", "time")
    for format in ("png", "kmq"):
        sizes, found, times = zip(*(measured(path, format) for path in inputs.photos), strict=True)
        cells = f"{geometric_mean(sizes) / 1000:.1f}", f"{fmean(found):.1f}"
        row(f"`{format}`", *cells, f"{fmean(times) * 1e3:.0f} ms")
