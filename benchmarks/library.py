"""The library: `kmeans` against scikit-learn, and uploads on two threads."""

import io
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
from PIL import Image
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

import kmquant
from benchmarks.common import geometric_mean, heading, row, side_by_side, timed

_SHAPES = (10**5, 3, 16), (10**6, 3, 16), (10**5, 32, 64), (2 * 10**4, 128, 256)
_SEEDS = 5


def _blobs(count, dims, k, seed):
    rng = np.random.default_rng(seed)
    centres = rng.normal(0, 2, (2 * k, dims))
    return centres[rng.integers(2 * k, size=count)] + rng.normal(size=(count, dims))


def _compare(points, k, seed):
    time, result = timed(kmquant.kmeans, points, k)
    base, model = timed(KMeans(k, n_init=1, random_state=seed).fit, points)
    return result.wcss / model.inertia_, base / time


def kmeans(inputs):
    pixels = np.array(Image.open(inputs.photos[0]).convert("RGB"), np.float64).reshape(-1, 3)
    sets = [("blobs", k, partial(_blobs, count, dims, k)) for count, dims, k in _SHAPES]
    sets += [
        ("a photo's pixels", 16, lambda _: pixels),
        ("digits", 10, lambda _: load_digits().data),
    ]
    _compare(pixels[::50], 4, 0)  # so that neither side's imports are timed
    heading("points", "N", "d", "k", "WCSS / its", "at worst", "faster by", "at worst")
    for name, k, make in sets:
        errors, speeds = zip(
            *(_compare(make(seed), k, seed) for seed in range(_SEEDS)), strict=True
        )
        count, dims = make(0).shape
        cells = f"{geometric_mean(errors):.3f}", f"{max(errors):.3f}"
        row(
            name,
            f"{count:,}",
            dims,
            k,
            *cells,
            f"{geometric_mean(speeds):.1f}",
            f"{min(speeds):.1f}",
        )


def threads(inputs):
    uploads = []
    for path in inputs.photos:
        Image.open(path).convert("RGB").save(file := io.BytesIO(), "JPEG", quality=90)
        uploads.append(file.getvalue())

    def serve(count):
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(lambda body: kmquant.quantize(body).to_bytes(), uploads))

    one, two = side_by_side(partial(serve, 1), partial(serve, 2), repeats=7)
    print(f"On {len(uploads)} JPEG uploads, two threads are {one / two:.2f} times as fast as one.")
