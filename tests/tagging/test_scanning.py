"""The quick way through raw text finds what the tokeniser finds."""

from itertools import accumulate

from hypothesis import given, settings
from hypothesis import strategies as st

from auction_core._formats.text.adaptive import AdaptiveTokenizer
from auction_core._tasks.tagging import raw
from auction_core.text import Tokenizer, WebTokenizer


class Spaces(Tokenizer):
    kind = "test.spaces.v1"

    def tokens(self, text):
        return text.split()


WORDS = ["The", "Oslo", "he", "Mr", "Inc", "U.S", "I", "n't", "'s", "3", "a@b.org", "www.a.org/x"]
MARKS = [*" " * 8, *"..!?,\"')\n\n\t\f\u200b\u00a0\x1c\u0301。東é😀", "\r\n", "...", "x" * 45]
MARKS += [*"-/\u00ad\u200d", "-\n"]
TEXTS = st.lists(st.sampled_from(WORDS + MARKS) | st.text(max_size=2), max_size=25).map("".join)


TAUGHT = AdaptiveTokenizer(
    marks=("a - a", "a' a", "a/a"), cuts=("a A", "0 a", "CJK CJK"), words=("東東", "he.")
)
TOKENIZERS = [Tokenizer(), WebTokenizer(), AdaptiveTokenizer(), TAUGHT, Spaces()]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(TEXTS, st.sampled_from(TOKENIZERS))
def test_a_scan_has_the_tokenisers_tokens_and_sentences(text, tokenizer):
    passage, sentences = raw.passage_of(text, tokenizer), tokenizer.sentences(text)
    assert passage.tokens == tokenizer.tokens(text)
    assert passage.offsets == [span for spans in sentences for span in spans]
    assert passage.sentence_starts == list(accumulate(map(len, sentences), initial=0))[:-1]


NUMBERS = st.lists(st.sampled_from([*"0019-+.,/: ", "kg", "A", "٣"]), max_size=14).map("".join)
COUNTING = [
    AdaptiveTokenizer(words=("+1", ".00", "0,")),
    AdaptiveTokenizer(prefixes=("19",), suffixes=("0kg",), marks=("0 - 0",), units=("kg",)),
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(NUMBERS, st.sampled_from([*COUNTING, Tokenizer(), TAUGHT]))
def test_numbers_of_one_pattern_split_alike_unless_the_tokeniser_names_one(text, tokenizer):
    text = " ".join([text, text.replace("1", "0"), text.replace("0", "9")])
    assert raw.passage_of(text, tokenizer).offsets == tokenizer.spans(text)


def test_a_number_that_is_named_sets_no_pattern_and_follows_none():
    found = raw.passage_of("+2 +1 +3 .00 .11", COUNTING[0]).tokens
    assert found == ["+", "2", "+1", "+", "3", ".00", ".", "11"]


@settings(derandomize=True, max_examples=20, deadline=None)
@given(st.lists(TEXTS | st.just("Maria Novak flew to Oslo. Acme Corp fell."), max_size=6))
def test_a_pipe_gives_each_text_exactly_its_own_entities(tagger, texts):
    passages = [raw.passage_of(text, tagger.model._record.tokenizer) for text in texts]
    expected = raw.placed(passages, tagger.model._decoder.spans(raw.corpus_of(passages)))
    assert list(tagger.pipe(iter(texts))) == list(map(tagger.entities, texts)) == expected
