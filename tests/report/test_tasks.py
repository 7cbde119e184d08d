"""Each task's assessment counts the same cases as its `evaluate`."""

import numpy as np
import pytest

from auction_core import Auction
from auction_core.text import Corpus

RAW = {"raw": {"use": "raw", "options": {"group": "words"}}}
WHOLE = {"words": {"use": "bag"}}
AFTER = {
    "next": {"use": "spans", "options": {"spans": [[1, 1]]}},
    "words": {"use": "bag", "options": {"group": "next"}},
}
KIND, SLIP = np.random.default_rng(0).random((2, 400)) < [[0.5], [0.1]]
NOUNS = np.where(KIND, "town", "top")
WORDS = np.where(KIND ^ SLIP, "in", "on")
TEXTS = [f"sat {word} {noun}" for word, noun in zip(WORDS, NOUNS, strict=True)]


def assessed(task, features, data, **sections):
    model = Auction({"task": task, "features": features, "experts": RAW, **sections}).fit(data)
    assessment = model._contents(data).assessment
    assert assessment.scores and assessment.scores.items() <= model.evaluate(data).items()
    return assessment


@pytest.mark.parametrize(
    ("task", "features", "data", "sections"),
    [
        ("documents", WHOLE, {"text": NOUNS, "label": WORDS}, {}),
        ("senses", AFTER, {"text": [f"a [[set]] {noun}" for noun in NOUNS], "label": WORDS}, {}),
        ("cloze", AFTER, TEXTS, {"model": {"choices": ["in", "on"]}}),
    ],
    ids=["documents", "senses", "cloze"],
)
def test_the_confusions_hold_the_planted_slips(task, features, data, sections):
    confusions = assessed(task, features, data, **sections).confusions
    assert confusions.labels == ["in", "on"]
    assert (confusions.counts.sum(), confusions.counts.trace()) == (400, 400 - SLIP.sum())


def test_ratings_are_calibrated_as_numbers():
    data = {"text": NOUNS, "label": 1.0 + 3 * KIND + SLIP}
    assessment = assessed("ratings", WHOLE, data)
    observed = [b.observed for b in assessment.calibration.bins]
    assert observed == pytest.approx([1 + SLIP[~KIND].mean(), 4 + SLIP[KIND].mean()])
    assert assessment.confusions is None


def test_plain_tags_are_counted_token_by_token():
    tags = [["VERB", "ADP", "ADV" if slip else "NOUN"] for slip in SLIP]
    corpus = Corpus.from_sentences([text.split() for text in TEXTS], tags)
    assessment = assessed("tagging", {"words": {"use": "indicators"}}, corpus)
    counts = assessment.confusions.counts
    assert counts.trace() / 1200 == pytest.approx(assessment.scores["accuracy"])
    wrong = assessment.passages[-1]
    assert [piece.label for piece in wrong.gold if not piece.agreed] == ["ADV"]
