"""`KMeans`, which takes the place of scikit-learn's. It needs the `sklearn` extra."""

import warnings
from collections.abc import Iterator
from functools import reduce
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kmquant.clustering.core import KMeansResult, kmeans
from kmquant.clustering.frame import Framed
from kmquant.errors import UsageError

try:
    from sklearn import base, cluster
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics import euclidean_distances
    from sklearn.utils import Tags, check_array, check_random_state
    from sklearn.utils._param_validation import StrOptions
    from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        "kmquant.sklearn needs scikit-learn 1.6 or later: pip install 'kmquant[sklearn]'"
    ) from error

Floats = NDArray[np.floating]
_PRECISIONS = [np.float64, np.float32]
_RANDOM_STARTS = 10  # what n_init="auto" means for a start that is left to chance


def _unweighted_share(X: Floats, weights: Floats) -> float:
    """The plain variance, by which scikit-learn scales `tol`, over the weighted one."""
    if np.ptp(weights) == 0 or weights.min() < 0:
        return 1
    mean = np.average(X, axis=0, weights=weights)
    weighted = np.average(np.square(X - mean, dtype=np.float64), axis=0, weights=weights).mean()
    return float(X.var(axis=0, dtype=np.float64).mean() / weighted) if weighted else 1


def _better(first: KMeansResult, second: KMeansResult) -> KMeansResult:
    """Of two runs with the same clusters under other numbers, the first is kept."""
    if second.wcss >= first.wcss:
        return first
    renumbered = np.zeros(len(second.centroids), np.int64)
    renumbered[second.labels] = first.labels
    return first if np.array_equal(renumbered[second.labels], first.labels) else second


class KMeans(
    base.ClassNamePrefixFeaturesOutMixin,  # type: ignore[misc]
    base.TransformerMixin,  # type: ignore[misc]
    base.ClusterMixin,  # type: ignore[misc]
    base.BaseEstimator,  # type: ignore[misc]
):
    """k-means with the arguments, methods and attributes of `sklearn.cluster.KMeans`.

    The default `init`, "split", is the deterministic start of `kmquant.kmeans`; any further starts
    that `n_init` asks for are k-means++. `copy_x` and `algorithm` change nothing, since the input
    is never altered and both algorithms give the same clusters. Sparse input is refused.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = cluster.KMeans._parameter_constraints | {
        "init": [StrOptions({"split", "k-means++", "random"}), callable, "array-like"]
    }

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "split",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: int | np.random.RandomState | None = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm

    def _starts(self, X: Floats, weights: Floats) -> Iterator[Any]:
        """The `init` of each run of `kmeans`."""
        k = self.n_clusters
        name = self.init if isinstance(self.init, str) else None
        if name is None and not callable(self.init):
            yield check_array(self.init, dtype=X.dtype)
            return
        random = check_random_state(self.random_state)
        automatic = 1 if name in ("split", "k-means++") else _RANDOM_STARTS
        for number in range(automatic if self.n_init == "auto" else int(self.n_init)):
            if name == "random":
                yield X[random.choice(len(X), k, replace=False, p=weights / weights.sum())]
            elif name == "split" and number == 0:
                yield name
            else:
                yield self._chosen_when_centred(X, weights, random)

    def _chosen_when_centred(self, X: Floats, weights: Floats, random: Any) -> Floats:
        """The start of a callable `init`, or of k-means++. Far from 0, distances would cancel."""
        k = self.n_clusters
        mean = X.mean(axis=0)
        if callable(self.init):
            start: Floats = check_array(self.init(X - mean, k, random_state=random), dtype=X.dtype)
            return start + mean if start.shape[1] == len(mean) else start  # which is then refused
        _, rows = cluster.kmeans_plusplus(X - mean, k, sample_weight=weights, random_state=random)
        return np.asarray(X[rows])

    def _warn_of_idle_arguments(self) -> None:
        is_array = not (isinstance(self.init, str) or callable(self.init))
        if is_array and self.n_init not in ("auto", 1):
            message = (
                "Explicit initial center position passed: performing only one init in "
                f"{type(self).__name__} instead of n_init={self.n_init}."
            )
            warnings.warn(message, RuntimeWarning, stacklevel=3)
        if self.algorithm == "elkan" and self.n_clusters == 1:
            message = "algorithm='elkan' doesn't make sense for a single cluster."
            warnings.warn(f"{message} Using 'lloyd' instead.", RuntimeWarning, stacklevel=3)

    def _runs(self, X: Floats, weights: Floats) -> Iterator[KMeansResult]:
        tol = self.tol * _unweighted_share(X, weights)
        for start in self._starts(X, weights):
            run = kmeans(
                X,
                self.n_clusters,
                weights=weights,
                init=start,
                max_iter=self.max_iter,
                tol=tol,
            )
            if self.verbose:
                print(f"Inertia {run.wcss} after {run.iterations} iterations.")
            yield run

    def fit(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Cluster the rows of `X`, and keep the best of the runs."""
        self._validate_params()
        X = validate_data(self, X, dtype=_PRECISIONS, order="C")
        k = self.n_clusters
        if len(X) < k:
            raise UsageError(f"n_samples={len(X)} should be >= n_clusters={k}.")
        self._warn_of_idle_arguments()
        weights = _check_sample_weight(sample_weight, X, dtype=X.dtype)
        best = reduce(_better, self._runs(X, weights))

        found = np.count_nonzero(np.bincount(best.labels))
        if found < k:
            message = (
                f"Number of distinct clusters ({found}) found smaller than n_clusters ({k}). "
                "Possibly due to duplicate points in X."
            )
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        # Too few distinct points give too few centroids. Repeats fill up, and never win a point.
        self.cluster_centers_ = np.resize(best.centroids, (k, X.shape[1])).astype(X.dtype)
        self.labels_ = best.labels.astype(np.int32)
        self.inertia_ = best.wcss
        self.n_iter_ = best.passes
        self._n_features_out = k
        if X.dtype == np.float32:  # rounding the centres may tip a point that lay between two
            self.labels_, self.inertia_ = self._nearest(X, weights)
        return self

    def _checked(self, X: Any) -> Floats:
        check_is_fitted(self)
        checked: Floats = validate_data(self, X, dtype=_PRECISIONS, order="C", reset=False)
        return checked

    def _nearest(self, X: Floats, weights: Floats | None) -> tuple[NDArray[np.int32], float]:
        framed = Framed(X, weights, self.cluster_centers_)
        found = framed.assign(framed.into(self.cluster_centers_))
        return found.labels, framed.wcss(found.error)

    def predict(self, X: Any) -> NDArray[np.int32]:
        """The number of the nearest centre, for each row."""
        return self._nearest(self._checked(X), None)[0]

    def transform(self, X: Any) -> Any:
        """The distance from each row to each centre."""
        return euclidean_distances(self._checked(X), self.cluster_centers_)

    def score(self, X: Any, y: object = None, sample_weight: ArrayLike | None = None) -> float:
        """Minus the weighted sum of squared distances from the rows to their nearest centres."""
        X = self._checked(X)
        return -self._nearest(X, _check_sample_weight(sample_weight, X, dtype=X.dtype))[1]

    def fit_predict(
        self, X: Any, y: object = None, sample_weight: ArrayLike | None = None
    ) -> NDArray[np.int32]:
        """Cluster the rows, and return their labels."""
        return self.fit(X, sample_weight=sample_weight).labels_

    def fit_transform(
        self, X: Any, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Any:
        """Cluster the rows, and return their distances to each centre."""
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
