"""A saved model scores, tokenises, explains and suggests as it did in the release that saved it."""

import dataclasses
import gzip
import json

import pytest
from release import cases
from release.cases import HELD_OUT, RAW_TEXTS, RECORDED
from release.saved_files import SAVED

from auction_core import Model

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
GAPS = {"x": [None, 1, 1e6, -1e6], "z": [1, None, 1e6, 1e6], "kind": ["a", None, "new", "b"]}
EXTREMES = ["", "Sales rose .", " ".join(cases.texts(HELD_OUT)), "said that " * 200, "."]
# name: (labelled data, awkward data)
QUESTIONS = {
    "1-table": (cases.numbers, GAPS),
    "1-table-classes": (cases.two_classes, GAPS),
    "1-table-wide": (cases.wide, {"x0": [None, 1, 1e6, -1e6], "x7": [2, None, 0, 0]}),
    "1-tagging": (cases.tagged, RAW_TEXTS),
    "1-tagging-lists": (cases.tagged, RAW_TEXTS),
    "1-tagging-lowercase": (cases.tagged, RAW_TEXTS),
    "1-tagging-plain": (cases.word_classes, RAW_TEXTS),
    "1-documents": (None, RAW_TEXTS),
    "1-documents-gaussian": (None, RAW_TEXTS),
    "1-ratings": (cases.ratings, RAW_TEXTS + EXTREMES),
    "1-senses": (cases.senses, [f"[[Jordan]] {text}" for text in RAW_TEXTS]),
    "1-cloze": (cases.texts, [f"{text} Sales rose ___ Friday" for text in RAW_TEXTS]),
}


def answers(name):
    model, (labelled, awkward) = Model.load(SAVED / f"{name}.model"), QUESTIONS[name]
    found, task = {}, name.split("-")[1]
    if labelled:
        found["scores"] = model.evaluate(labelled(HELD_OUT))
    if task == "tagging":
        found["entities"] = [
            [[e.text, e.label, e.start, e.end, e.probability] for e in model.entities(text)]
            for text in awkward
        ]
    else:
        predict = model.predict_proba if model.labels else model.predict
        found["awkward"] = predict(awkward).tolist()
    if task not in ("table", "tagging"):
        explained = [dataclasses.asdict(model.explain(text, count=None)) for text in awkward[:3]]
        found["explain"] = [e | {k: dict(e[k]) for k in ("words", "terms")} for e in explained]
    if task == "cloze":
        starts = ["", "Sales rose", "He flew to ___", *RAW_TEXTS[:2]]
        found["suggest"] = [model.suggest(text, count=2) for text in starts]
    return found


def assert_holds(old, new, where=""):
    """Numbers are close and the rest is equal, but a mapping may have gained keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{where} has lost {key!r}"
            assert_holds(value, new[key], f"{where}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for at, pair in enumerate(zip(old, new, strict=True)):
            assert_holds(*pair, f"{where}[{at}]")
    elif isinstance(old, float):
        assert new == pytest.approx(old, rel=1e-3, abs=2e-4, nan_ok=True), where
    else:
        assert new == old, where


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_saved_model_answers_as_it_did(name):
    recorded = json.loads(gzip.decompress((RECORDED / f"answers-{name}.json.gz").read_bytes()))
    assert_holds(recorded, answers(name))
