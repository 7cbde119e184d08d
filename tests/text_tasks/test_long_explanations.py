"""A long text is explained by the same words as if every one had been tried, for linear work."""

import numpy as np
import pytest

from auction_core._model.predictor import Predictor
from auction_core.text import DocumentClassifier


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
def test_the_leading_words_are_found_with_linear_work(monkeypatch):
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("abcdefgh"), 6)) for _ in range(1500)]
    texts = [
        " ".join([*rng.choice(words, 20), *rng.choice(words[k::2][:9], 3)]) for k in [0, 1] * 150
    ]
    classifier = DocumentClassifier().fit(texts, ["a", "b"] * 150)
    short, long = (" ".join(rng.choice(words, size)) for size in (300, 3000))
    middling = long[: len(long) // 4]
    assert dict(classifier.explain(middling).words) == pytest.approx(
        dict(classifier.explain(middling, count=None).words[:10])
    )
    work, sums = [], Predictor.sums

    def counted(self, table):
        work[-1] += sum(map(len, table["text"]))
        return sums(self, table)

    monkeypatch.setattr(Predictor, "sums", counted)
    for text in (short, long):
        work.append(0)
        classifier.explain(text)
    assert work[1] < 10 * work[0]
