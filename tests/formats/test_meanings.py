"""A guess needs evidence, and what a column's type means is kept."""

import subprocess
import sys
from datetime import datetime, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from formats.test_tables import plain, read, workbook

from auction_core import Auction, AuctionClassifier, AuctionRegressor, AuctionWarning, DataError
from auction_core.tools import check_file

pytestmark = pytest.mark.filterwarnings(
    "error::auction_core.AuctionWarning", "ignore:.*is a likely leak"
)

PLAIN = {
    "task": "table",
    "features": {"inputs": {"use": "columns"}},
    "experts": {"raw": {"use": "raw", "options": {"group": "inputs"}}},
}
HOURS = {**PLAIN, "features": {"inputs": {"use": "dates", "options": {"seasons": ["hour"]}}}}


def noise(rows, scale=0.01):
    return np.random.default_rng(0).normal(scale=scale, size=rows)


@pytest.mark.parametrize(
    "last", ["Total,0.55,3", "Sum,0.45,2", "TOTAL:,,1", "Total,1.35,north", "Total,0,0"]
)
def test_a_row_called_total_is_data_unless_it_has_the_sums(write, last):
    path = write("a.csv", f"brand,x,k\nShell,0.4,1\nEsso,0.5,2\nBP,0.45,3\n{last}\n")
    assert len(read(path, {"k": "text"})["brand"]) == 4


@pytest.mark.parametrize("last", [["Total", 1.35, 6], ["Grand total", 0.45, 6], ["Sum", None, 6]])
def test_a_row_of_sums_and_means_is_skipped(write, tmp_path, last):
    rows = [["brand", "x", "k"], ["Shell", 0.4, 1], ["Esso", 0.5, 2], ["BP", 0.45, 3], last]
    text = "".join(";".join(str(c or "").replace(".", ",") for c in row) + "\n" for row in rows)
    for path in (write("a.csv", text), workbook(tmp_path / "a.xlsx", fuel=rows)):
        with pytest.warns(AuctionWarning, match="5: skipped a row of totals"):
            assert plain(read(path))["k"] == [1, 2, 3]


def test_a_row_with_only_some_sums_is_kept_and_named(write):
    with pytest.warns(AuctionWarning, match="line 4 is kept as data"):
        assert plain(read(write("a.csv", "k,x,y\na,1,5\nb,2,7\nTotal,3,2\n")))["y"] == [5, 7, 2]


def test_a_first_row_of_words_is_kept_or_asked_about(write):
    def path(rows):
        body = "".join(f"p{at},{at},{at + 1}\n" for at in range(rows))
        return write("a.csv", f"name,score,y\nEva,ill,excused\n{body}")

    with pytest.warns(AuctionWarning, match="read as text, because of"):
        assert plain(read(path(4)))["name"][0] == "Eva"
    with pytest.raises(DataError, match=r"line 2: 'ill' in the column 'score'.*data\.missing"):
        read(path(40))


@pytest.mark.parametrize("name", ["a.tsv", "a.csv"])
@pytest.mark.parametrize("mark", ",;")
def test_tags_after_commas_under_either_suffix(write, name, mark):
    text = "Eva,B-PER\nsang,O\n\nin,O\nOslo,B-LOC\n".replace(",", mark)
    facts = check_file(write(name, text))["facts"]
    assert (facts["sentences"], facts["labels"]) == ("2", "LOC (1), PER (1)")


def test_decimal_commas_in_one_column_settle_the_points_in_another(write):
    assert plain(read(write("a.tsv", "n\tx\n2.850\t1,5\n12\t2\n")))["n"] == [2850, 12]
    with pytest.raises(DataError, match=r"'2\.850' in the column 'n' can be read in two ways"):
        read(write("a.tsv", "n\tx\tz\n2.850\t1,5\t0.25\n12\t2\t1\n"))


@pytest.mark.parametrize("suffix", ["csv", "tsv"])
def test_our_guard_against_formulas_is_read_back(tmp_path, suffix):
    x = np.linspace(-1, 1, 60)
    frame = pd.DataFrame({"=x": x, "y": np.where(x + noise(60, 0.3) > 0, "+ve", "-ve")})
    frame.to_csv(given := tmp_path / "a.csv", index=False)
    model = Auction(PLAIN).fit(given)
    model.predict_file(given, out := tmp_path / f"out.{suffix}")
    assert "'+ve" in out.read_text()
    assert model.evaluate(out) == model.evaluate(given)
    assert model.evaluate(out)["accuracy"] > 0.8


def test_an_apostrophe_that_is_no_guard_stays(write):
    assert plain(read(write("a.csv", "k,x\n'-5,1\n'tis,2\n")))["k"] == ["'-5", "'tis"]


SPANS = [timedelta(hours=7 * at) for at in range(40)]
CLOCKS = [time(at // 2, 30 * (at % 2)) for at in range(40)]


@pytest.mark.parametrize(
    ("cells", "numbers", "unit"),
    [(SPANS, np.arange(40) * 7 / 24, "days"), (CLOCKS, np.arange(40) / 2, "hours")],
)
def test_durations_and_times_of_day_are_numbers_in_any_form(tmp_path, cells, numbers, unit):
    data = {"at": cells, "y": 3 * numbers + noise(40)}
    frame = pd.DataFrame(data)
    frame.to_csv(tmp_path / "a.csv", index=False)
    frame.to_parquet(tmp_path / "a.parquet")
    workbook(tmp_path / "a.xlsx", one=[["at", "y"], *zip(cells, data["y"], strict=True)])
    forms = [data, frame, pl.DataFrame(data), pa.table(data), *sorted(tmp_path.iterdir())]
    for source in (frame, tmp_path / "a.csv"):
        model = Auction(PLAIN).fit(source)
        assert f"at is counted in {unit}." in model.summary()
        model.predict_file(tmp_path / "a.parquet", out := tmp_path / "out.csv")
        for form in [*forms, out]:
            np.testing.assert_allclose(model.predict(form), 3 * numbers, atol=0.05)


def test_survival_at_a_duration():
    generator = np.random.default_rng(0)
    x = pd.DataFrame({"x": generator.normal(size=600)})
    days = generator.exponential(100 * np.exp(-x.x))
    y = pd.DataFrame({"time": pd.to_timedelta(days, "D"), "event": True})
    fitted, row = AuctionRegressor(PLAIN, family="cox").fit(x, y), pd.DataFrame({"x": [0.0]})
    for when in (100, timedelta(100), pd.Timedelta(hours=2400), np.timedelta64(100, "D")):
        assert fitted.predict_survival(row, [when])[0, 0] == pytest.approx(np.exp(-1), abs=0.05)
    with pytest.raises(DataError, match="no stated unit"):
        fitted.fit(x, y.assign(time=days)).predict_survival(row, [timedelta(100)])


def at_nine(zone):
    """A response that is 10 at nine by the clock, and else 0."""
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(480) * 7 % 480, "h")
    y = 10 * (times.hour == 9) + noise(480)
    return pd.DataFrame({"at": times.tz_localize(zone), "y": y})


@pytest.mark.parametrize("spelt", [False, True])
def test_later_times_with_no_zone_are_in_that_of_training(spelt):
    frame = at_nine("America/Denver")
    model = Auction(HOURS).fit(frame.astype({"at": str}) if spelt else frame)
    zone = "-07:00" if spelt else "America/Denver"
    with pytest.warns(AuctionWarning, match=f"has 2 times with no zone, which are read in {zone}"):
        found = model.predict({"at": ["2024-01-05 09:00", "2024-01-05 16:00"]})
    assert found == pytest.approx([10, 0], abs=0.1)
    assert model.predict({"at": ["2024-01-05T16:00Z"]}) == pytest.approx([10], abs=0.1)


def test_later_times_with_a_zone_are_read_by_their_clock_if_training_had_none():
    model = Auction(HOURS).fit(at_nine(None))
    zoned = pd.DatetimeIndex([datetime(2024, 1, 5, 9)]).tz_localize("Asia/Tokyo")
    for later in ({"at": ["2024-01-05T09:00+09:00"]}, pl.DataFrame({"at": zoned})):
        with pytest.warns(AuctionWarning, match="1 times with a zone"):
            assert model.predict(later) == pytest.approx([10], abs=0.1)


def test_an_enum_orders_the_classes(tmp_path):
    levels, x = ["low", "medium", "high"], np.linspace(-2, 2, 90)
    grades = pl.Series("grade", np.take(levels, np.digitize(x + noise(90, 0.5), [-0.7, 0.7])))
    frame = pl.DataFrame({"x": x, "grade": grades.cast(pl.Enum(levels))})
    frame.to_pandas().to_parquet(path := tmp_path / "a.parquet")
    for data in (frame, path):
        assert Auction(PLAIN, settings={"model.family": "ordinal"}).fit(data).labels == (*levels,)
    fitted = AuctionClassifier(PLAIN, family="ordinal").fit(frame.select("x"), frame["grade"])
    assert fitted.predict(pl.DataFrame({"x": [-2.0, 0.0, 2.0]})).tolist() == levels


@pytest.mark.parametrize("levels", [["4", "6", "8"], ["1.6", "2.0", "2.00"]])
@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_the_text_of_a_frame_stays_text(frame, levels):
    model = Auction(PLAIN).fit(frame({"engine": levels * 20, "y": [1, 9, 2] * 20 + noise(60)}))
    with pytest.warns(AuctionWarning, match="1 of 2 rows have a level of 'engine' unseen"):
        found = model.predict(frame({"engine": [levels[1], "rotary"]}))
    assert found[0] == pytest.approx(9, abs=0.1)


def test_text_for_which_a_frame_has_no_type_is_still_read():
    x = np.arange(30)
    frame = pd.DataFrame({"share": [f"{at}%" for at in x], "y": x + noise(30)})
    assert Auction(PLAIN).fit(frame).predict({"share": [0.125]}) == pytest.approx([12.5], abs=0.1)


def test_numbers_among_objects_are_numbers():
    frame = pd.DataFrame({"x": [4, 6, 8] * 20, "k": ["a", "b"] * 30}, dtype=object)
    y = frame.x.astype(float) + noise(60)
    for x in (frame, frame.to_numpy()):
        fitted = AuctionRegressor(PLAIN).fit(x, y)
        assert fitted.terms_ in (["x"], ["x0"])


def test_integer_labels_are_matched_in_any_order():
    frame = pd.DataFrame(noise((60, 3), 1))
    fitted = AuctionRegressor(PLAIN).fit(frame, 2 * frame[0] + noise(60))
    np.testing.assert_allclose(fitted.predict(frame[[2, 1, 0]]), 2 * frame[0], atol=0.05)


def test_blanks_are_counted_where_training_had_none():
    frame = pd.DataFrame(noise((60, 2), 1), columns=["a", "b"]).assign(k=["p", "q"] * 30)
    frame["y"] = frame.a + frame.b + 3 * (frame.k == "p") + noise(60)
    frame.loc[0, "b"] = np.nan
    later = {"a": [None, None, 0, 0], "b": [0, None, None, 0], "k": ["p", "q", "p", None]}
    with pytest.warns(AuctionWarning, match="3 of 4 rows are blank in 'a', 'k', where training"):
        Auction(PLAIN).fit(frame).predict(later)


FULL_DISK = """
import resource, signal, sys
from auction_core import DataError, Model
import openpyxl, pandas, pyarrow.compute, pyarrow.csv
model = Model.load("a.model")
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
for room in (3000, 300):
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    try:
        model.predict_file("a.csv", "out.xlsx")
    except DataError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_a_workbook_on_a_full_disk_gives_only_the_message(tmp_path):
    x = np.arange(300)
    pd.DataFrame({"x": x % 17, "y": x % 17 + noise(300)}).to_csv(tmp_path / "a.csv", index=False)
    Auction(PLAIN).fit(tmp_path / "a.csv").save(tmp_path / "a.model")
    command = [sys.executable, "-B", "-c", FULL_DISK]
    child = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (child.stdout, child.stderr) == ("cannot write out.xlsx: File too large\n" * 2, "")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.csv", "a.model"]
