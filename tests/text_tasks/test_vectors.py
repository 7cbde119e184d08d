import math

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from auction_core import ConfigError, DataError
from auction_core.text import DocumentIndex
from featurizers import AttributeDictionary
from featurizers.documents.bag import Bag
from featurizers.documents.pooled import Pooled
from featurizers.documents.spans import Spans
from featurizers.documents.summary import Summary

PETS = {"text": ["The cat saw the dog", "the dog", "the bird"]}


def test_counts_and_binary_vectors(featurize):
    plain = {"columns": "text", "idf": "none", "normalize": False}
    assert featurize(Bag(tf="count", **plain), PETS)['tf(text:"the")'].tolist() == [2, 1, 1]
    assert featurize(Bag(tf="binary", **plain), PETS)['has(text:"the")'].tolist() == [1, 1, 1]
    cased = featurize(Bag(tf="count", lowercase=False, **plain), PETS)
    assert cased['tf(text:"The")'].tolist() == [1, 0, 0]


def test_plain_idf_is_the_log_of_texts_over_texts_with_the_word(featurize):
    bag = Bag(columns="text", tf="count", idf="plain", normalize=False)
    found = featurize(bag, PETS, {"text": ["dog dog the cat fish"]})
    assert {name: values[0] for name, values in found.items() if values[0]} == pytest.approx(
        {'tfidf(text:"dog")': 2 * math.log(3 / 2), 'tfidf(text:"cat")': math.log(3)}
    )


@pytest.mark.parametrize(
    ("unit", "analyzer", "lengths", "name"),
    [("word", "word", (1, 2, 3), '"{}"'), ("character", "char_wb", (2, 3), "/{}/")],
)
def test_tfidf_agrees_with_scikit_learn(featurize, topic_texts, unit, analyzer, lengths, name):
    train, later = topic_texts(60)[0], [*topic_texts(20, seed=1)[0], "", "zebra piano"]
    peer = TfidfVectorizer(
        analyzer=analyzer, ngram_range=(lengths[0], lengths[-1]), sublinear_tf=True, min_df=2
    )
    peer.set_params(token_pattern=r"\w+" if unit == "word" else None).fit(train)
    bag = Bag(columns="text", unit=unit, lengths=lengths, min_count=2)
    found = featurize(bag, {"text": train}, {"text": later})
    names = [f"tfidf(text:{name.format(gram)})" for gram in peer.get_feature_names_out()]
    assert set(found) == set(names)
    ours = np.column_stack([found[name] for name in names])
    np.testing.assert_allclose(ours, peer.transform(later).toarray(), atol=1e-6)


def test_no_ngram_crosses_a_gap_or_the_end_of_a_text(featurize):
    found = featurize(Bag(lengths=(2,)), {"text": [["a", "b"], ["c", "", "d"], [], ["e"]]})
    assert list(found) == ['tfidf(text:"a b")']


def test_limit_keeps_the_commonest(featurize):
    assert list(featurize(Bag(columns="text", limit=2), PETS)) == [
        'tfidf(text:"the")',
        'tfidf(text:"dog")',
    ]


def test_summary_counts(featurize):
    texts = ["Then Mary Jones left for New York. Was NATO there in 1990?!", None, "Go"]
    found = featurize(Summary(columns="text"), {"text": texts})
    counts = {name[4:-6]: np.expm1(values).round().tolist() for name, values in found.items()}
    assert counts == {
        "words": [12, 0, 1],
        "characters": [48, 0, 2],
        "distinct_words": [12, 0, 1],
        "sentences": [2, 0, 1],
        "names": [2, 0, 0],
        "capitals": [1, 0, 0],
        "numbers": [1, 0, 0],
        "questions": [1, 0, 0],
        "exclamations": [1, 0, 0],
    }


def test_pooled_vectors_are_centred_means_of_the_dictionary(featurize):
    english, texts = AttributeDictionary.english(), [["the", "cat", "cat"], ["of", "music"], []]
    found = np.column_stack(list(featurize(Pooled(common=0), {"text": texts}).values()))
    centre = english.vectors([word for text in texts for word in text]).mean(axis=0)
    expected = english.vectors(texts[0]).mean(axis=0) - centre
    np.testing.assert_allclose(found[0], expected / np.linalg.norm(expected), atol=1e-5)
    assert not found[2].any()


def test_pooling_can_pass_over_rare_words(featurize):
    english, train = AttributeDictionary.english(), {"text": [["the", "of"]]}
    later = {"text": [["the"], ["the", english.words[-1]]]}
    pooled = Pooled(common=0, min_count=english.counts[1000])
    found = np.column_stack(list(featurize(pooled, train, later).values()))
    assert found[0].any()
    np.testing.assert_array_equal(found[0], found[1])


def test_spans_stop_at_the_edges(featurize):
    row = {"tokens": [["a", "b", "c"]], "index": np.array([1.0])}
    spans = ((-3, -1), (0, 1), (2, 2), (-4, -3))
    lists = [values[0] for values in featurize(Spans(spans=spans), row).values()]
    assert lists == [["a"], ["b", "c"], [], []]
    joined = [values[0] for values in featurize(Spans(spans=spans, join=True), row).values()]
    assert joined == [["<edge> a"], ["b c"], ["<edge>"], ["<edge>"]]


def test_cosines_by_hand():
    index = DocumentIndex(["red red fish", "blue fish", "green tea"], representation="count")
    assert index.cosine("red red fish", "blue fish") == pytest.approx(1 / math.sqrt(5 * 2))
    assert index.cosine("red", "unheard") == 0
    rows, cosines = zip(*index.nearest("fish"), strict=True)
    assert rows == (1, 0)
    assert cosines == pytest.approx((2**-0.5, 5**-0.5))
    assert index.nearest("") == []


@pytest.mark.parametrize("name", ["binary", "tfidf", "characters", "summary", "pooled"])
def test_a_text_is_nearest_to_itself(name):
    texts = ["the violin and the piano", "Is it 3 goals to Leeds?", "bread with butter. Yes!"]
    assert DocumentIndex(texts, representation=name).nearest(texts[1], count=1) == [
        (1, pytest.approx(1, abs=1e-5))
    ]


def test_pooled_vectors_relate_texts_with_no_word_in_common():
    index = DocumentIndex(["the violin and the piano", "in the river"], representation="pooled")
    assert index.nearest("guitar")[0][0] == 0


def test_index_refusals():
    with pytest.raises(ConfigError, match="did you mean 'tfidf'"):
        DocumentIndex(["a"], representation="tf-idf")
    with pytest.raises(DataError, match="sequence of texts"):
        DocumentIndex("one text")
    with pytest.raises(DataError, match="no text has a word"):
        DocumentIndex(["", " "])
