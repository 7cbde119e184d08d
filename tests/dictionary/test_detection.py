"""Labels and vectors must not pass for text."""

import polars as pl
import pytest

from auction_core import DataError
from featurizers import AttributeDictionary

TEXTS = ["The cat sat on the mat, and then it slept.", "A dog ran to the big old house at noon."]


def words_of(path, **options):
    return set(AttributeDictionary.build(path, rank=2, **options).words)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt", "a.parquet", "a.jsonl"])
def test_only_the_text_of_a_table_counts(name, tmp_path):
    table, path = pl.DataFrame({"label": ["good", "bad"] * 5, "text": TEXTS * 5}), tmp_path / name
    writers = {
        "a.parquet": table.write_parquet,
        "a.jsonl": table.write_ndjson,
        "a.csv": table.write_csv,
    }
    writers.get(name, lambda path: table.write_csv(path, separator="\t"))(path)
    (tmp_path / "plain").write_text("\n".join(TEXTS * 5))
    assert words_of(path) == words_of(tmp_path / "plain")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("{}\t1", "looks like a table"),
        ("good\t{}", "looks like a table"),
        ("cat 0.1 -0.25 3.5e-05 1.0", "holds word vectors"),
    ],
)
def test_what_is_not_prose_is_refused_unless_the_format_is_given(row, message, tmp_path):
    (tmp_path / "a").write_text("\n".join(map(row.format, TEXTS * 5)))
    with pytest.raises(DataError, match=message):
        words_of(tmp_path / "a")
    assert "cat" in words_of(tmp_path / "a", format="text")


@pytest.mark.parametrize("first", ["Text", "Sound, text, pictures", "\tIndented by a tab."])
def test_prose_with_an_odd_start_is_still_prose(first, tmp_path):
    (tmp_path / "a.txt").write_text("\n\t".join([first, *TEXTS * 5]))
    assert {"cat", "noon"} <= words_of(tmp_path / "a.txt")


@pytest.mark.parametrize("head", ["label, Text ", "sep=,\nlabel,text", "Reviews\n\nlabel,text"])
def test_a_spreadsheets_header_is_found(head, tmp_path):
    rows = [f'good,"{text}"' for text in TEXTS * 5]
    (tmp_path / "a.csv").write_text("\n".join([head, *rows]))
    found = words_of(tmp_path / "a.csv")
    assert ("cat" in found, "good" in found) == (True, False)
