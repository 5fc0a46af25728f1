"""The sweep sheet: one picture at several k, to help choose one."""

import io
import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import EngFormatter

from kmquant.clustering.points import principal_axes
from kmquant.kernels.measure import count_bytes
from kmquant.model import OPAQUE, IndexedImage, Picture, U8Array, reindexed
from kmquant.views.sweep import Sweep, Trial

_WIDTH = 14  # inches, at 100 dots each
_COLUMNS = 5
_SHOWN_SIDE = 1200
_DOTS = 5000
_INK = "#1f2328"
_MUTED = "#656d76"
_ACCENT = "#d1242f"


def _show(axes: Axes, pixels: U8Array, title: str, caption: str, color: str = _INK) -> None:
    step = math.ceil(max(pixels.shape[:2]) / _SHOWN_SIDE)
    axes.imshow(pixels[::step, ::step])
    axes.set(xticks=[], yticks=[], facecolor="#e6e8eb")
    axes.spines[:].set_visible(False)
    axes.set_title(title, loc="left", fontsize=13, fontweight="bold", color=color)
    axes.set_xlabel(caption, loc="left", fontsize=11, color=_MUTED, labelpad=22)


def _palette_strip(axes: Axes, image: IndexedImage) -> None:
    """Under the picture, each colour as wide as its share."""
    counts = count_bytes(image.frames)[: len(image.colors)] * (image.colors[:, 3] > 0)
    strip = axes.inset_axes((0, -0.1, 1, 0.08))
    strip.barh(0, counts, 1, np.cumsum(counts) - counts, color=image.colors / 255, linewidth=0)
    strip.set(xlim=(0, max(counts.sum(), 1)), ylim=(-0.5, 0.5))
    strip.axis("off")


def _size(count: int) -> str:
    return str(EngFormatter("B", places=1 if count >= 1000 else 0)(count))


def _pictures(
    part: SubFigure,
    picture: Picture,
    size: int,
    trials: list[Trial],
    chosen: Trial | None,
    columns: int,
) -> None:
    cells = list(part.subplots(math.ceil((len(trials) + 1) / columns), columns, squeeze=False).flat)
    _, height, width, _ = picture.frames.shape
    _show(cells[0], picture.frames[0], "Source", f"{_size(size)} · {width} x {height}")
    for axes, trial in zip(cells[1:], trials, strict=False):
        psnr = trial.report["psnr"]
        image = trial.image
        caption = f"{_size(trial.report['output_bytes'])} · " + (
            f"PSNR {psnr:.1f} dB" if psnr else "lossless"
        )
        color = _ACCENT if trial is chosen else _INK
        _show(axes, reindexed(image.frames[0], image.colors), f"k = {trial.k}", caption, color)
        _palette_strip(axes, image)
    for axes in cells[len(trials) + 1 :]:
        axes.axis("off")


def _label(axes: Axes, title: str, x: str, y: str) -> None:
    axes.set_title(title, loc="left", fontsize=13, fontweight="bold", color=_INK)
    axes.set_xlabel(x, color=_MUTED)
    axes.set_ylabel(y, color=_MUTED)
    axes.spines[["top", "right"]].set_visible(False)
    axes.tick_params(colors=_MUTED)


def _curve(axes: Axes, sweep: Sweep) -> None:
    ks = sorted({*(trial.k for trial in sweep.trials), sweep.elbow})
    shown = {k: error for k, error in sweep.curve.items() if ks[0] <= k <= ks[-1]}
    axes.plot(list(shown), list(shown.values()), color=_MUTED, label="plain k-means")
    tried = {trial.k: trial.report["wcss"] for trial in sweep.trials}
    axes.plot(list(tried), list(tried.values()), "o", color=_INK, label="the pictures above")
    axes.legend(loc="upper right", frameon=False)
    at = (sweep.elbow, sweep.curve[sweep.elbow])
    axes.plot(*at, "o", markersize=16, markerfacecolor="none", color=_ACCENT, markeredgewidth=2)
    axes.annotate(
        f"elbow: k = {sweep.elbow}",
        at,
        (14, 12),
        textcoords="offset points",
        color=_ACCENT,
        fontsize=12,
    )
    axes.set_xscale("log")
    axes.set_xticks(ks, [str(k) for k in ks])
    axes.minorticks_off()
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(EngFormatter())
    axes.grid(axis="y", color="#e6e8eb")
    _label(axes, "Error against k", "k", "within-cluster sum of squares")


def _scatter(axes: Axes, picture: Picture, trial: Trial) -> None:
    """Pixel colours in the plane where they spread most, each drawn in its cluster's colour."""
    pixels = picture.frames.reshape(-1, picture.frames.shape[3])
    colors = trial.image.colors
    sample = np.random.default_rng(0).integers(len(pixels), size=_DOTS)
    labels = trial.image.frames.reshape(-1)[sample]
    sample = sample[colors[labels, 3] > 0]
    labels = labels[colors[labels, 3] > 0]
    _label(
        axes,
        f"Pixel colours at k = {trial.k}",
        "first principal axis of RGB",
        "second principal axis",
    )
    if len(sample) == 0:
        return
    mean = pixels[sample, :3].mean(axis=0)
    points = pixels[sample, :3] - mean
    first = principal_axes((points.T @ points)[None])[0]
    rest = points - np.outer(points @ first, first)
    plane = np.column_stack([first, principal_axes((rest.T @ rest)[None])[0]])
    x, y = (points @ plane).T
    axes.scatter(x, y, s=12, c=colors[labels, :3] / OPAQUE, linewidths=0.15, edgecolors=_MUTED)
    x, y = ((colors[colors[:, 3] > 0, :3] - mean) @ plane).T
    size = 110 if trial.k <= 32 else 25
    axes.scatter(x, y, s=size, c="black", marker="X", edgecolors="white", label="centroids")
    axes.legend(loc="upper right", frameon=False)


def sheet(sweep: Sweep, input_bytes: int) -> bytes:
    """The sheet, as a PNG."""
    picture = sweep.picture
    trials = sweep.trials
    chosen = next((trial for trial in trials if trial.k == sweep.elbow), None)
    rows = math.ceil((len(trials) + 1) / _COLUMNS)
    columns = math.ceil((len(trials) + 1) / rows)
    aspect = min(max(picture.frames.shape[1] / picture.frames.shape[2], 0.3), 1.5)
    heights = [rows * (_WIDTH / columns * aspect + 0.85), 4]
    figure = Figure(
        (_WIDTH, sum(heights)), dpi=100, layout=ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.12)
    )
    top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=heights)[:, 0]
    _pictures(top, picture, input_bytes, trials, chosen, columns)
    left, right = bottom.subplots(1, 2, gridspec_kw={"wspace": 0.06})
    _curve(left, sweep)
    _scatter(right, picture, chosen or trials[-1])
    out = io.BytesIO()
    figure.savefig(out, format="png", metadata={"Software": None})
    return out.getvalue()
