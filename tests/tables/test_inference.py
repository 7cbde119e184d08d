"""Coefficients, robust errors and shrinkage, against independent computations."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from auction_core import AuctionClassifier, AuctionRegressor

FORCED = {"data.force": ["x0", "x1"], "auction.max_terms": 0, "auction.ridge": 1e-9}


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    x = rng.normal([5, -200], [1, 30], (240, 2))
    return x, x @ [1, 0.02] + rng.normal(size=240) * (1 + np.abs(x[:, 0] - 5))


def column(estimator, key):
    return np.array([row[key] for row in estimator.model_.describe()["coefficients"]])


def test_weighted_errors_are_hc3(data):
    x, y = data
    weights = 1.0 + np.arange(240) % 4
    ours = AuctionRegressor(settings=FORCED).fit(x, y, sample_weight=weights)
    theirs = sm.WLS(y, sm.add_constant(x), weights).fit(cov_type="HC3")
    np.testing.assert_allclose(column(ours, "coefficient"), theirs.params)
    np.testing.assert_allclose(column(ours, "robust_error"), theirs.bse)
    np.testing.assert_allclose(ours.to_statsmodels().bse, theirs.bse)


def test_clustered_errors_are_the_jackknife(data):
    (x, y), groups = data, np.arange(240) % 40
    ours, design = AuctionRegressor(settings=FORCED).fit(x, y, groups=groups), sm.add_constant(x)
    fits = np.array([sm.OLS(y[groups != g], design[groups != g]).fit().params for g in range(40)])
    jackknife = np.sqrt(np.square(fits - sm.OLS(y, design).fit().params).sum(axis=0))
    np.testing.assert_allclose(column(ours, "robust_error"), jackknife, rtol=1e-6)
    assert ours.to_statsmodels().cov_type == "cluster"


def test_logistic_errors_are_the_one_step_jackknife(data):
    x, y = data[0], data[1] > 1
    ours = AuctionClassifier(settings=FORCED).fit(x, y)
    theirs = sm.GLM(y, sm.add_constant(x), sm.families.Binomial()).fit()
    np.testing.assert_allclose(column(ours, "coefficient"), theirs.params, rtol=1e-3)
    leverage = theirs.get_influence().hat_matrix_diag
    steps = (
        sm.add_constant(x) @ theirs.cov_params() * (theirs.resid_response / (1 - leverage))[:, None]
    )
    np.testing.assert_allclose(column(ours, "robust_error"), np.linalg.norm(steps, axis=0), 1e-3)


def test_shrinkage_scales_what_each_term_adds(data):
    x, y = data
    shrunk, plain = (
        AuctionRegressor(settings={"model.joint": False, "model.shrinkage": on}).fit(x, y)
        for on in (True, False)
    )
    design = plain.to_statsmodels().model.exog
    nested = [sm.OLS(y, design[:, :q]).fit().fittedvalues for q in range(1, design.shape[1] + 1)]
    t = stats.norm.isf([term["p_value"] / 2 for term in plain.model_.describe()["terms"]])
    added = np.linalg.norm(np.diff(nested, axis=0), axis=1)
    t = np.maximum(t, added / np.sqrt(sm.OLS(y, design).fit().scale))
    assert len(t) >= 2
    np.testing.assert_allclose(plain.predict(x), nested[-1])
    np.testing.assert_allclose(shrunk.predict(x), nested[0] + (1 - t**-2) @ np.diff(nested, axis=0))


@pytest.mark.parametrize("classes", [2, 3])
def test_statsmodels_refits_the_same_model_and_says_it_was_selected(data, classes):
    x, y = data
    labels = np.digitize(y, [0, 2][: classes - 1])
    ours = AuctionClassifier(settings=FORCED).fit(x, labels)
    results = ours.to_statsmodels()
    chances = np.asarray(results.predict()).reshape(240, -1)
    np.testing.assert_allclose(chances[:, -1], ours.predict_proba(x)[:, -1], atol=1e-3)
    assert "not adjusted for selection" in str(results.summary())
    assert "x1" in ours.summary()
