"""The words, phrases and rules that a text model confirms. All the texts are generated."""

import json
import re

import numpy as np
import pytest
from scipy import special

from auction_core import Auction, ConfigError, Model
from auction_core.text import Corpus
from featurizers import AttributeDictionary

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")

FILLER = [a + b + c for a in "bdfgk" for b in "aeiou" for c in "lmnr"]
BARE = {"task": "documents"}
"""Findings owe nothing to the experts, so most tests do without them."""


def texts_with(present, rng):
    """Random filler, and then each word of `present` in the rows that it marks."""
    rows = len(next(iter(present.values())))
    texts = [list(rng.choice(FILLER, 9)) for _ in range(rows)]
    for word, marks in present.items():
        for row in np.flatnonzero(marks):
            texts[row].insert(rng.integers(len(texts[row])), word)
    return [" ".join(tokens) for tokens in texts]


def reviews(seed=0, rows=2000):
    rng = np.random.default_rng(seed)
    great, awful = rng.random((2, rows)) < 0.15
    echo = (great & (rng.random(rows) < 0.6)) | (rng.random(rows) < 0.02)
    liked = rng.random(rows) < special.expit(2 * great - 2 * awful)
    texts = texts_with({"great": great, "awful": awful, "echo": echo}, rng)
    return {"text": texts, "label": np.where(liked, "pos", "neg").tolist()}


@pytest.fixture(scope="module")
def model():
    return Auction("documents").fit(reviews())


def test_the_words_that_matter_are_found_with_their_log_odds_and_an_echo_is_not(model):
    found = model.findings().set_index("name")
    assert set(found.index[:2]) == {"great", "awful"}
    assert "echo" not in found.index
    assert len(found) <= 3
    assert set(found["label"]) == {"pos"}
    assert found.loc["great", "low"] < 2 < found.loc["great", "high"]
    assert found.loc["awful", "low"] < -2 < found.loc["awful", "high"]
    assert found.loc["awful", "sentence"].startswith("lowers the odds of pos")


def test_examples_come_from_the_data_that_is_passed_and_are_not_saved(model, tmp_path):
    model.save(tmp_path / "m")
    loaded = Model.load(tmp_path / "m")
    assert loaded.findings()["example"].isna().all()
    shown = loaded.findings(data=["a Great day out", "nothing here"]).set_index("name")["example"]
    assert shown["great"] == "a [Great] day out"
    assert shown.isna()["awful"]
    loaded.write_findings(tmp_path / "found.json", data=["so awful"])
    assert "so [awful]" in [
        row["example"] for row in json.loads((tmp_path / "found.json").read_text())
    ]


def test_a_tables_findings_have_no_examples():
    table = {"x": np.arange(50.0) % 7, "y": np.arange(50.0) % 7 + np.arange(50) % 2}
    with pytest.raises(ConfigError, match="only a text"):
        Auction("table").fit(table).findings(data=table)


def test_random_labels_seldom_give_a_finding():
    def any_found(seed):
        data = reviews(seed, rows=400)
        data["label"] = np.random.default_rng(seed).choice(
            ["a", "b", "c"], 400, p=[0.8, 0.15, 0.05]
        )
        return len(Auction(BARE).fit(data).findings()) > 0

    assert sum(map(any_found, range(20))) <= 2


def test_a_phrase_is_found_given_its_words():
    rng = np.random.default_rng(0)
    negated, good, no = rng.random((3, 2000)) < 0.15
    texts = texts_with({"good": good, "not": no}, rng)
    texts = [f"{text} not good" if own else text for text, own in zip(texts, negated, strict=True)]
    label = rng.random(2000) < special.expit(2 * good - 3 * negated)
    found = Auction(BARE).fit({"text": texts, "label": label}).findings().set_index("name")
    assert found.loc["not good", "effect"] < -2


def test_words_that_always_come_together_are_one_finding():
    rng = np.random.default_rng(0)
    city = rng.random(1000) < 0.2
    texts = texts_with({"hong": city, "kong": city}, rng)
    found = (
        Auction(BARE).fit({"text": texts, "label": rng.random(1000) < 0.2 + 0.6 * city}).findings()
    )
    assert list(map(sorted, found["columns"])) == [["hong", "kong"]]
    assert "cannot be told apart" in found["sentence"][0]


def test_a_word_that_only_goes_with_another_column_is_no_finding():
    rng = np.random.default_rng(0)
    age = rng.normal(size=2000)
    texts = texts_with({"pension": rng.random(2000) < special.expit(2 * age - 1)}, rng)
    data = {"text": texts, "label": rng.random(2000) < special.expit(2 * age)}
    assert Auction(BARE).fit(data).findings()["name"].tolist() == ["pension"]
    assert Auction(BARE).fit(data | {"age": age}).findings().empty


@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_a_ratings_finding_is_in_its_own_units(unit):
    rng = np.random.default_rng(0)
    superb = rng.random(600) < 0.2
    stars = unit * (3 + superb + rng.normal(size=600))
    data = {"text": texts_with({"superb": superb}, rng), "label": stars}
    (found,) = Auction({"task": "ratings"}).fit(data).findings().itertuples()
    assert (found.name, found.label) == ("superb", None)
    assert 0.3 * unit < found.low < unit < found.high < 1.5 * unit


def test_each_of_several_labels_has_its_own_words():
    rng = np.random.default_rng(0)
    money, sport = rng.random((2, 500)) < 0.3
    labels = [
        ["money"] * a + ["sport"] * b for a, b in zip(money.tolist(), sport.tolist(), strict=True)
    ]
    data = {"text": texts_with({"bank": money, "goal": sport}, rng), "label": labels}
    found = Auction({"task": "multilabel"}).fit(data).findings()
    assert set(zip(found["name"], found["label"], strict=True)) == {
        ("bank", "money"),
        ("goal", "sport"),
    }


def test_a_sense_is_told_by_the_word_before():
    rng = np.random.default_rng(0)
    before, elsewhere = rng.random((2, 600)) < 0.4
    texts = texts_with({"phone": elsewhere}, rng)
    texts = [
        f"{t} {'phone' if own else rng.choice(FILLER)} [[line]] del"
        for t, own in zip(texts, before, strict=True)
    ]
    label = np.where(rng.random(600) < 0.2 + 0.6 * before, "wire", "queue")
    found = Auction({"task": "senses"}).fit({"text": texts, "label": label}).findings()
    assert found.set_index("name").loc["previous word: phone", "effect"] > 1


def test_no_finding_shows_an_address_or_a_long_number():
    rng = np.random.default_rng(0)
    marks = rng.random((3, 900)) < 0.1
    texts = texts_with(
        dict(zip(["ann@example.org", "4111111111111111", "hi"], marks, strict=True)), rng
    )
    found = Auction(BARE).fit({"text": texts, "label": marks.any(axis=0)}).findings()
    assert found["name"].tolist() == ["hi"]


@pytest.fixture(scope="module")
def tagger(tmp_path_factory):
    """A place follows "in", a drug ends in -mab, and a listed word is a fruit."""
    rng, sentences, tags = np.random.default_rng(0), [], []
    stems = [a + b for a in FILLER for b in FILLER]
    fruits = list(rng.choice(stems, 300))
    for _ in range(900):
        words, own = list(rng.choice(FILLER, 6)), ["O"] * 6
        words[1], words[4] = rng.choice(stems, 2)
        match rng.integers(4):
            case 0:
                words[0], own[1] = "in", "B-LOC"
            case 1:
                words[4], own[4] = words[4] + "mab", "B-DRUG"
            case 2:
                words[4], own[4] = rng.choice(fruits), "B-FRUIT"
        sentences.append(list(map(str, words)))
        tags.append(own)
    listed = tmp_path_factory.mktemp("lists") / "fruits.txt"
    listed.write_text("\n".join(fruits))
    features = {
        "word": {"use": "indicators"},
        "near": {"use": "window", "options": {"group": "word", "offsets": [-1]}},
        "lists": {"use": "word_lists", "options": {"files": [listed]}},
    }
    config = {"task": "tagging", "features": features, "auction": {"locked": ["lists"]}}
    return Auction(config).fit(Corpus.from_sentences(sentences, tags))


def test_a_tagger_finds_a_context_an_ending_and_a_list(tagger):
    raising = tagger.findings().query("effect > 0")
    found = set(zip(raising["name"], raising["label"], strict=True))
    assert {("previous word: in", "LOC"), ("[word in fruits]", "FRUIT")} <= found
    assert found & {("ending: -ab", "DRUG"), ("ending: -mab", "DRUG")}


def test_a_taggers_examples_mark_the_token(tagger):
    found = tagger.findings(data=[["we", "met", "in", "balgor", "today"]])
    assert set(found.query("name == 'previous word: in'")["example"]) == {
        "we met in [balgor] today"
    }


def test_a_latent_class_and_a_direction_are_named_by_their_typical_words():
    days = ["Monday", "Tuesday", "Friday", "Sunday"]
    english = list(AttributeDictionary.english().words[:400])
    sentences = [[word, day] for word, day in zip(english, days * 100, strict=True)]
    features = {
        "state": {"use": "states"},
        "kind": {"use": "classes", "options": {"group": "state", "sizes": [60]}},
    }
    experts = {"each": {"use": "raw", "options": {"group": "state", "limit": 5}}}
    config = {"task": "tagging", "features": features, "experts": experts}
    corpus = Corpus.from_sentences(sentences, [["O", "B-DAY"]] * 400)
    model = Auction(config | {"auction": {"locked": ["kind"]}}).fit(corpus)
    reasons = [name for name, _ in model.explain(["the", "Monday"], 1).terms]
    assert any(re.search(r"class60.*\{.*day", name) for name in reasons)
    offered = model.ledger["candidate"].iloc[0]
    assert re.fullmatch(r"UD\(word\)#0\{\w+, \w+, \w+ against \w+, \w+, \w+\}", offered)
