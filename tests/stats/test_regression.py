import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from stats.samples import draw, fitted

from auction_core._stats.basis import Basis
from auction_core._stats.thinning import draw_rows

FAMILIES = ["gaussian", "binomial", "multinomial"]


def reference(family, x, response):
    if family == "multinomial":
        return sm.MNLogit(response, x).fit(disp=False).params
    model = sm.OLS if family == "gaussian" else sm.Logit
    return model(response, x).fit(disp=False).params[:, None]


def identified(fit):
    """Multinomial coefficients against the first class, as statsmodels gives them."""
    beta = fit.coefficients
    return beta[:, 1:] - beta[:, :1] if beta.shape[1] > 1 else beta


@pytest.mark.parametrize("family", FAMILIES)
def test_coefficients_match_statsmodels(family):
    x, response = draw(family)
    assert_allclose(
        identified(fitted(family, x, response)), reference(family, x, response), atol=1e-3
    )


@pytest.mark.parametrize("family", FAMILIES)
def test_a_model_grown_by_columns_matches_one_fitted_whole(family):
    x, response = draw(family, width=7)
    fit = fitted(family, x[:, :1], response)
    for block in np.split(x[:, 1:], [1, 4], axis=1):
        fit.basis.extend(fit.basis.remove(block))
        fit.refit()
    assert_allclose(identified(fit), reference(family, x, response), atol=1e-3)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_weight_acts_as_so_many_copies_of_its_row(family):
    x, response = draw(family)
    copies = np.random.default_rng(1).integers(1, 4, len(x))
    fit = fitted(family, x, response, weights=copies / copies.mean())
    expected = reference(family, x.repeat(copies, axis=0), response.repeat(copies))
    assert_allclose(identified(fit), expected, atol=1e-3)


@pytest.mark.parametrize("family", ["binomial", "multinomial"])
def test_the_ridge_matches_scikit_learn(family):
    x, response = draw(family)
    expected = LogisticRegression(C=1 / 20, fit_intercept=False, tol=1e-10).fit(x, response)
    assert_allclose(fitted(family, x, response, ridge=20).coefficients, expected.coef_.T, atol=1e-3)


def test_float32_stops_within_a_fraction_of_a_standard_error():
    x, response = draw("binomial", rows=3000, width=10)
    expected = sm.Logit(response, x).fit(disp=False)
    found = fitted("binomial", x, response, dtype=np.float32).coefficients[:, 0]
    assert np.abs((found - expected.params) / expected.bse).max() < 0.5


def test_separated_classes_keep_finite_coefficients():
    x, _ = draw("binomial")
    fit = fitted("binomial", x, (x[:, 1] > 0).astype(int), ridge=1e-3)
    assert 10 < fit.coefficients[1, 0] < 1000


@pytest.mark.parametrize("ridge", [0, 3])
def test_projection_is_weighted_least_squares(ridge):
    rng = np.random.default_rng(0)
    x, z, w = rng.normal(size=(50, 5)), rng.normal(size=(50, 2)), rng.random(50)
    basis = Basis(x[:, :3].copy(), w, ridge)
    early = basis.remove(z)
    basis.extend(basis.remove(x[:, 3:]))
    taken = np.linalg.solve(x.T * w @ x + ridge * np.eye(5), x.T * w @ z)
    for remainder in (basis.remove(z), basis.remove_again(early, 3)):
        assert_allclose(remainder.taken, taken)
        assert_allclose(remainder.values.T, z - x @ taken)
    assert_allclose(basis.coordinates(sparse.csc_array(z)), basis.coordinates(z))


@pytest.mark.parametrize("ridge", [0, 1])
def test_only_columns_that_add_something_join(ridge):
    rng = np.random.default_rng(0)
    x, new = rng.normal(size=(200, 3)), rng.normal(size=200)
    basis = Basis(x.copy(), np.ones(200), ridge)
    block = np.column_stack([x @ [1, -2, 3], new, np.zeros(200), 2 * new + x[:, 0]])
    spanned = basis.is_spanned(basis.coordinates(block), np.square(block).sum(axis=0))
    assert spanned.tolist() == [True, False, True, False]
    assert basis.extend(basis.remove(block)) == [1]


def test_drawn_rows_give_unbiased_sums():
    rng = np.random.default_rng(0)
    losses = rng.lognormal(-3, 2, 2000)
    draws = [draw_rows(losses, 400, rng) for _ in range(200)]
    assert np.mean([len(rows) for rows, _ in draws]) == pytest.approx(400, rel=0.02)
    for values in (losses, np.ones(2000)):
        sums = [values[rows] @ inflation for rows, inflation in draws]
        assert np.mean(sums) == pytest.approx(values.sum(), rel=0.02)
