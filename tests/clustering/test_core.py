import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from kmquant import UsageError, kmeans, machine
from kmquant.clustering import core
from kmquant.kernels import library

SEVEN = np.array([(1, 3), (3.5, 4.6), (4.5, 4.5), (6, 7), (8, 9), (2, 1.6), (9, 11)])
INITS = ["split", "random", "k-means++"]
EFFORTS = ["fast", "default"]


def test_lloyd_from_given_centres_stops_in_their_local_minimum():
    result = kmeans(SEVEN, 2, init=[(3.5, 4.6), (9, 11)])
    assert result.labels.tolist() == [0, 0, 0, 0, 1, 0, 1]
    assert result.wcss == pytest.approx(34.472)
    assert result.converged


@pytest.mark.parametrize("offset", [0, 1e9])
def test_default_finds_the_optimum_at_any_distance_from_the_origin(offset):
    assert kmeans(SEVEN + offset, 2).wcss == pytest.approx(25.9642, abs=1e-4)


def test_tight_clusters_far_apart_are_told_apart():
    result = kmeans(np.concatenate([SEVEN, SEVEN + 1e10]), 4)
    assert result.wcss == pytest.approx(2 * 25.9642, abs=1e-3)


def test_three_groups_are_recovered():
    rng = np.random.default_rng(138)
    groups = [rng.multivariate_normal(m, np.eye(2), 20) for m in [(-3, 3), (3, -3), (3, 3)]]
    result = kmeans(np.concatenate(groups), 3)
    assert result.wcss == pytest.approx(103.930, abs=1e-3)
    assert sorted(np.unique(row).tolist() for row in result.labels.reshape(3, 20)) == [
        [0],
        [1],
        [2],
    ]


@given(
    arrays(float, st.tuples(st.integers(1, 40), st.integers(1, 6)), elements=st.integers(-9, 9)),
    st.integers(1, 12),
    st.sampled_from(INITS),
)
def test_result_is_a_fixed_point_with_no_empty_cluster(points, k, init):
    result = kmeans(points, k, init=init)
    distances = np.square(points[:, None] - result.centroids).sum(axis=2)
    assert result.converged
    assert len(result.centroids) == min(k, len(np.unique(points, axis=0)))
    assert np.allclose(distances[np.arange(len(points)), result.labels], distances.min(axis=1))
    assert result.wcss == pytest.approx(distances.min(axis=1).sum(), abs=1e-9)
    for label, centroid in enumerate(result.centroids):
        assert np.allclose(points[result.labels == label].mean(axis=0), centroid)


def test_weights_equal_repeats():
    rng = np.random.default_rng(1)
    points, weights = rng.normal(size=(60, 3)), rng.integers(0, 5, 60)
    weighted = kmeans(points, 4, weights=weights, init=points[:4])
    repeated = kmeans(points.repeat(weights, axis=0), 4, init=points[:4])
    assert np.allclose(weighted.centroids, repeated.centroids)
    assert weighted.wcss == pytest.approx(repeated.wcss)


def test_a_centre_that_starts_empty_is_put_to_use():
    assert len(set(kmeans(SEVEN, 3, init=[(0, 0), (500, 0), (500, 0)]).labels)) == 3


def test_seed_decides_a_random_start_and_max_iter_cuts_it_short():
    points = np.random.default_rng(2).normal(size=(500, 2))
    first, again, other = (kmeans(points, 9, init="random", seed=s, max_iter=1) for s in (1, 1, 2))
    assert (first.iterations, first.converged) == (1, False)
    assert first.wcss == again.wcss != other.wcss


def test_no_whole_distance_matrix_is_held():
    points = np.random.default_rng(3).normal(size=(20_000, 2))
    tracemalloc.start()
    kmeans(points, 400, init="random", max_iter=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 400


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"points": [[np.nan, 1]]}, "NaN"),
        ({"points": [1, 2]}, "2-D"),
        ({"points": [["a"]]}, "real numbers"),
        ({"k": 0}, "k must"),
        ({"k": 2.5}, "k must"),
        ({"weights": [-1] * 7}, "weights"),
        ({"init": "best"}, "init"),
        ({"init": [[1, 2]]}, "shape"),
        ({"init": None}, "init"),
        ({"init": [[1, 2], [3, np.inf]]}, "init must not hold"),
        ({"points": [[1, 2], [3]]}, "real numbers"),
        ({"points": SEVEN * 1j}, "real numbers"),
        ({"weights": [np.nan] * 7}, "weights"),
        ({"weights": [1] * 6}, "weights"),
        ({"weights": [0] * 7}, "weights"),
        ({"seed": None}, "seed"),
        ({"max_iter": 0}, "max_iter"),
        ({"tol": -1}, "tol"),
        ({"effort": "best"}, "effort"),
        ({"effort": ["fast"]}, "effort"),
        ({"effort": "fast", "init": "random"}, "no init"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(UsageError, match=message):
        kmeans(**{"points": SEVEN, "k": 2} | arguments)


@pytest.mark.parametrize("scale", [1e-300, 1e-170, 1, 1e150])
@pytest.mark.parametrize("init", INITS)
def test_any_scale_gives_the_same_clusters(scale, init):
    plain, scaled = kmeans(SEVEN, 2, init=init), kmeans(SEVEN * scale, 2, init=init)
    assert np.array_equal(scaled.labels, plain.labels)
    assert np.allclose(scaled.centroids / scale, plain.centroids)


def test_extreme_weights_and_ranges_are_right_or_refused():
    heavy = kmeans(SEVEN / 100, 2, weights=[1e307] * 7)
    assert heavy.wcss == pytest.approx(25.9642e303, rel=1e-5)
    mixed = kmeans([[0], [1e-170], [9e-170], [1]], 3)
    assert sorted(mixed.centroids[:, 0]) == [0.5e-170, 9e-170, 1]
    for arguments in ({"points": SEVEN * 1e307}, {"points": SEVEN, "weights": [1e307] * 7}):
        with pytest.raises(UsageError, match="overflows"):
            kmeans(k=2, **arguments)


@pytest.mark.parametrize("effort", EFFORTS)
def test_a_few_far_points_are_not_lost_in_the_sample(effort):
    points = np.random.default_rng(0).normal(size=(60_000, 2))
    points[:3] += 1000
    assert sorted(np.bincount(kmeans(points, 2, effort=effort).labels)) == [3, 59_997]


@pytest.mark.parametrize(
    ("dims", "k", "effort"), [(23, 40, "default"), (3, 9, "default"), (23, 40, "fast")]
)
def test_the_result_is_the_same_on_every_path_and_thread_count(monkeypatch, dims, k, effort):
    points, results = np.random.default_rng(0).normal(size=(20_000, dims)), set()
    for threads, path in enumerate([*library.supported(), "baseline"], 1):
        monkeypatch.setattr(library, "active", lambda path=path: path)
        monkeypatch.setattr(machine, "_thread_limit", threads)
        results.add(kmeans(points, k, max_iter=9, effort=effort).centroids.tobytes())
    assert len(results) == 1


def test_predict():
    result = kmeans(SEVEN + 1e9, 2)
    assert np.array_equal(result.predict(SEVEN + 1e9), result.labels)
    assert result.predict([[1e9, 1e9]]) == result.labels[0]
    with pytest.raises(UsageError, match="2 columns"):
        result.predict([[1, 2, 3]])


@pytest.mark.parametrize("effort", EFFORTS)
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e4), (1e-42, 0), (1e37, 0)])
def test_single_precision_gives_what_double_does(effort, scale, offset):
    points = (np.random.default_rng(0).normal(size=(9001, 5)) * scale + offset).astype(np.float32)
    single, double = (kmeans(given, 6, effort=effort) for given in (points, points.astype(float)))
    distances = np.square(points[:, None] - single.centroids).sum(axis=2)
    assert np.array_equal(single.centroids, double.centroids)
    assert np.array_equal(single.labels, distances.argmin(axis=1))
    assert single.wcss == pytest.approx(distances.min(axis=1).sum(), rel=1e-9, abs=0)


@pytest.mark.parametrize("init", INITS)
def test_single_precision_is_not_copied(init):
    points = np.random.default_rng(0).random((60_000, 63), np.float32) + 100
    points.flags.writeable = False
    tracemalloc.start()
    kmeans(points, 4, init=init, max_iter=2).predict(points)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.7 * points.nbytes


def test_a_sampled_start_ends_at_a_fixed_point_and_fast_comes_close():
    generator = np.random.default_rng(4)
    points, weights = generator.normal(size=(40_000, 3)), generator.integers(0, 4, 40_000)
    points[weights == 0] += 50
    full, fast = (kmeans(points, 12, weights=weights, effort=e) for e in ("default", "fast"))
    means = [np.average(points[full.labels == j], 0, weights[full.labels == j]) for j in range(12)]
    assert full.converged and np.allclose(full.centroids, means)
    assert fast.iterations == 0 and full.wcss < fast.wcss < 1.04 * full.wcss


@pytest.mark.parametrize("effort", EFFORTS)
def test_distinct_points_that_the_sample_misses_still_get_centroids(effort):
    points = np.zeros((50_000, 1))
    points[:5, 0] = 1e6, 1, 2, 3, 3.1
    assert kmeans(points, 5, effort=effort).wcss == pytest.approx(0.005)


@pytest.mark.parametrize("scale", [1e-100, 1e100])
def test_tol_stops_early_at_any_scale(scale):
    points = np.random.default_rng(5).normal(size=(3000, 2))
    plain, scaled = (kmeans(points * s, 9, init="random", tol=1e-2) for s in (1, scale))
    assert plain.converged and plain.iterations == scaled.iterations
    assert 1 < plain.iterations < kmeans(points, 9, init="random").iterations


def test_k_may_be_a_small_numpy_integer():
    points = np.random.default_rng(6).normal(size=(500, 2))
    assert kmeans(points, np.uint8(100)).wcss == kmeans(points, 100).wcss


def test_zeros_of_either_sign_are_one_point():
    assert kmeans([[0.0, 0.0], [-0.0, 0.0], [0.0, -0.0]], 2).centroids.tolist() == [[0, 0]]


def test_a_fast_start_that_leaves_a_centre_empty_is_mended(monkeypatch):
    monkeypatch.setattr(core, "searched", lambda points, *_: points.at(np.array([0, 0, 6])))
    assert len(set(kmeans(SEVEN, 3, effort="fast").labels)) == 3


@pytest.mark.parametrize("seed", range(3))
def test_each_far_point_beside_a_large_crowd_gets_a_centroid(seed):
    random = np.random.default_rng(seed)
    points = np.r_[random.normal(size=(200_000, 8)), random.normal(size=(5, 8)) * 1000]
    assert sorted(np.bincount(kmeans(points, 8, max_iter=3).labels))[:5] == [1] * 5
