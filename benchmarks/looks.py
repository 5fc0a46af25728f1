"""Bytes and perceptual scores, against pngquant."""

import json
from pathlib import Path
from statistics import fmean

from matplotlib.figure import Figure

from benchmarks.common import (
    KMQUANT,
    geometric_mean,
    heading,
    ours,
    pngquant,
    row,
    run,
    side_by_side,
)
from benchmarks.scores import scores

PLOT = Path("build/bench/bytes-and-score.png")


def _reported(inputs, sources, *options):
    out = inputs.empty("ours")
    done = run(KMQUANT, "compress", sources[0].parent, "-o", out, "--json", *options, check=False)
    return out, [json.loads(line) for line in done.stdout.splitlines()]


def _summary(inputs, results, sources, butteraugli):
    size = geometric_mean((results / source.name).stat().st_size for source in sources)
    each = scores(inputs, results, sources, butteraugli=butteraugli)
    return size, fmean(one.ssimulacra2 for one in each), fmean(one.norm for one in each)


def against_pngquant(inputs):
    heading("images", "tool", "bytes", "SSIMULACRA2 (high is good)", "Butteraugli (low is good)")
    for name, sources in (("photos", inputs.photos), ("graphics", inputs.graphics)):
        if sources:
            base, score, distance = _summary(
                inputs, pngquant(inputs, sources[0].parent), sources, True
            )
            row(name, "pngquant", "1.000", f"{score:.2f}", f"{distance:.3f}")
            for effort in ("fast", "default", "best"):
                results = ours(inputs, sources[0].parent, "--effort", effort)
                size, score, distance = _summary(inputs, results, sources, True)
                row(
                    name,
                    f"kmquant, {effort}",
                    f"{size / base:.3f}",
                    f"{score:.2f}",
                    f"{distance:.3f}",
                )


def curve(inputs):
    photos = inputs.photos
    ks = (16, 17, 32, 64, 128, 256)
    figure = Figure((7.5, 4.5), dpi=110, layout="constrained")
    axes = figure.subplots()
    heading("k", "kmquant kB", "score", "pngquant kB", "score")
    points = []
    for k in ks:
        both = ours(inputs, photos[0].parent, "-k", k), pngquant(inputs, photos[0].parent, k)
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


def few_colors(inputs):
    photos = inputs.photos
    heading("k", "score, `--dither diffusion`", "pngquant's", "bytes / pngquant's")
    for k in (4, 8, 16):
        results = ours(inputs, photos[0].parent, "-k", k, "--dither", "diffusion")
        size, score, _ = _summary(inputs, results, photos, False)
        base, peer, _ = _summary(inputs, pngquant(inputs, photos[0].parent, k), photos, False)
        row(k, f"{score:.1f}", f"{peer:.1f}", f"{size / base:.2f}")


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
            lambda: _reported(inputs, photos),
            lambda o=(option, value): _reported(inputs, photos, *o),
        )
        _, records = _reported(inputs, photos, option, value)
        met = [record for record in records if record["status"] == "written"]
        if option == "--quality":
            found = [record["quality"] for record in met] or [0]
            span = f"scores {min(found):.1f} to {max(found):.1f}"
        else:
            used = [r["output_bytes"] / value for r in met] or [0]
            span = f"{min(used):.0%} to {max(used):.0%} of the budget"
        row(f"`{option} {value}`", f"{len(met)} of {len(photos)}", span, f"{searched / plain:.1f}")
