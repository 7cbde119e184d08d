"""The compiled tagger gives what its recipes give, whatever they are made of."""

import copy
import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from auction_core import COMPILED, DataError, PluginError, Transform
from auction_core._api.feature import DOCUMENT, SEQUENCE, Column, stack
from auction_core._arrays import as_block
from auction_core._model.preparation import Lower
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.linear import Combine, HeldOut, InverseLink
from auction_core._tasks.tagging import inputs
from auction_core._tasks.tagging.decoder import Decoder
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core.text import Corpus
from auction_core.transforms import (
    Conjunction,
    Form,
    Letters,
    MentionIds,
    NearestCentre,
    OneHot,
    OtherMentions,
    Smooth,
    Split,
    Uncased,
    Which,
)

TEST = generated_corpus(40, seed=1)
FEW = ["the", "The", "THE", "Oslo", "OSLO", "3.5", ".", "Éa", "ΟΔΟΣ", "ß", "東"]
ANY = st.sampled_from(sorted(set(TEST.tokens))) | st.text(min_size=1, max_size=8)
WORD, SENTENCES, DOCUMENTS = (Column(name=name).of() for name in ("word", SEQUENCE, DOCUMENT))
FLAG = Uncased().of(Letters().of(WORD), SENTENCES)
compiled_only = pytest.mark.skipif(not COMPILED, reason="the install had no C compiler")


class Sizes(Transform):
    kind, rowwise = "test.sizes.v1", True

    def apply(self, words):
        return np.array([[len(word), word.count("e"), word.istitle()] for word in words], float)

    def output_width(self, inputs):
        return 3


class Backwards(Transform):
    kind, rowwise = "test.backwards.v1", True

    def apply(self, words):
        return np.array([word[::-1] for word in words], object)


class Doubled(Transform):
    kind, rowwise, takes_sparse = "test.doubled.v1", True, True

    def apply(self, block):
        return sparse.csr_array(as_block(block) * 2.0)


class Squashed(Transform):
    kind, rowwise = "test.squashed.v1", True

    def apply(self, x):
        return np.tanh(x)


class RunMean(Transform):
    kind, linear = "test.run_mean.v1", True

    def apply(self, x, ids):
        same = ids[:, None] == ids
        return same / same.sum(axis=1, keepdims=True) @ x

    def output_width(self, inputs):
        return inputs[0].width


class Place(Transform):
    kind = "test.place.v1"

    def apply(self, ids):
        return np.arange(len(ids)) - np.searchsorted(ids, ids)


class Shouted(Form):
    kind = "test.shouted.v1"

    def apply(self, words):
        return np.array([word.upper() for word in words], object)


class Recipes:
    """Draws recipes from the built-in Transforms and from the plugins above."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def one_of(self, *options):
        return options[self.rng.integers(len(options))]

    def normal(self, *shape):
        return self.rng.normal(size=shape).astype(np.float32)

    def run(self):
        return self.one_of(SENTENCES, SENTENCES, DOCUMENTS)

    def text(self):
        forms = [Form(form=name) for name in ("exact", "lower", "shape", "suffix2", "prefix1")]
        step = self.one_of(None, Lower(), Backwards(), Shouted(form="lower"), *forms)
        return step.of(self.one_of(WORD, Lower().of(WORD))) if step else WORD

    def indicators(self):
        text = self.text()
        values = Evaluator(inputs.as_table(Corpus.from_sentences([FEW[1:]]))).rows(text)
        block = OneHot(levels=(*dict.fromkeys(values), "never")).of(text)
        nearest = NearestCentre(centres=self.normal(4, 3)).of(Sizes().of(text))
        return self.one_of(block, Split().of(block, FLAG), nearest)

    def joint(self):
        which = Which().of(block := self.indicators())
        offsets = self.one_of((0,), (-1, 0), (0, 2), (-1, 0, 1))
        every = self.rng.permutation((block.width + 1) ** len(offsets))
        digits = [which.shift(offset, within=self.run()) for offset in offsets]
        return Conjunction(base=block.width + 1, cells=every[: 1 + len(every) // 2]).of(*digits)

    def fit(self, depth):
        parts, width = [self.block(depth) for _ in range(3)], self.one_of(2, 5, 9)
        weights = tuple(self.normal(part.width, width) / 4 for part in parts)
        scores = Combine(weights=weights, intercept=self.normal(width)).of(*parts)
        held = HeldOut(name="held", contrast=width == 2).of(scores)
        return self.one_of(scores, held, InverseLink(link="softmax").of(scores))

    def block(self, depth):
        if not depth:
            return self.one_of(
                self.indicators,
                self.joint,
                lambda: Sizes().of(self.text()),
                lambda: Sizes().of(WORD.shift(1, within=SENTENCES)),
                lambda: Split().of(Sizes().of(WORD), FLAG),
                lambda: Place().of(self.run()),
                lambda: FLAG,
            )()
        inner, side = self.block(self.rng.integers(depth)), self.one_of("left", "right")
        return self.one_of(
            lambda: inner.shift(self.one_of(-3, -1, 1, 2), within=self.run()),
            lambda: Smooth(length=self.one_of(1, 2.5), side=side).of(inner, self.run()),
            lambda: OtherMentions().of(inner, MentionIds().of(self.text(), self.run())),
            lambda: inner[self.rng.integers(inner.width, size=min(inner.width, 2)).tolist()],
            lambda: stack([inner, self.block(0)]),
            lambda: inner * self.block(0)[0],
            lambda: self.fit(depth - 1),
            lambda: self.one_of(Squashed(), Doubled()).of(inner),
            lambda: RunMean().of(inner, self.run()),
        )()


def corpora(words):
    sentences = st.lists(st.lists(words, min_size=1, max_size=9), min_size=1, max_size=3)

    def joined(documents, marked):
        ids = [number for number, document in enumerate(documents) for _ in document]
        flat = [sentence for document in documents for sentence in document]
        return Corpus.from_sentences(flat, documents=ids if marked else None)

    return st.builds(joined, st.lists(sentences, min_size=1, max_size=3), st.booleans())


def with_terms(tagger, weighted):
    return replace(tagger.model._record, terms=(), weights=(), background=weighted)


def by_recipes(record, corpus):
    evaluator = Evaluator(inputs.as_table(corpus))
    parts = (as_block(evaluator.rows(feature)) @ weights for feature, weights in record.weighted)
    return sum(parts, record.intercept.astype(float))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.integers(0, 2**32), st.lists(corpora(st.sampled_from(FEW)), min_size=2, max_size=2))
def test_any_recipes_score_as_they_do_uncompiled(tagger, seed, texts):
    draw, states = Recipes(seed), len(tagger.model._record.intercept)
    blocks = [draw.block(depth) for depth in (0, 1, 2, 3, 3)]
    record = with_terms(tagger, [(block, draw.normal(block.width, states)) for block in blocks])
    decoder = Decoder(record)
    for corpus in texts:
        expected = by_recipes(record, corpus)
        np.testing.assert_allclose(decoder.scores(corpus), expected, rtol=1e-4, atol=1e-3)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(corpora(ANY))
def test_the_preset_predicts_as_its_recipes_do(tagger, corpus):
    decoder, expected = tagger.model._decoder, by_recipes(tagger.model._record, corpus)
    np.testing.assert_allclose(decoder.scores(corpus), expected, atol=1e-3)
    assert decoder.tags(corpus) == decoder.tagset.to_tags(decoder.path(corpus, expected))


@compiled_only
def test_no_term_of_the_preset_is_left_to_the_recipes(tagger):
    assert not tagger.model._decoder._program().columns


@compiled_only
def test_scores_depend_neither_on_what_came_before_nor_on_what_was_forgotten(tagger, monkeypatch):
    whole = Decoder(tagger.model._record).scores(TEST)
    monkeypatch.setattr("auction_core._model.tokens.memory._MOST_WORDS", 30)
    forgetful = Decoder(tagger.model._record)
    np.testing.assert_array_equal(np.vstack(list(map(forgetful.scores, TEST.documents()))), whole)
    assert len(forgetful._program()._memory._rows.index) <= 30 < len(set(TEST.tokens))


def test_a_tagger_that_has_been_used_can_be_pickled_and_copied(tagger):
    tags = tagger.predict(TEST)
    assert pickle.loads(pickle.dumps(tagger.model)).predict(TEST) == tags
    assert copy.deepcopy(tagger.model).predict(TEST) == tags


def test_a_plugin_that_breaks_its_contract_is_named(tagger):
    class Short(Sizes):
        kind = "test.short.v1"

        def apply(self, words):
            return np.zeros((len(words), 2))

    weights = np.ones((3, len(tagger.model._record.intercept)), np.float32)
    with pytest.raises(PluginError, match=r"test\.short\.v1.*returned shape"):
        Decoder(with_terms(tagger, [(Short().of(WORD), weights)])).scores(TEST)


@pytest.mark.parametrize("starts", [[1], [0, 0], [0, 2, 1], [0, 3], [0, 9], [-1, 1], []])
def test_a_corpus_with_impossible_sentences_is_refused(tagger, starts):
    with pytest.raises(DataError, match="must rise from 0"):
        tagger.predict(Corpus(tokens=["a", "b", "c"], sentence_starts=np.array(starts, int)))
