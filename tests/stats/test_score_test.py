import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import sparse, special, stats
from stats.samples import draw, fitted, p_value, unequal_clusters

from auction_core._stats.score_test import ScoreTest


def dense_rule(x, y, mu, z, clusters=None, *, gaussian=False, shared=None):
    """The rule of docs/statistics.md for one column and one class, with nothing made quick."""
    (n, q), e = x.shape, y - mu
    v = np.ones(n) if gaussian else mu * (1 - mu)
    w = v if shared is None else shared
    information = x.T * w @ x
    r = z - x @ np.linalg.solve(information, x.T * w @ z)
    s, model = r @ e, (e @ e / (n - q) if gaussian else 1) * (v @ r**2)
    ids = np.arange(n) if clusters is None else clusters
    groups, sandwich = ids == np.unique(ids)[:, None], 0
    for g in groups:
        rest = information - x[g].T * w[g] @ x[g]
        sandwich += (r[g] @ (e[g] + w[g] * (x[g] @ np.linalg.solve(rest, x[g].T @ e[g])))) ** 2
    if gaussian:
        m3 = np.mean(e**3)
        gamma = 2 * abs(m3) * np.sum(np.abs(r[r * s * m3 < 0]) ** 3) / model**1.5
    else:
        gamma = max(0, -np.sign(s) * np.sum(r**3 * v * (1 - 2 * mu))) / model**1.5
    if clusters is not None:
        a, means = groups @ r, groups @ e / groups.sum(axis=1)
        m2, m3 = np.mean(means**2), np.mean(means**3)
        against = np.sum(np.abs(a[a * s * m3 < 0]) ** 3)
        gamma = max(gamma, 2 * abs(m3) * against / max(model, m2 * a @ a) ** 1.5)
    t, k = abs(s) / np.sqrt(max(model, sandwich)), 2 * gamma / 3
    return 2 * stats.norm.sf(np.log1p(k * t) / k if k else t)


def candidates(x, response, count=8):
    """Skewed columns that follow the model, and the response by varying amounts and signs."""
    rng, hint = np.random.default_rng(5), stats.zscore(response)
    return [
        rng.lognormal(size=len(x)) + x[:, 1] + strength * hint
        for strength in np.linspace(-0.8, 0.8, count)
    ]


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_the_p_value_follows_the_rule(family, clustered):
    x, y = draw(family, rows=320)
    clusters = unequal_clusters(len(x), 60) if clustered else None
    fit, gaussian = fitted(family, x, y, clusters=clusters), family == "gaussian"
    mu = (sm.OLS if gaussian else sm.Logit)(y, x).fit(disp=False).predict()
    for z in candidates(x, y):
        expected = dense_rule(x, y, mu, z, clusters, gaussian=gaussian)
        assert p_value(fit, z) == pytest.approx(expected, rel=1e-2)


@pytest.mark.parametrize("rows", [15, 60])
def test_few_rows_of_a_number_get_the_wald_rule_and_the_screen_stays_below_it(rows):
    x, y = draw("gaussian", rows=rows)
    fit = fitted("gaussian", x, y)
    for z in [*candidates(x, y), y + np.sin(np.arange(rows)) / 5]:
        after, r = sm.OLS(y, np.column_stack([x, z])).fit(), sm.OLS(z, x).fit().resid
        maker = np.eye(rows) - after.model.exog @ np.linalg.pinv(after.model.exog)
        form = np.diag((r / maker.diagonal()) ** 2) @ maker
        freedom = np.trace(form) ** 2 / np.trace(form @ form)
        slope, m3 = after.params[-1], np.mean(after.resid**3)
        t = abs(slope) / max(after.bse[-1], after.HC3_se[-1])
        gamma = 2 * np.maximum(-np.sign(slope) * m3 * r**3, 0).sum() / (after.scale * r @ r) ** 1.5
        expected = 2 * stats.t.sf(np.log1p(2 * gamma / 3 * t) / (2 * gamma / 3), freedom)
        assert p_value(fit, z) == pytest.approx(expected, rel=1e-6)
        assert ScoreTest(fit).screen(z[:, None])[0][0] <= expected


def test_two_way_clusters_add_both_ways_less_their_cells():
    x, y = draw("gaussian", rows=600)
    first, second = np.divmod(np.arange(600), 20)
    rng = np.random.default_rng(1)
    y, z = (rng.normal(size=30)[first] + rng.normal(size=20)[second] + v for v in (y, x[:, 1] ** 2))
    fit = fitted("gaussian", x, y, clusters=first, crossed=second)
    r = sm.OLS(z, x).fit().resid
    pulls = r * fit.residuals[:, 0]
    each = [np.square(np.bincount(ids, pulls)).sum() for ids in (first, second, np.arange(600))]
    expected = 2 * stats.norm.sf(
        abs(pulls.sum()) / np.sqrt(max(each[0] + each[1] - each[2], *each[:2]))
    )
    assert p_value(fit, z, "sandwich") == pytest.approx(expected, rel=1e-6)
    assert p_value(fit, z) > expected


@pytest.mark.parametrize("clustered", [False, True])
def test_a_bundle_and_classes_take_the_least_p_value_times_their_number(clustered):
    x, y = draw("multinomial", rows=600)
    clusters = unequal_clusters(len(x), 200) if clustered else None
    fit, mu = fitted("multinomial", x, y, clusters=clusters), sm.MNLogit(y, x).fit(disp=0).predict()
    bundle, shared = candidates(x, y, 4), np.sum(mu * (1 - mu), axis=1)
    each = [
        [dense_rule(x, y == k, mu[:, k], z, clusters, shared=shared) for k in range(3)]
        for z in bundle
    ]
    assert p_value(fit, bundle[0]) == pytest.approx(3 * min(each[0]), rel=1e-2)
    assert p_value(fit, np.column_stack(bundle)) == pytest.approx(12 * np.min(each), rel=1e-2)


def test_a_rare_indicator_gets_its_binomial_tail():
    x, _ = draw("binomial", rows=1000)
    y = (np.arange(1000) < 30).astype(int)
    z = np.isin(np.arange(1000), [0, 1, 2, 3, 4, 500, 501]).astype(float)
    mu = sm.Logit(y, x).fit(disp=False).predict()
    exact = 2 * stats.binom.sf(4, 7, mu[z == 1].mean())
    assert p_value(fitted("binomial", x, y), z) == pytest.approx(exact, rel=1e-2)
    assert exact < 1e-5 < 1e-2 < dense_rule(x, y, mu, z)
    assert p_value(fitted("binomial", x, y, clusters=np.arange(1000) // 2), z) > 1e-2


def test_classical_is_the_t_test():
    x, y = draw("gaussian")
    for z in candidates(x, y):
        expected = sm.OLS(y, np.column_stack([x, z])).fit().pvalues[-1]
        assert p_value(fitted("gaussian", x, y), z, "classical") == pytest.approx(
            expected, rel=1e-6
        )


@pytest.mark.parametrize(("method", "covariance"), [("classical", None), ("sandwich", "HC0")])
def test_logistic_score_tests_match_statsmodels(method, covariance):
    x, y = draw("binomial")
    result = sm.GLM(y, x, sm.families.Binomial()).fit()
    for z in candidates(x, y):
        extended = sm.GLM(y, np.column_stack([x, z]), sm.families.Binomial())
        at = np.append(result.params, 0)
        scores, inverse = extended.score_obs(at), np.linalg.inv(-extended.hessian(at))
        variance = inverse @ scores.T @ scores @ inverse if covariance else inverse
        t = (inverse @ scores.sum(axis=0))[-1] / np.sqrt(variance[-1, -1])
        found = p_value(fitted("binomial", x, y), z, method)
        assert found == pytest.approx(2 * stats.norm.sf(abs(t)), rel=1e-2)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial"])
def test_the_screen_lets_through_what_the_test_would_accept(family):
    x, y = draw(family)
    fit = fitted(family, x, y)
    block = np.column_stack([*candidates(x, y, 30), x[:, 2] - 1])
    test = ScoreTest(fit)
    hopes, spanned = test.screen(block)
    assert spanned.tolist() == [False] * 30 + [True]
    assert all(
        min(test.classes * hopes[j], 1) <= p_value(fit, block[:, j]) * 1.001 for j in range(30)
    )
    assert_allclose(test.screen(sparse.csc_array(block))[0], hopes, rtol=1e-6)


def test_one_outlier_convinces_only_the_classical_test():
    rng = np.random.default_rng(0)
    z, y = rng.normal(size=(2, 10_000))
    z[0], y[0] = 100, 100
    fit = fitted("gaussian", np.ones((10_000, 1)), y)
    assert p_value(fit, z, "classical") < 1e-100
    assert p_value(fit, z) > 0.1


def test_one_cluster_is_one_piece_of_evidence():
    x, y = draw("gaussian")
    clusters = np.arange(len(x)) // 10
    z = (clusters == 0).astype(float)
    assert p_value(fitted("gaussian", x, y + 50 * z, clusters=clusters), z) > 0.1


@pytest.mark.parametrize("indicator", [False, True])
def test_a_near_copy_of_the_model_gets_no_credit_for_undoing_the_ridge(indicator):
    rng = np.random.default_rng(0)
    words = rng.integers(150, size=3000)[:, None] == np.arange(60)
    marked = words.any(axis=1)
    y = (rng.random(3000) < special.expit(6 * marked - 3)).astype(int)
    fit = fitted("binomial", np.column_stack([np.full(3000, 100), words]), y, ridge=1)
    z = marked | (rng.random(3000) < 0.02) if indicator else marked + rng.normal(0, 0.1, 3000)
    assert p_value(fit, z, "classical") < 1e-6
    assert p_value(fit, z) > 0.05


def test_an_exact_fit_leaves_no_evidence():
    x, _ = draw("gaussian")
    fit = fitted("gaussian", x, x @ [1e6, 2, -3, 0.1])
    assert p_value(fit, fit.residuals[:, 0] * 1e10 + x[:, 1] ** 2) > 0.1
