"""Each classifier on a case that can be worked on paper, and some against another library."""

import math

import numpy as np
import pytest
from scipy import optimize, sparse, special, stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC
from stats.samples import FAMILIES

from auction_core._stats.blend import fit_blend
from auction_core._stats.designs import Stored
from featurizers.documents._margin import fit_margins
from featurizers.documents.classifiers import Centroid, NaiveBayes, Perceptron, RidgeScorer, Svm
from featurizers.documents.gaussian import Fisher, GaussianClassifier
from featurizers.documents.nearest import Nearest


def rows(values):
    return sparse.csr_array(np.array(values, np.float32))


def scores(kind, x, y, later, **options):
    fitted = kind(group="any", **options).fit(rows(x), np.array(y), np.ones(len(y)))
    return fitted.apply(rows(later))


def margins(*arguments, **options):
    return np.diff(scores(*arguments, **options))[:, 0]


def clouds(classes=3):
    rng = np.random.default_rng(0)
    y = np.arange(90) % classes
    return (rng.normal(size=(90, 4)) + np.eye(4)[y]).astype(np.float32), y


def test_centroid():
    # The centroids point along (3, 4) and (0, 1).
    found = scores(Centroid, [[2, 4], [4, 4], [0, 7]], [0, 0, 1], [[1, 0], [0, 1]])
    np.testing.assert_allclose(found, [[0.6, 0], [0.8, 1]], atol=1e-6)


@pytest.mark.parametrize("threshold", [0.5, 0.7])
def test_thresholded_regression(threshold):
    # Least squares gives -0.1 + 0.4 x.
    x, options = [[0], [1], [2], [3]], {"ridge": 1e-9, "threshold": threshold}
    found = margins(RidgeScorer, x, [0, 0, 1, 1], [[1], [1.75]], **options)
    assert found == pytest.approx([0.3 - threshold, 0.6 - threshold], abs=1e-5)


def test_ridge_regression_on_a_number():
    # The slope is Sxy / (Sxx + ridge) = 4 / (2 + 2), through the means (1, 3).
    found = scores(RidgeScorer, [[0], [1], [2]], [1.0, 3.0, 5.0], [[4]], ridge=2)
    assert found[0] == pytest.approx([6])


def test_fisher():
    # Each class has covariance diag(1, 4), and the means differ by (2, 2): w = (2, 1/2).
    cloud = np.array([[1, 2], [1, -2], [-1, 2], [-1, -2]])
    x, y = np.vstack([cloud, cloud + 2]), [0] * 4 + [1] * 4
    found = margins(Fisher, x, y, [[1, 1], [2, 1], [1, 2]], shrinkage=0)
    assert found == pytest.approx([0, 2, 0.5], abs=1e-5)


def test_fisher_agrees_with_scikit_learn():
    x, y = clouds()
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(x, y).predict_proba(x)
    found = special.softmax(scores(Fisher, x, y, x, shrinkage=0), axis=1)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_perceptron():
    # Row 1 is a mistake: w = (2, 0), b = 1. So is row 2: w = (1, -1), b = 0. So is row 2 again:
    # w = (0, -2), b = -1. Then row 1: (2, -2), 0; and row 2: (1, -3), -1, which gets both right.
    found = margins(Perceptron, [[2, 0], [1, 1]], [1, 0], [[0, 0], [1, 0], [0, 1]], shuffle=False)
    assert found == pytest.approx([-1, 0, -4])


def test_gaussian():
    # Class 0 is N(0, 1) with prior 1/3, and class 1 is N(0, 4): only their spreads differ.
    x, y = [[-1], [1], [-2], [2], [-2], [2]], [0, 0, 1, 1, 1, 1]
    found = scores(GaussianClassifier, x, y, [[3]], shrinkage=0)[0]
    expected = np.log([1 / 3, 2 / 3]) + stats.norm.logpdf(3, scale=[1, 2])
    assert found == pytest.approx(expected, abs=1e-5)


def test_nearest():
    # The cosines are 1 and 0 to the first class's rows, and 0.6 to the second's.
    found = margins(Nearest, [[2, 0], [0, 1], [3, 4]], [0, 0, 1], [[5, 0]], sharpness=2)
    assert found == pytest.approx([1.2 - math.log(math.exp(2) + 1)], abs=1e-3)


def test_naive_bayes():
    # With one added to each count, the words have chances (4/5, 1/5) and (1/3, 2/3).
    found = margins(NaiveBayes, [[2, 0], [1, 0], [0, 1]], [0, 0, 1], [[1, 2]])
    odds = (1 / 3 * 1 / 3 * (2 / 3) ** 2) / (2 / 3 * 4 / 5 * (1 / 5) ** 2)
    assert found == pytest.approx([math.log(odds)], abs=1e-5)


def test_svm():
    # By symmetry b = 0, and w^2 / 2 + 2 (1 - w)^2 is least at w = 4/5.
    found = margins(Svm, [[-1], [1]], [0, 1], [[0], [1]], tolerance=1e-6)
    assert found == pytest.approx([0, 0.8], abs=1e-4)


def test_svm_agrees_with_liblinear():
    x, y = clouds()
    expected = LinearSVC(C=0.1, tol=1e-8).fit(x, y).decision_function(x)
    np.testing.assert_allclose(scores(Svm, x, y, x, cost=0.1, tolerance=1e-6), expected, atol=1e-3)


def test_a_variance_for_each_class_is_a_rescaling_of_the_columns():
    x, y = clouds()
    variances = np.random.default_rng(1).uniform(0.2, 2, (4, 3))
    signs = 2 * np.eye(3)[y] - 1
    weights, intercept = fit_margins(rows(x), signs, np.full(90, 0.1), variances, 1e-6)
    for k in range(3):
        scaled = x * np.sqrt(variances[:, k])
        expected = LinearSVC(C=0.1, tol=1e-8).fit(scaled, y == k).decision_function(scaled)
        np.testing.assert_allclose(x @ weights[:, k] + intercept[k], expected, atol=1e-3)


def test_blend_minimises_its_stated_objective():
    x, y = clouds()
    opinion, block = x[:, :3].astype(float), x[:, 3:].astype(float)
    spread = (opinion - opinion.mean(axis=1, keepdims=True)).std()

    def objective(point):
        share, intercept, weights = point[0], point[1:4], point[4:]
        logs = special.log_softmax(share * opinion + intercept + block * weights, axis=1)
        penalty = (share * spread - 1) ** 2 + intercept @ intercept + 3 * weights @ weights
        return penalty / 2 - logs[np.arange(90), y].sum()

    blend = fit_blend(
        FAMILIES["multinomial"], np.eye(3)[y], np.ones(90), [opinion], [Stored(block)], ridge=3
    )
    found = np.concatenate([blend.shares, blend.intercept, blend.weights[0][0]])
    np.testing.assert_allclose(found, optimize.minimize(objective, np.zeros(7)).x, atol=5e-3)


def test_with_many_rows_a_blend_is_a_logistic_regression():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(5000, 2)) * [1, 10]
    y = rng.random(5000) < special.expit(x @ [1.5, 0.05] - 0.5)
    opinions = [x[:, :1], x[:, 1:]]
    blend = fit_blend(FAMILIES["binomial"], y[:, None] * 1.0, np.ones(5000), opinions, [], ridge=1)
    peer = LogisticRegression(C=1e6).fit(x, y)
    assert [*blend.shares, *blend.intercept] == pytest.approx(
        [*peer.coef_[0], *peer.intercept_], rel=0.02
    )


def test_each_group_gets_the_penalty_that_its_evidence_calls_for():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 80))
    truth = np.append(rng.normal(0, 0.3, 40), np.zeros(40))
    problem = FAMILIES["gaussian"], (x @ truth + rng.normal(size=400))[:, None], np.ones(400), []
    chosen, fixed = (
        fit_blend(*problem, [Stored(x)], ridge=ridge).weights[0][:, 0]
        for ridge in (np.repeat([0, 1], 40), 4)
    )
    assert np.std(chosen[:40]) == pytest.approx(np.std(fixed[:40]), rel=0.05)
    assert np.std(chosen[40:]) < 0.9 * np.std(fixed[40:])
