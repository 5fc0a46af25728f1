"""The k-means kernels for any number of dimensions, against NumPy."""

import numpy as np
import pytest

from kmquant.clustering.lloyd import converge
from kmquant.clustering.points import Points
from kmquant.clustering.seeding import splits
from kmquant.kernels.kmeans import merge_clusters

pytestmark = pytest.mark.usefixtures("each_path")


def blobs(count, dims, spread=3):
    generator = np.random.default_rng(dims)
    centres = generator.normal(0, spread, (12, dims))
    points = centres[generator.integers(12, size=count)] + generator.normal(size=(count, dims))
    return points, generator.random(count) + 0.1


def distances(points, centres):
    return np.square(points[:, None] - centres).sum(axis=2)


@pytest.mark.parametrize("dims", [1, 3, 4, 37])
@pytest.mark.parametrize("spread", [3, 1e9])
def test_lloyd_with_bounds_takes_the_same_steps_as_plain_lloyd(dims, spread):
    points, weights = blobs(700, dims, spread)
    centres, labels = points[:7], None
    result, steps, ending = converge(Points(points, weights), centres, 300)
    for step in range(300):
        before, labels = labels, distances(points, centres).argmin(axis=1)
        if np.array_equal(before, labels):
            assert step == steps and ending == "labels"
            break
        centres = np.array(
            [np.average(points[labels == j], 0, weights[labels == j]) for j in range(7)]
        )
    assert np.array_equal(result.labels, labels) and np.allclose(result.centres, centres)
    assert result.error == pytest.approx(distances(points, centres).min(axis=1) @ weights)


def test_momentum_reaches_a_fixed_point_in_fewer_steps():
    coordinates = np.random.default_rng(0).random((30_000, 2))
    points, start = Points(coordinates, np.ones(30_000)), coordinates[:20]
    hasty, steps, ending = converge(points, start, 900, hasty_steps=600)
    assert ending == "labels" and steps < 0.7 * converge(points, start, 900)[1]
    assert np.array_equal(hasty.labels, distances(coordinates, hasty.centres).argmin(axis=1))
    assert np.allclose(hasty.centres, hasty.means())


def test_centres_beyond_single_precision_are_compared_exactly():
    points, weights = blobs(100, 3)
    centres = np.array([(1e60, -1e60, 0), *points[:3], (1e19, 0, 0)])
    found = Points(points, weights).assign(centres)
    assert np.array_equal(found.labels, distances(points, centres).argmin(axis=1))


def test_removal_costs():
    points, weights = blobs(300, 9)
    ranked = np.sort(distances(points, points[:5]), axis=1)
    found = Points(points, weights).assign(points[:5], removal=True)
    expected = np.bincount(found.labels, weights * (ranked[:, 1] - ranked[:, 0]))
    assert np.allclose(found.removal_costs, expected, rtol=1e-4)


@pytest.mark.parametrize("dims", [2, 11])
def test_a_cut_parts_two_groups_and_says_what_it_gained(dims):
    points, weights = np.random.default_rng(0).normal(size=(200, dims)), np.arange(1.0, 201)
    points[:80] += 30
    centres, errors = splits(Points(points, weights), 2, points[:0], 0)
    means = [np.average(points[part], 0, weights[part]) for part in (np.s_[80:], np.s_[:80])]
    assert np.allclose(centres[centres[:, 0].argsort()], means)
    assert errors[1] == pytest.approx(distances(points, centres).min(axis=1) @ weights)
    pinned, _ = splits(Points(points, weights), 2, np.zeros((1, dims)), 1)
    assert np.allclose(pinned, [np.zeros(dims), means[1]])


def test_joins_are_wards():
    means, weights = blobs(30, 5)
    left = list(zip(means, weights, strict=True))
    while len(left) > 6:
        costs = {
            (a, b): wa * wb / (wa + wb) * np.square(ma - mb).sum()
            for a, (ma, wa) in enumerate(left)
            for b, (mb, wb) in enumerate(left[:a])
        }
        (ma, wa), (mb, wb) = map(left.pop, min(costs, key=costs.get))
        left.append(((ma * wa + mb * wb) / (wa + wb), wa + wb))
    found = merge_clusters(means, weights, 6)
    assert np.allclose(sorted(found.tolist()), sorted(mean.tolist() for mean, _ in left))


def test_a_cut_takes_one_far_point_from_a_heavy_crowd():
    points, weights = np.random.default_rng(0).normal(size=(500, 8)), np.full(500, 400.0)
    points[0], weights[0] = 400, 1
    centres, errors = splits(Points(points, weights), 2, points[:0], 0)
    assert np.allclose(centres, [points[1:].mean(axis=0), points[0]])
    assert errors[1] == pytest.approx(distances(points, centres).min(axis=1) @ weights)
