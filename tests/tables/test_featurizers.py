"""The featurizers of tables, against pandas and brute force."""

import numpy as np
import pandas as pd
import pytest

from auction_core import Auction, ConfigError, Model


def locked(frame, use, **options):
    """A model whose terms are the whole group."""
    config = {
        "task": "table",
        "auction": {"locked": ["group"]},
        "features": {"group": {"use": use, "options": options}},
    }
    return Auction(config).fit(frame.assign(y=np.sin(np.arange(len(frame)))))


def values(model, frame):
    names = [row["name"] for row in model.describe()["coefficients"][1:]]
    return pd.DataFrame(model._term_values(model._load(frame)), frame.index, names)


@pytest.fixture
def panel():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "county": np.repeat([f"c{n}" for n in range(12)], 8),
            "quarter": np.tile(pd.date_range("2020-01-01", periods=8, freq="QS"), 12),
            "east": rng.random(12).repeat(8),
            "north": rng.random(12).repeat(8),
            "jobs": rng.normal(size=96),
        }
    )
    return frame.sample(frac=1, random_state=0)


def test_ranks_are_those_of_training(loans):
    frame = loans[["debt"]][:100].round()
    model = locked(frame, "ranks")
    expected = (frame.debt.rank() - 0.5) / 100
    np.testing.assert_allclose(values(model, frame)["rank(debt)"], expected)
    assert values(model, pd.DataFrame({"debt": [1e9]})).iloc[0, 0] == expected.max()


def test_only_long_tails_are_tamed():
    rng = np.random.default_rng(0)
    columns = {
        "a": rng.normal(size=500),
        "b": rng.lognormal(size=500),
        "c": rng.standard_cauchy(500),
    }
    assert locked(pd.DataFrame(columns), "tamed").terms == ["log(b)", "rank(c)"]


def test_each_featurizer_takes_its_own_kind_of_column(loans):
    frame = loans.assign(debt=loans.debt.mask(loans.index < 9), sex=["f", "m", "m", "m"] * 100)
    assert locked(frame, "numbers", exclude=["loss", "noise"]).terms == ["debt", "income"]
    assert locked(frame, "missing").terms == ["[debt is missing]"]
    found = values(locked(frame, "factors"), frame)
    assert len(found.columns) == 3
    for name, column in found.items():
        factor, level = name.strip("[]").split(" = ")
        np.testing.assert_array_equal(column, frame[factor] == level)


def test_dates_agree_with_pandas():
    when = pd.Series(pd.date_range("1968-03-01", periods=500, freq="65h"))
    frame = pd.DataFrame({"when": when.mask(when.index == 3)})
    found, known = values(locked(frame, "dates"), frame), when.index != 3
    years = when.dt.year + (when.dt.day_of_year - 0.5) / 365.25
    np.testing.assert_allclose(found["year(when)"][known], years[known], rtol=0, atol=0.005)
    np.testing.assert_array_equal(found["[month(when) = Feb]"], frame.when.dt.month == 2)
    np.testing.assert_array_equal(found["[weekday(when) = Mon]"], frame.when.dt.day_of_week == 0)
    np.testing.assert_array_equal(found["[hour(when) = 17]"], frame.when.dt.hour == 17)


def test_lags_agree_with_pandas_in_any_order_of_rows(panel, tmp_path):
    locked(panel, "lags", time="quarter", unit="county", columns="jobs").save(tmp_path / "model")
    found = values(Model.load(tmp_path / "model"), panel)
    for lag in (1, 2):
        expected = panel.sort_values("quarter").groupby("county").jobs.shift(lag)[panel.index]
        np.testing.assert_allclose(found[f"lag(jobs, {lag})"], expected.fillna(expected.median()))


def test_a_lag_sees_neither_the_future_nor_its_own_time(panel):
    doubled = pd.concat([panel, panel.assign(jobs=-panel.jobs / 2)], ignore_index=True)
    model = locked(doubled, "lags", time="quarter", unit="county", columns="jobs")
    changed = doubled.assign(jobs=doubled.jobs + (doubled.quarter >= "2021-01-01"))
    moved = (values(model, changed) != values(model, doubled)).any(axis=1)
    np.testing.assert_array_equal(moved, doubled.quarter > "2021-01-01")


def test_the_cluster_column_can_be_the_unit(panel):
    lags = {"use": "lags", "options": {"time": "quarter", "unit": "county", "lags": [1]}}
    settings = {"data.cluster": "county", "features.past": lags, "auction.locked": ["past"]}
    with pytest.warns(match="only 12 clusters"):
        model = Auction("table", settings=settings).fit(panel.assign(y=np.arange(96.0)))
    assert "lag(jobs, 1)" in model.terms


def test_a_time_that_is_text_is_refused(panel):
    with pytest.raises(ConfigError, match="'county' is text"):
        locked(panel, "lags", time="county")


def test_neighbours_agree_with_brute_force(panel):
    model = locked(panel, "neighbors", coordinates=["east", "north"], time="quarter", counts=[3])

    def mean_around(row):
        others = panel[(panel.quarter == row.quarter) & (panel.county != row.county)]
        distance = np.hypot(others.east - row.east, others.north - row.north)
        return others.jobs[distance.nsmallest(3).index].mean()

    found = values(model, panel)["neighbors(jobs, 3)"]
    np.testing.assert_allclose(found, panel.apply(mean_around, axis=1))


def test_spikes_mark_only_values_that_stand_out_from_their_neighbours():
    rng = np.random.default_rng(0)
    debt = np.where(rng.random(2000) < 0.2, 0, rng.exponential(size=2000))
    age = np.where(rng.random(2000) < 0.1, 40, rng.integers(20, 60, 2000))
    data = {"debt": debt, "age": age, "flag": age % 2, "y": rng.normal(size=2000)}
    config = {"task": "table", "features": {"a": {"use": "spikes"}}, "auction": {"locked": ["a"]}}
    assert Auction(config).fit(data).terms == ["[age = 40]", "[debt = 0]"]
