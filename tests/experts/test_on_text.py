"""The experts of tables also work on the blocks and sparse indicators of generated text."""

import random

import pytest

from auction_core import Auction, Model
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core.text import Corpus

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")

FEATURES = {
    "shape": {"use": "indicators", "options": {"forms": ["shape"]}},
    "word": {"use": "indicators", "options": {"forms": ["lower"]}},
    "words": {"use": "window", "options": {"group": "word", "offsets": [-1, 1]}},
    "near": {"use": "smooth", "options": {"group": "shape", "lengths": [2]}},
}
EXPERTS = {
    "bumps": {},
    "calibration": {},
    "interactions": {"group": "near", "centered": 4},
    "kernel_scavenger": {"centers": 5},
    "pca": {"group": ["word", "near"], "components": 3},
    "pca_scavenger": {},
    "polynomials": {},
    "products": {"limit": 4, "degree": 2},
    "score_products": {"groups": ["shape", "near"]},
    "segments": {"knots": 1},
    "splines": {"group": "near", "limit": 4},
    "smooths": {"group": "shape", "lengths": [5]},
}


@pytest.fixture(scope="module")
def model():
    raw = {"use": "raw", "options": {"group": ["shape", "near", "words"], "limit": 4}}
    experts = {kind: {"use": kind, "options": options} for kind, options in EXPERTS.items()}
    config = {
        "task": "tagging",
        "auction": {"batch": 20, "ridge": 1, "passes": [0.001], "max_rounds": 1500},
        "features": FEATURES,
        "experts": {"raw": raw, **experts},
        "model": {"epochs": 2},
    }
    return Auction(config).fit(generated_corpus(120, seed=0))


# `bumps` waits for an accepted product of two graded features, and this text has none.
@pytest.mark.parametrize("kind", [kind for kind in EXPERTS if kind != "bumps"])
def test_it_has_candidates_tested(model, kind):
    ledger = model.ledger
    assert ((ledger.expert == kind) & (ledger.outcome != "spanned")).any()


def test_the_saved_model_tags_as_the_live_one_does(model, tmp_path):
    text = generated_corpus(10, seed=1)
    model.save(tmp_path / "model")
    assert Model.load(tmp_path / "model").predict(text) == model.predict(text)
    assert model.evaluate(text)["f1"] > 0.3


def recurring_names(documents, seed):
    """Each name is new. The word before says what it is at first, and nothing does later."""
    draw, sentences, tags, ids = random.Random(seed), [], [], []
    for document in range(documents):
        for cue, label in draw.choices([("mr", "PER"), ("in", "LOC")], k=2):
            name = f"name{draw.random()}"
            sentences += [[cue, name, "."], ["then", name, "."]]
            tags += [["O", f"B-{label}", "O"]] * 2
            ids += [document] * 2
    return Corpus.from_sentences(sentences, tags, documents=ids)


@pytest.mark.parametrize(("context", "low", "high"), [(True, 0.98, 1), (False, 0.6, 0.85)])
def test_context_carries_a_label_to_a_later_mention(context, low, high):
    config = {
        "task": "tagging",
        "auction": {"ridge": 1, "passes": [0.25, 0.25]},
        "features": {
            "word": {"use": "indicators", "options": {"min_count": 10}},
            "before": {"use": "window", "options": {"group": "word", "offsets": [-1]}},
        },
        "experts": {"raw": {"use": "raw", "options": {"group": "before"}}},
    }
    settings = {"experts.context": {"use": "context", "from_pass": 2}} if context else {}
    model = Auction(config, settings=settings).fit(recurring_names(200, seed=0))
    assert low <= model.evaluate(recurring_names(100, seed=1))["f1"] <= high
