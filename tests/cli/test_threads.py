import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from distributed_fits.cutting import fit, generated
from joblib import Parallel, delayed
from threadpoolctl import threadpool_info, threadpool_limits

from auction_core import Auction, Featurizer, Transform, usable_cores
from auction_core._runtime import threads


def test_the_threads_setting_holds_while_fitting():
    seen = []

    class Looks(Featurizer):
        kind = "test.looks"

        def features(self, view):
            seen.extend(pool["num_threads"] for pool in threadpool_info())
            return []

    config = {"task": "table", "auction": {"threads": 1}, "features": {"a": {"use": Looks.kind}}}
    Auction(config, plugins=[Looks]).fit({"x": np.arange(9.0), "y": np.arange(9.0) ** 2})
    assert set(seen) == {1}


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
@pytest.mark.parametrize(
    ("preset", "family", "rows", "run"),
    [
        ("table", "gaussian", 17_000, None),
        ("table", "multinomial", 1_500, 400),
        ("table-boosted", "gaussian", 600, 200),
    ],
)
def test_the_number_of_threads_changes_no_bit_of_a_ledger(monkeypatch, preset, family, rows, run):
    """BLAS shares out only long sums, so one table has to be long."""
    monkeypatch.setattr(threads, "_RUN", run or threads._RUN)
    frame, models, started = generated(family, rows), [], []
    start = threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda t: started.append(t.name) or start(t))
    for count in (1, 3):
        started.clear()
        with threadpool_limits(count):
            models.append(fit(frame, preset, auction__threads=count))
        assert any("ThreadPoolExecutor" in name for name in started) == (count > 1)
    one, three = models
    assert any("curve" in name for name in one.terms)
    assert one.ledger.equals(three.ledger)
    predict = "predict" if family == "gaussian" else "predict_proba"
    assert np.array_equal(getattr(one, predict)(frame), getattr(three, predict)(frame))


def test_fits_that_overlap_leave_blas_as_it_was():
    def counts():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2):
        first, second = threads._BLAS.held_to(1), threads._BLAS.held_to(1)
        assert (first.__enter__(), second.__enter__()) == (2, 2)
        first.__exit__(None, None, None)
        assert counts() == {1}
        second.__exit__(None, None, None)
        assert counts() == {2}


@pytest.mark.parametrize(
    ("quota", "variable", "cores"), [(8, "", 8), (8, "3", 3), (8, "2,1", 2), (1, "4", 1)]
)
def test_a_quota_and_the_environment_bound_the_threads(monkeypatch, quota, variable, cores):
    monkeypatch.setattr("joblib.cpu_count", lambda: quota)
    monkeypatch.setenv("OMP_NUM_THREADS", variable)
    assert usable_cores() == cores
    with threadpool_limits(8), threads.own_threads(None):
        used = set(threads.each(lambda _: threading.get_ident(), range(200), rows=10**6))
    assert len(used) <= cores


def library_counts():
    return {pool["num_threads"] for pool in threadpool_info()}


def test_the_lowest_of_overlapping_limits_holds():
    with threadpool_limits(3):
        with threads.library_threads(2):
            assert library_counts() == {2}
            with threads.library_threads(1):
                assert (library_counts(), usable_cores()) == ({1}, 1)
            with threads.library_threads(8):
                assert library_counts() == {2}
        assert library_counts() == {3}


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_a_worker_of_joblib_takes_only_its_share(monkeypatch, backend):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cores = usable_cores()
    shares = Parallel(2, backend=backend)(delayed(usable_cores)() for _ in range(2))
    assert max(shares) <= max(cores // 2, 1)
    assert Parallel(1, backend=backend)([delayed(usable_cores)()]) == [cores]


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="the system has no affinity")
def test_the_affinity_bounds_the_threads(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert usable_cores() == 1
    finally:
        os.sched_setaffinity(0, allowed)


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
@pytest.mark.parametrize("task", ["table", "documents"])
def test_a_quota_bounds_the_libraries_in_a_fit_and_a_long_prediction(monkeypatch, task):
    seen = set()

    class Noted(Transform):
        kind = "test.noted"

        def apply(self, column):
            seen.update(library_counts())
            return np.arange(len(column)) % 2 * 1.0

    class Notes(Featurizer):
        kind = "test.notes"

        def features(self, view):
            return [Noted().of(view.column("text"))]

    config = {
        "task": task,
        "features": {"a": {"use": Notes.kind}},
        "experts": {"raw": {"use": "raw", "options": {"group": "a"}}},
    }
    data = {"text": [f"w{at % 50}" for at in range(1_000)], "label": ["no", "yes"] * 500}
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # joblib reads it as it does a quota.
    with threadpool_limits(3):
        model = Auction(config, plugins=[Notes, Noted]).fit(data)
        assert seen == {1}
        seen.clear()
        model.predict(data)
        assert (seen, library_counts()) == ({1}, {3})


UNDER_A_QUOTA = """
import os, numpy, pyarrow.csv, scipy.linalg
import pandas  # It imports numexpr, if that is installed, which starts threads that we never use.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"

def started():
    paths = (f"/proc/self/task/{own}/comm" for own in os.listdir("/proc/self/task"))
    return sum("jemalloc" not in open(path).read() for path in paths)

from auction_core import Auction
# Reading CSV starts one thread, which only waits for input.
pyarrow.csv.read_csv("rows.csv", pyarrow.csv.ReadOptions(use_threads=False))
before = started()
for name in ("rows.csv", "rows.parquet"):
    model = Auction("table-boosted", settings={"data.target": "y"}).fit(name)
    assert "trees" in set(model.ledger.expert)
assert started() == before, (before, started())

from featurizers.dictionary.counting import pl
assert pl.thread_pool_size() == 1 and "POLARS_MAX_THREADS" not in os.environ
"""


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="it counts Linux's threads")
def test_under_a_quota_of_one_core_no_library_starts_a_thread(tmp_path, monkeypatch):
    """OpenMP, numba and pyarrow all keep their threads once they have started them."""
    pytest.importorskip("lightgbm")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    frame = generated(rows=400)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    frame.to_parquet(tmp_path / "rows.parquet")
    subprocess.run([sys.executable, "-c", UNDER_A_QUOTA], cwd=tmp_path, check=True)
