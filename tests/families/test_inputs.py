"""What the families ask of a file, and what they say when it falls short."""

import logging

import numpy as np
import pandas as pd
import pytest

from auction_core import Auction, AuctionWarning, ConfigError, DataError

COX = {"event": "died"}
EXPOSED = {"exposure": "years"}
NAMES = ["poor", "fair", "good", "very good", "excellent"]


@pytest.mark.parametrize(
    ("family", "target", "data", "column", "cell", "cause"),
    [
        ("poisson", "count", {}, "count", "-1", "'count' is negative"),
        ("poisson", "count", EXPOSED, "years", "0", "'years' is an exposure, so it must be above"),
        ("poisson", "count", EXPOSED, "years", "", "'years' is missing"),
        ("poisson", "count", EXPOSED, "years", "half", "'half'"),
        ("gamma", "amount", {}, "amount", "0", "'amount' is 0, and gamma needs"),
        ("tweedie", "loss", {}, "loss", "-0.5", "'loss' is negative"),
        ("tweedie", "loss", {"offset": "log_years"}, "log_years", "", "'log_years' is missing"),
        ("cox", "time", COX, "died", "2", "'died' must be 1 for an event or 0.*not '2'"),
        ("cox", "time", COX, "died", "", "'died' is missing"),
        ("cox", "time", COX, "time", "-3", "'time' is negative"),
        ("cox", "time", COX | {"strata": "site"}, "site", "", "'site' is missing"),
    ],
)
def test_a_bad_cell_gets_its_line(fit, book, tmp_path, family, target, data, column, cell, cause):
    cells, path = book[:60].astype(str), tmp_path / "book.csv"
    cells.loc[7, column] = cell
    cells.to_csv(path, index=False)
    with pytest.raises(DataError, match=f"line 9: .*{cause}"):
        fit(family, target, path, **data)
    with pytest.raises(DataError, match=f"line 9: .*{cause}"):
        fit(family, target, book[:60], **data).evaluate(path)


@pytest.mark.parametrize(
    ("family", "target", "options", "message"),
    [
        ("gaussian", "count", EXPOSED, "data.exposure.*gamma or poisson or tweedie"),
        (None, "time", COX, "data.event.*to be cox"),
        ("poisson", "count", {"model": {"power": 1.5}}, "model.power.*to be tweedie"),
        ("tweedie", "loss", {"model": {"power": 0.5}}, "model.power.*greater than or equal to 1"),
        ("cox", "time", {}, "needs data.event"),
        ("cox", "died", COX, "both the response and data.event"),
        ("ordinal", "site", {}, "order of the grades 'north', 'south', 'west'.*model.levels"),
        ("ordinal", "site", {"model": {"levels": ["west", "north"]}}, "grades 'south' of"),
    ],
)
def test_a_wrong_config_names_the_key(fit, family, target, options, message):
    with pytest.raises((ConfigError, DataError), match=message):
        fit(family, target, **options)


@pytest.mark.filterwarnings("error")
def test_predictions_need_the_exposure_and_follow_it(fit, book):
    model = fit("poisson", "count", **EXPOSED)
    np.testing.assert_allclose(
        model.predict(book.assign(years=2)) * book.years / 2, model.predict(book)
    )
    with pytest.raises(DataError, match="'years'"):
        model.predict(book.drop(columns="years"))


def test_the_columns_of_a_family_are_never_offered(book):
    settings = {"model.family": "cox", "data.event": "died", "data.strata": "site"}
    rows = book[["a", "site", "died", "time"]][:300].assign(died=lambda rows: rows.died == 1)
    offered = " ".join(Auction("table", settings=settings).fit(rows).ledger.candidate)
    assert "a" in offered.split() and "died" not in offered and "site" not in offered


def test_grades_keep_the_order_that_they_are_given(fit, book):
    expected, words = fit("ordinal", "grade").predict_proba(book), np.array(NAMES)[book.grade]
    for model in (
        fit("ordinal", "grade", book.assign(grade=words), model={"levels": ["dire", *NAMES]}),
        fit("ordinal", "grade", book.assign(grade=pd.Categorical(words, NAMES, ordered=True))),
    ):
        assert list(model.labels) == NAMES
        np.testing.assert_allclose(model.predict_proba(book), expected)
    numbered = fit("ordinal", "grade", book.assign(grade=pd.Categorical(book.grade * 5)))
    np.testing.assert_allclose(numbered.predict_proba(book), expected)


def test_survival_is_given_only_where_training_knows_it(fit, book, tmp_path):
    model = fit("cox", "time", strata="site", **COX)
    new = book[:3].assign(site=["north", "west", "east"])
    with pytest.warns(AuctionWarning, match="3 of 3 rows lack a survival"):
        chances = model.predict_survival(new, [10, 99])
    assert np.isnan(chances).tolist() == [[False, True], [False, True], [True, True]]
    new[:2].to_csv(tmp_path / "new.csv", index=False)
    model.predict_file(tmp_path / "new.csv", tmp_path / "out.csv", settings={"model.times": 10})
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")["survival(10)"], chances[:2, 0])


@pytest.mark.parametrize(("target", "hinted"), [("count", True), ("firm", False), ("loss", False)])
def test_counts_get_a_hint_and_keep_their_default(fit, caplog, target, hinted):
    with caplog.at_level(logging.INFO, "auction"):
        assert fit(None, target).describe()["family"] == "gaussian"
    assert ("model.family=poisson" in caplog.text) == hinted


def test_a_checkpoint_knows_its_exposure(config, book, tmp_path):
    def run(column):
        made = config("poisson", "count", forced=False, exposure=column)
        Auction(made).fit(book, checkpoint=tmp_path / "run")

    run("years")
    with pytest.raises(DataError, match="other data"):
        run("w")
