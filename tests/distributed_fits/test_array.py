"""A PartitionedArray gives what NumPy gives on the same rows, however they are cut and stored."""

import numpy as np
import pytest
from scipy import stats

from auction_core._distributed.array import PartitionedArray, applied
from auction_core._distributed.cache import _Store
from auction_core._distributed.pool import Pool
from auction_core._distributed.program import beside
from auction_core._distributed.spool import INDEX, Spool
from auction_core._fitting.units import FoldAssigner

ROWS = 50


@pytest.fixture(params=[1e12, 1], ids=["in memory", "spilt"])
def held(request, tmp_path):
    rng = np.random.default_rng(0)
    x, w = rng.normal(size=(ROWS, 3)), rng.random(ROWS)
    spool, owners = Spool(tmp_path), rng.integers(4, size=ROWS)
    for part in range(4):
        rows = np.flatnonzero(owners == part)
        spool.add({INDEX: rows, "x": x[rows], "w": w[rows]})
    with Pool(spool, memory=request.param) as pool:
        yield pool, x, w


def written(x, w):
    x = x * 2
    x -= 1
    x[w > 0.5] = 0
    return x


SUMS = {
    "a weighted gram": lambda x, w: x.T @ (x * w[:, None]),
    "means and variances": lambda x, w: x.mean(axis=0) + x.var(axis=0) + w.var(),
    "a softmax": lambda x, w: np.exp(x - x.max(axis=1, keepdims=True)).sum(axis=1) @ w,
    "a mask that empties most parts": lambda x, w: x[w == w.max()].min(axis=0),
    "the length under a mask": lambda x, w: len(x[w > 0.3, 0]),
    "writes": lambda x, w: written(x, w).sum(axis=0),
    "rows across": lambda x, w: np.einsum("ij,ij->", np.stack([w, w * w]), x.T[:2]),
    "chosen rows": lambda x, w: (x + 1)[np.array([49, 3, 3, 17])],
}


@pytest.mark.parametrize("work", SUMS.values(), ids=SUMS)
def test_it_agrees_with_numpy(held, work):
    pool, x, w = held
    np.testing.assert_allclose(work(pool.column("x"), pool.column("w")), work(x, w))


@pytest.mark.parametrize("work", [np.cumsum, np.asarray, list, lambda w: w[1:], np.sort])
def test_what_needs_the_rows_together_is_refused(held, work):
    with pytest.raises(TypeError, match="rows that lie in parts"):
        work(held[0].column("w"))


def counted(values):
    counted.rows += len(values) * bool(values.any())
    return values + 1


def test_a_long_run_of_updates_does_each_about_once(held):
    pool, _, w = held
    values, counted.rows = pool.column("w"), 0
    for _ in range(30):
        values = applied(counted, (values,))
        total = values.sum()
    assert total == pytest.approx(w.sum() + 30 * ROWS)
    assert counted.rows <= 2 * 30 * ROWS


def test_an_argument_is_taken_as_it_was(held):
    pool, x, _ = held
    weights = np.ones(3)
    scores = pool.column("x") @ weights
    weights[:] = 0
    assert scores.sum() == pytest.approx(x.sum())


def test_a_block_is_widened_without_harm_to_the_narrower_one(held):
    pool, x, w = held
    block, weights = np.stack(list(pool.column("x").T)).T, pool.column("w")
    blocks = [block]
    for power in (1, 2, 3):
        blocks.append(applied(beside, (blocks[-1], weights[:, None] ** power)))
        assert (blocks[-1] * 1).sum()
    sideways = applied(beside, (blocks[1], -weights[:, None]))
    assert isinstance(sideways, PartitionedArray)
    expected = np.column_stack([x, w, w**2, w**3]).sum(axis=0)
    np.testing.assert_allclose((sideways * 1).sum(axis=0), [*expected[:4], -w.sum()])
    for each in blocks:
        np.testing.assert_allclose(each.sum(axis=0), expected[: each.shape[1]])


def test_a_full_shelf_writes_its_oldest_values_and_keeps_the_newest(tmp_path):
    store = _Store(tmp_path / "0-")
    for number in range(4):
        store.put(number, np.full(100, float(number)))
        store.spill(1600, rows=100)
    assert [np.fromfile(path)[0] for path in sorted(tmp_path.iterdir())] == [0, 1]
    assert [store.get(number)[0] for number in range(4)] == [0, 1, 2, 3]


def test_hashed_folds_are_even_and_those_of_two_dealers_are_independent():
    units = np.arange(1_000_000)
    first, second = (
        FoldAssigner(len(units), 5, np.random.default_rng(k)).folds(units) for k in (0, 1)
    )
    for pairs in (5 * first + second, 5 * first[1:] + first[:-1]):
        assert stats.chisquare(np.bincount(pairs, minlength=25)).pvalue > 0.001
