"""The quick way through raw text finds what the tokeniser finds."""

from hypothesis import given, settings
from hypothesis import strategies as st

from auction_core._formats.text.scanning import Scan
from auction_core._tasks.tagging import raw
from auction_core.text import Tokenizer, WebTokenizer


class Spaces(Tokenizer):
    kind = "test.spaces.v1"

    def tokens(self, text):
        return text.split()


WORDS = ["The", "Oslo", "he", "Mr", "Inc", "U.S", "I", "n't", "'s", "3", "a@b.org", "www.a.org/x"]
MARKS = [*" " * 8, *"..!?,\"')\n\n\t\f\u200b\u00a0\x1c\u0301。東é😀", "\r\n", "...", "x" * 45]
TEXTS = st.lists(st.sampled_from(WORDS + MARKS) | st.text(max_size=2), max_size=25).map("".join)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(TEXTS, max_size=4), st.sampled_from([Tokenizer(), WebTokenizer(), Spaces()]))
def test_a_scan_has_the_tokenisers_tokens_and_sentences(texts, tokenizer):
    scan, passages = Scan(tokenizer), [raw.passage_of(text, tokenizer) for text in texts]
    for text in texts:
        scan.add(text)
    found, expected = scan.corpus(), raw.corpus_of(passages)
    assert found.tokens == expected.tokens
    assert list(map(list, found._edges)) == list(map(list, expected._edges))
    spans = [(at, at + len(token)) for at, token in zip(scan.starts, scan.tokens, strict=True)]
    assert spans == [span for passage in passages for span in passage.offsets]


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(TEXTS | st.just("Maria Novak flew to Oslo. Acme Corp fell."), max_size=6))
def test_a_pipe_gives_each_text_exactly_its_own_entities(tagger, texts):
    passages = [raw.passage_of(text, tagger.model._record.tokenizer) for text in texts]
    expected = raw.placed(passages, tagger.model._decoder.spans(raw.corpus_of(passages)))
    assert list(tagger.pipe(iter(texts))) == list(map(tagger.entities, texts)) == expected
