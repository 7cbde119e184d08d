"""A tariff's file: it is exactly the model, and what people do to it comes back."""

import shutil
import subprocess

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy import special
from tariffs.books import cells_of, loans, looked_up, policies, save

from auction_core import Auction, AuctionError, AuctionWarning, DataError, Model

SOFFICE = shutil.which("soffice")


@pytest.fixture(scope="module")
def quotes():
    rows = policies(150, seed=5).astype({"car": float})
    rows.loc[:5, "region"] = [None, "new", None, "new", "(missing)", "a"]
    rows.loc[3:9, "car"] = [np.nan, -5, 1e6, 3, 2.999, 0, np.nan]
    return rows


def of(cells, table):
    return [cell for cell in cells if cell["table"] == table]


def prices(cells, rows):
    return [np.prod(looked_up(cells, row)) * row["years"] for row in rows.to_dict("records")]


def test_a_lookup_from_the_manual_gives_the_predictions(tariff, cells, quotes):
    assert len(of(cells, "base")) == 1
    np.testing.assert_allclose(prices(cells, quotes), tariff.predict(quotes), rtol=1e-12)


@settings(max_examples=12, deadline=None, derandomize=True, suppress_health_check=[*HealthCheck])
@given(
    levels=st.lists(
        st.text("aZ|\\ ,;\"'=-+@()é01.", min_size=1, max_size=6), min_size=2, max_size=4
    ),
    scale=st.sampled_from([1e-7, -0.3, 1.0, 1e9]),
    family=st.sampled_from(["gaussian", "poisson", "binomial"]),
    suffix=st.sampled_from([".csv", ".xlsx"]),
)
def test_export_then_import_changes_no_prediction(tmp_path, levels, scale, family, suffix):
    rng = np.random.default_rng(0)
    x, codes = rng.normal(size=500), rng.integers(0, len(levels) + 1, 500)
    score = x + codes % 2 * 2 + rng.normal(size=500) / 2
    y = {"gaussian": score * scale, "poisson": np.exp(score / 2).round(), "binomial": score > 1}
    factor = np.array([*levels, "plain"], object)[codes]
    data = pd.DataFrame({"x": np.where(x > 2, np.nan, x * scale), "=f": factor, "y": y[family]})
    options = {"model.family": family, "auction.confirm": False}
    model = Auction("tariff", settings=options).fit(data)
    model.export_tables(tmp_path / f"t{suffix}")
    back = Model.import_tables(tmp_path / f"t{suffix}")
    predict = "predict_proba" if model.labels else "predict"
    assert model.terms
    np.testing.assert_array_equal(getattr(back, predict)(data), getattr(model, predict)(data))
    assert back.history[-1].endswith("Nothing was changed.")


def test_edits_make_a_model_that_predicts_explains_and_exports_sql(
    cells, quotes, tmp_path, auction
):
    first, second, *_ = of(cells, "age")
    first["below"] = second["from"] = str(float(first["below"]) + 0.5)
    first["value"] = "1.75"
    low, high, *_ = of(cells, "car")
    low["below"] = high["below"]
    cells = [cell for cell in cells if cell is not high and cell["table"] != "region"]
    added = dict.fromkeys(cells[0], "") | {"table": "mine", "column": "Noise", "value": "1"}
    cells += [added | {"below": "0", "value": "0.9"}, added | {"from": "0"}]
    cells += [added | {"levels": "(missing)"}]
    status, out, _ = auction("import", save(cells, tmp_path / "e.csv"), "-o", tmp_path / "e.model")
    assert not status
    for words in (
        "not tested",
        "at 1.75",
        "region: the table was deleted",
        "mine: the table was added",
    ):
        assert words in out
    model, rows = Model.load(tmp_path / "e.model"), quotes.drop(columns="region")
    expected = prices(cells, quotes.assign(Noise=quotes.noise))
    np.testing.assert_allclose(model.predict(rows), expected)
    np.testing.assert_allclose(np.exp(model.contributions(rows).sum(axis=1)), expected)
    found = duckdb.connect().register("data", rows).sql(model.to_sql()).df()
    np.testing.assert_allclose(found.prediction, expected)
    terms = {term["name"]: term["p_value"] for term in model.describe()["terms"]}
    assert terms["table(age) [edited]"] is terms["table(car) [edited]"] is None
    assert "at 1.75" in model.summary()
    with pytest.raises(AuctionError, match="imported or refitted"):
        model.findings()


@pytest.mark.parametrize(
    ("table", "at", "change", "message"),
    [
        ("age", 0, {"below": "69.5"}, "overlaps the cell 'age below 69.5'"),
        ("age", 0, {"below": "3"}, "gap: no cell has 'age from 3, below"),
        ("age", -1, None, r"gap: no cell has 'age \(missing\)'"),
        ("age", 1, {"column": "agee"}, "unknown column 'agee'; did you mean 'age'"),
        ("age", 1, {"value": ""}, "has no value"),
        ("age", 1, {"value": "dear"}, "dear"),
        ("age", 1, {"value": "-1"}, "must be above 0"),
        ("age", 0, {"from": "99"}, "no number is from 99"),
        ("region", 0, None, "gap: no cell lists region"),
        ("region", -1, {"levels": "(missing) | west"}, "overlaps"),
        ("age by car", 1, None, "gap: no cell has 'age .* and car "),
    ],
)
def test_a_faulty_cell_is_named(cells, tmp_path, table, at, change, message):
    cell = of(cells, table)[at]
    cell.update(change or {})
    with pytest.raises(DataError, match=message) as error:
        Model.import_tables(save([c for c in cells if change or c is not cell], tmp_path / "e.csv"))
    assert "line" in str(error.value)


def test_a_file_that_has_lost_its_origin_says_so(cells, tmp_path):
    cells[0]["origin"] = cells[0]["origin"][:500]
    with pytest.raises(DataError, match=r"origin.* is damaged"):
        Model.import_tables(save(cells, tmp_path / "e.csv"))


def test_a_european_spreadsheets_csv_in_another_order_is_the_same(tariff, cells, quotes, tmp_path):
    frame = pd.read_csv(tmp_path / "exported.csv").iloc[::-1].rename(columns=str.title)
    frame.to_csv(tmp_path / "e.csv", sep=";", decimal=",", index=False, encoding="utf-8-sig")
    back = Model.import_tables(tmp_path / "e.csv")
    np.testing.assert_allclose(back.predict(quotes), tariff.predict(quotes), rtol=1e-12)
    assert back.history[-1].endswith("Nothing was changed.")


def test_a_value_with_the_wrong_decimal_mark_is_warned_of(cells, tmp_path):
    cells[1]["value"] = "1,750"
    with pytest.warns(AuctionWarning, match="changed to 1750; check its decimal mark"):
        Model.import_tables(save(cells, tmp_path / "e.csv"))


def test_a_csv_file_that_was_saved_as_a_workbook_imports(cells, tmp_path):
    pd.read_csv(tmp_path / "exported.csv").to_excel(tmp_path / "e.xlsx", index=False)
    assert Model.import_tables(tmp_path / "e.xlsx").history[-1].endswith("Nothing was changed.")


def test_a_fault_in_every_row_of_a_table_is_told_once(cells, tmp_path):
    for cell in of(cells, "age"):
        cell["column"] = "agee"
    with pytest.raises(DataError) as error:
        Model.import_tables(save(cells, tmp_path / "e.csv"))
    assert str(error.value).count("unknown column") == 1


def test_a_band_that_has_taken_in_the_gap_is_looked_up_as_the_manual_says(cells, quotes, tmp_path):
    first, *_, gap = of(cells, "age")
    first["levels"] = "(missing)"
    cells.remove(gap)
    model = Model.import_tables(save(cells, tmp_path / "e.csv"))
    np.testing.assert_allclose(prices(cells, quotes), model.predict(quotes))


@pytest.mark.skipif(not SOFFICE, reason="LibreOffice is not installed")
def test_a_workbook_that_libreoffice_has_calculated_and_saved_imports(tariff, quotes, tmp_path):
    tariff.export_tables(tmp_path / "t.xlsx")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert not any(cell.data_type == "f" for row in book["tariff"] for cell in row)
    book["tariff"]["J2"] = f"={book['tariff']['J2'].value}*1.1"
    book.save(tmp_path / "t.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [
        SOFFICE,
        profile,
        "--headless",
        "--convert-to",
        "xlsx",
        "--outdir",
        "saved",
        "t.xlsx",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=300)
    back = Model.import_tables(tmp_path / "saved" / "t.xlsx")
    np.testing.assert_allclose(back.predict(quotes), 1.1 * tariff.predict(quotes))
    assert len(back.describe()["edits"]) == 1


@pytest.mark.parametrize(("good", "sign"), [((), -1), (("--good", "1"), 1)])
def test_a_scorecard_is_in_whole_points_on_the_scale_asked(
    scorecard, tmp_path, auction, good, sign
):
    scorecard.save(tmp_path / "m")
    scale = ("--base-score", 500, "--base-odds", 20, "--pdo", 40, *good)
    assert not auction(
        "export", tmp_path / "m", "--tables", "--points", *scale, "-o", tmp_path / "p.csv"
    )[0]
    cells, rows = cells_of(tmp_path / "p.csv"), loans(100, seed=1)
    assert all(cell["value"] == str(int(cell["value"])) for cell in cells)
    points = np.array([sum(looked_up(cells, row)) for row in rows.to_dict("records")])

    def due(model):
        return 500 + 40 * np.log2(
            np.exp(sign * special.logit(model.predict_proba(rows)[:, 1])) / 20
        )

    np.testing.assert_allclose(points, due(scorecard), atol=(len(scorecard.terms) + 1) / 2)
    np.testing.assert_allclose(points, due(Model.import_tables(tmp_path / "p.csv")))


def test_what_cannot_be_exported_is_refused(tariff, tmp_path, auction):
    tariff.save(path := tmp_path / "m.csv")
    Auction("table", settings={"auction.confirm": False}).fit(loans(300)).save(tmp_path / "other")
    for arguments, words in [
        ((path, "--tables", "-o", path), "one of the inputs"),
        ((path, "--tables", "--points"), "two classes"),
        ((path, "--tables", "--pdo", 30), "needs --points"),
        ((path, "--tables", "-o", tmp_path / "t.ods"), ".xlsx or .csv"),
        ((tmp_path / "other", "--tables"), "--config tariff"),
    ]:
        status, _, err = auction("export", *arguments)
        assert status == 1
        assert words in err


def test_a_tariff_of_only_a_base_is_a_whole_model(cells, book, tmp_path):
    model, rows = (
        Model.import_tables(save(cells[:1], tmp_path / "e.csv")),
        book[["years", "claims"]],
    )
    assert model.predict(rows) == pytest.approx(float(cells[0]["value"]) * rows.years)
    assert model.refit(rows).predict(rows).sum() == pytest.approx(rows.claims.sum(), rel=1e-3)
