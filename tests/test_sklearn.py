"""`kmquant.sklearn.KMeans` does what scikit-learn's does."""

import inspect
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from kmquant.sklearn import KMeans

X, GROUPS = make_blobs(600, n_features=3, centers=4, cluster_std=2.5, random_state=0)
WEIGHTS = np.random.default_rng(0).random(600)


def first_rows(points, k, random_state):
    return points[random_state.permutation(len(points))[:k]]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("init", ["split", "k-means++"])
def test_it_passes_every_check_that_scikit_learns_does(init):
    def checks(model, status):
        results = check_estimator(model, on_fail=None, on_skip=None)
        return {result["check_name"] for result in results if result["status"] == status}

    assert checks(KMeans(init=init), "failed") <= checks(cluster.KMeans(), "failed")
    assert "check_transformer_preserve_dtypes" in checks(KMeans(init=init), "passed")


def test_the_arguments_are_the_same_but_for_the_default_init():
    assert KMeans(init="k-means++").get_params() == cluster.KMeans().get_params()
    for name in "fit", "fit_predict", "fit_transform", "predict", "score", "transform":
        ours, theirs = (inspect.signature(getattr(k, name)) for k in (KMeans, cluster.KMeans))
        assert list(ours.parameters) == list(theirs.parameters)


@pytest.mark.parametrize("init", ["k-means++", "random", X[:6], first_rows], ids=range(4))
@pytest.mark.parametrize("tol", [0, 1e-2])
def test_the_same_start_gives_the_same_clusters(init, tol):
    ours, theirs = (
        kind(6, init=init, tol=tol, random_state=np.random.RandomState(1)).fit(X)
        for kind in (KMeans, cluster.KMeans)
    )
    assert np.array_equal(ours.labels_, theirs.labels_)
    assert np.array_equal(ours.predict(X + 1), theirs.predict(X + 1))
    assert np.allclose(ours.transform(X), theirs.transform(X))
    assert ours.inertia_ == pytest.approx(theirs.inertia_)
    assert ours.n_iter_ == theirs.n_iter_
    assert ours.score(X, None, WEIGHTS) == pytest.approx(theirs.score(X, None, WEIGHTS))


@pytest.mark.parametrize("max_iter", [1, 2, 5, 9, 300])
@pytest.mark.parametrize("tol", [0, 1e-4, 3e-3, 0.1])
@pytest.mark.parametrize("weights", [None, WEIGHTS, np.where(GROUPS == 0, 1, 1e-3)], ids=range(3))
def test_iterations_are_counted_alike(max_iter, tol, weights):
    options = {"init": X[:5], "max_iter": max_iter, "tol": tol}
    ours, theirs = (kind(5, **options).fit(X, None, weights) for kind in (KMeans, cluster.KMeans))
    assert ours.n_iter_ == theirs.n_iter_


@pytest.mark.parametrize("seed", range(12))
def test_of_starts_that_find_the_same_clusters_the_first_is_kept(seed):
    points = X + 8 * GROUPS[:, None]
    options = {"init": "random", "random_state": seed}
    k = len(set(GROUPS))
    ours, theirs = (kind(k, **options).fit(points) for kind in (KMeans, cluster.KMeans))
    assert np.array_equal(ours.labels_, theirs.labels_) and ours.n_iter_ == theirs.n_iter_


def test_a_callable_start_works_on_centred_points():
    def around_zero(points, k, random_state):
        assert np.allclose(points.mean(axis=0), 0)
        return np.eye(3)

    ours, theirs = (kind(3, init=around_zero).fit(X + 100) for kind in (KMeans, cluster.KMeans))
    assert np.allclose(ours.cluster_centers_, theirs.cluster_centers_)
    with pytest.raises(ValueError, match="shape"):
        KMeans(3, init=lambda *_, **__: np.ones((3, 1))).fit(X)


@pytest.mark.parametrize(
    "options", [{"init": X[:8], "n_init": 3}, {"n_clusters": 1, "algorithm": "elkan"}]
)
def test_idle_arguments_get_the_same_warning(options):
    with pytest.warns(RuntimeWarning) as caught:
        KMeans(**options).fit(X), cluster.KMeans(**options).fit(X)
    ours, theirs = (str(each.message) for each in caught)
    assert ours == theirs


def test_weights_count_in_the_fit():
    ours, theirs = (kind(4, init=X[:4], tol=0) for kind in (KMeans, cluster.KMeans))
    found = ours.fit_transform(X, sample_weight=WEIGHTS)
    assert np.allclose(found, theirs.fit_transform(X, sample_weight=WEIGHTS))
    assert np.array_equal(ours.fit_predict(X, sample_weight=WEIGHTS), theirs.labels_)


def test_the_best_of_several_starts_is_kept(capsys):
    model = KMeans(9, n_init=5, verbose=1, random_state=0, algorithm="elkan", copy_x=False).fit(X)
    inertias = [float(line.split()[1]) for line in capsys.readouterr().out.splitlines()]
    assert len(set(inertias)) == 5 and model.inertia_ == min(inertias)


def test_single_precision_is_kept():
    single = X.astype(np.float32)
    model = KMeans(4).fit(single)
    assert model.cluster_centers_.dtype == model.transform(single).dtype == np.float32
    assert model.score(single) == -model.inertia_


def test_too_few_distinct_points_warn_and_still_give_every_centre():
    with pytest.warns(ConvergenceWarning, match=r"\(2\)"):
        model = KMeans(3).fit([[0, 0], [1, 1], [1, 1], [0, 0]])
    assert model.cluster_centers_.shape == (3, 2)
    assert model.labels_.tolist() == model.predict([[0, 0], [1, 1], [1, 1], [0, 0]]).tolist()


@pytest.mark.parametrize("wrong", [{"n_clusters": 601}, {"n_init": 0}, {"algorithm": "x"}])
def test_wrong_arguments_are_named(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        KMeans(**wrong).fit(X)


def test_a_grid_search_over_a_pipeline_finds_the_number_of_groups():
    points, groups = make_blobs(300, centers=[(0, 0), (9, 0), (0, 9)], random_state=0)
    pipeline = make_pipeline(StandardScaler(), KMeans())
    search = GridSearchCV(
        pipeline, {"kmeans__n_clusters": [2, 3, 5]}, scoring="adjusted_rand_score"
    )
    best = search.fit(points, groups).best_estimator_.set_output(transform="default")
    assert best.get_feature_names_out().tolist() == ["kmeans0", "kmeans1", "kmeans2"]


def test_without_scikit_learn_the_error_names_the_extra():
    code = "import sys; sys.modules['sklearn'] = None; import kmquant.sklearn"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, cwd=ROOT)
    assert done.stderr.splitlines()[-1].endswith("pip install 'kmquant[sklearn]'")
