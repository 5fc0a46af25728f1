"""Bytes and perceptual scores, against pngquant."""

import io
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure
from PIL import Image, ImageCms
from ssimulacra2 import compute_ssimulacra2

from benchmarks.common import KMQUANT, PNGQUANT, geometric_mean, heading, row, run, side_by_side
from kmquant.machine import cores

PLOT = Path("build/bench/bytes-and-score.png")


def _as_viewed(path, folder):
    """What a colour-managed viewer shows on mid-grey, as a file without tags."""
    image = Image.open(path)
    icc, rgba = image.info.get("icc_profile"), image.convert("RGBA")
    if icc and icc[16:20] == b"RGB ":
        rgba = ImageCms.profileToProfile(rgba, io.BytesIO(icc), ImageCms.createProfile("sRGB"))
    out = folder / f"{path.parent.name}-{path.name}.ppm"
    Image.alpha_composite(Image.new("RGBA", rgba.size, (128, 128, 128)), rgba).convert("RGB").save(
        out
    )
    return out


def _scores(inputs, results, sources, butteraugli=False):
    """SSIMULACRA2 and, if wanted and installed, Butteraugli's 3-norm, for each source."""
    folder = inputs.empty("viewed")

    def score(source):
        pair = _as_viewed(source, folder), _as_viewed(results / source.name, folder)
        known = butteraugli and shutil.which("butteraugli_main")
        distance = run("butteraugli_main", *pair).stdout.split()[-1] if known else "nan"
        return compute_ssimulacra2(*pair), float(distance)

    with ThreadPoolExecutor(cores()) as pool:
        return list(zip(*pool.map(score, sources), strict=True))


def _ours(inputs, sources, *options):
    out = inputs.empty("ours")
    done = run(KMQUANT, "compress", sources[0].parent, "-o", out, "--json", *options, check=False)
    return out, [json.loads(line) for line in done.stdout.splitlines()]


def _theirs(inputs, sources, k=256):
    out = inputs.empty("theirs")
    for source in sources:
        run(PNGQUANT, "--strip", "-o", out / source.name, k, source)
    return out


def _summary(inputs, results, sources, butteraugli):
    size = geometric_mean((results / source.name).stat().st_size for source in sources)
    return size, *map(fmean, _scores(inputs, results, sources, butteraugli))


def against_pngquant(inputs):
    heading("images", "tool", "bytes", "SSIMULACRA2 (high is good)", "Butteraugli (low is good)")
    for name, sources in (("photos", inputs.photos), ("graphics", inputs.graphics)):
        if sources:
            base, score, distance = _summary(inputs, _theirs(inputs, sources), sources, True)
            row(name, "pngquant", "1.000", f"{score:.2f}", f"{distance:.3f}")
            for effort in ("fast", "default", "best"):
                results, _ = _ours(inputs, sources, "--effort", effort)
                size, score, distance = _summary(inputs, results, sources, True)
                row(
                    name,
                    f"kmquant, {effort}",
                    f"{size / base:.3f}",
                    f"{score:.2f}",
                    f"{distance:.3f}",
                )


def curve(inputs):
    photos, ks = inputs.photos, (16, 17, 32, 64, 128, 256)
    figure = Figure((7.5, 4.5), dpi=110, layout="constrained")
    axes = figure.subplots()
    heading("k", "kmquant kB", "score", "pngquant kB", "score")
    points = []
    for k in ks:
        both = _ours(inputs, photos, "-k", k)[0], _theirs(inputs, photos, k)
        summaries = [_summary(inputs, results, photos, False) for results in both]
        points.append([(size / 1000, score) for size, score, _ in summaries])
        row(k, *(f"{value:.1f}" for point in points[-1] for value in point))
    for line, name, color in zip(
        zip(*points, strict=True), ("kmquant", "pngquant"), ("#d1242f", "#656d76"), strict=True
    ):
        axes.plot(*zip(*line, strict=True), "o-", color=color, label=name)
        for k, point in zip(ks, line, strict=True):
            axes.annotate(k, point, (7, -9), textcoords="offset points", color=color)
    axes.set(
        xlabel="kB, geometric mean",
        ylabel="SSIMULACRA2, mean",
        title="Photos, from 16 to 256 colours",
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    PLOT.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(PLOT)
    print(f"\nThe plot is {PLOT}.")


def targets(inputs):
    photos = inputs.photos
    heading("option", "met", "range", "time / a plain run")
    for option, value in (
        ("--quality", 55),
        ("--quality", 70),
        ("--max-bytes", 60_000),
        ("--max-bytes", 120_000),
    ):
        plain, searched = side_by_side(
            lambda: _ours(inputs, photos), lambda o=(option, value): _ours(inputs, photos, *o)
        )
        results, records = _ours(inputs, photos, option, value)
        met = [record for record in records if record["status"] == "written"]
        if option == "--quality":
            scores = _scores(inputs, results, [Path(r["input"]) for r in met])[0] if met else []
            span = f"scores {min(scores, default=0):.1f} to {max(scores, default=0):.1f}"
        else:
            used = [r["output_bytes"] / value for r in met if 16 < r["k"] < 250] or [0]
            span = f"{min(used):.0%} to {max(used):.0%} of the budget, at 17 to 249 colours"
        row(f"`{option} {value}`", f"{len(met)} of {len(photos)}", span, f"{searched / plain:.1f}")
