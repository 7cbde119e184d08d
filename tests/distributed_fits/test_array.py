"""A PartitionedArray gives what NumPy gives on the same rows, however they are cut and stored."""

import time

import numpy as np
import pytest
from distributed_fits.cutting import pool_of
from scipy import stats

from auction_core._distributed import context
from auction_core._distributed.array import applied
from auction_core._distributed.parcel import Parcel
from auction_core._distributed.partition import INDEX
from auction_core._distributed.store import Store
from auction_core._fitting.units import FoldAssigner

ROWS = 50


@pytest.fixture(scope="module", params=[1e9, 0], ids=["in memory", "spilt"])
def held(request):
    rng = np.random.default_rng(0)
    x, w = rng.normal(size=(ROWS, 3)), rng.random(ROWS)
    owners = rng.integers(4, size=ROWS)
    parts = (np.flatnonzero(owners == part) for part in range(4))
    with pytest.MonkeyPatch.context() as patch, context.ComputeContext() as place:
        patch.setattr(context, "_LEAST_HELD_BYTES", request.param)
        patch.setattr(context, "free_bytes", lambda: 0)
        yield pool_of(place, ({INDEX: rows, "x": x[rows], "w": w[rows]} for rows in parts)), x, w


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


def test_a_value_is_freed_with_its_last_name(held):
    pool, _, w = held
    scheduler = pool.tasks.client.cluster.scheduler

    def in_memory():
        return {key for key, task in scheduler.tasks.copy().items() if task.state == "memory"}

    values = pool.column("w") + 1
    assert (values * 2).sum() == pytest.approx(2 * (w + 1).sum())
    keys = {future.key for future in values.node.held.futures}
    assert len(keys) == 4 and keys <= in_memory()
    del values
    deadline = time.monotonic() + 30
    while keys & in_memory():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_full_store_writes_each_of_its_oldest_values_once(tmp_path):
    store = Store(tmp_path, 2500)
    for number in range(4):
        store["value", number] = Parcel.of(["odd", np.full(101, float(number))])
    files = sorted(tmp_path.rglob("*#*"))
    assert list(store.slow) == [("value", 0), ("value", 1)] and len(files) == 2
    for number in [*range(4), *range(4)]:
        _, values = store["value", number].opened()
        assert values.tolist() == [number] * 101 and values.flags.aligned
    assert sorted(tmp_path.rglob("*#*")) == files


def test_a_parcel_that_arrives_at_an_odd_address_is_aligned():
    head, memory = Parcel.of(np.arange(9.0)).frames
    values = Parcel([head, memoryview(bytearray(b"." + memory.tobytes()))[1:]]).opened()
    assert values.flags.aligned and values.tolist() == list(range(9))


def test_hashed_folds_are_even_and_those_of_two_dealers_are_independent():
    units = np.arange(1_000_000)
    first, second = (
        FoldAssigner(len(units), 5, np.random.default_rng(k)).folds(units) for k in (0, 1)
    )
    for pairs in (5 * first + second, 5 * first[1:] + first[:-1]):
        assert stats.chisquare(np.bincount(pairs, minlength=25)).pvalue > 0.001
