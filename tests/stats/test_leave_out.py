import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from stats.samples import draw, fitted, unequal_clusters

from auction_core._stats.leave_out import leave_out


def left_out(fit, clusters):
    residuals = fit.residuals * fit.weights[:, None]
    return leave_out(residuals, fit.basis.vectors, fit.basis.weights, clusters)[:, 0] / fit.weights


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_gaussian_residuals_match_literal_refits(clustered, weighted):
    x, y = draw("gaussian", rows=80)
    clusters = unequal_clusters(80, 15) if clustered else np.arange(80)
    weights = np.random.default_rng(1).lognormal(size=80) if weighted else np.ones(80)
    expected = np.empty(80)
    for out in clusters == np.unique(clusters)[:, None]:
        expected[out] = y[out] - sm.WLS(y[~out], x[~out], weights[~out]).fit().predict(x[out])
    found = left_out(fitted("gaussian", x, y, weights=weights), clusters if clustered else None)
    assert_allclose(found, expected, atol=1e-6)


@pytest.mark.parametrize("clustered", [False, True])
def test_logistic_residuals_come_most_of_the_way_to_literal_refits(clustered):
    x, y = draw("binomial", rows=150)
    clusters = unequal_clusters(150, 40) if clustered else np.arange(150)
    expected = np.empty(150)
    for out in clusters == np.unique(clusters)[:, None]:
        expected[out] = y[out] - sm.Logit(y[~out], x[~out]).fit(disp=False).predict(x[out])
    fit = fitted("binomial", x, y)
    gap = np.linalg.norm(left_out(fit, clusters if clustered else None) - expected)
    assert gap < 0.15 * np.linalg.norm(fit.residuals[:, 0] - expected)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("size", [1, 3, 20])
def test_a_column_that_lives_in_one_cluster_leaves_residuals_small(size, dtype):
    x, y = draw("gaussian", rows=120)
    clusters = np.arange(120) // size
    fit = fitted("gaussian", np.column_stack([x, clusters == 0]), y, dtype=dtype)
    found = left_out(fit, clusters if size > 1 else None)
    assert np.abs(found).max() < 2 * np.abs(fit.residuals[:, 0]).max()
