"""Squared error and time of `--tune mse`, against scikit-learn."""

from functools import partial

import numpy as np
from PIL import Image
from sklearn.cluster import KMeans

import kmquant
from benchmarks.common import geometric_mean, heading, row, side_by_side, timed

_EVERY = 3  # of the photos: scikit-learn takes seconds on each


def _compare(path, k):
    pixels = np.array(Image.open(path).convert("RGB"))
    points = pixels.reshape(-1, 3).astype(np.float64)
    ours = partial(kmquant.quantize, pixels, k, tune="mse")
    (our_time,) = side_by_side(ours)
    their_time, model = timed(KMeans(k, n_init=1, random_state=0).fit, points)
    model.cluster_centers_ = model.cluster_centers_.round()
    errors = [max(ours(effort=effort).report["wcss"], 1) for effort in ("default", "best")]
    theirs = max(-model.score(points), 1)
    return errors[0] / theirs, errors[1] / theirs, our_time, their_time


def against_scikit_learn(inputs):
    heading("k", "error", "error, `--effort best`", "`quantize()`", "`fit`", "faster by")
    for k in (4, 16, 64, 256):
        columns = zip(*(_compare(path, k) for path in inputs.photos[::_EVERY]), strict=True)
        error, best, ours, theirs = map(geometric_mean, columns)
        row(
            k,
            f"{error:.3f}",
            f"{best:.3f}",
            f"{ours * 1e3:.0f} ms",
            f"{theirs * 1e3:.0f} ms",
            f"{theirs / ours:.0f}",
        )
