"""A fit finds the rows that depend on each other, allows for it, and says so."""

import numpy as np
import pandas as pd
import pytest

from auction_core import Auction, AuctionRegressor, Model, tools
from auction_core._fitting.units import ways_of
from auction_core._tasks.rows.config import TableData
from auction_core._tasks.rows.examination import examine
from auction_core._tasks.rows.inputs import load, read_training
from benchmarks.validity import rows

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
QUICK = {"auction.confirm": False, "auction.remainder": False}
OFF = {"data.dependence": False}
LINES = {
    "task": "table",
    "features": {"inputs": {"use": "columns"}},
    "experts": {"raw": {"use": "raw", "options": {"group": "inputs"}, "bidder": {"use": "finite"}}},
}


def drawn(case, kind="A number", seed=0):
    return rows.CASES[case](np.random.default_rng(seed), kind)


def fit(frame, config="table", **settings):
    return Auction(config, settings=QUICK | settings).fit(frame)


def found_in(frame, tmp_path):
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    return tools.check_file(path)["facts"].get("dependent rows", "")


@pytest.mark.parametrize(
    ("case", "said", "real"),
    [
        ("Autocorrelation 0.95", "in the file's order", []),
        ("Random walks", "in the file's order", []),
        ("Autocorrelation 0.9, dated and shuffled", "in time, by 'when'", []),
        ("Each row twice, with a key", "250 of 500 rows are copies", []),
        ("Each row twice, jittered", "near copies", []),
        ("Oversampled", "200 of 500 rows are copies", []),
        ("Customers, 12 rows each", "42 values of 'customer'", ["levels(customer)"]),
        ("Customers with numbers", "42 values of", []),
        ("Firms by year", "'firm' are alike, and rows that are near in time", ["levels(firm)"]),
        ("Ten stores by week, shuffled", "by 'week' within each 'store'", []),
        ("A smooth field on a map", "map of 'lon' and 'lat'", ["surface(lat, lon)"]),
    ],
)
def test_only_what_is_real_is_accepted(case, said, real):
    model = fit(drawn(case))
    assert said in model.dependence
    assert model.terms == real


def test_stores_that_also_move_together_give_no_false_finding():
    false = 0
    for seed in range(8):
        frame = drawn("Ten stores that also move together", seed=seed)
        found = Auction(LINES).fit(frame).findings()
        false += found.name.str.startswith("null").any()
    assert false <= 1


@pytest.mark.parametrize("kind", ["Two classes", "Counts"])
def test_both_likenesses_of_a_panel_are_found_in_a_coarse_response(kind):
    def found(case, seed):
        options = TableData()
        training = read_training(load(drawn(case, kind, seed), options), "target", options, None)
        return examine(training, options).training.response

    for seed in range(10):
        response = found("Ten stores that also move together", seed)
        assert "within each 'store'" in response.dependence
        # A learner is tested on other periods and other stores than it was taught on.
        assert len(ways_of(response)) == 2
    apart = [found("Ten stores by week, shuffled", seed).entities is None for seed in range(10)]
    assert sum(apart) >= 8


def test_a_wandering_column_s_effect_is_found_in_stores_that_move_together():
    found = 0
    for seed in range(10):
        frame = drawn("Ten stores that also move together", seed=seed)
        frame["target"] += 0.5 * frame["null0"]
        found += "null0" in fit(frame, LINES).terms
    assert found >= 5


def test_it_can_be_turned_off_and_named_clusters_are_left_as_they_are():
    off = fit(drawn("Random walks"), LINES, **OFF)
    assert off.dependence is None
    assert len(off.terms) > 2
    assert fit(drawn("Firms by year"), LINES, **{"data.cluster": "firm"}).dependence is None


def test_named_runs_that_are_shorter_than_the_dependence():
    frame = drawn("Autocorrelation 0.95").assign(run=np.arange(rows.ROWS) // 5)
    frame = frame[["run", *frame.columns[:-1]]]
    assert "file's order" in fit(frame, LINES, **{"data.cluster": "run"}).dependence


def test_the_line_is_saved_shown_checked_and_reported(tmp_path):
    frame = drawn("Oversampled")
    fit(frame, LINES).save(tmp_path / "model")
    model, said = Model.load(tmp_path / "model"), "200 of 500 rows are copies"
    model.report(tmp_path / "report.html")
    assert said in model.summary()
    assert said in model.describe()["dependence"]
    assert said in (tmp_path / "report.html").read_text()
    assert said in found_in(frame, tmp_path)


def independent(count=400):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(rng.normal(size=(count, 4)), columns=list("abcd"))
    frame["group"] = [f"g{code}" for code in rng.integers(40, size=count)]
    frame["y"] = frame.a + 0.5 * np.sin(3 * frame.b) + 0.5 * frame.c + rng.normal(size=count)
    return frame.assign(near_y=frame.y + rng.normal(0, 0.3, count), high=frame.y > 0)


@pytest.mark.parametrize("keys", [["y"], ["near_y"], ["a"], ["b"], ["group", "a"], ["high", "c"]])
def test_sorting_makes_no_dependence(keys, tmp_path):
    frame = independent().sort_values(keys)
    response = "high" if "high" in keys else "y"
    assert not found_in(frame[[*"abcd", "group", response]], tmp_path)


def test_policies_that_are_equal_by_chance_are_no_copies(tmp_path):
    rng = np.random.default_rng(0)
    town, age = rng.integers(30, size=6000), rng.integers(18, 30, 6000)
    frame = pd.DataFrame({"density": 7 * town, "area": town // 5, "region": town // 3, "age": age})
    frame["claims"] = rng.poisson(0.05, len(frame))
    assert not found_in(frame, tmp_path)
    assert "copies" in found_in(pd.concat([frame[:500]] * 2), tmp_path)


def test_a_batch_number_hides_no_copies(tmp_path):
    once = independent()[[*"abcd", "y"]][:150]
    twice = pd.concat([once.assign(batch=1), once[:50].assign(batch=2)])
    assert "50 of 200 rows are copies" in found_in(twice[["batch", *once]], tmp_path)


def test_a_real_column_that_wanders_like_the_noise_is_found():
    frame = drawn("Autocorrelation 0.95")
    frame["target"] += 0.35 * frame["null0"]
    assert fit(frame, LINES).terms == ["null0"]


def test_the_last_response_is_found_in_a_random_walk():
    frame = drawn("Random walks")
    frame.insert(0, "last", frame["target"].shift())
    assert fit(frame[1:], LINES).terms == ["last"]


def test_the_errors_of_a_forced_column_widen():
    def error(**settings):
        settings |= {"data.force": "null0", "auction.confirm": True}
        model = fit(drawn("Autocorrelation 0.8"), LINES, **settings)
        return model.describe()["coefficients"][1]["robust_error"]

    assert 1.5 < error() / error(**OFF) < 3  # In theory it is 2.1.


def test_copies_share_a_fold_and_a_half():
    frame, forced = drawn("Oversampled"), {"data.force": [f"null{at}" for at in range(8)]}
    wide = pd.concat([frame[:60]] * 5)

    def explained(**settings):
        auction = Auction(LINES, settings=QUICK | forced | settings)
        return auction.cross_validate(wide, folds=3)["r2"].mean()

    assert explained() < 0 < explained(**OFF)
    stability = Auction(LINES, settings=QUICK).fit(frame, stability=2).describe()["stability"]
    assert stability["unit"] == "clusters"


def test_a_column_that_is_constant_within_clusters_gets_a_smooth_curve():
    rng = np.random.default_rng(0)
    own, cluster = rng.uniform(-2, 2, 60), np.arange(3000) // 50
    x = pd.DataFrame({"x": own[cluster]})
    y = 2 * np.sin(2 * x.x) + rng.normal(0, 0.5, 60)[cluster] + rng.normal(0, 0.5, 3000)
    grid = pd.DataFrame({"x": np.linspace(-1.8, 1.8, 200)})

    def error(groups, **settings):
        model = AuctionRegressor(settings=QUICK | settings).fit(x, y, groups=groups)
        return np.mean(np.square(model.predict(grid) - 2 * np.sin(2 * grid.x)))

    assert error(cluster) < 0.6 * error(None, **OFF)
