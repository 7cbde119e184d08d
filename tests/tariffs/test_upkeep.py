"""Refitting a model and watching its data."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from tariffs.books import loans, policies, save

from auction_core import Auction, AuctionError, DataError, Model

SAVED = Path(__file__).parents[1] / "release" / "saved"


def values(model):
    tables = model.describe()["tariff"]["tables"]
    return {(t["name"], *cell["spans"]): cell["value"] for t in tables for cell in t["cells"]}


def test_a_refit_to_the_same_rows_moves_nothing(tariff, book):
    assert values(tariff.refit(book)) == pytest.approx(values(tariff), rel=2e-3)


def test_a_refit_keeps_cells_and_edits_and_follows_the_data(cells, tmp_path, auction):
    edited = next(cell for cell in cells if cell["table"] == "car")
    edited["value"] = "1.05"
    (old := Model.import_tables(save(cells, tmp_path / "e.csv"))).save(tmp_path / "old")
    (later := policies(seed=3, young=4.0)).to_csv(tmp_path / "later.csv", index=False)
    status, out, _ = auction(
        "refit", tmp_path / "old", tmp_path / "later.csv", "-o", tmp_path / "new"
    )
    new = Model.load(tmp_path / "new")
    assert not status
    assert values(new).keys() == values(old).keys()
    assert values(new)["car", f"below {edited['below']}"] == 1.05
    young, older = new.predict(
        {"age": [20, 40], "car": [8, 8], "region": ["west"] * 2, "years": [1, 1]}
    )
    assert young / older == pytest.approx(4, rel=0.15)
    assert new.predict(later).sum() == pytest.approx(later.claims.sum(), rel=1e-3)
    moved = (abs(new.predict(later) / old.predict(later) - 1) > 0.2).sum()
    assert f"{moved:,} of 12,000 predictions" in out
    assert not new.has_findings
    assert "was changed to 1.05" in new.summary()


@pytest.mark.parametrize("classes", [False, True])
def test_any_table_model_is_refitted_with_its_curves(classes):
    def rows(seed, wave, slope):
        rng = np.random.default_rng(seed)
        x, z = rng.uniform(-3, 3, (2, 3000))
        y = wave(2 * x) + slope * z + rng.normal(size=3000) / 3
        return pd.DataFrame(
            {"x": x, "z": z, "y": np.digitize(y, [-1, 1]).astype(str) if classes else y}
        )

    settings = {"auction.confirm": False, "model.family": "multinomial" if classes else "gaussian"}
    old, later = Auction("table", settings=settings).fit(rows(0, np.sin, 1)), rows(1, np.cos, 0.5)
    new, fresh = old.refit(later), Auction("table", settings=settings).fit(later)
    loss, test = "log_loss" if classes else "rmse", rows(2, np.cos, 0.5)
    assert new.terms == old.terms
    assert new.evaluate(test)[loss] < 1.15 * fresh.evaluate(test)[loss] < old.evaluate(test)[loss]


def test_a_refit_needs_the_same_classes_and_a_table(scorecard):
    with pytest.raises(DataError, match="classes"):
        scorecard.refit(loans(300).replace({"default": {1: 2}}))
    with pytest.raises(AuctionError, match="only a table's model"):
        Model.load(next(SAVED.glob("*documents*.model"))).refit(loans(300))


def test_like_rows_have_not_drifted(tariff):
    found = tariff.drift(policies(5000, seed=4))
    assert max(found["score_psi"], *(column["psi"] for column in found["columns"].values())) < 0.02
    assert found["actual_vs_expected"]["ratio"] == pytest.approx(1, abs=0.06)


def test_new_business_needs_no_exposure_unless_it_has_claims(tariff):
    later = policies(500, seed=4)
    found = tariff.drift(later.drop(columns=["years", "claims"]))
    assert (found["score_psi"], found["absent"]) == (tariff.drift(later)["score_psi"], ["years"])
    with pytest.raises(DataError, match="no column 'years'"):
        tariff.drift(later.drop(columns="years"))


def test_the_noise_of_a_few_rows_is_not_called_a_shift(tariff):
    found = tariff.drift(policies(40, seed=4))
    assert max(column["psi"] for column in found["columns"].values()) > 0.25
    assert found["columns"]["region"]["noise"] == pytest.approx(18.475 / 40, rel=0.02)
    assert "within chance" in str(found)
    assert "large" not in str(found)


def test_drift_names_shifts_gaps_and_levels(tariff, book, tmp_path, auction):
    later = policies(5000, seed=4).drop(columns="claims")
    later["age"] -= 15
    later.loc[:99, "car"], later.loc[:49, "region"] = np.nan, "mars"
    later.to_csv(tmp_path / "later.csv", index=False)
    tariff.save(tmp_path / "m")
    found = json.loads(auction("drift", tmp_path / "m", tmp_path / "later.csv", "--json")[1])
    columns = found["columns"]
    assert min(found["score_psi"], columns["age"]["psi"]) > 0.25 > 0.02 > columns["noise"]["psi"]
    assert (columns["car"]["new_gaps"], columns["age"]["new_gaps"]) == (True, False)
    assert (columns["region"]["new_levels"], found["actual_vs_expected"]) == ({"mars": 50}, None)
    new, old = later.region.value_counts(), book.region.value_counts()
    old = old.reindex(new.index, fill_value=0.5)
    psi = (new / new.sum() - old / old.sum()) @ np.log(new / new.sum() / old * old.sum())
    assert columns["region"]["psi"] == pytest.approx(psi)
    assert "'mars'" in auction("drift", tmp_path / "m", tmp_path / "later.csv")[1]


def test_an_edit_is_no_drift_of_the_score_but_shows_in_the_outcome(cells, book, tmp_path):
    cells[0]["value"] = str(2 * float(cells[0]["value"]))
    found = Model.import_tables(save(cells, tmp_path / "e.csv")).drift(book)
    assert found["score_psi"] == 0
    assert found["actual_vs_expected"]["ratio"] == pytest.approx(0.5, rel=1e-3)


def test_the_summary_holds_no_rare_value(tmp_path):
    data = loans(400)
    data.insert(0, "street", ["Lone Lane"] * 2 + ["High", "Low"] * 199)
    data.insert(0, "income", np.r_[7654321, np.random.default_rng(0).integers(100, 999, 399)])
    Auction("tariff").fit(data).save(tmp_path / "m")
    parts = json.loads(zipfile.ZipFile(tmp_path / "m").read("meta.json"))["parts"]
    summary = json.dumps(parts["baseline"])
    assert "High" in summary
    assert "Lone" not in summary
    assert "7654321" not in summary


def test_a_group_with_no_rows_in_a_refit_keeps_its_value(tariff, book):
    before, after = values(tariff), values(tariff.refit(book.dropna()[:3000]))
    assert after["age", "(missing)"] == before["age", "(missing)"] > 1.3
