"""Patterns, lists and rulers, for taggers and for classifiers of texts."""

import json
import random
import re
import string

import numpy as np
import pytest

from auction_core import Auction, ConfigError, DataError, Model
from auction_core._recipes import matching
from auction_core.text import DocumentClassifier, Tagger

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
SMALL = {
    "task": "tagging",
    "features": {
        "word": {"use": "indicators", "options": {"forms": ["lower"]}},
        "near": {"use": "window", "options": {"group": "word", "offsets": [0, -1]}},
    },
    "experts": {"words": {"use": "learned", "options": {"group": "near"}}},
}
CLAUSE = r"\b\d+\([a-z]\)"


def notes(count, seed):
    """Only the lack of a space tells a clause, 12(b), from a count, 12 (b)."""
    rng = random.Random(seed)
    for _ in range(count):
        gap = rng.choice(["", " "])
        cited = f"{rng.randrange(999)}{gap}({rng.choice(string.ascii_lowercase)})"
        spans = [] if gap else [[11, 11 + len(cited), "CLAUSE"]]
        yield {"text": f"Please see {cited} today.", "spans": spans}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rules")
    for seed, name in enumerate(["train", "test"]):
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, notes(120, seed))))
    return folder


def found(tagger, text):
    return [(entity.text, entity.label) for entity in tagger.entities(text)]


def test_a_pattern_sees_the_raw_text_in_every_way_of_predicting(folder):
    Tagger(SMALL, rules={"clause": CLAUSE}).fit(folder / "train.jsonl").save(folder / "m")
    tagger = Tagger.load(folder / "m")
    rule = tagger.model.rules().iloc[0]
    assert rule["fires"] == sum(bool(note["spans"]) for note in notes(120, 0))
    assert rule["verdict"] == "accepted" and rule["loss_change"] < -0.5
    assert tagger.evaluate(folder / "test.jsonl")["f1"] == 1
    texts = ["Please see 7(q) today.", "", "Please see 7 (q) today."]
    assert [[e.text for e in own] for own in tagger.pipe(texts)] == [["7(q)"], [], []]
    assert tagger.explain(texts[0], 11).prediction == "B-CLAUSE"


def test_a_rule_changes_no_loss_where_none_is_left(tmp_path):
    rows = ["Fit O\nKT-1 B-PART\nnow O\n", "See O\nthe O\nmanual O\n"] * 40
    (path := tmp_path / "train.conll").write_text("\n".join(rows))
    config = SMALL | {"auction": {"locked": ["near"]}, "experts": {}}
    tagger = Tagger(config, rules={"part": "KT", "paper": ["manual"]}).fit(path)
    assert tagger.model.rules()["loss_change"].tolist() == [0, 0]


@pytest.fixture(scope="module")
def hard(folder):
    ruler = [
        {"label": "PLACE", "pattern": "New York"},
        {"label": "PAPER", "pattern": [{"LOWER": "new"}, {"lower": "york"}, {"TEXT": "Times"}]},
        {"label": "DOSE", "pattern": [{"LIKE_NUM": True, "OP": "+"}, {"LOWER": {"IN": ["mg"]}}]},
        {"label": "CODE", "pattern": [{"TEXT": {"REGEX": "^Z"}}, {"ORTH": "-"}, {"SHAPE": "xx"}]},
    ]
    (folder / "ruler.jsonl").write_text("\n".join(map(json.dumps, ruler)))
    (folder / "drugs.txt").write_text("Aspirin\n\nvitamin B-12\n")
    (folder / "hard.yaml").write_text(
        f"clause: '{CLAUSE}'\n"
        "ours: {ruler: ruler.jsonl, hard: true}\n"
        "drugs: {file: drugs.txt, words: [007, no], label: DRUG, hard: true}\n"
        "doctor: {pattern: 'Dr\\. (?P<entity>\\w+)', label: NAME, hard: true}\n"
        "serial: {pattern: '^[A-Z]{2}\\d+$', label: CODE, hard: true}\n"
        "void: {pattern: '\\b0\\(.\\)', label: O, hard: true}\n"
    )
    settings = {"model.lowercase": True}
    return Tagger(SMALL, rules=folder / "hard.yaml", settings=settings).fit(folder / "train.jsonl")


@pytest.mark.parametrize(
    ("text", "entities"),
    [
        ("The New York Times of New York", [("New York Times", "PAPER"), ("New York", "PLACE")]),
        ("in new york", []),
        ("two hundred mg, or 5mg", [("two hundred mg", "DOSE"), ("5mg", "DOSE")]),
        ("ASPIRIN or Vitamin B - 12", [("ASPIRIN", "DRUG"), ("Vitamin B - 12", "DRUG")]),
        ("007 and 7 say no to aspirins", [("007", "DRUG"), ("no", "DRUG")]),
        ("Ask Dr. Okafor", [("Okafor", "NAME")]),
        ("AB12 and ab12 and Zed-up", [("AB12", "CODE"), ("Zed-up", "CODE")]),
        ("Please see 10(b) today.", [("10(b)", "CLAUSE")]),
        ("Please see 0(b) today.", []),
        ("New\n\nYork", [("New", "PLACE"), ("York", "PLACE")]),
    ],
)
def test_hard_rules_override_a_tagger(hard, text, entities):
    assert found(hard, text) == entities
    assert all(0.5 < entity.probability <= 1 for entity in hard.entities(text))


def test_hard_rules_are_marked_as_untested(hard, folder):
    hard.save(folder / "hard.model")
    model = Model.load(folder / "hard.model")
    assert model.predict([["Take", "aspirin"]]) == [["O", "B-DRUG"]]
    assert set(model.rules()["verdict"][1:]) == {"hard, untested"}
    assert set(model.ledger["candidate"]).isdisjoint(model.rules()["name"][1:])
    assert re.search(r"\(locked\).*drugs \(hard rule\)", model.summary())


@pytest.mark.parametrize("label", ["clause", "B-CLAUSE"])
def test_a_hard_label_is_not_a_known_one_misspelt(folder, label):
    tagger = Tagger(SMALL, rules={"a": {"pattern": CLAUSE, "label": label, "hard": True}})
    with pytest.raises(ConfigError, match=f"write the label '{label}' as 'CLAUSE'"):
        tagger.fit(folder / "train.jsonl")


def test_tokens_alone_match_with_or_without_their_spaces():
    sentences = [["pay", "$", str(n), "or", "%", str(n)] for n in range(40)]
    tags = [["O", "B-SUM", "I-SUM", "O", "O", "O"]] * 40
    rules = {"printed": r"\$\d+", "spaced": r"\$ \d+", "neither": r"\$  \d+"}
    fires = Tagger(SMALL, rules=rules).fit(sentences, tags).model.rules()["fires"]
    assert fires.tolist() == [40, 40, 0]


def tickets(count, seed):
    """A label follows from letter case and spacing, which a bag of words cannot see."""
    rng = random.Random(seed)
    labels = rng.choices(["billing", "other"], k=count)
    marks = {"billing": "Re:INV", "other": "re : inv"}
    words = ["about", "my", "order", "please", "help", "today", "thanks"]
    return [f"{marks[k]} {' '.join(rng.sample(words, 4))}" for k in labels], labels


def test_a_classifier_takes_rules_over_the_raw_text(tmp_path):
    rules = {
        "invoice": "Re:INV",
        "polite": ["Please", "thank you"],
        "lawyer": {"words": ["my lawyer"], "label": "other", "hard": True},
        "long": {"formula": "length(text) > 28"},
    }
    DocumentClassifier(rules=rules).fit(*tickets(120, 0)).save(tmp_path / "m")
    classifier = DocumentClassifier.load(tmp_path / "m")
    table = classifier.model.rules().set_index("name")
    assert classifier.evaluate(*tickets(50, 1))["accuracy"] == 1
    assert table["verdict"][["invoice", "lawyer"]].tolist() == ["accepted", "hard, untested"]
    assert table["fires"]["polite"] == sum("please" in text for text in tickets(120, 0)[0])
    assert classifier.predict(["Re:INV my order", "Re:INV My Lawyer"]).tolist() == [
        "billing",
        "other",
    ]
    why = classifier.explain("Re:INV my order")
    assert why.probability == pytest.approx(classifier.predict_proba(["Re:INV my order"]).max())
    assert why.terms[0][0] == "invoice"


def test_each_of_several_labels_hears_the_rules():
    texts, labels = tickets(120, 0)
    sets = [[label, *["polite"] * ("please" in t)] for t, label in zip(texts, labels, strict=True)]
    rules = {"invoice": "Re:INV", "sir": {"words": "sir", "label": "polite", "hard": True}}
    classifier = DocumentClassifier("multilabel", rules=rules).fit(texts, sets)
    assert classifier.predict(["Re:INV my order sir"]).tolist() == [["billing", "polite"]]
    assert classifier.model.rules()["verdict"].tolist() == ["accepted", "hard, untested"]


def test_senses_and_cloze_take_rules():
    texts = [f"a {'Long' if n % 2 else 'long'} [[line]] of {n}" for n in range(80)]
    data = {"text": texts, "label": ["queue", "verse"] * 40}
    model = Auction("senses", rules={"capital": "Long"}).fit(data)
    assert model.predict(["the Long [[line]]", "the long [[line]]"]).tolist() == ["verse", "queue"]
    lines = [f"{n} Sat on it" if n % 2 else f"{n} sat in it" for n in range(80)]
    model = Auction("cloze", rules={"capital": "Sat ___", "cheat": ["on"]}).fit(lines)
    assert model.rules()["verdict"].tolist() == ["accepted", "never fires"]


def test_a_table_may_have_words_in_a_column():
    texts, labels = tickets(200, 0)
    data = {"note": texts, "size": np.arange(200.0) % 7, "y": labels}
    model = Auction("table", rules={"invoice": {"pattern": "INV", "column": "Note"}}).fit(data)
    assert model.predict({"note": ["an INV", None], "size": [1, 1]}).tolist() == [
        "billing",
        "other",
    ]


def test_a_pattern_that_never_ends_is_stopped_and_named(monkeypatch):
    monkeypatch.setattr(matching, "_SECONDS", 0.05)
    texts, labels = tickets(40, 0)
    # A hard rule is sure to be in the model, which so few texts could not ensure of a tested one.
    rule = {"pattern": r"Re:INV|(a|a)+$", "label": "billing", "hard": True}
    classifier = DocumentClassifier(rules={"greedy": rule})
    with pytest.raises(DataError, match="the rule 'greedy' was stopped"):
        classifier.fit(["a" * 60 + "!", *texts[1:]], labels)
    with pytest.raises(DataError, match="the rule 'greedy' was stopped"):
        classifier.fit(texts, labels).predict(["a" * 60 + "!"])


def test_a_classifier_refuses_a_hard_label_that_it_lacks():
    rules = {"bill": {"words": ["bill"], "label": "biling", "hard": True}}
    with pytest.raises(ConfigError, match="unknown label 'biling'; did you mean 'billing'"):
        DocumentClassifier(rules=rules).fit(*tickets(40, 0))
