"""A classifier of texts can say "none of these"."""

import json
import random

import numpy as np
import pandas as pd
import pytest

from auction_core import ConfigError
from auction_core.text import DocumentClassifier

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
TOPICS = {
    "card": "card lost stolen pin chip expired",
    "loan": "loan rate interest borrow repay mortgage",
    "cash": "cash withdraw machine notes coins limit",
    "other": "weather football recipe holiday music garden",
}


def queries(count, seed, topics=("card", "loan", "cash")):
    rng = random.Random(seed)
    labels = [topic for topic in topics for _ in range(count)]
    texts = [" ".join(rng.sample(TOPICS[k].split(), rng.randint(2, 5))) for k in labels]
    return pd.DataFrame({"text": texts, "label": labels})


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    rules = {"sure": {"words": "urgent", "label": "card", "hard": True}}
    path = tmp_path_factory.mktemp("scope") / "intents.model"
    DocumentClassifier(rules=rules).fit(queries(20, 0)).save(path)
    return path


@pytest.mark.parametrize("topics", [("card", "loan"), ("card", "loan", "cash")])
def test_confidence_falls_on_strangers_and_the_answer_stays(topics):
    texts = ["lost stolen card pin", "card loan stolen lost weather", "pin", "recipe", ""]
    plain, wary = (
        DocumentClassifier(settings={"model.scope": scope}).fit(queries(20, 0, topics))
        for scope in (None, "words")
    )
    before, after = plain.predict_proba(texts), wary.predict_proba(texts)
    assert np.array_equal(before.argmax(axis=1), after.argmax(axis=1))
    assert after.sum(axis=1) == pytest.approx(1)
    assert after[0].max() > 0.9 and after[2].max() < before[2].max() - 0.1
    assert (after[3:].max(axis=1) < 1 / len(topics) + 0.05).all()
    assert wary.explain("pin").probability == pytest.approx(after[2].max())


def test_it_abstains_but_not_against_a_hard_rule(saved):
    classifier, texts = DocumentClassifier.load(saved), ["borrow repay loan", "recipe", "urgent"]
    assert "?" not in classifier.predict(texts).tolist()
    assert classifier.with_decoding(abstain=0.6).predict(texts).tolist() == ["loan", "?", "card"]


def test_the_suggested_threshold_gives_the_precision(saved, auction, tmp_path):
    queries(25, 1, TOPICS).to_csv(data := tmp_path / "dev.csv", index=False)
    scores = json.loads(auction("evaluate", saved, data, "--precision", 0.98, "--json")[1])
    suggested = scores["suggested"]
    assert scores["accuracy"] == 0.75 and suggested["coverage"] >= 0.7
    setting = f"model.abstain={suggested['abstain']:g}"
    assert setting in auction("evaluate", saved, data, "--precision", 0.98)[1]
    scores = json.loads(auction("evaluate", saved, data, "--set", setting, "--json")[1])
    assert scores["accuracy"] == suggested["precision"] >= 0.98
    assert scores["coverage"] == suggested["coverage"]
    predicted = auction("predict", saved, data, "--set", setting)[1]
    assert predicted.count(",?,") == round(100 * (1 - scores["coverage"]))
    assert "a share" in auction("evaluate", saved, data, "--precision", 98)[2]


def test_abstention_needs_one_label_that_is_not_a_question_mark():
    with pytest.raises(ConfigError, match="one of its labels"):
        DocumentClassifier(settings={"model.abstain": 0.5}).fit(["a b", "c d"] * 9, ["?", "x"] * 9)
    with pytest.raises(ConfigError, match=r"model\.abstain"):
        DocumentClassifier("multilabel", settings={"model.abstain": 0.5})
