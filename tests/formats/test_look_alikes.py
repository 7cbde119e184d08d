"""Files that are easily taken for something else, and a model's own output read back."""

import json
import random
import sqlite3
import zlib
from contextlib import closing, suppress
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as arrow
import pytest
from formats.tagged_files import SENTENCES, predicted
from formats.test_table_tools import column
from formats.test_tables import plain
from pyarrow import parquet

from auction_core import Auction, AuctionWarning, DataError
from auction_core._formats.options import GridOptions, TagOptions
from auction_core._formats.tables.learnt import Reading, respellings
from auction_core._formats.tables.reading import convert_as_learnt, read_table
from auction_core._formats.tables.writing import write_table
from auction_core._formats.text.predictions import predict_file
from auction_core._formats.text.tagged import read_tagged
from auction_core._tasks.rows.labels import take_single_labels
from auction_core.text import DocumentIndex
from featurizers.tokens.word_list import WordLists

WORDS = [word for sentence in SENTENCES for word, _ in sentence]
TAGS = [tag for sentence in SENTENCES for _, tag in sentence]
ROWS = "1,a,5\n2,b,6\n3,a,7\n"
VALUES = {"x": [1, 2, 3], "k": ["a", "b", "a"], "y": [5, 6, 7]}


def table(path):
    return plain(read_table(path, GridOptions()))


def gold(path, **options):
    return read_tagged(path, TagOptions(**{"prefer": "spans"} | options), labelled=True)


def sheet(path, rows, merges=(), formats=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for merge in merges:
        book.active.merge_cells(merge)
    for cell, format in formats:
        book.active[cell].number_format = format
    book.save(path)
    return path


@pytest.mark.parametrize(
    "cell",
    [
        *("2024-Mar-04 15:00", "4MAR2024:15:00", "2024年3月4日 15:00", "20240304T150000Z"),
        *("Mon Mar 04 16:00:00 +0100 2024", "Mon Mar  4 15:00:00 2024", "4 March 2024 3 PM"),
        *("04/Mar/2024:08:00:00 -0700", "04-MAR-24 03.00.00.000000 PM"),
    ],
)
def test_the_times_of_servers_and_databases(cell):
    assert column([cell]) == [datetime(2024, 3, 4, 15)]


@pytest.mark.parametrize("cells", [["0", "1", "2", "0,1", "1,2"], ["11", "102", "11,102", "0"]])
def test_choices_of_any_codes(cells):
    cells = [*cells, "0,11"] if "11" in cells else cells
    with pytest.warns(AuctionWarning, match="list of choices"):
        assert column(cells) == cells
    assert column(["0,5", "1", "1,5"]) == [0.5, 1, 1.5]


@pytest.mark.parametrize(
    "text",
    ["Ann,2020-01-03\nBob,2020-02-03\n", "a,TRUE\nb,FALSE\n", "?,north,2\n3,south,4\n"],
)
def test_a_first_row_of_dates_truths_or_gaps_is_data(write, text):
    with pytest.raises(DataError, match="looks like data"):
        table(write("a.csv", text))


def test_the_questions_under_a_header(write):
    more = "{'ImportId': 'Q1'},{'ImportId': 'Q2'},{'ImportId': 'Q3'}\n"
    with pytest.warns(AuctionWarning, match="skipped a row"):
        assert table(write("a.csv", f"x,k,y\nHow many?,Which?,How much?\n{more}{ROWS}")) == VALUES
    with pytest.warns(AuctionWarning, match="read as text"):
        assert len(table(write("a.csv", f"x,k,y\nunknown,a,refused\n{ROWS}"))["x"]) == 4


def test_what_pandas_and_r_write(tmp_path):
    frame = pd.DataFrame(VALUES)
    for orient in ("columns", "split", "table"):
        options = {"index": False, "indent": 1} if orient == "table" else {}
        frame.to_json(tmp_path / "a.json", orient=orient, **options)
        assert table(tmp_path / "a.json") == VALUES
    frame.to_csv(tmp_path / "a.txt", sep=" ", index=False)
    frame.to_parquet(tmp_path / "a.parquet.gzip", compression="gzip")
    assert table(tmp_path / "a.txt") == table(tmp_path / "a.parquet.gzip") == VALUES
    frame.to_pickle(tmp_path / "a.pkl")
    with pytest.raises(DataError, match=r"pickle.*CSV or Parquet"):
        table(tmp_path / "a.pkl")


def test_cells_merged_across_and_codes_with_dashes(tmp_path):
    rows = [["Place", None, "Code"], ["from", "to", "zip"], ["a", "b", 5011234], ["c", None, 7]]
    rows = [[*row, last] for row, last in zip(rows, [None, "y", 1, 2], strict=True)]
    formats = [("C3", r"00000\-0000"), ("C4", '"A"000')]
    found = table(sheet(tmp_path / "a.xlsx", rows, ["A1:B1", "A4:B4"], formats))
    assert (found["to"], found["zip"]) == (["b", "c"], ["00501-1234", "A007"])


def test_an_uncomputed_formula_is_not_lost_in_silence(tmp_path):
    path = sheet(tmp_path / "a.xlsx", [["x", "twice"], [1, "=A2*2"], [2, "=A3*2"]])
    with pytest.warns(AuctionWarning):
        grid = read_table(path, GridOptions()).grid
    with pytest.warns(AuctionWarning, match="'twice' has formulas"):
        write_table(convert_as_learnt(grid, GridOptions(), {}), {}, tmp_path / "out.csv")


def test_line_breaks_in_a_quoted_field_come_back(write, tmp_path):
    columns = read_table(write("a.csv", 'x,k\r\n1,"a\rb"\r\n2,"c\r\nd\ne"\r\n'), GridOptions())
    assert columns["k"].tolist() == ["a\nb", "c\nd\ne"]
    write_table(columns, {}, out := tmp_path / "out.csv")
    assert out.read_bytes() == b'x,k\n1,"a\rb"\n2,"c\r\nd\ne"\n'


def test_truths_beside_a_missing_level():
    assert respellings(["0", "yes"], ["FALSE", "NA", "TRUE"]) == {"0": "FALSE", "yes": "TRUE"}


def test_fasttext_that_starts_with_no_label(write):
    path = write("a.txt", "so it goes\n__label__a one\n__label__b two\n")
    assert table(path) == {"text": ["so it goes", "one", "two"], "label": [None, "a", "b"]}


def test_strata_keep_their_spelling():
    times = np.random.default_rng(0).exponential(size=80) * np.tile([1, 20], 40)
    data = {"x": np.arange(80) % 7, "ward": ["1.1", "1.10"] * 40, "dead": [1] * 80, "t": times}
    roles = {"event": "dead", "strata": "ward", "force": "x"}
    model = Auction({"task": "table", "data": roles, "model": {"family": "cox"}}).fit(data)
    short, long = model.predict_survival({"x": [3, 3], "ward": ["1.1", "1.10"]}, [3])[:, 0]
    assert short < 0.2 < 0.7 < long


def test_times_within_a_day_count_seconds():
    start, steps = np.datetime64("2024-03-25T10:00", "us"), np.arange(50)
    data = {"at": start + 1000 * steps, "y": steps + np.sin(steps) / 100}
    model = Auction({"task": "table", "data": {"force": "at"}}).fit(data)
    assert "seconds(at since 2024-03-25T10:00:00)" in model.terms[0]
    assert model.predict({"at": [str(start + 20_500)]}) == pytest.approx([20.5], abs=0.01)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE d AS SELECT '{start + 20_500}' AS at")
        ((*_, found),) = database.execute(model.to_sql(dialect="sqlite", table="d"))
    assert found == pytest.approx(20.5, abs=0.01)


def test_addresses_are_split_as_a_model_splits_them(write):
    listed = WordLists(files=[path := write("a.txt", "ann.lee@example.org\n")])._read(path)
    words = np.array(["to", "Ann.Lee@example.org"], object)
    assert listed.apply(words, np.zeros(2))[:, 0].tolist() == [0, 1]
    index = DocumentIndex(["ask ann.lee@example.org", "ask Ann", "ask ann.lee@example.org", "Ann"])
    assert [at for at, _ in index.nearest(["ann.lee@example.org"])] == [0, 2]


LINES = {
    "ids": lambda s, t, word, tag: f"{s}-{t}\t{word}\t{tag}",
    "file": lambda s, t, word, tag: f"train.txt {t} {word} {tag}",
    "tag first": lambda s, t, word, tag: f"{tag}\t{word}",
}


@pytest.mark.parametrize("name", LINES)
def test_column_layouts(write, name):
    lines = [
        [LINES[name](s, t, *pair) for t, pair in enumerate(sentence, 1)] + [""]
        for s, sentence in enumerate(SENTENCES, 1)
    ]
    corpus = gold(write("a.conll", "\n".join(line for some in lines for line in some)))
    assert (corpus.tokens, corpus.tags) == (WORDS, TAGS)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "tokens,ner_tags\n['Ann' 'won'],['B-PER' 'O']\n"),
        ("a.csv", "text,labels\nAnn won,B-PER O\n"),
        ("a.csv", "Sentence,Tags\nAnn won,\"['B-PER', 'O']\"\n"),
        ("a.jsonl", '{"content": "Ann won", "entities": [{"start":0, "end":3, "entity":"PER"}]}'),
        ("a.json", '{"classes": ["PER"], "annotations": [["Ann won", {"entities": [SPAN]}]]}'),
        ("a.json", '[{"url": "http://example.org", "body": "Ann won", "label": [REGION]}]'),
        (
            "a.json",
            '[{"data": {"url": "http://example.org", "body": "Ann won"},'
            '"annotations": [{"result": [{"value": REGION}]}]}]',
        ),
    ],
)
def test_records_of_other_tools(write, name, text):
    region = json.dumps({"start": 0, "end": 3, "text": "Ann", "labels": ["PER"]})
    corpus = gold(write(name, text.replace("SPAN", '[0, 3, "PER"]').replace("REGION", region)))
    assert (corpus.tokens, corpus.tags) == (["Ann", "won"], ["B-PER", "O"])


def test_words_that_look_like_ids(write):
    path = write("a.conll", "".join(f"w{k} NN B-PER\n" for k in range(9)))
    assert gold(path).tokens[:2] == ["w0", "w1"]


def test_one_text_with_different_spans(write):
    records = [{"text": "Ann met Bo", "label": [span]} for span in ([0, 3, "P"], [8, 10, "P"])]
    with pytest.warns(AuctionWarning, match="lines 1 and 2 give one text different spans"):
        gold(write("a.jsonl", "\n".join(map(json.dumps, records))))


def test_a_table_keeps_its_gold_entities(write, tmp_path):
    path, out = write("a.csv", 'text,entities\nAnn won,"[[0, 3, ""PER""]]"\n'), tmp_path / "b.csv"
    predict_file(path, TagOptions(), out, lambda corpus: (["O", "B-ORG"], [0.5]))
    assert gold(out).tags == ["B-PER", "O"]


def test_a_poor_tagger_is_not_its_own_judge(write):
    path = write("a.conll", "the DET\ncat NOUN\nsat VERB\ndown ADV\n")
    with pytest.warns(AuctionWarning, match="column 2 is taken"):
        corpus = gold(predicted(path, ["NOUN"] * 4), prefer="labels")
    assert corpus.tags == ["DET", "NOUN", "VERB", "ADV"]


def test_gold_features_survive_in_misc(write, tmp_path):
    path = write("a.conllu", "1\tcats\t_\tNOUN\t_\tCase=Nom|Number=Plur\t0\troot\t_\t_\n")
    options, out = TagOptions(label="feats"), tmp_path / "b.conllu"
    predict_file(path, options, out, lambda corpus: (["Number=Sing"], None))
    assert out.read_text().split("\t")[5] == "Number=Sing"
    assert gold(out, label="feats").tags == ["Case=Nom|Number=Plur"]


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
def test_a_damaged_docbin(write):
    tokens = pytest.importorskip("spacy.tokens")
    from spacy.vocab import Vocab

    doc = tokens.Doc(Vocab(), words=["Ann", "won"], ents=["B-PER", "O"])
    packed, generator, read = tokens.DocBin(docs=[doc]).to_bytes(), random.Random(0), 0
    for trial in range(200):
        data = bytearray(zlib.decompress(packed) if trial % 4 else packed)
        data[generator.randrange(len(data))] ^= generator.randrange(1, 256)
        with suppress(DataError):
            corpus = gold(write("a.spacy", zlib.compress(data) if trial % 4 else bytes(data)))
            assert len(corpus.tags) == len(corpus.tokens)
            read += 1
    assert 0 < read < 200


def test_classes_of_spacy_prodigy_and_doccano(write):
    for more in ({"cats": {"a": 0.0, "b": 1.0}}, {"accept": ["b"], "answer": "accept"}):
        assert table(write("a.jsonl", json.dumps({"text": "hi", **more})))["label"] == [["b"]]
    grid = read_table(write("a.jsonl", '{"data": "hi"}'), GridOptions()).grid
    assert list(convert_as_learnt(grid, GridOptions(), {"text": Reading(kind="text")})) == ["text"]


def test_a_printed_list_of_one_label(write):
    columns = read_table(write("a.csv", "text,label\nhi,['a']\nho,[]\nha,['b']\n"), GridOptions())
    take_single_labels(columns, "label")
    assert columns["label"].tolist() == ["a", None, "b"]


def test_categoricals_of_numbers_and_maps_in_parquet(tmp_path):
    pd.DataFrame({"store": pd.Categorical([1, 2])}).to_parquet(path := tmp_path / "a.parquet")
    assert table(path) == {"store": ["1", "2"]}
    coded = pd.ArrowDtype(arrow.dictionary(arrow.int8(), arrow.string()))
    assert column(pd.Series(["1", "2"], dtype=coded)) == ["1", "2"]
    maps = arrow.array([[("a", 1)], None], arrow.map_(arrow.string(), arrow.int32()))
    parquet.write_table(arrow.table({"x": [1, 2], "m": maps}), path)
    assert table(path)["x"] == [1, 2]


def test_pandas_gets_back_its_index_and_types(tmp_path):
    frame = pd.DataFrame({"account": pd.array([2**53 + 1, None]), "k": ["a", "b"]}, index=[7, 9])
    frame.to_parquet(path := tmp_path / "a.parquet")
    write_table(read_table(path, GridOptions()), {"p": [0.5, 1.5]}, out := tmp_path / "b.parquet")
    pd.testing.assert_frame_equal(pd.read_parquet(out), frame.assign(p=[0.5, 1.5]))
