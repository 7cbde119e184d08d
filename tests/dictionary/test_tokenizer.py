import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auction_core.text import Tokenizer
from featurizers.dictionary.lexicon import Lexicon
from featurizers.dictionary.scanner import Runs

PIECES = [
    *"aBn't’s.,-:/@#1 \t\"()é\u0301\u200d\u200b\u00a0\x00\u2028東タ👍🏽🇫",
    *["Mr.", "U.S.", "n't", "http://", "international", "internationaI", "  "],
]
lines = st.lists(st.sampled_from(PIECES), max_size=25).map("".join) | st.text(
    st.characters(codec="utf-8", exclude_characters="\n")
)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Jim's dog doesn't bark.", "Jim 's dog does n't bark ."),
        ("We’ve won’t", "We ’ve wo n’t"),
        ("Mr. J. O'Brien left the U.S.", "Mr. J. O'Brien left the U.S."),
        ("$1,234.5 (12%) at 12:30, 3/4", "$ 1,234.5 ( 12 % ) at 12:30 , 3/4"),
        ("a well-known U.S.-led AT&T--yes...", "a well-known U.S.-led AT&T -- yes ..."),
        ("so did I. end.Next", "so did I . end . Next"),
        ("(https://a.org/b?c=1), me@a.org #tag", "( https://a.org/b?c=1 ) , me@a.org #tag"),
        ("cafe\u0301\u00a0हिन्दी!", "cafe\u0301 हिन्दी !"),
        ("東京タワーへ", "東 京 タワー へ"),
        ("hi👨\u200d👩\u200d👧👍🏽🇫🇷🇩🇪", "hi 👨\u200d👩\u200d👧 👍🏽 🇫🇷 🇩🇪"),
    ],
)
def test_conventions(text, tokens):
    assert Tokenizer().tokens(text) == tokens.split(" ")
    assert Tokenizer().tokens(tokens) == tokens.split(" ")


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Li met Acme Corp. staff. ", "They left."],
        ['"Go!" ', "He went (far.) ", '"Why?" she asked.'],
        ["He left the U.S. ", "The rest stayed."],
        ["A headline\r\n", "A line that is\nwrapped,\nTwice\n\n", "the end"],
        ["no capitals here. ", "none at all"],
        ["行く。", "来る。"],
        [],
    ],
)
def test_sentences(expected):
    text = "".join(expected)
    found = [text[spans[0][0] : spans[-1][1]] for spans in Tokenizer().sentences(text)]
    assert found == [sentence.strip() for sentence in expected]


def test_normalize_follows_the_settings():
    words = ["CAFE\u0301", "B52", "’S", "٣x"]
    assert Tokenizer().normalize(words) == ["café", "b00", "'s", "0x"]
    plain = Tokenizer(lowercase=False, fold_digits=False)
    assert plain.normalize(words) == ["CAFÉ", "B52", "'S", "٣x"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(lines)
def test_spans_cover_every_visible_character_once(text):
    tokenizer = Tokenizer()
    spans = tokenizer.spans(text)
    assert [text[start:end] for start, end in spans] == tokenizer.tokens(text)
    assert [span for sentence in tokenizer.sentences(text) for span in sentence] == spans
    visible = [
        index
        for index, character in enumerate(text)
        if not (character.isspace() or character in "\u200b\ufeff")
        and unicodedata.category(character) != "Cc"
    ]
    assert [index for span in spans for index in range(*span)] == visible


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("aeÉéñÅ한がガ.'-s nt", max_size=12))
def test_composed_and_decomposed_text_give_the_same_words(text):
    tokenizer = Tokenizer()
    decomposed = tokenizer.tokens(unicodedata.normalize("NFD", text))
    assert tokenizer.normalize(decomposed) == tokenizer.normalize(tokenizer.tokens(text))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.lists(lines, max_size=4), max_size=3))
def test_the_corpus_path_gives_the_same_tokens(batches):
    lexicon = Lexicon()
    for batch in batches:
        numbers = lexicon.number_text(Runs.of(batch))
        expected = [token for line in batch for token in [*Tokenizer().tokens(line), ""]]
        assert [lexicon.tokens[number] for number in numbers] == expected


def test_long_runs_with_one_hash_stay_apart():
    runs = Runs.of(["international internationaI international"])
    runs.keys[:] = 7
    assert Lexicon().number_text(runs).tolist() == [1, 2, 1, 0]
