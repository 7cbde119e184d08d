"""Whole fits on few rows, on panels, and on data that breaks the test's conditions."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from auction_core import Auction, AuctionRegressor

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
