import threading

import numpy as np
import pytest
from distributed_fits.cutting import fit, generated
from threadpoolctl import threadpool_info, threadpool_limits

from auction_core import Auction, Featurizer, usable_cores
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
    ("family", "rows", "run"), [("gaussian", 17_000, None), ("multinomial", 1_500, 400)]
)
def test_the_number_of_threads_changes_no_bit_of_a_ledger(monkeypatch, family, rows, run):
    """BLAS shares out only long sums, so one table has to be long."""
    monkeypatch.setattr(threads, "_RUN", run or threads._RUN)
    frame, models, started = generated(family, rows), [], []
    start = threading.Thread.start
    monkeypatch.setattr(threading.Thread, "start", lambda t: started.append(t.name) or start(t))
    for count in (1, 3):
        started.clear()
        with threadpool_limits(count):
            models.append(fit(frame, auction__threads=count))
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
        first, second = threads._BLAS.on_one_thread(), threads._BLAS.on_one_thread()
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
