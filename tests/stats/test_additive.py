"""The penalised grids against dense linear algebra, and the saved forms against their sources."""

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.interpolate import RegularGridInterpolator

from auction_core._fitting.learners.boosting import _EarlyStop
from auction_core._fitting.learners.lightgbm_text import trees_from
from auction_core._recipes.shapes import Grid
from auction_core._stats.additive.formulas import FormulaBlock
from auction_core._stats.additive.grid import GridBlock, Side
from auction_core._stats.additive.joint import Additive
from auction_core._stats.additive.lbfgs import LBFGS
from auction_core._stats.additive.loss import Loss
from auction_core._stats.additive.prior import prior
from auction_core._stats.families.gaussian import Gaussian
from auction_core._stats.families.logistic import Binomial


def sample(sign=0, rows=200):
    rng = np.random.default_rng(0)
    u, v = rng.integers(0, 3, rows).astype(float), rng.uniform(0, 5, rows)
    y = np.sin(v) * u + 0.5 * rng.normal(size=rows)
    return [Side(u, 3, False), Side(v, 6, True, sign)], y[:, None]


def matrices(block):
    graded = tuple(side.graded for side in block.sides)
    bands = prior(block.sizes, graded, block.order).bands
    lower = sum(np.diag(bands[: len(bands) - d, d], -d) for d in range(bands.shape[1]))
    precision = block.penalty * (lower + np.tril(lower, -1).T)
    return block.dot(np.eye(len(block.values))), precision


def test_a_grid_interpolates_as_scipy_does():
    (u, v), _ = sample()
    values = np.random.default_rng(1).normal(size=(3, 6, 2))
    due = RegularGridInterpolator((range(3), range(6)), values)((u.places, v.places))
    found = Grid(parts=((1, 0),), values=(values,)).apply(v.places, u.places)
    np.testing.assert_allclose(found, due)
    np.testing.assert_allclose(GridBlock([u, v], 2).dot(values.reshape(18, 2)), due)


def test_the_evidence_is_the_gaussian_marginal_likelihood():
    sides, y = sample()
    block = GridBlock(sides, 1)
    block.solve(y, np.ones_like(y), 0.25, True)
    basis, precision = matrices(block)
    null = 0.25 * (np.eye(200) + 1e5)
    full = null + 0.25 * basis @ np.linalg.solve(precision, basis.T)
    due = np.diff([stats.multivariate_normal(cov=cov).logpdf(y[:, 0]) for cov in (null, full)])
    assert block.evidence == pytest.approx(due[0], abs=1e-3)


def test_a_constrained_grid_solves_its_quadratic_programme():
    sides, y = sample(sign=-1)
    block = GridBlock(sides, 1)
    values, constant = block.solve(y, np.ones_like(y), 0.25, False)
    basis, precision = matrices(block)

    def loss(p):
        return np.square(y[:, 0] - basis @ p[1:] - p[0]).sum() + p[1:] @ precision @ p[1:]

    falls = {"type": "ineq", "fun": lambda p: -np.diff(p[1:].reshape(3, 6)).ravel()}
    due = optimize.minimize(loss, np.zeros(19), constraints=falls, tol=1e-10).x
    np.testing.assert_allclose(np.append(constant, values), due, atol=1e-3)


def test_the_joint_fit_reaches_the_optimum_of_its_penalised_loss():
    sides, y = sample(rows=600)
    y, line = (y > 0).astype(float), sides[1].places[:, None]
    grids = {"pair": GridBlock(sides, 1), "one": GridBlock(sides[1:], 1)}
    formulas = FormulaBlock([line], [False], line, 1, 0.0)
    fit = Additive(Loss(Binomial(), y, np.ones(600)), formulas, grids)
    fit.sweep()
    fit.descend(100)
    (pair, first), (one, second) = map(matrices, grids.values())
    design = np.hstack([pair, one, line, np.ones_like(line)])

    def loss(p):
        scores, a, b = design @ p, p[:18], p[18:24]
        return (
            np.logaddexp(0, scores).sum() - y[:, 0] @ scores + (a @ first @ a + b @ second @ b) / 2
        )

    assert fit.objective == pytest.approx(optimize.minimize(loss, np.zeros(26)).fun, abs=0.02)


def test_rows_beyond_a_bound_do_not_dilute_the_dispersion():
    y, scores = np.array([[0.0, 0, 0, 2, 5], [-1, -2, -3, 3, 4]])[:, :, None]
    assert Loss(Gaussian(), y, np.ones(5), (0.0, 9.0)).dispersion(scores, 0.0, 0) == 1


def test_saved_trees_predict_as_lightgbm_does():
    import lightgbm

    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=2000), rng.integers(0, 40, 2000)])
    y = (x[:, 0] > 0) * 1 + (x[:, 1] % 3 == 0)
    options = {"objective": "multiclass", "num_class": 4, "verbose": -1, "min_data_per_group": 5}
    booster = lightgbm.train(options, lightgbm.Dataset(x, y, categorical_feature=[1]), 5)
    trees = trees_from(booster.model_to_string(), 4, 50, (0, 0), np.zeros(2))
    x[:5, 1] = 45
    assert (trees.sets >= 0).any()
    np.testing.assert_allclose(trees.apply(*x.T), booster.predict(x, raw_score=True))
    with pytest.raises(ValueError, match="do not describe trees"):
        trees.model_copy(update={"left": trees.left * 0}).apply(*x.T)


def test_an_ill_conditioned_quadratic_is_solved_in_as_many_steps_as_it_has_unknowns():
    """Conjugate gradients lose this to rounding, and with it the agreement of fits in parts."""
    rng = np.random.default_rng(0)
    curvature, best = np.geomspace(1, 1e5, 30), rng.normal(size=30)
    values, history = np.zeros(30), LBFGS()
    for _ in range(30):
        slope = curvature * (best - values)
        way = history.direction(slope, slope, values)
        values = values + way * (slope @ way) / (way @ (curvature * way))
    np.testing.assert_allclose(values, best, atol=1e-6)


def test_the_oldest_steps_are_forgotten_first(monkeypatch):
    monkeypatch.setattr("auction_core._stats.additive.lbfgs._MOST_STEPS", 3)
    rng = np.random.default_rng(0)
    points, curvature = rng.normal(size=(9, 6)), np.geomspace(1, 10, 6)

    def last_direction(points):
        history = LBFGS()
        return [history.direction(-curvature * x, -x, x) for x in points][-1]

    np.testing.assert_allclose(last_direction(points), last_direction(points[-4:]))


@pytest.mark.parametrize(
    ("best", "rounds", "last"), [(0, 1000, 5), (40, 1000, 55), (400, 1000, 430), (40, 45, 44)]
)
def test_boosting_waits_longer_for_a_better_round_the_later_its_best_came(best, rounds, last):
    callback = pytest.importorskip("lightgbm.callback")
    stop = _EarlyStop(0.1)
    with pytest.raises(callback.EarlyStopException) as ended:
        for turn in range(rounds):
            losses = [("aside", "loss", abs(turn - best), False)]
            stop(callback.CallbackEnv(None, {}, turn, 0, rounds, losses))
    assert (ended.value.best_iteration, turn) == (best, last)
