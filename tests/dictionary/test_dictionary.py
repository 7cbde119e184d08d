import logging

import numpy as np
import pytest

from auction_core import AuctionWarning, ConfigError, DataError
from auction_core.files import read_archive, write_archive
from auction_core.text import Tokenizer
from featurizers import AttributeDictionary
from featurizers.dictionary import building
from featurizers.dictionary.quantized import Quantized


def test_vectors_are_unit_rows_for_words_as_written(dictionary):
    for bundle in ("word", "left", "right"):
        vectors = dictionary.vectors(["Émile", "E\u0301MILE", "unheard", ""], bundle=bundle)
        assert (vectors.shape, vectors.dtype) == ((4, 5), np.float32)
        np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-5)
        assert np.array_equal(vectors[0], vectors[1])
        assert np.array_equal(vectors[0], dictionary.vectors(["émile"], bundle=bundle)[0])
    assert dictionary.vectors([]).shape == (0, 5)
    assert dictionary.coverage(["The", "the", "unheard", "Ana"]) == 0.75


@pytest.mark.parametrize(("word", "kind"), [("jumped", "verb"), ("ex-payment", "noun")])
def test_unknown_words_go_by_their_spelling(dictionary, classes, word, kind):
    assert dictionary.neighbors(word, count=1)[0][0] in classes[kind]


def test_a_tiny_corpus_lowers_the_rank(caplog):
    with caplog.at_level(logging.INFO, "auction"):
        tiny = AttributeDictionary.build(
            iter([["the", "cat", "sat"], ["the", "dog", "sat"], ["hi"]])
        )
    assert f"rank {tiny.rank}, not 100" in caplog.text
    assert tiny.neighbors("cat", count=1) == [("dog", pytest.approx(1))]
    assert np.isfinite(tiny.vectors(["hi", "unheard"])).all()
    with pytest.raises(DataError, match="too little text"):
        AttributeDictionary.build([["one"], ["two"]])


@pytest.mark.parametrize("options", [{}, {"bits": 4, "sides": False}, {"preset": "meaning"}])
def test_saving_changes_nothing(sentences, tmp_path, options):
    tokenizer = Tokenizer(lowercase=False)
    built = AttributeDictionary.build(
        [*sentences, ["New York", "a\nb"]], rank=5, tokenizer=tokenizer, **options
    )
    built.save(tmp_path / "a.dict")
    loaded = AttributeDictionary.load(tmp_path / "a.dict")
    assert (loaded.words, loaded.tokenizer) == (built.words, tokenizer)
    assert loaded.bundles == (("word",) if options else ("word", "left", "right"))
    words = [*built.words, "jumped"]
    assert np.array_equal(loaded.vectors(words, bundle="left"), built.vectors(words, bundle="left"))


def test_threads_do_not_change_the_dictionary(sentences, dictionary):
    alone = AttributeDictionary.build(sentences, rank=5, threads=1)
    np.testing.assert_allclose(alone.spectrum, dictionary.spectrum, rtol=1e-5)
    np.testing.assert_allclose(
        alone.vectors(alone.words), dictionary.vectors(alone.words), atol=0.02
    )


@pytest.mark.parametrize(("bits", "error"), [(8, 0.01), (4, 0.12)])
def test_quantisation_error(bits, error):
    vectors = np.random.default_rng(0).normal(3, 1, (5000, 7))
    assert np.std(Quantized.of(vectors, bits).rows(slice(None)) - vectors) < error


def test_damaged_files_are_refused(dictionary, tmp_path):
    path = tmp_path / "a.dict"
    dictionary.save(path)
    meta, arrays, _ = read_archive(path, kind="dictionary", version=1)
    for name in set(arrays) - {"spectrum"}:
        damaged = {**arrays, name: arrays[name][:-1]}
        write_archive(path, kind="dictionary", version=1, meta=meta, arrays=damaged)
        with pytest.raises(DataError, match=r"a\.dict cannot be used"):
            AttributeDictionary.load(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(DataError, match="truncated"):
        AttributeDictionary.load(path)


@pytest.mark.parametrize(
    "option",
    [{"preset": "x"}, {"rank": 0}, {"window": 99}, {"scaling": "x"}, {"bits": 5}, {"memory": 0}],
)
def test_wrong_options_are_named(sentences, option):
    with pytest.raises(ConfigError, match=f"^{next(iter(option))} must"):
        AttributeDictionary.build(sentences, **option)


def test_the_english_dictionary():
    english = AttributeDictionary.english()
    assert english.rank == 100
    assert "thursday" in dict(english.neighbors("Tuesday"))
    assert sum(word.endswith("ing") for word, _ in english.neighbors("flurbing")) >= 5


def test_a_rank_that_the_budget_cannot_hold_is_announced(sentences, monkeypatch):
    monkeypatch.setattr(building, "bytes_to_factor", lambda words, rank: 3e9)
    with pytest.warns(AuctionWarning, match=r"about 3\.6 GB, over the budget of 2; lower"):
        AttributeDictionary.build(sentences, rank=5)


def test_it_is_a_collection_of_words(dictionary):
    assert (len(dictionary), tuple(dictionary)) == (len(dictionary.words), dictionary.words)
    assert ["Boris" in dictionary, "flurb" in dictionary, None in dictionary] == [
        True,
        False,
        False,
    ]
    assert np.array_equal(dictionary["flurb"], dictionary.vectors(["flurb"])[0])
    assert dictionary.plot({"names": ["Ana", "Boris"]})._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda d: d.vectors([None]), "must be a string"),
        (lambda d: d.neighbors(["a", "b"]), "must be a string"),
        (lambda d: d.plot(["a", "b"]), "groups of words by name"),
        (lambda d: d.build([[1, 2, 3]]), "list of strings"),
        (lambda d: d.build(["The cat sat on the mat."]), "lists of tokens"),
        (lambda d: d.load("english").export("-", bundle="left"), "no left aspect"),
    ],
)
def test_a_wrong_argument_says_what_was_due(dictionary, call, message):
    with pytest.raises((ConfigError, DataError), match=message):
        call(dictionary)
