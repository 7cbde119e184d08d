import io
from dataclasses import replace

import pytest

from auction_core import DataError
from auction_core._formats.text.predictions import write_tagged
from auction_core._formats.text.schemes import Span
from auction_core.text import Corpus, read_conll

WORDS = [["Ann", "ran"], ["Bo"], ["in", "New", "York"]]
TAGS = [["B-PER", "O"], ["B-PER"], ["O", "B-LOC", "I-LOC"]]


@pytest.fixture
def corpus():
    return Corpus.from_sentences(WORDS, TAGS, documents=["a", "a", "b"])


def test_it_is_a_sequence_of_sentences(corpus):
    assert [(s.tokens, s.tags) for s in corpus] == list(zip(WORDS, TAGS, strict=True))
    assert corpus[-1].tokens == WORDS[-1]
    assert corpus.spans() == [(0, 1, "PER"), (2, 3, "PER"), (4, 6, "LOC")]
    assert [[s.tokens for s in d] for d in corpus.documents()] == [WORDS[:2], WORDS[2:]]


@pytest.mark.parametrize(
    ("part", "documents"),
    [(slice(1, None), [0, 1]), (slice(None, None, -1), [0, 3]), (slice(2), [0]), (slice(0), [])],
)
def test_slices(corpus, part, documents):
    assert [s.tags for s in corpus[part]] == TAGS[part]
    assert corpus[part].document_starts.tolist() == documents


def test_dropped_spans_follow_their_sentence(corpus):
    corpus = replace(corpus, dropped=[Span(0, 2, "X"), Span(5, 6, "Y")])
    assert [d.dropped for d in corpus.documents()] == [[(0, 2, "X")], [(2, 3, "Y")]]


def test_a_corpus_from_memory_is_written_as_columns(corpus, write):
    write_tagged(corpus, corpus.tags, out := io.StringIO())
    again = read_conll(write("a.conll", out.getvalue()))
    assert list(again) == list(corpus)
    assert again.document_starts.tolist() == [0, 3]


@pytest.mark.parametrize(
    ("sentences", "tags", "cause"),
    [
        ("Ann ran", None, "expected a list of tokens for each sentence"),
        (["Ann ran"], None, "sentence index 0: expected a list of tokens"),
        ([["a"], []], None, "sentence index 1: expected a list of tokens"),
        ([["a"]], [[1]], "expected a list of tags"),
        (WORDS, TAGS[:2], "3 sentences but 2 lists of tags"),
        (WORDS, TAGS[::-1], "sentence index 0: 2 tokens but 3 tags"),
    ],
)
def test_mistakes(sentences, tags, cause):
    with pytest.raises(DataError, match=cause):
        Corpus.from_sentences(sentences, tags)
