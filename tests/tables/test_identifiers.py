"""Row counters and addresses are no predictors, and a copy of the response is named."""

import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest

from auction_core import Auction, AuctionWarning, tools

ROWS = 200
QUICK = {"auction.confirm": False}


def table(**columns):
    """It is sorted by its response, so anything that counts the rows predicts it."""
    x, noise = np.random.default_rng(0).normal(size=(2, ROWS))
    order = np.argsort(x + noise)
    return pd.DataFrame({**columns, "x": x[order], "y": (x + noise)[order]})


def checked(frame, tmp_path):
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    return tools.check_file(path)


def test_a_counter_is_ignored_unless_it_is_forced():
    frame = table(ticket=np.arange(ROWS))
    assert Auction("table", settings=QUICK).fit(frame).terms == ["x"]
    assert "ticket" in Auction("table", settings=QUICK | {"data.force": "ticket"}).fit(frame).terms


@pytest.mark.parametrize(
    ("name", "values", "is_counter"),
    [
        ("v7", np.arange(ROWS)[::-1], True),
        ("invoice", 50_000 + 10 * np.arange(ROWS), True),
        ("seq", np.cumsum(np.random.default_rng(0).integers(1, 6, ROWS)), True),
        ("customer_no", 1801 + np.arange(ROWS), True),
        ("v7", 1801 + np.arange(ROWS), False),
        ("day", np.arange(ROWS), False),
        ("v7", pd.date_range("2020", periods=ROWS).strftime("%Y%m%d").astype(int), False),
        ("salary", np.random.default_rng(0).choice(90_000, ROWS, replace=False), False),
    ],
)
def test_counters_are_told_from_times_and_amounts(name, values, is_counter, tmp_path):
    facts = checked(table(**{name: values}), tmp_path)["facts"]
    assert (facts.get("ignored as a row counter") == name) == is_counter


def test_consecutive_years_carry_a_trend():
    rng, year = np.random.default_rng(0), np.arange(1900, 2020)
    x, noise = rng.normal(size=(2, len(year)))
    model = Auction("table", settings=QUICK).fit({"year": year, "x": x, "y": year / 30 + x + noise})
    assert sorted(model.terms) == ["x", "year"]


@pytest.mark.parametrize(
    "form",
    ["p{}@example.org", "10.0.0.{}", "{} Mill Lane", "+44 20 7946 0{}", "4111-1111-1111-1{}"],
)
def test_addresses_stay_out_of_the_model(form, tmp_path):
    frame = table(contact=[form.format(100 + at // 10) for at in range(ROWS)])
    assert checked(frame, tmp_path)["facts"]["ignored as an address"] == "contact"
    with warnings.catch_warnings(action="ignore", category=AuctionWarning):
        Auction("table", settings=QUICK).fit(frame).save(tmp_path / "model")
    with zipfile.ZipFile(tmp_path / "model") as saved:
        held = saved.read("meta.json").decode()
    assert not [cell for cell in frame.contact if cell in held]


def test_the_response_in_other_units_is_named(tmp_path):
    frame = table()
    for copy in (np.round(100 * frame.y), np.exp(-frame.y), np.round(frame.y * 1.8 + 32, 1)):
        assert "'v' is a likely leak" in checked(table(v=copy), tmp_path)["warnings"][0]
    assert not checked(table(v=frame.y + frame.x / 10), tmp_path)["warnings"]
    classes = frame.assign(y=np.where(frame.y > 0, "up", "down"))
    classes.insert(0, "v", (frame.y > 0).astype(int))
    assert "'v' is a likely leak" in checked(classes, tmp_path)["warnings"][0]
    with pytest.warns(AuctionWarning, match="'cents' is a likely leak"):
        Auction("table", settings=QUICK).fit(table(cents=100 * frame.y))
