"""With forced terms and no shrinkage, the families agree with statsmodels and lifelines."""

import numpy as np
import pytest
import statsmodels.api as sm
from lifelines import CoxPHFitter
from lifelines.utils import concordance_index
from sklearn.metrics import d2_tweedie_score, mean_tweedie_deviance
from statsmodels.miscmodels.ordinal_model import OrderedModel

from auction_core._stats.risk_sets import RiskSets, encode_times

INPUTS = ["a", "b"]
LOG = sm.families.links.Log()
GLMS = [
    ("poisson", "count", {}, sm.families.Poisson()),
    ("gamma", "amount", {}, sm.families.Gamma(LOG)),
    ("tweedie", "loss", {"power": 1.7}, sm.families.Tweedie(LOG, var_power=1.7)),
]


def agree(model, coefficients, errors, *, first=1, rtol=2e-3):
    rows = model.describe()["coefficients"][first:]
    np.testing.assert_allclose([row["coefficient"] for row in rows], coefficients, rtol=1e-3)
    np.testing.assert_allclose([row["robust_error"] for row in rows], errors, rtol=rtol)


def covariance(book, data):
    if "cluster" in data:
        return {"cov_type": "cluster", "cov_kwds": {"groups": book.firm}}
    return {"cov_type": "HC0"}


@pytest.mark.parametrize(("family", "target", "options", "theirs"), GLMS)
@pytest.mark.parametrize(
    "data", [{"exposure": "years"}, {"offset": "log_years", "weight": "w", "cluster": "firm"}]
)
def test_counts_and_amounts(fit, book, family, target, options, theirs, data):
    model, weights = (
        fit(family, target, model=options, **data),
        book.w if "weight" in data else None,
    )
    x = sm.add_constant(book[INPUTS])
    peer = sm.GLM(book[target], x, theirs, exposure=book.years, var_weights=weights)
    peer = peer.fit(**covariance(book, data))
    agree(model, peer.params, peer.bse, first=0)
    np.testing.assert_allclose(model.predict(book), peer.fittedvalues, rtol=1e-3)
    total = len(book) if weights is None else weights.sum()
    scores = model.evaluate(book)
    assert scores["deviance"] == pytest.approx(peer.deviance / total, rel=1e-5)
    assert scores["d2"] == pytest.approx(1 - peer.deviance / peer.null_deviance, rel=1e-4)


@pytest.mark.parametrize("unit", [1e-7, 1e7])
def test_the_unit_of_an_amount_changes_nothing_else(fit, book, unit):
    model = fit("tweedie", "loss", forced=False)
    scaled = fit("tweedie", "loss", book.assign(loss=book.loss * unit), forced=False)
    np.testing.assert_allclose(scaled.predict(book), model.predict(book) * unit, rtol=1e-3)
    truth, predicted, scores = book.loss, model.predict(book), model.evaluate(book)
    assert scores["deviance"] == pytest.approx(mean_tweedie_deviance(truth, predicted, power=1.5))
    assert scores["d2"] == pytest.approx(d2_tweedie_score(truth, predicted, power=1.5))


@pytest.mark.parametrize("data", [{}, {"cluster": "firm"}])
def test_grades(fit, book, data):
    model = fit("ordinal", "grade", **data)
    peer = OrderedModel(book.grade, book[INPUTS], distr="logit")
    peer = peer.fit(method="newton", disp=False, **covariance(book, data))
    agree(model, peer.params[:2], peer.bse[:2], rtol=5e-3)
    np.testing.assert_allclose(model.predict_proba(book), peer.predict(), atol=1e-4)
    scores = model.evaluate(book)
    assert scores["log_loss"] == pytest.approx(-peer.llf / len(book))
    assert scores["mae"] == pytest.approx(np.abs(model.predict(book) - book.grade).mean())


def test_a_weighted_grade_counts_as_its_copies(fit, book):
    copies = fit("ordinal", "grade", book.loc[book.index.repeat(book.w)])
    weighted = fit("ordinal", "grade", weight="w")
    np.testing.assert_allclose(weighted.predict_proba(book), copies.predict_proba(book), atol=1e-4)


@pytest.mark.parametrize("data", [{}, {"strata": "site"}, {"strata": "site", "weight": "w"}])
def test_tied_times(fit, book, data):
    model = fit("cox", "time", event="died", **data)
    columns = book[[*INPUTS, "time", "died", *data.values()]]
    options = {"strata": data.get("strata"), "weights_col": data.get("weight")}
    peer = CoxPHFitter().fit(columns, "time", "died", **options)
    assert (book.time == 0).any()
    rows = model.describe()["coefficients"][1:]
    np.testing.assert_allclose([row["coefficient"] for row in rows], peer.params_, rtol=1e-3)
    if "weight" not in data:
        assert model.evaluate(book)["concordance"] == pytest.approx(peer.concordance_index_, 1e-4)


@pytest.mark.parametrize("data", [{}, {"strata": "site", "weight": "w"}, {"cluster": "firm"}])
def test_robust_errors_and_survival_of_untied_times(fit, book, data):
    """lifelines leaves Efron's rule out of its robust errors and its baseline."""
    book = book[:400].assign(time=lambda rows: rows.time + rows.years)
    model = fit("cox", "time", book, event="died", **data)
    options = {"weights_col": data.get("weight"), "cluster_col": data.get("cluster")}
    columns = book[[*INPUTS, "time", "died", *data.values()]]
    peer = CoxPHFitter().fit(
        columns, "time", "died", strata=data.get("strata"), robust=True, **options
    )
    agree(model, peer.params_, peer.standard_errors_, rtol=5e-3)
    if not data:
        times = np.sort(book.time[book.died == 1])[[5, 100, 200]]
        theirs = peer.predict_survival_function(book[:9], times).T
        np.testing.assert_allclose(model.predict_survival(book[:9], times), theirs, atol=1e-3)
        np.testing.assert_allclose(
            model.predict(book), peer.predict_partial_hazard(book), rtol=1e-3
        )


def test_efrons_score_residuals_are_the_pull_of_each_row(book):
    """A row's residual is the change in the likelihood's slope for a change in its weight."""
    rows, step = book[:40], 1e-6
    x, times = rows[INPUTS].to_numpy(), rows.time.to_numpy() // 4

    def slopes(weights):
        y = encode_times(times, rows.died.to_numpy(), weights, np.zeros(40, int))
        return RiskSets(x @ [0.5, -0.7], y).derivatives(x)[1]

    pulls = [(slopes(1 + d) - slopes(1 - d)).sum(axis=0) / (2 * step) for d in step * np.eye(40)]
    np.testing.assert_allclose(slopes(np.ones(40)), pulls, atol=1e-6)


def test_concordance_counts_equal_scores_as_a_half(fit, book):
    coarse = book.assign(a=book.a.round())
    model = fit("cox", "time", coarse, event="died")
    expected = concordance_index(coarse.time, -model.predict(coarse), coarse.died)
    assert model.evaluate(coarse)["concordance"] == pytest.approx(expected)
