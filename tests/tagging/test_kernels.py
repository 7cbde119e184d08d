"""The loops over strings and new words give what plain Python and NumPy give, on any script."""

import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from auction_core import COMPILED
from auction_core._kernels import forms
from auction_core._kernels.fields import columns_of
from auction_core._kernels.scanning import Tokens
from auction_core.text import Tokenizer
from featurizers.dictionary._places import CLUES, PARTS, PackedIndex, clues_of, locate
from featurizers.dictionary.quantized import Quantized
from featurizers.dictionary.spelling import PART_WEIGHTS, assemble
from featurizers.dictionary.storage import pack_words

if COMPILED:
    from auction_core._kernels import tokens, words
    from auction_core._kernels.levels import Levels
    from auction_core._kernels.matrices import Matrix, Nearest
    from featurizers.dictionary._vectors import Assembler

# Strings are stored in one, two or four bytes a character. Some of these share their low bytes.
MARKS = [*"abAB19-'\0éÿšİßΣд٣’東\u0301\u0161\ud800😀\U00010061\U0001d7d8"]
WORDS = st.lists(st.sampled_from(MARKS), max_size=6).map("".join)
SOME = st.lists(WORDS, max_size=30)
seeded = settings(derandomize=True, max_examples=100, deadline=None)
compiled_only = pytest.mark.skipif(not COMPILED, reason="the install had no C compiler")


@seeded
@given(SOME, st.booleans(), st.booleans())
def test_normal_forms(given_words, lowercase, fold_digits):
    def normal(word):
        word = (word.lower() if lowercase else word).replace("’", "'")
        word = unicodedata.normalize("NFC", word)
        return re.sub(r"\d", "0", word) if fold_digits else word

    tokenizer = Tokenizer(lowercase=lowercase, fold_digits=fold_digits)
    assert tokenizer.normalize(iter(given_words)) == list(map(normal, given_words))


@seeded
@given(st.lists(st.lists(WORDS, max_size=4)), st.sampled_from([" ", "😀", "aa"]), st.integers(0, 3))
def test_rows_are_cut_into_columns_as_split_cuts_them(fields, delimiter, width):
    lines = list(map(delimiter.join, fields))
    rows = [*range(len(lines)), *range(0, len(lines), 2)]
    parts = [lines[row].split(delimiter) for row in rows]
    columns = [[own[k] for own in parts if len(own) == width] for k in range(width)]
    odd = [at for at, own in enumerate(parts) if len(own) != width]
    assert columns_of(lines, rows, delimiter, width) == (columns, odd)


def test_a_repeated_field_is_one_string_and_a_like_one_is_not():
    lines = ["Ann B-PER", "Bo B-PER", "Cy B-PAR"]
    (_, (first, again, alike)), _ = columns_of(lines, [0, 1, 2], " ", 2)
    assert (first is again, alike) == (True, "B-PAR")
    with pytest.raises(IndexError):
        columns_of(["a"], [1], " ", 1)


@seeded
@given(SOME, SOME)
def test_a_packed_dictionary_locates_words_as_a_dict_does(known, others):
    known = [word for word in known if "\ud800" not in word]  # A dictionary holds UTF-8.
    rows = {word: row for row, word in enumerate(known)}
    clues = {clue: at for word in others[::2] for at, clue in enumerate(clues_of(word), 1)}
    places = locate(known + others, PackedIndex(pack_words(known)), clues)
    np.testing.assert_array_equal(places, locate(known + others, rows, clues))
    for word, (row, *rest) in zip(known + others, places.tolist(), strict=True):
        spelt = [clues.get(clue, 0) for clue in clues_of(word)]
        assert (row, rest[PARTS:]) == ((rows[word], [0] * CLUES) if word in rows else (-1, spelt))


@compiled_only
@seeded
@given(SOME, SOME, st.integers(-4, 4))
def test_levels_find_words_and_affixes_as_a_dict_does(levels, others, affix):
    part = slice(affix or None) if affix >= 0 else slice(affix, None)
    levels = [*levels, *forms.slices(part, others[::2])]
    columns = {level: column for column, level in enumerate(levels)}
    expected = [columns.get(word[part], -1) for word in levels + others]
    assert Levels(levels, affix)(levels + others) == expected


@compiled_only
@pytest.mark.parametrize("other", [None, b"ab", 7])
def test_levels_take_any_string_and_nothing_else(other):
    assert Levels(["ab", "b"], -1)([np.str_("ab")]) == [1]
    with pytest.raises(TypeError):
        Levels(["ab"])(["ab", other])
    with pytest.raises(TypeError):
        Levels(["ab", other])


class Marked(str):
    def split(self, *arguments):
        return list(map(Marked, super().split(*arguments)))


def test_a_tagger_takes_subclasses_of_str(tagger):
    sentence = "Ilse Brandt-Oyelaran flew to Tromsø on 12-3 .".split()  # noqa: SIM905
    assert tagger.predict([list(np.array(sentence))]) == tagger.predict([sentence])
    text = " ".join(sentence)
    assert tagger.entities(Marked(text)) == tagger.entities(text)


@compiled_only
@pytest.mark.parametrize("count", [1, 31, 32, 33, 100])
@pytest.mark.parametrize("rows", [0, 1, 5, 32, 33, 70])
def test_the_nearest_centre_is_the_first_of_its_copies(count, rows):
    rng = np.random.default_rng([count, rows])
    centres, x = (rng.integers(-2, 3, (size, 3)).astype(np.float32) for size in (count, rows))
    expected = np.square(x[:, None] - centres).sum(axis=2).argmin(axis=1).tolist()
    assert Nearest(centres)(x) == Nearest(centres)(sparse.csr_array(x)) == expected


@compiled_only
def test_a_row_that_is_not_finite_still_gets_a_centre():
    x = np.array([[np.nan], [np.inf], [-np.inf]])
    assert set(Nearest(np.arange(40.0)[:, None])(x)) <= set(range(40))


@compiled_only
@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize("rank", [1, 6, 37])
def test_vectors_are_assembled_as_numpy_assembles_them(bits, rank):
    rng = np.random.default_rng(rank)
    known, effects = Quantized.of(rng.normal(size=(9, rank)), bits), rng.normal(size=(4, rank))
    places = np.hstack([rng.integers(-1, 9, (50, 1 + PARTS)), rng.integers(4, size=(50, CLUES))])
    rough = np.empty((0, 0), np.uint8), np.empty((0, 256, rank), np.float32)
    found = Assembler(known, *rough, effects, (1, *PART_WEIGHTS))(places.astype(np.int32))
    np.testing.assert_allclose(found, assemble(places, known, np.float32(effects)), atol=1e-5)


def steps_of(function, *, products=(), lookups=(), numbered=()):
    constant = np.zeros((1, 2), np.float32)
    return words.WordSteps([(function, [0])], constant, [*products], [*lookups], [*numbered])


@compiled_only
def test_a_step_that_gives_the_wrong_shape_is_refused_and_teaches_nothing():
    weights = np.ones((3, 2), np.float32)
    for steps in (
        steps_of(lambda _: np.ones((3, 3)), products=[(2, Matrix(weights))]),
        steps_of(lambda _: np.ones((2, 4)), products=[(2, Matrix(weights))]),
        steps_of(lambda _: [0], lookups=[words.Lookup(2, 0, weights)]),
        steps_of(lambda _: [0], numbered=[(2, False)]),
        steps_of(lambda _: words.split_block(np.ones(3), [True, False])),
    ):
        with pytest.raises(ValueError, match=r"fit|each"):
            steps.learn(cache := steps.cache(5), ["a", "b"])
        assert not cache.index


@compiled_only
def test_a_cache_takes_no_more_words_than_it_has_rows():
    steps = steps_of(list)
    cache = steps.cache(3)
    assert [steps.learn(cache, list(keys)) for keys in ("ab", "cd", "e", "f")] == [1, 0, 1, 0]
    assert cache.index == {"a": 0, "b": 1, "e": 2}


@compiled_only
def test_many_new_words_get_their_own_rows_and_moves_need_room():
    weights, keys = np.arange(800, dtype=np.float32).reshape(-1, 2), list(map(str, range(500)))
    steps = steps_of(lambda own: list(map(int, own)), lookups=[words.Lookup(2, 0, weights)])
    edges, cache = np.array([0, len(keys)], np.int64), steps.cache(len(keys))
    text, own = tokens.Text(keys, edges, edges, None, False), tokens.Shifts([], False, [(0, 0)])
    assert steps.learn(cache, text.look_up(cache))
    assert not text.look_up(cache)
    text.run([nested := tokens.Shifts([own], False, [(0, 0)])], 2, 1)
    np.testing.assert_array_equal(text.scores(slice(2)), np.pad(weights, [(0, 100), (0, 0)]))
    with pytest.raises(ValueError, match="deeper"):
        text.run([nested], 2, 0)


def test_a_span_beyond_the_tokens_is_refused():
    (found := Tokens()).begin("ab cd", range(5))
    found.add_runs("ab cd", {}, None, True)
    assert found.placed(lambda *parts: parts, [1], [2], ["X"], [1]) == [[("cd", "X", 3, 5, 1)]]
    with pytest.raises(IndexError):
        found.placed(lambda *parts: parts, [1], [3], ["X"], [1])
