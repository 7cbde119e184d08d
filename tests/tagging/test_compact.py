"""`model.compact`: a smaller file, and nearly the same answers."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from release.saved_files import SAVED

from auction_core import Model
from auction_core._api.feature import in_order
from auction_core._model import steps
from auction_core._model.predictor import Predictor
from auction_core._tasks.tagging import inputs
from auction_core.text import Corpus
from featurizers import AttributeDictionary
from featurizers.dictionary._places import PackedIndex
from featurizers.dictionary.rough import Rough
from featurizers.dictionary.storage import pack_words, unpack_words

seeded = settings(derandomize=True, max_examples=40, deadline=None)


def test_the_preset_keeps_every_word_in_a_smaller_file(tagger, tmp_path):
    tagger.save(path := tmp_path / "ner.model")
    assert path.stat().st_size < 7e6
    found = {
        step.transform.kind: step.transform for step in in_order(tagger.model._record.features)
    }
    words, english = (
        unpack_words(found["dictionary.locate.v1"].words),
        AttributeDictionary.english(),
    )
    assert sorted(words) == sorted(english.words)
    some = np.array(words[::50], object)
    vectors = found["dictionary.states.v2"].apply(found["dictionary.locate.v1"].apply(some))
    likeness = (vectors * english.vectors(some.tolist())).sum(axis=1)
    assert likeness[:200].min() > 0.9999
    assert likeness.mean() > 0.97


def test_rough_vectors_are_compiled_as_their_recipe_has_them():
    model = Model.load(SAVED / "2-tagging-compact.model")
    corpus = Corpus.from_sentences([["zzab", "Zzba", "zzac-zzab", "the-zzac", "vzz", "aab", "é"]])
    expected = Predictor(model._record).scores(inputs.as_table(corpus))
    np.testing.assert_allclose(model._decoder.scores(corpus), expected, atol=1e-4)


@pytest.mark.parametrize("rank", [3, 12])
def test_rough_vectors_lie_near_the_exact_ones(rank):
    rng = np.random.default_rng(0)
    vectors = (1 + rng.normal(size=(3000, rank)) @ rng.normal(size=(rank, rank))).astype("f")
    rough = Rough.of(vectors)
    found = sum(own[picks] for own, picks in zip(rough.summands(), rough.choices.T, strict=True))
    assert np.square(found - vectors).mean() < 0.1 * vectors.var(axis=0).mean()


@pytest.mark.parametrize("kind", ["f2", "f4", "f8"])
@pytest.mark.parametrize("odd", [0.0, -0.0, 1.0, -1.5, 0.3, 256.0, 6e4, np.inf, np.nan])
@pytest.mark.parametrize("size", [steps.COARSE, steps.FINE])
def test_packing_changes_no_bit(kind, odd, size):
    values = steps.rounded(np.random.default_rng(0).uniform(-0.9, 0.9, 2000).astype(kind), size)
    assert steps.packed({"a": values})[0]["a"].dtype.kind == "i"
    values[7] = odd
    held, how = steps.packed({"a": values})
    steps.unpack(held, how)
    assert (held["a"].dtype, held["a"].tobytes()) == (values.dtype, values.tobytes())


@seeded
@given(st.lists(st.text("abé東", max_size=3)), st.text(max_size=2))
def test_packed_words_are_found_as_in_a_dict(words, other):
    index, numbers = PackedIndex(pack_words(words)), {word: at for at, word in enumerate(words)}
    for word in [*words, other, "\ud800", "\udcff"]:
        assert index.get(word, -1) == numbers.get(word, -1)
