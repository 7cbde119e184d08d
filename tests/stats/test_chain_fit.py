import numpy as np
import pytest
from scipy import optimize, sparse

from auction_core._distributed.holders import InMemory
from auction_core._stats.chain.batches import SentenceColumns
from auction_core._stats.chain.fit import Sentences, Weights, fit_chain
from auction_core._stats.chain.loss import loss_and_gradients
from auction_core._stats.chain.prior import GroupPrior
from auction_core._stats.columns import BlockColumns, Scaling

ROWS, STATES, HELD_OUT = 3000, 3, 300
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
    return BlockColumns(blocks, thin, np.arange(80, dtype=np.int32)), states


def parts_of(columns, states, count):
    legal = np.ones((STATES + 1, STATES + 1), bool)
    for rows in np.split(np.arange(ROWS), count):
        blocks = [(table, codes[rows]) for table, codes in columns.blocks]
        own = BlockColumns(blocks, columns.indicators[rows], columns.used)
        yield SentenceColumns.of(
            own, states[rows], BOUNDS[len(rows) >= BOUNDS], rows < HELD_OUT, legal
        )


def fitted(world, epochs=10, states=None, count=1):
    parts = InMemory(parts_of(world[0], world[1] if states is None else states, count))
    scaling = Scaling.of(parts.each, [1, 10], 80)
    sentences = Sentences(
        parts=parts,
        scaling=scaling,
        steady=1,
        kinship=KINSHIP,
        costs=np.zeros((STATES, STATES), np.float32),
    )
    start = Weights(np.zeros((91, STATES)), np.zeros(STATES), np.zeros((4, 4)))
    prior, rng = GroupPrior(scaling, GROUPS, 1.0), np.random.default_rng(0)
    return *fit_chain(sentences, prior, start, epochs=epochs, dropout=0, rng=rng), prior


@pytest.mark.parametrize("count", [1, 3])
def test_the_fit_reaches_the_optimum_that_a_batch_solver_finds(world, count):
    columns, states = world
    thick, thin = Scaling.of(columns.each, [1, 10], 80).applied(columns)
    x = np.hstack([thick, thin.toarray()], dtype=float)
    weights, _, prior = fitted(world, count=count)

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
    states = world[1]
    others = np.r_[(states[:300] + 1) % STATES, states[300:]].astype(np.int32)
    (one, trial, _), (two, twin, _) = (fitted(world, epochs=2, states=s) for s in (states, others))
    assert trial.states.tolist() == states[:HELD_OUT].tolist()
    np.testing.assert_array_equal(trial.scores, twin.scores)
    assert np.abs(one.columns - two.columns).max() > 0.1
