"""The experts of tables also work on the blocks and sparse indicators of generated text."""

import pytest

from auction_core import Auction, Model
from auction_core._tasks.tagging.generated import generated_corpus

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
    "interactions": {"group": "near", "centred": 4},
    "kernel_scavenger": {"centres": 5},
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
