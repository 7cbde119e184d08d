"""Tables as surveys, spreadsheets, labelling tools and statistical packages write them."""

import json
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from formats.test_tables import plain, read, workbook

from auction_core import AuctionWarning, DataError
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.reading import as_columns

FRAME = pd.DataFrame({"size": [1.5, np.nan, 0.0], "town": ["Oslo", "Tromsø", "NA"]})
VALUES = {"size": [1.5, None, 0], "town": ["Oslo", "Tromsø", "NA"]}


def column(cells, **options):
    return plain(as_columns({"x": cells}, GridOptions(**options)))["x"]


def years(cells, **options):
    return [day.year for day in column([f"25/03/{cell}" for cell in cells], **options)]


def test_years_of_two_digits():
    assert years(["98", "05"]) == [1998, 2005]
    with pytest.warns(AuctionWarning, match=r"1952 to 1988.*data\.first_year"):
        assert years(["52", "68", "88"]) == [1952, 1968, 1988]
    with pytest.warns(AuctionWarning, match="2020 to 2055"):
        assert years(["20", "25", "55"]) == [2020, 2025, 2055]
    assert years(["52", "05"], first_year=1900) == [1952, 1905]


@pytest.mark.parametrize(
    "cell", ["25MAR2024", "25mar24", "25MAR2024:00:00:00", "25mar2024 00:00:00", "25MAR24:00:00"]
)
def test_the_dates_of_sas_and_stata(cell):
    assert column([cell]) == [datetime(2024, 3, 25)]


@pytest.mark.parametrize(
    "cell", ["45376", "20240325", "1711324800", "1711324800000", f"1711324800{0:09}"]
)
def test_digits_are_a_date_only_on_request(cell):
    assert column([cell], kinds={"x": "date"}) == [datetime(2024, 3, 25)]
    assert column([cell]) in ([cell], [float(cell)])


def test_the_serial_dates_of_a_spreadsheet():
    with pytest.warns(AuctionWarning, match="may be a spreadsheet's dates"):
        assert column([*range(45376, 45386)])[0] == 45376
    assert column([45376.5], kinds={"x": "date"}) == [datetime(2024, 3, 25, 12)]


def test_fractions_of_a_second_are_kept():
    times = [datetime(2024, 3, 25, microsecond=step) for step in (0, 250_000)]
    assert column(times) == column(np.array(times, "M8[ns]")) == times


def test_accountants_numbers():
    cells = ["$(40.00)", "$ (1,040.50)", "(40) $", "$ -", "($3)"]
    assert column(cells) == [-40, -1040.5, -40, 0, -3]


def test_ticked_boxes_are_no_decimals():
    boxes = ["2", "4", "2,4", "1,4", "1"]
    with pytest.warns(AuctionWarning, match="list of choices"):
        assert column(boxes) == boxes
    assert column([*boxes * 9, "1,2,4"])[-2:] == ["1", "1,2,4"]
    assert column(boxes, decimal=",")[2] == 2.4
    assert column(["1", "1,5", "2", "2,5"]) == [1, 1.5, 2, 2.5]


@pytest.mark.parametrize(
    "headings",
    [
        'Who?,How old?\n"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n',
        ",Open-Ended Response\n",
    ],
)
def test_the_headings_of_surveys(write, headings):
    with pytest.warns(AuctionWarning, match="skipped a row of the headings"):
        assert plain(read(write("a.csv", f"Q1,Q2\n{headings}a,30\nb,41\n")))["Q2"] == [30, 41]


def test_a_wide_table_of_words_with_no_header(write):
    rows = [f"{a},{b},x{a},y{b},z\n" for a in "abc" for b in "def"]
    with pytest.raises(DataError, match="line 1: this looks like data"):
        read(write("a.csv", "".join(rows)))


@pytest.mark.parametrize("delimiter", ["\t", " ", ",", ";"])
def test_the_row_names_of_r(write, delimiter):
    text = '"size"|"town"\n"1"|1.5|"Oslo"\n"2"|NA|"Tromsø"\n"3"|0|"NA"\n'.replace("|", delimiter)
    assert plain(read(write("a.txt", text))) == {"column_1": [1, 2, 3]} | VALUES


def test_unquoted_decimal_commas_are_no_row_names(write):
    with pytest.raises(DataError, match="expected 2 fields but found 3"):
        read(write("a.csv", "size,town\n1,5,Oslo\n2,5,Bergen\n"))


def test_quotes_after_a_backslash(write):
    text = 'n,text\n1,"a \\"b\\", c"\n2,"two\n\\"lines\\""\n3,"C:\\"\n4,"say \\"x\\""\n'
    table = read(write("a.csv", text))
    assert plain(table)["text"] == ['a "b", c', 'two\n"lines"', "C:\\", 'say "x"']
    assert table.grid.lines == [2, 3, 5, 6]


def test_a_worksheet_is_read_as_it_is_shown(tmp_path):
    rows = [["Lets"], ["town", "zip", "due"], ["Oslo", 501, "=1+1"], [None, 60, 2], ["Bø", 7, 3]]
    book = openpyxl.load_workbook(path := workbook(tmp_path / "a.xlsx", lets=rows))
    sheet = book["lets"]
    sheet.merge_cells("A1:C1")
    sheet.merge_cells("A3:A4")
    sheet["XFD90000"].fill = openpyxl.styles.PatternFill("solid", "FF0000")
    for row in (3, 4, 5):
        sheet.cell(row, 2).number_format = "0000"
    book.save(path)
    with pytest.warns(AuctionWarning, match="'due' has formulas, as in C3, that were never"):
        table = plain(read(path))
    assert (table["town"], table["zip"]) == (["Oslo", "Oslo", "Bø"], ["0501", "0060", "0007"])


def test_arff(write):
    header = (
        "% towns\n@RELATION\tt\n@attribute 'floor size' REAL\n@attribute code {10, 2}\n"
        "@attribute day date 'yyyy-MM-dd'\n@attribute note string\n\n@data\n"
    )
    rows = "1.5,2,2024-03-25,'a, b'\n% none\n?,10,?,?\n{2 2024-03-26, 3 c}\n"
    table = read(write("a.txt", header + rows))
    assert plain(table) == {
        "floor size": [1.5, None, 0],
        "code": ["2", "10", "10"],
        "day": [datetime(2024, 3, 25), None, datetime(2024, 3, 26)],
        "note": ["a, b", None, "c"],
    }
    assert table.grid.lines == [9, 11, 12]
    with pytest.raises(DataError, match="line 9: not ARFF"):
        read(write("a.arff", header + "1,3,?,?\n"))


def test_stata(tmp_path):
    frame = FRAME.assign(kind=[1, 2, 1], age=[30, 99, 41], day=pd.Timestamp("2024-03-25"))
    labels = {"kind": {1: "flat", 2: "house"}, "age": {99: "refused"}}
    frame.to_stata(path := tmp_path / "a.dta", write_index=False, version=118, value_labels=labels)
    with pytest.warns(AuctionWarning, match="'age' keeps its codes.*99: refused"):
        table = plain(read(path, missing=["99"]))
    more = {"kind": ["flat", "house", "flat"], "age": [30, None, 41]}
    assert table == VALUES | more | {"day": [datetime(2024, 3, 25)] * 3}


def test_spss_and_sas(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    frame = FRAME.assign(day=date(2024, 3, 25), kind=[1, 2, 1])
    labels = {"kind": {1: "flat", 2: "house"}}
    pyreadstat.write_sav(frame, str(tmp_path / "a.sav"), variable_value_labels=labels)
    pyreadstat.write_xport(frame, str(tmp_path / "a.xpt"))
    values = VALUES | {"day": [datetime(2024, 3, 25)] * 3}
    assert plain(read(tmp_path / "a.sav")) == values | {"kind": ["flat", "house", "flat"]}
    assert plain(read(tmp_path / "a.xpt")) == values | {"kind": [1, 2, 1]}


@pytest.mark.parametrize("suffix", ["dta", "sav", "sas7bdat", "xpt", "arff"])
def test_a_file_that_is_not_what_its_name_says(write, suffix):
    with pytest.raises(DataError, match=rf"a\.{suffix}"):
        read(write(f"a.{suffix}", "a,b\n1,2\n"))


def test_fasttext(write):
    table = read(write("a.txt", "__label__a , one, two\n\nthree __label__b\n"))
    assert plain(table) == {"text": ["one, two", "three"], "label": ["a", "b"]}
    table = read(write("a.txt", "__label__a __label__b\t12\n__label__b 3\n"))
    assert plain(table) == {"text": ["12", "3"], "label": [["a", "b"], ["b"]]}


@pytest.mark.parametrize("indent", [None, 2])
def test_a_json_array_and_the_choices_of_label_studio(write, indent):
    rows = [dict(zip(VALUES, row, strict=True)) for row in zip(*VALUES.values(), strict=True)]
    assert plain(read(write("a.json", json.dumps(rows, indent=indent)))) == VALUES
    chosen = [{"result": [{"value": {"choices": ["food"]}}]}]
    tasks = [{"data": {"text": "soup"}, "annotations": done} for done in (chosen, [])]
    table = read(write("a.json", json.dumps(tasks, indent=indent)))
    expected = {"text": ["soup", "soup"], "label": [["food"], []], "annotation_id": [0, None]}
    assert plain(table) == expected
