"""`predict` gives back the user's own cells, in each format that we write, whole or in parts."""

import csv
import io
import json
import re
from decimal import Decimal

import numpy as np
import openpyxl
import polars as pl
import pytest
from formats.test_tables import in_batches_of
from hypothesis import example, given, settings
from hypothesis import strategies as st

from auction_core import Auction, AuctionWarning, DataError

seeded = settings(max_examples=25, derandomize=True, database=None, deadline=None)

AWKWARD = ["1.10", "1.1", "007", "1e5", "NA", "12%", "-3", "9007199254740993", "2024-03-25", " a "]
# A text that starts like a formula gets an apostrophe in CSV, so these start with a letter.
TEXTS = st.sampled_from(AWKWARD) | st.text("a,;\t\n\"' \\é😀=", max_size=6).map("z{}".format)
FLOATS = st.floats(allow_nan=False, allow_infinity=False)
NUMERALS = st.sampled_from(["1.10", "1e-400", "12345678901234567.89", "-0.0", str(2**70)])


def columns_of(cells):
    return st.lists(cells, min_size=3, max_size=3)


@pytest.fixture(scope="module")
def model():
    data = {"x": np.arange(12.0), "zone": list("abc") * 4, "y": np.arange(12.0) ** 2}
    return Auction({"task": "table", "data": {"force": ["x", "zone"]}}).fit(data)


@pytest.fixture(scope="module")
def through(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("through")

    def through(content, suffix, output):
        (source := folder / f"in.{suffix}").write_bytes(content)
        model.predict_file(source, path := folder / f"out.{output}")
        return io.BytesIO(path.read_bytes())

    return through


def cells_of(stream, suffix):
    """The rows under the header, by another reader than ours."""
    if suffix == "parquet":
        return pl.read_parquet(stream).rows()
    if suffix == "xlsx":
        return list(openpyxl.load_workbook(stream).active.values)[1:]
    text = stream.read().decode()
    if suffix == "jsonl":
        return [[*json.loads(line, parse_float=str).values()] for line in text.split("\n")[:-1]]
    return list(csv.reader(io.StringIO(text), delimiter=",\t"[suffix == "tsv"]))[1:]


@pytest.mark.parametrize("output", ["csv", "tsv", "jsonl", "parquet", "xlsx"])
@seeded
@given(first=columns_of(TEXTS), second=columns_of(TEXTS))
def test_the_cells_of_a_csv_file(through, output, first, second):
    rows = list(zip(first, "123", second, "abc", strict=True))
    csv.writer(text := io.StringIO()).writerows([("note", "x", "more", "zone"), *rows])
    found = cells_of(through(text.getvalue().encode(), "csv", output), output)
    assert [tuple(str(cell).removesuffix(" 00:00:00") for cell in r[:4]) for r in found] == rows


@seeded
@given(values=columns_of(NUMERALS | TEXTS.map(json.dumps) | NUMERALS.map('{{"a": [{}]}}'.format)))
def test_the_records_of_json_lines(through, values):
    lines = [f'{{"note":{value}, "x": 1.50, "zone": "a"' for value in values]
    content = "".join(f"{line}}}\n" for line in lines).encode()
    written = through(content, "jsonl", "jsonl").read().decode().split("\n")[:-1]
    assert [line.partition(', "prediction"')[0] for line in written] == lines
    texts = [json.loads(value) if value[0] == '"' else value for value in values]
    assert [row[0] for row in cells_of(through(content, "jsonl", "csv"), "csv")] == texts


TYPED = {
    pl.Int8: st.integers(-128, 127),
    pl.UInt64: st.integers(0, 2**64 - 1),
    pl.Float32: st.floats(width=32),
    pl.Decimal(30, 4): st.integers(-(10**25), 10**25).map(lambda n: Decimal(n).scaleb(-4)),
    pl.Datetime("ns", "Asia/Kolkata"): st.integers(0, 2**61),
    pl.Date: st.dates(),
    pl.Categorical: TEXTS,
    pl.Binary: st.binary(max_size=3),
    pl.List(pl.Int16): st.lists(st.integers(0, 9), max_size=2),
}


@seeded
@given(data=st.data())
def test_the_columns_of_parquet(through, data):
    drawn = (pl.Series(data.draw(columns_of(st.none() | v)), dtype=k) for k, v in TYPED.items())
    frame = pl.DataFrame({"x": [1, 2, 3], "zone": list("abc")} | {str(s.dtype): s for s in drawn})
    frame.write_parquet(content := io.BytesIO())
    written = pl.read_parquet(through(content.getvalue(), "parquet", "parquet")).drop("prediction")
    assert written.schema == frame.schema
    assert written.equals(frame)


STYLED = st.one_of(
    st.tuples(TEXTS | st.booleans(), st.just("General")),
    st.tuples(st.integers(0, 10**14) | FLOATS, st.sampled_from(["General", "00000", "0.0%"])),
    st.tuples(st.dates(min_value=np.datetime64("1901").item()), st.just("d mmm yy")),
).filter(lambda cell: not isinstance(cell[0], float) or abs(cell[0]) < 1e300)


@seeded
@given(cells=columns_of(STYLED))
@example(cells=[(10**15, "General"), (-(10**15) - 1, "0.0%"), (12, "00000")])
def test_the_cells_of_a_worksheet(through, cells):
    sheet = (book := openpyxl.Workbook()).active
    sheet.append([" Note ", "x", "zone"])
    for row, (value, format) in enumerate(cells, 2):
        sheet.append([value, row, "a"])
        sheet.cell(row, 1).number_format = format
    book.save(content := io.BytesIO())
    given, written = (
        [(cell.value, cell.number_format) for cell in openpyxl.load_workbook(stream).active["A"]]
        for stream in (content, through(content.getvalue(), "xlsx", "xlsx"))
    )
    assert written == given


def test_a_carriage_return_is_quoted_and_a_worksheet_refuses_what_it_would_cut(through):
    record = {"note": "a\rb", "x": 1, "zone": "a"}
    assert b'\n"a\rb",1,a,' in through(json.dumps(record).encode(), "jsonl", "csv").read()
    with pytest.raises(DataError, match="cell A2, in the column 'note', has 40,000"):
        through(json.dumps(record | {"note": "a" * 40_000}).encode(), "jsonl", "xlsx")
    with pytest.raises(DataError, match="16,385 columns"):
        through(json.dumps(record | dict.fromkeys(range(16_381))).encode(), "jsonl", "xlsx")


@pytest.mark.parametrize("route", ["csv csv", "parquet csv", "parquet parquet"])
def test_parts_give_what_the_whole_does(through, monkeypatch, route):
    frame = pl.DataFrame({"x": [None] * 20 + [*range(30)], "zone": list("abcaz") * 10})
    suffix, output = route.split()
    getattr(frame, f"write_{suffix}")(content := io.BytesIO())

    def outcome():
        with pytest.warns(AuctionWarning) as caught:
            rows = cells_of(through(content.getvalue(), suffix, output), output)
        return rows, sorted(str(warning.message) for warning in caught)

    whole = outcome()
    in_batches_of(20, monkeypatch)
    assert outcome() == whole


def test_a_fault_in_a_late_part_is_reported_and_nothing_is_written(model, write, monkeypatch):
    in_batches_of(20, monkeypatch)
    path = write("a.csv", "x,zone\n" + "1,a\n" * 300 + "many,a\n")
    with pytest.raises(DataError, match="line 302: 'many'"):
        model.predict_file(path, path.with_name("out.csv"))
    assert [file.name for file in path.parent.iterdir()] == ["a.csv"]


PREDICTION = re.compile(rb"(?<=,)[-\d.e]+$", re.MULTILINE)
ODD_ROWS = {
    "gaps": (",b", ",b"),
    "signs and powers": ("-1e-3,é", "-1e-3,é"),
    "needless quotes": ('"7","b"', "7,b"),
    "a quoted comma": ('7, "a,b"', '7,"a,b"'),
    "a doubled quote": ('7,"a""b"', '7,"a""b"'),
    "a long field": ('7,"' + 'a""\n' * 300 + '"',) * 2,
    "a spare field": ("7,b, ", "7,b"),
    "a blank row": (" ,", None),
    "an empty line": ("", None),
    "the header again": ("x,zone", None),
    "a formula": ("7,=1+1", "7,'=1+1"),
    "a guarded formula": ("7,'-A1", "7,'-A1"),
    "a byte-order mark": ("\ufeff7,a", "7,a"),
}


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("odd", "written"), ODD_ROWS.values(), ids=ODD_ROWS)
def test_an_odd_row_in_a_late_batch(through, monkeypatch, odd, written, ending):
    rows = [f"{at / 4 - 9},{'abc'[at % 3]}" for at in range(260)]
    content = ending.join(['"x",zone', *rows, odd, *rows[:9]]).encode()
    whole = through(content, "csv", "csv").read()
    assert f"\n{written or rows[0]},".encode() in whole.partition(rows[-1].encode())[2]
    assert len(cells_of(io.BytesIO(whole), "csv")) == 269 + bool(written)
    in_batches_of(100, monkeypatch)
    parts = through(content, "csv", "csv").read()
    # A sum's last digit may depend on the number of rows.
    assert PREDICTION.sub(b"", parts) == PREDICTION.sub(b"", whole)
    found, expected = (list(map(float, PREDICTION.findall(text))) for text in (parts, whole))
    np.testing.assert_allclose(found, expected, atol=1e-9)
