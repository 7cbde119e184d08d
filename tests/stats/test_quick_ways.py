"""Each compiled or rough way to a number, beside the plain one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, special
from stats.samples import FAMILIES, draw, fitted

from auction_core._fitting.findings import controls, terms
from auction_core._fitting.findings.expansions import Candidate, expand
from auction_core._stats import class_curvature, dense_ridge, skew
from auction_core._stats.additive import passes
from auction_core._stats.additive.grid import GridBlock, Side
from auction_core._stats.lattice import lattice_of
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


@pytest.mark.parametrize("rows", [8, 20, 90])
def test_the_dense_ridge_has_the_penalty_of_least_error_on_rows_left_out(rows):
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.normal(size=(rows, 11)), np.arange(rows) < 3, np.ones(rows)])
    y, weights = x[:, :2] + rng.normal(size=(rows, 2)), rng.uniform(0.5, 2, rows)
    centred = x[:, :-1] - np.average(x[:, :-1], 0, weights)
    scale = np.append(np.average(centred[:, :-1] ** 2, 0, weights) ** 0.5, 0.5)
    z = np.column_stack([centred / scale, np.ones(rows)])
    trace = weights @ np.square(z[:, :-1]).sum(axis=1)

    def fit(penalty, kept):
        gram = z.T * weights * kept @ z + np.diag([penalty * trace] * 12 + [0])
        return np.linalg.solve(gram, z.T * weights * kept @ y)

    def error(penalty):
        misses = [y[at] - z[at] @ fit(penalty, np.arange(rows) != at) for at in range(rows)]
        return weights @ np.square(misses).sum(axis=1)

    expected = fit(min(dense_ridge._PENALTIES, key=error), 1)[:-1] / scale[:, None]
    found = dense_ridge.ridge_slopes(x, y, weights)
    assert_allclose(found, np.vstack([expected, [0, 0]]), atol=1e-8)


@pytest.mark.parametrize("count", [1, 2, 5])
def test_terms_are_combined_as_by_a_product_however_many_are_added(count):
    rng = np.random.default_rng(0)
    columns = [Candidate(name=name, aspects=expand(rng.normal(size=700))) for name in "abc"]
    found = terms.Terms(columns, slice(None))
    first, pairs = found.values.copy(), [(a, b) for a in range(15) for b in range(15, 30)]
    found.add(pairs, [terms.Step(0, 0.5)])
    values = np.vstack([first, *(first[a] * first[b] for a, b in pairs), first[0] > 0.5])
    weights = rng.normal(size=(count, len(values))) * (np.arange(len(values)) % 3 > 0)
    assert_allclose(found.times(weights), weights @ values, atol=1e-10)


def test_forward_selection_takes_the_best_partial_correlation_each_time():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 12)) @ rng.normal(size=(12, 12))
    whole, back, chosen = np.corrcoef(x.T), rng.normal(size=(2, 12)) / 5, []
    left, free = whole, np.arange(12) < 10
    for _ in range(4):
        sizes = left.diagonal() + 1e-12
        chosen.append(at := (free * (left[10:] ** 2 / sizes[10:, None] / sizes)).max(0).argmax())
        left = left - np.outer(left[at], left[at]) / left[at, at]
    given = whole - back.T @ back, back, free, np.array([10, 11])
    assert controls.forward(*given, np.full((2, 12), 1e-9), 4).tolist() == chosen
    assert not len(controls.forward(*given, np.ones((2, 12)), 4))


def test_the_sums_of_a_local_skew_are_numpys():
    rng = np.random.default_rng(0)
    r, errors, weights = rng.normal(size=(3, 101))
    columns = np.array([np.ones(101), r, abs(r)])
    gram, sums = skew._spread_sums(r, errors, 0.3)
    assert_allclose(gram, columns @ columns.T)
    assert_allclose(sums, columns @ abs(errors - 0.3 * r))
    spread = np.maximum((lines := np.array([0.2, 0.5, 0.4])) @ columns, skew._LEAST_SPREAD)
    z, w = (errors - 0.3 * r) / (2 * spread), spread * r * weights
    of_w = w**2, w.clip(0) ** 3, (-w).clip(0) ** 3, w**4, w**6
    expected = z**2, z**3, *of_w, (w * z) ** 2, (w * z) ** 3, np.sign(w * z) * w**2
    assert_allclose(skew._moments(r, errors, weights, 0.3, lines, 2.0), np.sum(expected, axis=1))


def test_a_lattice_is_shared_only_by_equal_places():
    places = np.arange(12).reshape(6, 2)
    assert lattice_of(places) is lattice_of(places.copy())
    assert lattice_of(places) is not lattice_of(places.reshape(12, 1))
