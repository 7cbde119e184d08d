"""An existing model bids: tiny local classifiers, against transformers itself, and spaCy."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from auction_core import ConfigError, DataError
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core.text import DocumentClassifier, Tagger
from featurizers.encoder import pipelines

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
SAVED = Path(__file__).parents[1] / "release" / "saved"
SENTENCES = [sentence.tokens for sentence in generated_corpus(60, seed=3)]


@pytest.fixture(autouse=True)
def no_cache(monkeypatch):
    monkeypatch.setenv("AUCTION_CACHE_GB", "0")


def bidding(folder, use="huggingface", **options):
    return {"theirs": {"use": use, "options": {"model": str(folder), **options}}}


def their_scores(folder, head):
    """Of each word's first subword, or of each sentence."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = getattr(transformers, f"AutoModelFor{head}Classification").from_pretrained(folder)
    for words in SENTENCES:
        given = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        with torch.inference_mode():
            scores = model(**given).logits[0].numpy()
        firsts = [given.word_ids().index(at) for at in range(len(words))]
        yield scores[firsts] if head == "Token" else scores


def test_a_tagger_learns_what_a_token_classifiers_own_labels_mean():
    gaps = [own[:, 0] - own[:, 1] for own in their_scores(SAVED / "token-classifier", "Token")]
    middle = np.median(np.concatenate(gaps))
    tags = [np.where(own > middle, "high", "low").tolist() for own in gaps]
    tagger = Tagger({"task": "tagging"}, rules=bidding(SAVED / "token-classifier", exact=True))
    tagger.fit(SENTENCES[:150], tags[:150])
    assert tagger.model.rules()["verdict"].tolist() == ["accepted"]
    assert tagger.evaluate(SENTENCES[150:], tags[150:])["accuracy"] > 0.95
    assert [entity.label for entity in tagger.entities(" ".join(SENTENCES[0]))] == (
        tagger.predict(SENTENCES[:1])[0]
    )


def test_a_text_classifier_bids_and_is_pinned(tmp_path):
    folder = shutil.copytree(SAVED / "text-classifier", tmp_path / "theirs")
    gaps = np.array([own[0] - own[1] for own in their_scores(folder, "Sequence")])
    texts, labels = list(map(" ".join, SENTENCES)), gaps > np.median(gaps)
    ours = DocumentClassifier({"task": "documents"}, rules=bidding(folder, exact=True))
    assert ours.fit(texts[:150], labels[:150]).score(texts[150:], labels[150:]) > 0.9
    (folder / "config.json").write_text((folder / "config.json").read_text() + "\n")
    with pytest.raises(DataError, match="has other weights now"):
        ours.predict(texts[:1])


def test_a_model_of_the_wrong_sort_is_refused():
    tagger = Tagger({"task": "tagging"}, rules=bidding(SAVED / "text-classifier"))
    with pytest.raises(ConfigError, match="this task needs a model ForTokenClassification"):
        tagger.fit(generated_corpus(5, seed=0))


def test_a_spacy_pipeline_bids_and_is_pinned(tmp_path):
    pytest.importorskip("spacy")
    folder = shutil.copytree(SAVED / "pipeline", tmp_path / "theirs")
    tagger = Tagger({"task": "tagging"}, rules=bidding(folder, "spacy"))
    tagger.fit(generated_corpus(150, seed=0)).save(tmp_path / "m")
    found = Tagger.load(tmp_path / "m").entities("We met (in Oslo) with Apex Corp, twice.")
    assert [(e.text, e.label) for e in found] == [("Oslo", "LOC"), ("Apex Corp", "ORG")]
    (folder / "entity_ruler" / "patterns.jsonl").write_text("")
    pipelines._loaded.cache_clear()  # as in a new process
    with pytest.raises(DataError, match="which has changed"):
        tagger.entities("Oslo")
