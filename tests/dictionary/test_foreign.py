import contextlib
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auction_core import AuctionWarning, DataError
from featurizers import AttributeDictionary

WORDS = ["the", "café", "1984", "2001", "no\u00a0break"]
VECTORS = np.random.default_rng(0).normal(size=(5, 12)).astype(np.float32)
UNIT = VECTORS / np.linalg.norm(VECTORS, axis=1, keepdims=True)


def keyed_vectors():
    return pytest.importorskip("gensim.models").KeyedVectors


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("fasttext.vec", {}),
        ("glove.txt", {"write_header": False}),
        ("word2vec.bin", {"binary": True}),
        ("word2vec.bin.gz", {"binary": True}),
    ],
)
def test_reads_what_gensim_writes(tmp_path, name, options):
    theirs = keyed_vectors()(12)
    theirs.add_vectors(WORDS, VECTORS)
    theirs.save_word2vec_format(str(tmp_path / name), **options)
    loaded = AttributeDictionary.load(tmp_path / name)
    assert loaded.words == tuple(WORDS)
    np.testing.assert_allclose(loaded.vectors(WORDS, bundle="left"), UNIT, atol=0.01)


@pytest.mark.parametrize("name", ["a.vec", "a.bin", "a.vec.gz"])
def test_gensim_reads_the_export(dictionary, tmp_path, name):
    dictionary.export(tmp_path / name, bundle="right")
    theirs = keyed_vectors().load_word2vec_format(str(tmp_path / name), binary=name == "a.bin")
    assert tuple(theirs.index_to_key) == dictionary.words
    ours = dictionary.vectors(dictionary.words, bundle="right")
    np.testing.assert_allclose(theirs.vectors, ours, atol=1e-5)


def test_spaces_in_words_and_repeated_words(tmp_path):
    (tmp_path / "a.txt").write_text("New York 1 0 \r\n. . . 0 1\nnew york -1 0\n. . . 1 1\n\n")
    with pytest.warns(AuctionWarning, match=r"repeats 1 words, such as '\. \. \.'"):
        loaded = AttributeDictionary.load(tmp_path / "a.txt")
    assert loaded.words == ("new york", ". . .")
    np.testing.assert_allclose(loaded.vectors(loaded.words), np.eye(2), atol=0.01)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no vectors"),
        (b"Just some text.\n", "line 1: this is neither"),
        (b"a 0.1 0.2\nb 0.3\n", "line 2: expected a word and then 2"),
        (b"a 0.1 0.2\nb 0.3 0.4 0.5\n", "line 2: expected a word and then 2"),
        (b"a 0.1 0.2\nb nan 0.4\n", "line 2: expected a word and then 2"),
        (b"3 2\na 0.1 0.2\n", "has 1 vectors, but its first line says 3"),
        (b"2 1\na \0\0\x80?b \0\0", "truncated at vector 2"),
        (b"1 1\na \0\0\x80?\nwor", "goes on after the 1 vectors"),
        (b"2 2\na 0.12345 0.12345\nb 0.12345 0.12", "truncated in the middle of line 3"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", r"give its \.vec file"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, content, message):
    (tmp_path / "a.vec").write_bytes(content)
    with pytest.raises(DataError, match=message):
        AttributeDictionary.load(tmp_path / "a.vec")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from([b"1", b"0", b" ", b"\n", b"a", b"e38"]) | st.binary(max_size=4)))
def test_any_bytes_give_vectors_or_our_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "any.vec"
    path.write_bytes(b"".join(pieces))
    with contextlib.suppress(DataError), warnings.catch_warnings(action="ignore"):
        assert np.isfinite(AttributeDictionary.load(path).vectors(["a", "z"])).all()
