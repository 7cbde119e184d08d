"""The report's sections for a validation committee, and folds that go forward in time."""

import datetime

import numpy as np
import pandas as pd
import pytest
from report.pages import RAW, Page
from sklearn.metrics import roc_auc_score
from tariffs.books import loans, policies

from auction_core import Auction, ConfigError, DataError, __version__


def test_the_report_names_its_origin_and_measures_by_column_group_and_incumbent(tmp_path, auction):
    loans().to_csv(tmp_path / "book.csv", index=False)
    model = Auction(RAW, settings={"auction.seed": 7, "auction.confirm": False}).fit(
        tmp_path / "book.csv"
    )
    model.save(tmp_path / "m")
    later = loans(2000, seed=1)
    later = later.assign(
        sex=np.where(later.debt > 0.5, "<b>", "f"), old=600 - 9 * (later.home == "none")
    )
    later.to_csv(tmp_path / "later.csv", index=False)
    flags = ("--data", tmp_path / "later.csv", "--against", "old", "--by", "sex")
    assert not auction("report", tmp_path / "m", *flags, "-o", tmp_path / "r.html")[0]
    page, chances = Page((tmp_path / "r.html").read_text("utf-8")), model.predict_proba(later)[:, 1]
    for words in ("book.csv, 4,000 rows", str(datetime.date.today().year), "seed 7", __version__):
        assert words in page.text
    assert {"columns", "lift", "groups"} <= set(page.plots)
    own, row = later.home == "none", page.tables["by-column"][1]
    assert row[:2] == ["none", f"{own.sum():,}"]
    assert [*map(float, row[2:4])] == pytest.approx(
        [later.default[own].mean(), chances[own].mean()], 1e-3
    )
    group = page.tables["groups"][1]
    assert (group[0], group[-1]) == ("<b>", f"{roc_auc_score(later.sex == '<b>', chances):.3f}")
    aucs = [roc_auc_score(later.default, score) for score in (chances, -later.old)]
    assert [*map(float, page.tables["lift-scores"][-1][1:])] == pytest.approx(aucs, 1e-3)


def test_an_incumbent_may_be_a_model_its_counts_or_its_rates(tariff):
    later = policies(2000, seed=1)
    old = Auction(RAW, settings={"model.family": "poisson", "data.exposure": "years"}).fit(later)
    later["count"] = old.predict(later)
    later["rate"] = later["count"] / later.years
    for against in (old, "count", "rate"):
        lift = tariff._reviewed(later, None, against, None).review.lift
        due = [own.evaluate(later)["deviance"] for own in (tariff, old)]
        assert lift.scores["deviance"] == pytest.approx(due)
        assert sum(tenth.rows for tenth in lift.ours) == len(later)


def test_a_review_needs_data_and_real_columns(tariff, book, tmp_path):
    with pytest.raises(ConfigError, match="--data"):
        tariff.report(tmp_path / "r.html", by="region")
    with pytest.raises(DataError, match="did you mean 'region'"):
        tariff.report(tmp_path / "r.html", data=book[:200], by="regoin")


def test_forward_folds_never_see_the_future():
    rng = np.random.default_rng(0)
    year = rng.permutation(np.repeat([2020, 2021, 2022], [500, 100, 100]))
    data = pd.DataFrame({"year": year, "x": rng.normal(size=700)})
    data["y"] = data.x + 10 * (year == 2022)
    auction = Auction(RAW, settings={"data.exclude": "year"})
    scores = auction.cross_validate(data, folds=2, forward="year")
    assert list(scores.rmse) == pytest.approx([0, 10], abs=0.05)
    with pytest.raises(DataError, match="need 4 different times"):
        auction.cross_validate(data, folds=3, forward="year")
