"""Whole fits on few rows, on panels, and on data that breaks the test's conditions."""

import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import signal

from auction_core import Auction, AuctionRegressor, AuctionWarning

PLAIN = {
    "task": "table",
    "features": {"inputs": {"use": "columns"}},
    "experts": {"raw": {"use": "raw", "options": {"group": "inputs"}}},
}


def test_a_clear_line_is_found_in_fifteen_rows():
    def found(seed):
        x, noise = np.random.default_rng(seed).normal(size=(2, 15))
        return Auction("table").fit({"x": x, "y": x + 0.01 * noise}).terms

    assert sum("x" in " ".join(found(seed)) for seed in range(10)) >= 9


def test_stack_loss_keeps_air_flow():
    data = sm.datasets.stackloss.load_pandas().data
    model = Auction("table", settings={"data.target": "STACKLOSS"}).fit(data)
    assert "AIRFLOW" in " ".join(model.terms)


def panel():
    """Each period's shock is shared by all counties, in the response and in each null column."""
    rng = np.random.default_rng(0)
    county, period = np.divmod(np.arange(60 * 40), 40)
    nulls = {f"z{at}": rng.normal(size=40)[period] + rng.normal(size=2400) for at in range(15)}
    x = rng.normal(size=2400)
    y = x + rng.normal(size=40)[period] + rng.normal(size=60)[county] + rng.normal(size=2400)
    return pd.DataFrame({**nulls, "x": x, "county": county, "period": period, "y": y})


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
def test_two_way_clusters_refuse_what_only_shares_a_shock():
    x, y = panel().drop(columns="y"), panel()["y"]
    one = AuctionRegressor(PLAIN, cluster="county").fit(x, y)
    two = AuctionRegressor(PLAIN, cluster=["county", "period"]).fit(x, y)
    assert len(one.terms_) > 2
    assert two.terms_ == ["x"]
    errors = [row["robust_error"] for row in two.model_.describe()["coefficients"]]
    # The jackknife is somewhat larger than statsmodels' plain sandwich.
    assert (errors / two.to_statsmodels().bse).between(0.95, 1.25).all()


def warnings_of(x, noise, **settings):
    data = {"x": x, "run": np.arange(len(x)) // 10, "y": x + noise}
    with warnings.catch_warnings(record=True, action="always") as caught:
        Auction(PLAIN, settings=settings).fit(data)
    return " ".join(str(item.message) for item in caught if item.category is AuctionWarning)


def test_dependence_that_crosses_clusters_is_warned_of():
    x, white = np.random.default_rng(0).normal(size=(2, 2000))
    wandering, order = signal.lfilter([0.6], [1, -0.8], white), np.argsort(x + white)
    assert "neighbouring rows" in warnings_of(x, wandering, **{"data.cluster": "run"})
    assert not warnings_of(x, white, **{"data.cluster": "run"})
    assert not warnings_of(x[order], white[order], **{"data.exclude": "run"})


def test_opposite_skews_are_warned_of():
    rng = np.random.default_rng(0)
    x, skewed = rng.normal(size=3000), rng.lognormal(size=3000) - np.e**0.5
    assert "skewed the other way" in warnings_of(x, np.where(abs(x) > 1.645, 1, -0.5) * skewed)
    assert not warnings_of(x, np.where(abs(x) > 1.645, 1, 0.5) * skewed)
