import copy
import gc
import json
import re
import unicodedata
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auction_core import Auction, AuctionError, AuctionWarning, ConfigError, DataError, Model
from auction_core._tasks.tagging import decoder as tagging
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core.text import Corpus, Tagger
from featurizers import AttributeDictionary

TEST = generated_corpus(40, seed=1)
WORDS = st.sampled_from(sorted(set(TEST.tokens))) | st.text(min_size=1, max_size=6)
DOCUMENTS = st.lists(st.lists(st.lists(WORDS, min_size=1, max_size=9), min_size=1, max_size=3))
QUICK = {"model.epochs": 1}
seeded = settings(derandomize=True, max_examples=20, deadline=None)


def corpus_of(documents):
    ids = [number for number, document in enumerate(documents) for _ in document]
    return Corpus.from_sentences([s for document in documents for s in document], documents=ids)


@pytest.fixture(scope="module")
def reloaded(tagger, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "ner.model"
    tagger.save(path)
    return Tagger.load(path)


def test_it_learns_the_generated_corpus_from_accepted_terms(tagger):
    assert tagger.evaluate(TEST)["f1"] > 0.95
    won = [term for term in tagger.model.terms if term != "remainder"]
    assert len(won) == (tagger.model.ledger.outcome == "accepted").sum() > 3


def test_raw_text_gives_entities_with_offsets_and_probabilities(tagger):
    text = unicodedata.normalize("NFD", "🎉 José Smith bought 300 shares of Acme Corp in Paris.")
    found = tagger.entities(text)
    assert [entity.label for entity in found] == ["PER", "ORG", "LOC"]
    assert [entity.text for entity in found] == [text[2:13], "Acme Corp", "Paris"]
    assert all(0.3 < entity.probability <= 1 for entity in found)
    assert tagger.entities(" \n") == tagger.predict([]) == []


@seeded
@given(st.lists(WORDS | st.sampled_from([" ", "\n", "\u0301", "\r\n"])).map(" ".join))
def test_offsets_index_the_users_own_string(tagger, text):
    for entity in tagger.entities(text):
        assert entity.text == text[entity.start : entity.end] != ""
        assert 0 <= entity.probability <= 1


@seeded
@given(DOCUMENTS)
def test_a_saved_model_predicts_what_the_live_one_did(tagger, reloaded, documents):
    corpus = corpus_of(documents)
    np.testing.assert_array_equal(
        reloaded.model._decoder.scores(corpus), tagger.model._decoder.scores(corpus)
    )
    assert reloaded.predict(corpus) == tagger.predict(corpus)


@seeded
@given(DOCUMENTS.filter(bool))
def test_a_document_scores_the_same_alone_as_in_a_batch(tagger, documents):
    alone = [tagger.model._decoder.scores(corpus_of([document])) for document in documents]
    together = tagger.model._decoder.scores(corpus_of(documents))
    np.testing.assert_allclose(together, np.concatenate(alone), atol=1e-3)


def test_long_input_is_cut_only_between_documents(tagger, monkeypatch):
    whole = tagger.model._decoder.scores(TEST)
    monkeypatch.setattr(tagging, "_CHUNK_TOKENS", 100)
    assert len(list(tagging.chunks(TEST))) > 5
    np.testing.assert_allclose(tagger.model._decoder.scores(TEST), whole, atol=1e-3)


@seeded
@given(DOCUMENTS)
def test_only_legal_sequences_come_out(tagger, documents):
    for tags in tagger.predict(corpus_of(documents)):
        for before, tag in zip(["O", *tags], tags, strict=False):
            assert not tag.startswith("I-") or before[2:] == tag[2:]


def test_a_saved_model_keeps_its_story_and_holds_only_json_and_npy(tagger, reloaded, tmp_path):
    assert reloaded.model.summary() == tagger.model.summary()
    assert reloaded.model.ledger.equals(tagger.model.ledger)
    reloaded.save(tmp_path / "again")
    tagger.save(tmp_path / "first")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "first").read_bytes()
    with zipfile.ZipFile(tmp_path / "first") as archive:
        assert all(re.search(r"\.(json|npy)$", name) for name in archive.namelist())


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda meta: meta.pop("terms"), "is damaged"),
        (lambda meta: meta["recipes"][3]["inputs"].append(10**6), "is damaged"),
        (lambda meta: meta["terms"][0].update(weights=meta["intercept"]), "is damaged"),
        (lambda meta: meta["config"].update(task="parsing"), "task 'parsing'"),
        (
            lambda meta: (
                meta["recipes"][0].update(kind="acme.thing.v1"),
                meta["providers"].update({"acme.thing.v1": "acme-plugins"}),
            ),
            "install or upgrade acme-plugins",
        ),
    ],
)
def test_a_model_that_cannot_be_used_says_why(tagger, tmp_path, damage, message):
    tagger.save(tmp_path / "good")
    with zipfile.ZipFile(tmp_path / "good") as good, zipfile.ZipFile(tmp_path / "bad", "w") as bad:
        damage(meta := json.loads(good.read("meta.json")))
        for name in good.namelist():
            bad.writestr(name, json.dumps(meta) if name == "meta.json" else good.read(name))
    with pytest.raises(AuctionError, match=message):
        Model.load(tmp_path / "bad")


@pytest.mark.parametrize("preset", ["ner-caseless", "ner-latent"])
def test_the_caseless_presets_ignore_capitals(preset):
    caseless = Tagger(preset, settings=QUICK).fit(generated_corpus(200, seed=0))
    shouted = replace(TEST, tokens=[token.upper() for token in TEST.tokens])
    assert caseless.predict(shouted) == caseless.predict(TEST)
    assert caseless.evaluate(shouted)["f1"] > 0.7
    if preset == "ner-latent":
        assert caseless.model.describe()["background_columns"] == 0
        assert not re.search(r"\[(lower|shape|prefix|suffix|word)", " ".join(caseless.model.terms))


def test_tags_handles_labels_that_are_not_spans():
    def plain(corpus):
        kinds = [
            ["NUM" if w.isdigit() else "CAP" if w.istitle() else "LOW" for w in s] for s in corpus
        ]
        return Corpus.from_sentences([sentence.tokens for sentence in corpus], kinds)

    tagger = Tagger("tags", settings=QUICK).fit(plain(generated_corpus(60, seed=0)))
    scores = tagger.evaluate(plain(TEST))
    assert scores["accuracy"] > 0.99 and 0 < scores["log_loss"] < 0.1
    assert tagger.predict([["Omar", "sold", "12"]]) == [["CAP", "LOW", "NUM"]]


def test_a_seed_fixes_the_model_and_a_dictionary_may_be_an_object(tmp_path):
    train = generated_corpus(100, seed=0)
    dictionary = AttributeDictionary.build([sentence.tokens for sentence in train], rank=10)
    first, second = (Tagger(dictionary=dictionary, settings=QUICK).fit(train) for _ in range(2))
    assert first.model.ledger.equals(second.model.ledger)
    np.testing.assert_array_equal(
        first.model._decoder.scores(TEST), second.model._decoder.scores(TEST)
    )


def test_a_handful_of_sentences_gives_a_warning_and_a_model_that_works():
    train = generated_corpus(4, seed=0)
    with pytest.warns(AuctionWarning) as caught:
        tagger = Tagger(settings=QUICK).fit(train)
    assert any("only 4 clusters" in str(warning.message) for warning in caught)
    assert tagger.evaluate(train)["f1"] > 0.9


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
def test_a_file_with_no_sentence_breaks_is_learnt_and_tagged():
    train = generated_corpus(250, seed=0)
    unbroken = Corpus.from_sentences([train.tokens], [train.tags])
    assert Tagger(settings=QUICK).fit(unbroken).evaluate(unbroken)["f1"] > 0.95


def test_twenty_labels():
    def split_by_spelling(corpus):
        tags = list(corpus.tags)
        for start, end, label in corpus.spans():
            part = ord(corpus.tokens[start][0]) % 7
            tags[start:end] = [f"{tag[:2]}{label}{part}" for tag in tags[start:end]]
        return replace(corpus, tags=tags)

    train = split_by_spelling(generated_corpus(200, seed=0))
    assert len({span.label for span in train.spans()}) >= 20
    assert Tagger(settings=QUICK).fit(train).evaluate(split_by_spelling(TEST))["f1"] > 0.9


def test_an_unseen_label_is_a_named_miss(tagger):
    corpus = Corpus.from_sentences(
        [["Jim", "Smith", "sold", "trucks"]], [["B-PER", "I-PER", "O", "B-CAR"]]
    )
    with pytest.warns(AuctionWarning, match="CAR"):
        assert tagger.evaluate(corpus)["recall"] == 0.5


def test_mistakes_are_named(tagger):
    with pytest.raises(DataError, match="every token has the tag 'O'"):
        Tagger().fit(Corpus.from_sentences([["a", "b"]], [["O", "O"]]))
    with pytest.raises(DataError, match="no tags"):
        Tagger().fit([["a", "b"]])
    with pytest.raises(DataError, match="list of tokens"):
        tagger.predict(["Jim", "bought"])
    with pytest.raises(AuctionError, match="not fitted"):
        Tagger().predict([["a"]])
    with pytest.raises(ConfigError, match="needs the task tagging"):
        Tagger("table")


SMALL = {"auction.max_terms": 2, "model.epochs": 1}


def test_lists_of_tokens_and_of_tags_train_as_a_corpus_does():
    sentences = generated_corpus(20, seed=0)
    words, tags = [s.tokens for s in sentences], [s.tags for s in sentences]
    corpus = Corpus.from_sentences(words, tags)
    dictionary = AttributeDictionary.build(words, rank=4)
    first, second = (Tagger(dictionary=dictionary, settings=SMALL) for _ in range(2))
    # A copy has to outlive the temporary file through which the first sees its dictionary.
    second = copy.deepcopy(second)
    gc.collect()
    assert first.fit(words, tags).evaluate(words, tags) == second.fit(corpus).evaluate(corpus)


def test_english_names_the_built_in_dictionary(tmp_path):
    (tmp_path / "a.yaml").write_text(
        "task: tagging\ndictionary: english\nfeatures: {a: {use: states}}"
    )
    path = Auction(tmp_path / "a.yaml")._plan.featurizers["a"].dictionary
    assert len(AttributeDictionary.load(path)) == 200_000
