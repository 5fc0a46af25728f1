"""The library: `kmeans` against scikit-learn and faiss, and uploads on two threads."""

import io
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import faiss
import numpy as np
from PIL import Image
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

import kmquant
from benchmarks.common import geometric_mean, heading, row, side_by_side, timed

_SHAPES = (10**5, 3, 16), (10**6, 3, 16), (10**5, 32, 64), (2 * 10**4, 128, 256)
_MIDDLE_SHAPES = (80_000, 24, 12), (80_000, 24, 48), (15_000, 100, 20), (15_000, 100, 100)
_SMALL_SHAPES = (2000, 2, 5), (3000, 8, 8), (5000, 20, 20)
_SEEDS = 5
_REST = 0.2  # seconds, in which the other side's idle threads stop spinning


def _blobs(count, dims, k, seed):
    rng = np.random.default_rng(seed)
    centres = rng.normal(0, 2, (2 * k, dims))
    return centres[rng.integers(2 * k, size=count)] + rng.normal(size=(count, dims))


def _best_time(function, points):
    """The least seconds that `function(points)` takes, and its result. Short ones are repeated."""
    time.sleep(_REST)
    runs = [timed(function, points) for _ in range(5 if len(points) < 10**4 else 1)]
    return min(seconds for seconds, _ in runs), runs[0][1]


def _scikit_learn(points, k, seed):
    return KMeans(k, n_init=1, random_state=seed).fit(points).inertia_


def _faiss(points, k, seed):
    # The least number of points for each centroid only sets off a warning.
    model = faiss.Kmeans(points.shape[1], k, seed=seed, min_points_per_centroid=1)
    model.train(points)
    return model.index.search(points, 1)[0].sum(dtype=np.float64)


def _table(sets, peer, precision, effort):
    def compare(points, k, seed):
        points = np.ascontiguousarray(points, precision)
        seconds, result = _best_time(partial(kmquant.kmeans, k=k, effort=effort), points)
        its_seconds, its_wcss = _best_time(partial(peer, k=k, seed=seed), points)
        return result.wcss / its_wcss, its_seconds / seconds

    compare(_blobs(5000, 3, 4, 0), 4, 0)  # so that neither side's imports are timed
    heading("points", "N", "d", "k", "WCSS / its", "at worst", "faster by", "at worst")
    for name, k, make in sets:
        errors, speeds = zip(*(compare(make(seed), k, seed) for seed in range(_SEEDS)), strict=True)
        count, dims = make(0).shape
        error_cells = f"{geometric_mean(errors):.3f}", f"{max(errors):.3f}"
        speed_cells = f"{geometric_mean(speeds):.1f}", f"{min(speeds):.1f}"
        row(name, f"{count:,}", dims, k, *error_cells, *speed_cells)


def kmeans(inputs):
    pixels = np.array(Image.open(inputs.photos[0]).convert("RGB"), np.float64).reshape(-1, 3)
    shapes = *_SHAPES, *_MIDDLE_SHAPES, *_SMALL_SHAPES
    sets = [("blobs", k, partial(_blobs, count, dims, k)) for count, dims, k in shapes]
    sets += [
        ("a photo's pixels", 16, lambda _: pixels),
        ("digits", 10, lambda _: load_digits().data),
    ]
    print("Against scikit-learn, in double precision:\n")
    _table(sets, _scikit_learn, np.float64, "default")
    print('\nWith effort="fast", against faiss.Kmeans and its search, in single precision:\n')
    _table(sets, _faiss, np.float32, "fast")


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
