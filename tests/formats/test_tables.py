import csv
import io
import json
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from auction_core import AuctionWarning, DataError
from auction_core._formats import limits
from auction_core._formats.options import GridOptions
from auction_core._formats.tables import delimited, grid
from auction_core._formats.tables.reading import as_columns, find_column, read_table
from auction_core._formats.tables.writing import write_table

CLEAN = "country,amount,opened\nNA,1234.5,2024-01-15\nnull,,2024-02-03\nCôte d’Or,-40,\n"
VALUES = {
    "country": ["NA", "null", "Côte d’Or"],
    "amount": [1234.5, None, -40],
    "opened": [datetime(2024, 1, 15), datetime(2024, 2, 3), None],
}
KINDS = {"country": "text", "amount": "number", "opened": "date"}


def read(path, kinds=None, **options):
    return read_table(path, GridOptions(**options), kinds=kinds)


def in_batches_of(cells, monkeypatch):
    monkeypatch.setattr(grid, "BATCH_CELLS", cells)
    monkeypatch.setattr(delimited, "_LEAST_ROWS", 1)


def plain(table):
    return {k: [None if v != v else v for v in column.tolist()] for k, column in table.items()}


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.fixture
def column(write):
    """Read the cells as one column of a TSV file."""

    def column(cells, **options):
        text = "x\ty\n" + "".join(f"{cell}\t{row}\n" for row, cell in enumerate(cells))
        return plain(read_table(write("a.tsv", text), GridOptions(**options)))["x"]

    return column


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace("1234.5", "1.234,5"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Loans\nas of March, 2024\n\n" + CLEAN.replace("\n", "\n\n"),
        "Loans,,\n,,\n" + CLEAN + ",,\n",
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("1234.5", '"$1,234.50"').replace("null,", "null,NA").replace("-40", "(40)"),
        CLEAN.replace("2024-01-15", "15/01/2024").replace("2024-02-03", "03/02/2024"),
        CLEAN.replace("ô", "o\u0302").replace("\nnull", "\ncountry,amount,opened\nnull"),
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_delimited_layouts(write, name, text):
    table = read(write(name, text))
    assert plain(table) == VALUES
    assert [str(column.dtype) for column in table.values()] == [
        "object",
        "float64",
        "datetime64[s]",
    ]


def test_typed_sources_agree(write, tmp_path):
    rows = list(zip(*VALUES.values(), strict=True))
    records = "".join(
        json.dumps(dict(zip(VALUES, r, strict=True)), default=str) + "\n" for r in rows
    )
    pl.DataFrame(VALUES).write_parquet(tmp_path / "a.parquet")
    sheet = [["Loans"], [], list(VALUES), *rows]
    workbook(tmp_path / "a.xlsx", notes=[["See the next sheet"]], loans=sheet)
    for path in (write("a.jsonl", records), tmp_path / "a.parquet", tmp_path / "a.xlsx"):
        assert plain(read(path)) == VALUES
    frame = pd.DataFrame(VALUES)
    for data in (VALUES, frame, frame.convert_dtypes(), pl.DataFrame(VALUES)):
        assert plain(as_columns(data)) == VALUES


def test_frames_with_special_types():
    zoned = pd.to_datetime(["2024-01-15T01:00+01:00", None])
    frame = pd.DataFrame(
        {"c": pd.Categorical(["a", None]), "b": [True, False], "t": zoned, 7: [1, 2]}
    )
    expected = {"c": ["a", None], "b": ["True", "False"], "t": [datetime(2024, 1, 15), None]}
    assert plain(as_columns(frame)) == expected | {"7": [1, 2]}
    forced = plain(as_columns(frame, kinds={"b": "number", "7": "text"}))
    assert (forced["b"], forced["7"]) == ([1, 0], ["1", "2"])
    data = {"w": [["a"], ["b"]], "d": [date(2024, 1, 15), None]}
    assert plain(as_columns(pl.DataFrame(data))) == {"w": data["w"], "d": expected["t"]}
    assert plain(as_columns({"x": [1.125, "2,5"], "y": [0.5, "a"]})) == {
        "x": [1.125, 2.5],
        "y": ["0.5", "a"],
    }
    assert plain(as_columns({"x": [1, pd.NA, np.nan]})) == {"x": [1, None, None]}
    with pytest.raises(DataError, match="'b' has 1 values but 'a' has 2"):
        as_columns({"a": [1, 2], "b": [1]})


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "1,23,456", "1 000", "1e-3", ".5"], [1234.5, 123456, 1000, 0.001, 0.5]),
        (["12%", "0.7 %", "n/a"], [0.12, 0.007, None]),
        (["$40", "-$5", "$-5", "($5)", "5-", "−5", "５"], [40, -5, -5, -5, -5, -5, 5]),
        (["1,5 €", "1.234 €"], [1.5, 1234]),
        (["00501", "10001"], ["00501", "10001"]),
        (["9007199254740993111", "1"], ["9007199254740993111", "1"]),
        (["1_000", "1.2.10"], ["1_000", "1.2.10"]),
        (["NA", "NA"], ["NA", "NA"]),
    ],
)
def test_numbers_and_what_only_looks_like_them(column, cells, values):
    assert column(cells) == values


@pytest.mark.parametrize(
    "cell",
    [
        *(
            "2024/3/25",
            "25.03.2024",
            "3/25/24",
            "25-Mar-24",
            "March 25th, 2024",
            "Mon, 25 Mar 2024",
        ),
        *("2024-03-25T02:00:00.000+02:00", "3/25/2024 12:00 AM"),
    ],
)
def test_dates(column, cell):
    assert column([cell, "NA"]) == [datetime(2024, 3, 25), None]


def test_ambiguity_is_an_error_that_an_option_settles(column, write):
    with pytest.raises(DataError, match=r"line 3: '01/02/2024'.*data\.date_order=dmy"):
        column(["01/01/2024", "01/02/2024"])
    assert column(["01/02/2024"], date_order="dmy") == [datetime(2024, 2, 1)]
    with pytest.raises(DataError, match=r"line 2: '1,234'.*data\.decimal"):
        column(["1,234"])
    assert column(["1,234"], decimal=",") == [1.234]
    with pytest.raises(DataError, match=r"data\.decimal"):
        read(write("a.csv", "x;y\n1.234;2\n"))
    assert plain(read(write("a.csv", "x;y\n1.234;2,5\n"))) == {"x": [1234], "y": [2.5]}


def test_a_stray_word_does_not_make_a_thousand_categories(column):
    cells = [*map(str, range(20)), "unknown"]
    with pytest.raises(DataError, match=r"line 22: 'unknown' in the column 'x' is not a number"):
        column(cells)
    assert column(cells, missing=["unknown"]) == [*range(20), None]
    assert column(cells, kinds={"X": "text"}) == cells


@pytest.mark.parametrize(
    ("text", "warning", "values"),
    [
        ("x,y\n1,a\n2,a\n3+,a\n", "read as text, because of '3\\+'", ["1", "2", "3+"]),
        ("x,y\n1,a\ninf,a\n", "1 infinite", [1, None]),
        ("x,y\n$1,a\n€2,a\n", "mixes the units", [1, 2]),
        ("x,y\nYes,1\nyes,2\n", "differ only in case", ["Yes", "yes"]),
        ("x,x\n1,2\n", "repeats the column 'x'", [1]),
        ("x,y\n(kg),\n1,a\n2,a\n", "line 2: skipped a row of units", [1, 2]),
        ("x,y\n-,\n1,a\n2,a\n", "line 2: skipped a row of units", [1, 2]),
        ("x,y\n---,---\n1,a\n2,a\n", "line 2: skipped a row of units", [1, 2]),
        ("x,y\na,1\nb,2\nTotal,3\n", "line 4: skipped a row of totals", ["a", "b"]),
    ],
)
def test_doubtful_readings_warn(write, text, warning, values):
    with pytest.warns(AuctionWarning, match=warning):
        assert plain(read(write("a.csv", text)))["x"] == values


def test_training_kinds_and_names_carry_over(write):
    path = write("a.csv", " Opened ,extra,AMOUNT,Country\n,1,5,7\n")
    assert plain(read(path, KINDS)) == {
        "opened": [None],
        "extra": [1],
        "amount": [5],
        "country": ["7"],
    }
    with pytest.raises(DataError, match="line 2: 'lots' in the column 'amount'"):
        read(write("a.csv", "amount,b\nlots,1\n"), KINDS)
    assert find_column(["Loan Size"], "loan_size") == "Loan Size"
    with pytest.raises(DataError, match="no column 'amout'; did you mean 'amount'"):
        find_column(KINDS, "amout")


def test_quotes_never_swallow_or_split_a_row(write):
    texts = ['"opens', 'closes"', '"a" b']
    raw = "label\ttext\n" + "".join(f"l{n}\t{text}\n" for n, text in enumerate(texts))
    assert plain(read(write("a.tsv", raw)))["text"] == texts
    assert plain(read(write("a.tsv", raw.rsplit("l2", 1)[0])))["text"] == texts[:2]
    texts += ["two\n\nlines, and\ta tab", "long " * 50_000 + "text"]
    for name, delimiter in (("a.csv", ","), ("a.tsv", "\t")):
        csv.writer(out := io.StringIO(), delimiter=delimiter).writerows(
            [("label", "text"), *enumerate(texts)]
        )
        table = read(write(name, out.getvalue()))
        assert (plain(table)["text"], table.grid.lines) == (texts, [2, 3, 4, 5, 8])


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "", "no rows"),
        ("a.csv", "a,b\n", "no rows"),
        ("a.csv", "a,b\n1,2\n3\n4,5\n6,7,8\n", r"line 3: expected 2 .*\n.*line 5: expected 2"),
        ("a.csv", 'a,b\n1,2\n3,"open\n4,5\n', "line 3: a quote in this row is not closed"),
        ("a.csv", "39,clerk\n50,smith\n", r"line 1: this looks like data.*data\.header=0"),
        ("a.tsv", "pos\tgood\npos\tfine\npos\tnice\n", "line 1: this looks like data"),
        ("a.jsonl", '{"a": [1]}\n{"a": 1}\n', "line 2: the column 'a' holds lists"),
        ("a.xlsx", "a,b\n", "not an xlsx file"),
        ("a.parquet", "a,b\n", "not a Parquet file"),
        ("a.xls", "a,b\n", "save it as xlsx or CSV"),
    ],
)
def test_refusals(write, name, text, cause):
    with pytest.raises(DataError, match=cause):
        read(write(name, text))


def test_stating_the_header(write):
    path = write("a.csv", "39,clerk\n50,smith\n61,cook\n")
    assert plain(read(path, header=0))["column_1"] == [39, 50, 61]
    assert plain(read(path, header=2)) == {"50": [61], "smith": ["cook"]}


def test_choosing_a_worksheet(tmp_path):
    path = workbook(tmp_path / "a.xlsx", one=[["a", "b"], [1, 2]], two=[["a", "b"], [3, 4]])
    with pytest.raises(DataError, match=r"'one', 'two'.*data\.sheet"):
        read(path)
    assert plain(read(path, sheet="two")) == {"a": [3], "b": [4]}


@pytest.mark.parametrize(
    ("limit", "suffix"),
    [("PARQUET_CELLS", "parquet"), ("SHEET_CELLS", "xlsx"), ("TABLE_COLUMNS", "csv")],
)
def test_size_limits(tmp_path, monkeypatch, limit, suffix):
    write_table(as_columns(VALUES), {}, path := tmp_path / f"a.{suffix}")
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(DataError, match="over the limit"):
        read(path)


def test_texts_to_classify_need_no_label(write):
    texts = ["Good, on the whole", "Bad, I think"]
    for name, header in (("a.txt", ""), ("a.txt", "text\n"), ("a.tsv", "text\n")):
        path = write(name, header + "\n".join(texts))
        assert plain(read(path, {"text": "text"})) == {"text": texts}


def test_a_folder_for_each_class(write, tmp_path, capsysbinary):
    write("d/pos/1.txt", "good\r\nfilm\r\n".encode("utf-16"))
    write("d/NA/deep/2.txt", "12")
    write("d/pos/.DS_Store", b"\0")
    write("d/README", "about")
    table = read(tmp_path / "d")
    assert plain(table) == {"text": ["12", "good\nfilm"], "label": ["NA", "pos"]}
    write_table(table, {"prediction": ["a", "b"]})
    expected = b"file,label,prediction\nNA/deep/2.txt,NA,a\npos/1.txt,pos,b\n"
    assert capsysbinary.readouterr().out == expected


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "jsonl", "parquet", "xlsx"])
def test_predictions_read_back(write, tmp_path, suffix):
    added = {"prediction": ["a", "b", "a"], "amount": np.array([0.25, np.nan, -1])}
    write_table(read(write("a.csv", CLEAN)), added, path := tmp_path / f"out.{suffix}")
    expected = VALUES | {"prediction": ["a", "b", "a"], "amount_": [0.25, None, -1]}
    assert plain(read(path)) == expected


def test_predictions_keep_the_inputs_own_form(write, capsysbinary):
    write_table(read(write("a.csv", "x;y\n1,5 €;a\n")), {"p": np.array([0.5])})
    assert capsysbinary.readouterr().out.decode() == "x;y;p\n1,5 €;a;0,5\n"
    write_table(read(write("a.jsonl", '{"w": ["é"], "i": 0}')), {"p": np.array([2])})
    assert capsysbinary.readouterr().out.decode() == '{"w": ["é"], "i": 0, "p": 2}\n'


def test_no_text_becomes_a_formula(tmp_path):
    table = as_columns({"=name": ["=1+1", "@SUM(A1)", "-2", "-2+A1", "<script>"]})
    write_table(table, {}, tmp_path / "a.csv")
    lines = (tmp_path / "a.csv").read_bytes().split()
    assert lines == [b"'=name", b"'=1+1", b"'@SUM(A1)", b"-2", b"'-2+A1", b"<script>"]
    write_table(table, {}, tmp_path / "a.xlsx")
    cells = openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"]
    assert ({cell.data_type for cell in cells}, cells[1].value) == ({"s"}, "=1+1")
