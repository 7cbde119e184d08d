"""The chain's dynamic programs against sums over every path of labels."""

from itertools import pairwise, product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special

from auction_core._stats.chain.inference import Lattice
from auction_core._stats.chain.loss import loss_and_gradients
from auction_core._tasks.tagging.tagset import Tagset

STATES = 3
BOUNDS = np.array([0, 4, 5, 7, 12])


@pytest.fixture(params=range(4))
def model(request):
    """Scores and transitions, in which state 2 neither starts a sentence nor follows state 0."""
    rng = np.random.default_rng(request.param)
    transitions = rng.normal(size=(STATES + 1, STATES + 1))
    transitions[[STATES, 0], 2] = -np.inf
    scores = rng.normal(0, 1 + request.param, (BOUNDS[-1], STATES))
    return scores.astype(np.float32), transitions


def every_path(scores, transitions):
    """The paths through one sentence, and their log probabilities."""
    paths = np.array(list(product(range(STATES), repeat=len(scores))))
    walks = np.pad(paths, [(0, 0), (1, 1)], constant_values=STATES)
    totals = scores.astype(float)[np.arange(len(scores)), paths].sum(axis=1)
    totals += transitions[walks[:, :-1], walks[:, 1:]].sum(axis=1)
    return paths, totals - special.logsumexp(totals)


def brute_loss(scores, transitions, states):
    loss = 0
    for start, stop in pairwise(BOUNDS):
        paths, logs = every_path(scores[start:stop], transitions)
        loss -= logs[(paths == states[start:stop]).all(axis=1)].item()
    return loss


def slopes(function, at):
    found = np.zeros(at.shape)
    for index in np.ndindex(at.shape):
        step = np.zeros(at.shape)
        step[index] = 1e-5
        found[index] = (function(at + step) - function(at - step)) / 2e-5
    return found


def test_viterbi_finds_the_most_probable_path(model):
    scores, transitions = model
    found = Lattice(transitions).viterbi(scores, BOUNDS)
    for start, stop in pairwise(BOUNDS):
        paths, logs = every_path(scores[start:stop], transitions)
        assert found[start:stop].tolist() == paths[logs.argmax()].tolist()


def test_the_loss_and_its_gradients(model):
    scores, transitions = model
    states = np.array([0, 1, 2, 2, 1, 1, 0, 1, 2, 0, 0, 1], np.int32)
    loss, by_score, by_step = loss_and_gradients(scores, BOUNDS, transitions, states)
    assert loss == pytest.approx(brute_loss(scores, transitions, states), rel=1e-5)
    assert_allclose(
        by_score, slopes(lambda s: brute_loss(s, transitions, states), scores), atol=1e-5
    )
    assert_allclose(
        by_step, slopes(lambda a: brute_loss(scores, a, states), transitions), atol=1e-5
    )


def test_the_probability_of_every_run_of_a_path(model):
    scores, transitions = model
    path = Lattice(transitions).viterbi(scores, BOUNDS)
    runs, expected = [], []
    for start, stop in pairwise(BOUNDS):
        paths, logs = every_path(scores[start:stop], transitions)
        agrees = paths == path[start:stop]
        for first, last in zip(*np.triu_indices(stop - start + 1, 1), strict=True):
            runs.append((start + first, start + last))
            expected.append(np.exp(logs[agrees[:, first:last].all(axis=1)]).sum())
    found = Lattice(transitions).run_probabilities(scores, BOUNDS, path, *np.array(runs).T.tolist())
    assert_allclose(found, expected, atol=1e-5)


def test_a_long_sentence_that_insists_on_an_illegal_path_stays_finite(model):
    _, transitions = model
    scores, bounds = np.tile(np.float32([[500, 0, 0], [0, 0, 500]]), (2000, 1)), np.array([0, 4000])
    path = Lattice(transitions).viterbi(scores, bounds)
    assert np.isfinite(transitions[path[:-1], path[1:]]).all()
    assert all(np.isfinite(x).all() for x in loss_and_gradients(scores, bounds, transitions, path))


def test_passing_over_forbidden_steps_changes_nothing_among_a_hundred_types():
    rng, legal = np.random.default_rng(0), Tagset(tuple(map(str, range(100))), True).legal()
    weights, scores = rng.normal(size=legal.shape), rng.normal(size=(BOUNDS[-1], len(legal) - 1))
    quick, whole = (Lattice(np.where(legal, weights, never)) for never in (-np.inf, -500))
    assert quick.viterbi(scores, BOUNDS).tolist() == whole.viterbi(scores, BOUNDS).tolist()
    assert_allclose(quick.marginals(scores, BOUNDS), whole.marginals(scores, BOUNDS), atol=1e-12)
