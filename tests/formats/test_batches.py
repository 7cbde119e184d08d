"""However a delimited file is cut into batches, its rows and their lines are the same."""

import csv
import io

import pytest
from formats.test_tables import in_batches_of, plain, read
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from auction_core import Auction, AuctionWarning, DataError
from auction_core._formats import opening

RAW = {"task": "table", "data": {"force": ["x"]}}
TEXTS = st.text('a ,;\t\n\r"\\é§', max_size=5).map("z{}z".format)


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setattr(opening, "_START_BYTES", 24)
    monkeypatch.setattr(opening, "_BLOCK_BYTES", 7)
    in_batches_of(6, monkeypatch)


@settings(
    max_examples=150,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    rows=st.lists(st.none() | st.tuples(TEXTS, TEXTS), max_size=12),
    delimiter=st.sampled_from(",;\t §"),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_what_the_csv_module_writes(small, write, rows, delimiter, ending):
    text, lines, rows = f"one{delimiter}two{ending}", [], [("zaz", "zbz"), *rows]
    for row in rows:
        lines += [opening.count_lines(text) + 1] if row else []
        csv.writer(out := io.StringIO(), delimiter=delimiter).writerow(row or ())
        text += out.getvalue().removesuffix("\r\n") + ending
    kinds = {"one": "text", "two": "text"}
    grid = read(write("a.csv", text), kinds, delimiter=delimiter, quoting=True, header=1).grid
    found = zip(*(cells.tolist() for cells in grid.cells.values()), strict=True)
    assert (list(found), grid.lines) == ([row for row in rows if row], lines)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("1,a,b", "expected 2 fields but found 3"),
        ('1,"open', "a quote in this row is not closed"),
        ('1,"a" b', "a quote in this row is not closed"),
        ("many,a", "'many' in the column 'x'"),
        ("1,caf\udce9", "byte 0xe9 is not valid"),
    ],
)
def test_a_late_fault_has_its_line(small, write, row, cause):
    text = "x,note\n" + "".join(f'{at},"two\nlines"\n\n' for at in range(30)) + f"{row}\n5,z\n"
    with pytest.raises(DataError, match=f"line 92: {cause}"):
        read(write("a.csv", text.encode(errors="surrogateescape")))


def test_a_late_value_under_no_name_is_not_lost(small, write):
    with pytest.raises(DataError, match="line 42: field 3 has a value but no name"):
        read(write("a.csv", "x,y,\n" + "1,2,\n" * 40 + "3,4,note\n"))


def test_totals_are_summed_over_all_the_batches(small, write, tmp_path):
    model = Auction(RAW).fit({"x": [*range(9)], "y": [1, 2, 2, 4, 5, 5, 7, 9, 9]})
    rows = "name,x\n" + "".join(f"n{at},{at % 8}\n" for at in range(40))
    with pytest.warns(AuctionWarning, match="line 42: skipped a row of totals"):
        model.predict_file(write("a.csv", rows + "Total,140\n"), out := tmp_path / "out.csv")
    assert len(out.read_text().splitlines()) == 41
    model.predict_file(write("a.csv", rows + "Total,7\n"), out)
    assert out.read_text().splitlines()[-1].startswith("Total,7,")


def test_an_early_batch_settles_the_order_of_later_dates(small, write, tmp_path):
    days = [f"2024-{month:02}-01" for month in range(1, 13)]
    model = Auction(RAW).fit({"x": days, "y": [at + at % 2 / 9 for at in range(12)]})
    path = write("a.csv", "x,k\n25/03/2024,a\n" + "01/07/2024,a\n" * 30)
    model.predict_file(path, out := tmp_path / "out.csv")
    assert plain(read(out))["prediction"][-1] == pytest.approx(6, abs=0.3)


def test_blank_lines_may_follow_the_totals(small, write, tmp_path):
    model = Auction(RAW).fit({"x": [*range(9)], "y": [1, 2, 2, 4, 5, 5, 7, 9, 9]})
    rows = "name,x\n" + "".join(f"n{at},{at % 8}\n" for at in range(40))
    path = write("a.csv", rows + "Total,140\n" + "\n" * 60)
    with pytest.warns(AuctionWarning, match="line 42: skipped a row of totals"):
        model.predict_file(path, tmp_path / "out.csv")
