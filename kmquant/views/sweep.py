"""One picture at several k, and the elbow of its error curve, to help choose a k."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kmquant.clustering.core import kmeans
from kmquant.formats.header import Header
from kmquant.metrics.report import Report
from kmquant.model import OPAQUE, F64Array, IndexedImage, Picture, pack, unpack
from kmquant.pipeline.plan import Plan, for_prepared, plan_view, with_settings
from kmquant.pipeline.prepare import prepare, prepared
from kmquant.pipeline.run import Output, Result, choose
from kmquant.settings import MAX_COLORS, Settings

#: The whole curve. It bends early even for colours that fill the cube, so later k may be sparse.
_CURVE = (*range(1, 17), 20, 24, 32, 64, 128, MAX_COLORS)
_SAMPLED_PIXELS = 30_000


class Trial(NamedTuple):
    k: int
    image: IndexedImage
    report: Report


class Sweep(NamedTuple):
    picture: Picture  # the first frame, as it was quantized
    trials: list[Trial]
    curve: dict[int, float]  # the WCSS of plain k-means at each k, whatever was tried

    @property
    def elbow(self) -> int:
        """The k at which the curve lies furthest below its chord, with k on a log axis."""
        ks = list(self.curve)
        errors = list(self.curve.values())
        chord = np.interp(np.log(ks), np.log([ks[0], ks[-1]]), [errors[0], errors[-1]])
        return ks[int((chord - errors).argmax())]


def _sampled_colors(source: Iterable[Picture], plan: Plan) -> tuple[F64Array, F64Array]:
    """The premultiplied colours of a sample of all frames, and the pixels that each stands for."""
    random = np.random.default_rng(0)
    samples = []
    pixels = 0
    for _, picture in prepared(source, plan):
        colors = picture.frames.reshape(-1, picture.frames.shape[3])
        pixels += len(colors)
        if len(colors) > (wanted := math.ceil(_SAMPLED_PIXELS / plan.header.frames)):
            colors = colors[random.integers(len(colors), size=wanted)]
        samples.append(pack(colors))
    keys, counts = np.unique(np.concatenate(samples), return_counts=True)
    points = unpack(keys).astype(np.float64)
    points[:, :3] *= points[:, 3:] / OPAQUE
    return points, counts * pixels / counts.sum()


def run_sweep(
    source: Iterable[Picture], header: Header, size: int, ks: list[int], settings: Settings
) -> Sweep:
    """The result at each of `ks`, for a source whose file has `size` bytes."""
    plan = plan_view(settings, header)
    trials = []
    first = prepare(next(iter(source)), plan)
    if not plan.animated:
        source = [first]
        plan = for_prepared(plan)
    for k in ks:
        result, lossless = choose(source, with_settings(plan, k=k), size)
        trials.append(Trial(k, result.image, Output.of(Result(result, lossless)).report))
    points, weights = _sampled_colors(source, plan)
    curve = {k: kmeans(points, min(k, len(points)), weights=weights).wcss for k in _CURVE}
    return Sweep(first, trials, curve)
