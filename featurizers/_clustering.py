"""k-means, for word classes, kernels and quantised vectors."""

import warnings
from functools import cache
from typing import Any

import numpy as np

_MOST_STEPS = 10


def distinct_rows(points: np.ndarray, *, rng: np.random.Generator) -> np.ndarray:
    """Each distinct row once, or else all the centres would sit on the commonest words."""
    points = points.astype(np.result_type(points.dtype, np.float32), copy=False)
    keys = np.einsum("ij,j->i", points, rng.random(points.shape[1]))
    return points[np.sort(np.unique(keys, return_index=True)[1])]


def k_means(
    points: np.ndarray, count: int, *, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """Centres, the most populous first, and the mean squared distance to the nearest."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    seed = int(rng.integers(2**31))
    search = KMeans(count, init="random", n_init=1, max_iter=_MOST_STEPS, random_state=seed)
    # Its threads add their sums in no fixed order, and one seed must decide a run.
    with _openmp().limit(limits=1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Fewer distinct points than centres.
        search.fit(points)
    order = np.argsort(-np.bincount(search.labels_, minlength=count), kind="stable")
    return search.cluster_centers_[order], float(search.inertia_) / len(points)


@cache
def _openmp() -> Any:
    """scikit-learn's is loaded by now, and to search for it again would take milliseconds."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="openmp")
