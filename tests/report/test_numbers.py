"""The figures in a report, against independent computations."""

import numpy as np
import pandas as pd
import pytest
from report.pages import RAW
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support
from statsmodels.stats.proportion import proportion_confint

from auction_core import Auction, AuctionWarning, Featurizer, Model, Transform
from auction_core._tasks.reporting import tallies
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core.text import Corpus


def test_confusions_and_class_scores_match_scikit_learn():
    truth, called = np.random.default_rng(0).choice(list("abcd"), (2, 200), p=[0.4, 0.3, 0.2, 0.1])
    confusions = tallies.confusions_of(truth.tolist(), called.tolist())
    assert confusions.counts.tolist() == confusion_matrix(truth, called).tolist()
    rows = sorted(confusions.by_class(), key=lambda row: row["label"])
    ours = [[row[key] for row in rows] for key in ("precision", "recall", "f1", "count")]
    np.testing.assert_allclose(ours, precision_recall_fscore_support(truth, called))


def test_calibration_bins_have_wilsons_intervals():
    chances = np.repeat([0.05, 0.55, 0.95], [50, 30, 20])
    happened = np.concatenate([np.arange(50) < 0, np.arange(30) < 12, np.arange(20) < 19])
    bins = tallies.calibration_of_chances(chances, happened, None, axes=("", "")).bins
    assert [b.count for b in bins] == [50, 30, 20]
    np.testing.assert_allclose([b.observed for b in bins], [0, 0.4, 0.95])
    wilson = proportion_confint([0, 12, 19], [50, 30, 20], method="wilson")
    np.testing.assert_allclose([(b.low, b.high) for b in bins], np.transpose(wilson), atol=1e-4)


def test_a_case_weight_counts_as_repeats_in_calibration():
    chances, happened = np.full(3, 0.5), np.array([True, False, False])
    (only,) = tallies.calibration_of_chances(
        chances, happened, np.array([6.0, 2, 0]), axes=("", "")
    ).bins
    assert only.observed == pytest.approx(0.75)


def test_entity_confusions_add_up_to_the_overall_scores(tagger):
    corpus = generated_corpus(30, seed=5)
    # Relabel some entities and remove others, so that every sort of mistake occurs.
    change = {3: lambda tag: tag.replace("PER", "ANIMAL"), 4: lambda tag: "O"}
    tags = [[change.get(at % 7, str)(tag) for tag in s.tags] for at, s in enumerate(corpus)]
    corpus = Corpus.from_sentences([s.tokens for s in corpus], tags)
    with pytest.warns(AuctionWarning, match="ANIMAL"):
        assessment = tagger.model._contents(corpus).assessment
    counts, labels = assessment.confusions.counts, assessment.confusions.labels
    assert labels == ["ANIMAL", "LOC", "ORG", "PER", "(none)"]
    assert counts[0, 3] > 0 and counts[4].sum() > 0
    assert counts.trace() / counts[:-1].sum() == pytest.approx(assessment.scores["recall"])
    assert counts.trace() / counts[:, :-1].sum() == pytest.approx(assessment.scores["precision"])
    bins = assessment.calibration.bins
    assert sum(b.count * b.observed for b in bins) == pytest.approx(counts.trace())


def test_effects_and_shapes_are_those_of_the_planted_signal(tmp_path):
    rng = np.random.default_rng(0)
    x, town = rng.uniform(0, 10, 2000), rng.choice(["Ayr", "Bath"], 2000)
    frame = pd.DataFrame({"x": x, "town": town})
    frame["y"] = 3 * x + 4 * (town == "Bath") + rng.normal(0, 0.1, 2000)
    Auction(RAW).fit(frame).save(tmp_path / "m")
    profile = Model.load(tmp_path / "m")._record.profile
    sizes = [4 * (town == "Bath").std(), 3 * x.std()]
    np.testing.assert_allclose([effect.size for effect in profile.effects], sizes, rtol=0.01)
    line, bars = profile.shapes
    at, height = np.transpose(line.curves[0].points)
    np.testing.assert_allclose(height, 3 * (at - x.mean()), atol=0.02)
    assert dict(bars.bars)["Bath"] - dict(bars.bars)["Ayr"] == pytest.approx(4, abs=0.02)
    for b in profile.calibration.bins:
        assert b.observed == pytest.approx(b.predicted, abs=0.05)


def test_an_interaction_is_drawn_as_a_curve_for_each_third():
    a, b, noise = np.random.default_rng(0).uniform(-1, 1, (3, 3000))
    config = {**RAW, "experts": {"pairs": {"use": "interactions", "options": {"group": "inputs"}}}}
    model = Auction(config).fit({"a": a, "b": b, "y": 3 * a * b + noise / 10})
    shape = model._record.profile.shapes[0]
    assert shape.title == "a × b"
    slopes = [np.polyfit(*np.transpose(curve.points), 1)[0] for curve in shape.curves]
    np.testing.assert_allclose(slopes, [-2, 0, 2], atol=0.25)


def test_a_neighbours_shape_shows_the_neighbours_word():
    names = [[title, name, "spoke"] for title in ("Dr", "the") for name in ("fox", "hill")] * 60
    tags = [["O", "B-PER" if words[0] == "Dr" else "O", "O"] for words in names]
    config = {
        "task": "tagging",
        "features": {
            "word": {"use": "indicators"},
            "before": {"use": "window", "options": {"group": "word", "offsets": [-1]}},
        },
        "experts": {"raw": {"use": "raw", "options": {"group": "before"}}},
    }
    (shape,) = Auction(config).fit(Corpus.from_sentences(names, tags))._record.profile.shapes
    assert (shape.title, shape.bars[0][0]) == ("word@-1", "Dr → S-PER")


class Memorised(Transform):
    kind = "test.memorised.v1"
    values: np.ndarray

    def apply(self, words):
        return self.values


class Memorising(Featurizer):
    kind = "test.memorising"

    def features(self, view):
        words = view.column("word")
        return [Memorised(values=view.values(words) == "Paris").of(words)]


def test_a_term_that_fails_on_the_sample_does_not_cost_the_fit(monkeypatch):
    monkeypatch.setattr("auction_core._tasks.tagging.assessment.SAMPLE_ROWS", 50)
    corpus = Corpus.from_sentences([["in", "Paris"]] * 100, [["O", "B-LOC"]] * 100)
    config = {**RAW, "task": "tagging", "features": {"inputs": {"use": Memorising.kind}}}
    with pytest.warns(AuctionWarning, match="test.memorised.v1"):
        model = Auction(config, plugins=[Memorising]).fit(corpus)
    assert len(model.terms) == 1
