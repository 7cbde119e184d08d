import io
import json
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from auction_core import AuctionWarning, DataError
from auction_core._formats.options import TagOptions
from auction_core._formats.text.adaptive import AdaptiveTokenizer
from auction_core._formats.text.predictions import write_tagged
from auction_core._formats.text.tagged import read_tagged, stream_tagged
from auction_core.text import read_conll

TEXT = "Ann Lee won. Bo lost."
SPAN = {"start": 0, "end": 7, "label": "PER"}


@pytest.fixture
def jsonl(write):
    return lambda *records: write("a.jsonl", "".join(json.dumps(r) + "\n" for r in records))


def tag_every_token(path, **options):
    out = io.StringIO()
    for chunk in stream_tagged(path, TagOptions(**options)):
        count = len(chunk.tokens)
        write_tagged(chunk, ["B-X"] * count, out, probabilities=[n / 8 for n in range(count)])
    return [json.loads(line) for line in out.getvalue().split("\n")[:-1]]


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "label": [[0, 7, "PER"]]},
        {"text": TEXT, "entities": [{"start_offset": 0, "end_offset": 7, "label": "PER"}]},
        {"text": TEXT, "spans": [SPAN, SPAN], "answer": "accept"},
        {"text": TEXT, "ents": [SPAN | {"end": 8.0}]},
        [TEXT, {"entities": [[0, 7, "PER"]]}],
    ],
)
def test_span_layouts(jsonl, record):
    corpus = read_conll(jsonl(record, {"text": "no", "answer": "reject"}, {"text": "None"}))
    assert [" ".join(s) for s in corpus] == ["Ann Lee won .", "Bo lost .", "None"]
    assert corpus.spans() == [(0, 2, "PER")]
    assert corpus.document_starts.tolist() == [0, 7]


def test_a_record_keeps_its_own_tokens(jsonl):
    tokens = [{"start": start, "end": end} for start, end in [(0, 3), (3, 4), (4, 9)]]
    corpus = read_conll(jsonl({"text": "Ulm-based", "tokens": tokens, "spans": [[0, 3, "LOC"]]}))
    assert (corpus.tokens, corpus.spans()) == (["Ulm", "-", "based"], [(0, 1, "LOC")])


def test_a_sentence_break_does_not_cut_a_span(jsonl):
    corpus = read_conll(jsonl({"text": "Wham! Live sold", "spans": [[0, 10, "ART"]]}))
    assert corpus.spans() == [(0, 3, "ART")]


def test_misaligned_spans(jsonl):
    path = jsonl(
        {"text": TEXT, "spans": [[0, 7, "PER"], [4, 11, "ORG"]]},
        {"text": TEXT, "spans": [[1, 6, "LOC"]]},
    )
    both = r"line 1: the ORG span 4-11 'Lee won' overlaps.*\n.*line 2: the LOC span 1-6 'nn Le'"
    with pytest.raises(DataError, match=both + r".*data\.misaligned"):
        read_conll(path)
    with pytest.warns(AuctionWarning, match=both):
        expanded = read_conll(path, misaligned="expand")
    assert (expanded.spans(), expanded.dropped) == ([(0, 2, "PER"), (7, 9, "LOC")], [(1, 3, "ORG")])
    with pytest.warns(AuctionWarning, match=both):
        dropped = read_conll(path, misaligned="drop")
    assert (dropped.spans(), dropped.dropped) == ([(0, 2, "PER")], [(1, 3, "ORG"), (7, 9, "LOC")])


def test_utf16_offsets(jsonl):
    path = jsonl({"text": "😀 Ann won", "spans": [[3, 6, "PER"]]})
    with pytest.raises(DataError, match=r"data\.offsets=utf16"):
        read_conll(path)
    assert read_conll(path, offsets="utf16").spans() == [(1, 2, "PER")]
    entity = tag_every_token(path, offsets="utf16")[0]["entities"][1]
    assert (entity["text"], entity["start"], entity["end"]) == ("Ann", 3, 6)


def test_token_lists(jsonl):
    record = {"id": 7, "tokens": ["Ann", "won"], "ner_tags": [1, 0]}
    with pytest.raises(DataError, match=r"line 1: .*data\.tag_names"):
        read_conll(jsonl(record))
    corpus = read_conll(jsonl(record, record), tag_names=["O", "B-PER"])
    assert (corpus.spans(), corpus.document_starts) == ([(0, 1, "PER"), (2, 3, "PER")], None)
    assert read_conll(jsonl(record | {"pos": ["N", "V"]}), label="pos").tags == ["N", "V"]
    assert tag_every_token(jsonl(record)) == [record | {"predicted_tags": ["B-X", "B-X"]}]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"tokens": ["a", "b"], "tags": ["O"]}', "2 tokens but 1 tags"),
        ('{"tokens": ["a"], "tags": ["O"]}\n{"tokens": ["a"]}', "line 2: this record has no tags"),
        ('{"text": "a", "spans": [[0, 2, "X"]]}', "outside the text"),
        ('{"text": "a", "spans": [[0, 1]]}', "is not a span"),
        ('{"text": "a", "marks": []}', r"data\.label=KEY"),
        ('{"text": "a", "text": "b"}', "'text' appears twice"),
        ('{"text": "\\ud83d"}', "half of a surrogate pair"),
        ('{"text": "a",}', "line 1: not JSON"),
        ('{"a": ' + "[" * 100 + "]" * 100 + "}", "limit of 100 levels"),
    ],
)
def test_refusals(write, line, cause):
    with pytest.raises(DataError, match=cause):
        read_tagged(write("a.jsonl", line), TagOptions(), labelled=True)


@pytest.mark.parametrize("text", ["Jim is at IBM\nAnn is at NASA\n", "Jim\n", "{braces} first\n"])
def test_short_prose_is_not_taken_for_another_format(write, text):
    assert [record["text"] for record in tag_every_token(write("a.txt", text))] == text.splitlines()


def test_raw_text(write):
    path = write("a.txt", "\nAnn  won\r\nby far\n\nBo lost it\n")
    records = tag_every_token(path)
    assert [record["line"] for record in records] == [2, 3, 5]
    second = {"text": "by", "label": "X", "start": 0, "end": 2, "probability": 0.25}
    assert records[1]["entities"][0] == second
    paragraphs = tag_every_token(path, document="paragraph")
    assert [record["text"] for record in paragraphs] == ["Ann  won\nby far", "Bo lost it"]
    assert tag_every_token(path, document="file")[0]["entities"][0]["start"] == 1


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(text=st.text(st.characters(codec="utf-8") | st.sampled_from(" .\n😀e\u0301")))
def test_offsets_index_the_users_own_string(jsonl, text):
    text = "a " + text
    (record,) = tag_every_token(jsonl({"text": text}))
    pieces = [text[entity["start"] : entity["end"]] for entity in record["entities"]]
    assert pieces == [entity["text"] for entity in record["entities"]]
    tokenizer, corpus = AdaptiveTokenizer(), read_conll(jsonl(record))
    assert pieces == [text[start:end] for start, end in tokenizer.spans(text)]
    assert corpus.tokens == [unicodedata.normalize("NFC", word) for word in tokenizer.tokens(text)]
    assert corpus.tags == ["B-X"] * len(pieces)

    (record,) = tag_every_token(jsonl({"text": text}), offsets="utf16")
    units = text.encode("utf-16-le")
    cut = [units[2 * e["start"] : 2 * e["end"]].decode("utf-16-le") for e in record["entities"]]
    assert cut == pieces
    assert read_conll(jsonl(record), offsets="utf16").tags == corpus.tags
