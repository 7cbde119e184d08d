import json
import logging

import numpy as np
import pytest

from auction_core._api.component import decode, encode
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.table import Table
from featurizers.dictionary.choice import choose_dictionary
from featurizers.dictionary.lookup import states, word_statistics

WORDS = ["The", "boris", "jumped", "ex-payment", "The", "zzz"]
TABLE = Table({"word": np.array(WORDS, object)})
TOKENS = TABLE.feature("word")


def values(feature):
    return Evaluator(TABLE).rows(feature)


def reloaded(feature):
    if not feature.inputs:
        return feature
    arrays = {}
    fields = json.loads(json.dumps(encode(feature.transform, arrays)))
    return type(feature.transform)(**decode(fields, arrays)).of(*map(reloaded, feature.inputs))


@pytest.mark.parametrize("bundle", ["word", "left", "right"])
def test_states_are_the_dictionarys_vectors_also_after_saving(dictionary, bundle):
    feature = states(dictionary, TOKENS, aspect=bundle)
    np.testing.assert_allclose(values(feature), dictionary.vectors(WORDS, bundle=bundle), atol=1e-6)
    assert np.array_equal(values(reloaded(feature)), values(feature))
    assert feature.inputs == word_statistics(dictionary, TOKENS).inputs


def test_without_spelling_unknown_words_share_a_vector(dictionary):
    plain = values(states(dictionary, TOKENS, spelling=False))
    assert np.array_equal(plain[:2], dictionary.vectors(WORDS[:2]))
    assert len(np.unique(plain[[2, 3, 5]], axis=0)) == 1


def test_word_statistics(dictionary, sentences):
    feature = word_statistics(dictionary, TOKENS)
    known, log_count, capitalized, upper = values(feature).T
    assert known.tolist() == [1, 1, 0, 0, 1, 0]
    boris = sum("Boris" in sentence for sentence in sentences)
    assert log_count[1] == pytest.approx(np.log1p(boris) / np.log1p(len(sentences)), abs=0.005)
    assert (capitalized[1], upper[1]) == pytest.approx((1, 0), abs=0.01)
    assert feature[2].name == "capitalized(word)"


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("The bank said on Monday that its profits in Norway had risen", "Using the built-in"),
        ("el banco dijo el lunes que sus ventas en Noruega son muy altas", "Building a dictionary"),
    ],
)
def test_english_is_chosen_only_for_english(caplog, text, note):
    with caplog.at_level(logging.INFO, "auction"):
        chosen = choose_dictionary(None, [text.split()])
    assert note in caplog.text
    assert (len(chosen.words) > 100_000) == note.startswith("Using")


def test_a_given_file_is_used_and_its_coverage_reported(dictionary, tmp_path, caplog):
    dictionary.save(tmp_path / "a.dict")
    with caplog.at_level(logging.INFO, "auction"):
        chosen = choose_dictionary(tmp_path / "a.dict", [["the", "unheard", "."]])
    assert chosen.words == dictionary.words
    assert "knows 50.0%" in caplog.text
