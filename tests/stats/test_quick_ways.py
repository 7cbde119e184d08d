"""Each compiled or rough way to a number, beside the plain one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, special
from stats.samples import FAMILIES, draw, fitted

from auction_core._stats import class_curvature
from auction_core._stats.additive import passes
from auction_core._stats.additive.grid import GridBlock, Side
from auction_core._stats.regression import Regression
from auction_core._stats.score_test import ScoreTest


def test_the_compiled_logistic_losses_are_scipys():
    rng = np.random.default_rng(0)
    scores = np.append(rng.uniform(-25, 25, 600), [0, -25, 25])[:, None]
    y = rng.integers(2, size=scores.shape).astype(float)
    losses, residuals = FAMILIES["binomial"].evaluate(scores, y)
    assert_allclose(losses, -special.log_expit((2 * y - 1) * scores)[:, 0], rtol=1e-12)
    assert_allclose(residuals, y - special.expit(scores), rtol=0, atol=1e-13)
    scores, y = rng.uniform(-12, 12, (600, 5)) + 1e3, np.eye(5)[rng.integers(5, size=600)]
    losses, residuals = FAMILIES["multinomial"].evaluate(scores, y)
    assert_allclose(losses, -(special.log_softmax(scores, axis=1) * y).sum(axis=1), atol=1e-12)
    assert_allclose(residuals, y - special.softmax(scores, axis=1), rtol=0, atol=1e-13)


@pytest.mark.parametrize("wild", [np.nan, np.inf, -np.inf])
def test_a_wild_step_never_seems_to_lower_the_loss(wild):
    scores, y = np.array([[wild]]), np.array([[float(wild < 0)]])
    assert not FAMILIES["binomial"].evaluate(scores, y)[0] < 1e300
    scores, y = np.array([[0, wild, 1]]), np.eye(3)[[int(wild < 0)]]
    assert not FAMILIES["multinomial"].evaluate(scores, y)[0] < 1e300


@pytest.mark.parametrize("family", FAMILIES)
def test_the_sieve_agrees_with_the_screen_and_hands_back_what_it_cannot_judge(family):
    x, response = draw(family, rows=2_500)
    test, rng = ScoreTest(fitted(family, x, response, ridge=0.1)), np.random.default_rng(1)
    noise = rng.normal(size=(len(x), 60))
    clear = (noise + x[:, 1:2] * rng.normal(size=60) + 0.04 * response[:, None]) * 1e40
    unclear = [x[:, 1], x[:, 2] + 1e-4 * noise[:, 0], 0.1 * x[:, 0], noise[:, 0] * np.nan]
    blocks = [*(column[:, None] for column in [*clear.T, *unclear]), sparse.csc_array(x[:, :1]), x]
    found = {}
    rest = test.sift(
        (([at], block) for at, block in enumerate(blocks)),
        lambda positions, hopes, _: found.update(zip(positions, hopes, strict=True)),
    )
    assert sorted(at for (at,), _ in rest) == list(range(60, 66))
    exact = test.screen(clear - clear.mean(axis=0))[0]
    assert_allclose([found[at] for at in range(60)], exact, rtol=1e-3)


def test_with_every_row_counted_the_steps_are_newtons(monkeypatch):
    monkeypatch.setattr(class_curvature, "_FAINT", 0)
    rng = np.random.default_rng(0)
    x, opinion, weights = rng.normal(size=(50, 3)), rng.normal(size=(50, 4)), rng.uniform(size=50)
    chances = special.softmax(rng.normal(size=(50, 4)), axis=1)
    hessian = np.diag(np.append(np.full(12, 0.1), 0))
    for row, view, p, weight in zip(x, opinion, chances, weights, strict=True):
        moves = np.vstack([np.kron(row[:, None], np.eye(4)), view])
        hessian += weight * moves @ (np.diag(p) - np.outer(p, p)) @ moves.T
    step = rng.normal(size=(3, 4))
    step = np.append(step - step.mean(axis=1, keepdims=True), 0.7)
    steps = class_curvature.newton_steps(x, [opinion], chances, weights, 0.1 * np.eye(3))
    assert_allclose(steps(hessian @ step), step, atol=1e-4)


def test_newton_steps_end_where_rough_ones_do(monkeypatch):
    x, response = draw("multinomial")
    exact = fitted("multinomial", x, response, ridge=0.1)
    monkeypatch.setattr(Regression, "_affords_hessian", lambda _: False)
    assert_allclose(exact.scores, fitted("multinomial", x, response, ridge=0.1).scores, atol=1e-3)


def test_many_scores_are_gathered_and_scattered_as_each_would_be():
    rng = np.random.default_rng(0)
    sides = [Side(rng.integers(3, size=90) * 1.0, 3, False), Side(rng.uniform(0, 4, 90), 5, True)]
    block, values, rows = GridBlock(sides, 9), rng.normal(size=(15, 9)), rng.normal(size=(90, 9))
    matrix = np.column_stack([block.dot(unit[:, None]) for unit in np.eye(15)])
    assert_allclose(block.dot(values), matrix @ values)
    assert_allclose(passes.scatter([block.basis], rows, [15])[0], matrix.T @ rows)
