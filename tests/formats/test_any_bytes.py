"""Whatever bytes a reader is given, it returns data or raises our own error."""

import io
import json
import os
import random
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from auction_core import DataError
from auction_core._formats.options import AnyOptions
from auction_core._formats.survey import survey
from auction_core._formats.tables.reading import as_columns, read_table
from auction_core._formats.tables.writing import write_table
from auction_core._formats.text.predictions import write_tagged
from auction_core._formats.text.tagged import read_tagged, stream_tagged

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")

PIECES = [
    *'\n\n\n\t\t,,;  "#-.0\r\u00a0\u2028\ufeff\x1c²é😀',
    *(
        "-DOCSTART-",
        "# newdoc",
        "B-X",
        "I-X",
        "O",
        "1",
        "2-3",
        "1e999",
        "1,234",
        "NA",
        "5%",
        "Total",
    ),
    *("text", "label", "sep=;", "01/02/2024", "2024-13-01", "(kg)", "\t_" * 9, "1\ta" + "\tX" * 8),
]
KEYS = ["text", "tokens", "spans", "tags", "label", "entities", "start", "end", "answer"]
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-1, 4)
    | st.floats()
    | st.sampled_from([*PIECES, "a b", ""]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=8,
)
RECORDS = st.lists(st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=3), max_size=3)
CONTENT = st.one_of(
    st.binary(max_size=30),
    st.lists(st.sampled_from(PIECES), max_size=30).map(lambda parts: "".join(parts).encode()),
    RECORDS.map(lambda records: "\n".join(map(json.dumps, records)).encode()),
)


def read_every_way(path, options):
    for labelled in (True, None):
        with suppress(DataError):
            corpus = read_tagged(path, options, labelled=labelled)
            assert all(len(sentence) for sentence in corpus)
            assert sum(map(len, corpus)) == len(corpus.tags or corpus.tokens) == len(corpus.tokens)
    with suppress(DataError):
        for chunk in stream_tagged(path, options):
            write_tagged(chunk, ["B-X"] * len(chunk.tokens), io.StringIO())
    for kinds in (None, {"text": "text", "label": "number", "start": "date"}):
        with suppress(DataError):
            table = read_table(path, options, kinds=kinds)
            assert {len(column) for column in table.values()} == {len(table.grid.lines)}
            write_table(table, {"p": table.grid.lines}, os.devnull)
    found = survey(path, options)
    assert found.data is not None or found.problems


@settings(
    max_examples=500,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(
    content=CONTENT,
    suffix=st.sampled_from(["txt", "conll", "conllu", "jsonl", "csv", "tsv", "gz"]),
    options=st.sampled_from([{}, {"misaligned": "drop", "offsets": "utf16", "header": 0}]),
)
def test_text_formats(write, content, suffix, options):
    read_every_way(write(f"a.{suffix}", content), AnyOptions(**options))


@pytest.mark.parametrize("suffix", ["xlsx", "parquet"])
def test_damaged_binary_tables(tmp_path, suffix):
    path = tmp_path / f"a.{suffix}"
    write_table(as_columns({"a": [1.5, 2, None], "b": ["x", None, "z"]}), {}, path)
    data, generator, refused = path.read_bytes(), random.Random(0), 0
    for _ in range(150):
        damaged = bytearray(data)
        damaged[generator.randrange(len(data))] ^= generator.randrange(1, 256)
        path.write_bytes(damaged)
        try:
            read_table(path, AnyOptions())
        except DataError:
            refused += 1
    assert refused
