"""Tables with a few bytes changed give a table or our own error, whichever parser reads them."""

import os
import random

import pytest

from auction_core import DataError
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.reading import read_table
from auction_core._formats.tables.writing import write_table

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")

SAMPLES = {
    "quotes.csv": 'a,day,n\n"x \\"y\\"",01JAN20,$(4)\n"p\nq",29/02/00,"1,2"\nz,1/2/55,3\nSum,,5\n',
    "rows.txt": '"a" "b"\n"1" 2 "x y"\n"2" 1700000000000000000 "z"\n',
    "survey.tsv": 'a\tb\nWho?\tWhy?\n"{""ImportId"":1}"\tx\n1\t2\n',
    "array.json": '[\n {"data": {"text": "a"}, "annotations": [{"result": []}]},\n {"b": 1.10}\n]',
    "lines.jsonl": '{"a": 1e400, "b": {"c": 2}}\n["t", {"a": "x"}]\n',
    "marks.txt": "__label__a one\n__label__b __label__c two\n",
    "weka.arff": "@relation r\n@attribute a real\n@attribute 'b c' {x,y}\n@data\n1,x\n{1 y}\n",
}


def damaged(data, generator):
    data = bytearray(data)
    for _ in range(generator.randint(1, 3)):
        at, other = generator.randrange(len(data) + 1), generator.randrange(len(data) + 1)
        new = [b"", generator.randbytes(1), data[other : other + generator.randint(1, 9)]]
        data[at : at + generator.randint(0, 3)] = generator.choice(new)
    return bytes(data)


@pytest.mark.parametrize("name", SAMPLES)
def test_text(write, name):
    generator, read = random.Random(0), 0
    for trial in range(120):
        path = write(name, damaged(SAMPLES[name].encode(), generator))
        try:
            table = read_table(path, GridOptions(), kinds={"day": "text"} if trial % 2 else None)
        except DataError as error:
            assert name in str(error)
            assert "cannot be read as" not in str(error)  # That would be a fault of the parser.
            continue
        assert {len(column) for column in table.values()} == {len(table.grid.lines)}
        write_table(table, {"p": table.grid.lines}, os.devnull)
        read += 1
    assert 0 < read < 120
