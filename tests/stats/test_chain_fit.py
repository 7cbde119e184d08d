import numpy as np
import pytest
from scipy import optimize, sparse

from auction_core._stats.batches import Batches
from auction_core._stats.chain import loss_and_gradients
from auction_core._stats.chain_fit import Sentences, Weights, fit_chain
from auction_core._stats.chain_prior import Prior

ROWS, STATES = 3000, 3
BOUNDS = np.arange(0, ROWS + 1, 10)
KINSHIP = np.array([[1, 0, 0], [0, 1, 0.5], [0, 0.5, 1]])
GROUPS = np.repeat([0, 1, 2, 3], [1, 10, 40, 40])


@pytest.fixture(scope="module")
def world():
    """A rare mark that decides the state, dense noise, words that matter, and words that do not."""
    rng = np.random.default_rng(0)
    mark, words = rng.random(ROWS) < 0.03, rng.integers(40, size=(2, ROWS))
    scores = 2 * rng.normal(size=(40, STATES))[words[0]] + np.outer(mark, [0, 0, 20])
    states = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1).astype(np.int32)
    tables = mark[:, None] - mark.mean(), rng.normal(size=(ROWS, 10))
    thin = sparse.csr_array(np.hstack(np.eye(40, dtype=np.float32)[words]))
    blocks = [(table.astype(np.float32), np.arange(ROWS)) for table in tables]
    return Batches(blocks, thin, steady=1), np.hstack([*tables, thin.toarray()]), states


def fitted(world, start=None, epochs=10, held_out=300, states=None):
    batches, _, truth = world
    sentences = Sentences(
        states=truth if states is None else states,
        bounds=BOUNDS,
        legal=np.ones((STATES + 1, STATES + 1), bool),
        kinship=KINSHIP,
        costs=np.zeros((STATES, STATES), np.float32),
        held_out=np.arange(ROWS) < held_out,
    )
    start = start or Weights(np.zeros((91, STATES)), np.zeros(STATES), np.zeros((4, 4)))
    prior, rng = Prior(batches, GROUPS, 1.0), np.random.default_rng(0)
    return *fit_chain(batches, sentences, prior, start, epochs=epochs, dropout=0, rng=rng), prior


def test_the_fit_reaches_the_optimum_that_a_batch_solver_finds(world):
    _, x, states = world
    weights, _, prior = fitted(world)

    def objective(flat):
        columns, intercept, steps = np.split(flat, [91 * STATES, 92 * STATES])
        columns = columns.reshape(91, STATES)
        scores = (x @ columns + intercept).astype(np.float32)
        loss, slope, by_step = loss_and_gradients(scores, BOUNDS, steps.reshape(4, 4), states)
        pull = prior.penalties[:, None] * columns @ np.linalg.inv(KINSHIP)
        gradient = np.r_[(x.T @ slope + pull).ravel(), slope.sum(axis=0), by_step.ravel()]
        return loss + (pull * columns).sum() / 2, gradient

    found = np.r_[weights.columns.ravel(), weights.intercept, weights.transitions.ravel()]
    best = optimize.minimize(objective, 0 * found, jac=True, method="L-BFGS-B")
    assert objective(found)[0] == pytest.approx(best.fun, rel=5e-3)
    assert weights.columns[0, 2] - weights.columns[0, 0] > 8


def test_groups_that_matter_get_lighter_penalties_than_noise(world):
    mark, dense_noise, words, noise_words = fitted(world)[2].ratios
    assert min(mark, words) > 10 * max(dense_noise, noise_words)


def test_the_trial_has_not_seen_the_labels_of_its_sentences(world):
    states = world[2]
    others = np.r_[(states[:300] + 1) % STATES, states[300:]].astype(np.int32)
    (one, trial, _), (two, twin, _) = (fitted(world, epochs=2, states=s) for s in (states, others))
    assert trial.rows.tolist() == list(range(300))
    np.testing.assert_array_equal(trial.scores, twin.scores)
    assert np.abs(one.columns - two.columns).max() > 0.1
