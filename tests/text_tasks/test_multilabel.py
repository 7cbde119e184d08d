import itertools
import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from auction_core import Auction, AuctionWarning, ConfigError, DataError, Model
from auction_core._stats.thresholds import best_thresholds
from auction_core.text import DocumentClassifier

CUES = {"food": ["bread", "soup"], "music": ["piano", "violin"], "sport": ["goal", "league"]}
FILLER = [f"w{number}" for number in range(30)]


def tagged_texts(count, seed=0):
    rng = np.random.default_rng(seed)
    sets = [[label for label in CUES if rng.random() < 0.35] for _ in range(count)]
    words = ([*rng.choice(FILLER, 6), *(rng.choice(CUES[k]) for k in own)] for own in sets)
    return [" ".join(rng.permutation(some)) for some in words], sets


@pytest.fixture(scope="module")
def fitted():
    return DocumentClassifier("multilabel").fit(*tagged_texts(200))


def test_each_label_wins_its_own_predictor(fitted, tmp_path):
    texts = ["w1 soup and a violin", "w2 w3 w4 w5", "the league w7"]
    assert fitted.predict(texts).tolist() == [["food", "music"], [], ["sport"]]
    assert {f"{label}: svm" for label in CUES} <= set(fitted.model.terms)
    shown, ledger = fitted.model.describe(), fitted.model.ledger
    assert shown["untested"] == 0
    assert [ledger["candidate"][term["round"]] for term in shown["terms"]] == fitted.model.terms
    fitted.save(tmp_path / "model")
    loaded = DocumentClassifier.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(texts), fitted.predict_proba(texts))
    assert loaded.model.thresholds == fitted.model.thresholds


def test_all_the_labels_spend_one_alpha(fitted):
    ledger = fitted.model.ledger
    wealth = ledger.filter(like="wealth.").sum(axis=1)
    np.testing.assert_allclose(wealth, 0.05 + (ledger["payout"] - ledger["bid"]).cumsum())
    assert set(ledger["payout"]) == {0, 0.05}
    assert ledger["bid"].iloc[0] <= 0.05 / 3


def test_a_label_of_noise_wins_nothing():
    texts, sets = tagged_texts(120)
    chance = np.random.default_rng(5).random(120) < 0.1
    sets = [
        ["food"] * ("food" in own) + ["noise"] * int(k) for own, k in zip(sets, chance, strict=True)
    ]
    kept = DocumentClassifier("multilabel").fit(texts, sets).model
    assert [term for term in kept.terms if not term.startswith("food: ")] == ["remainder"]
    assert kept.predict_proba(tagged_texts(100, 1)[0])[:, 1].std() < 0.02
    tested = DocumentClassifier("multilabel", settings={"auction.remainder": False})
    with pytest.warns(AuctionWarning, match="1 of 2 labels.*'noise'"):
        model = tested.fit(texts, sets).model
    assert all(term.startswith("food: ") for term in model.terms)
    np.testing.assert_allclose(model.predict_proba(texts)[:, 1], chance.mean(), atol=0.01)


def test_a_handful_of_texts_gives_an_untested_model():
    with pytest.warns(AuctionWarning, match="untested") as caught:
        tiny = DocumentClassifier("multilabel").fit(
            ["soup", "piano", "soup piano"], [{1}, {2}, {1, 2}]
        )
    assert len(caught) == 1
    assert tiny.labels == (1, 2)
    assert tiny.model.describe()["untested"] > 0
    assert tiny.predict_proba(["soup", "piano"]).argmax(axis=1).tolist() == [0, 1]


def test_scores_agree_with_scikit_learn(fitted):
    texts, sets = tagged_texts(60, seed=1)
    sets = [*sets[:40], *sets[:19], ["law"]]
    with pytest.warns(AuctionWarning, match="never saw.*law"):
        scores = fitted.evaluate(texts, sets)
    binary = MultiLabelBinarizer().fit(sets)
    given, called = binary.transform(sets), binary.transform(fitted.predict(texts))
    for mean in ("micro", "macro"):
        assert scores[f"{mean}_f1"] == pytest.approx(f1_score(given, called, average=mean))
    assert scores.errors["kind"].value_counts().to_dict() == {
        "missed": (given > called).sum(),
        "spurious": (given < called).sum(),
    }


@pytest.mark.parametrize("spell", [", ".join, repr, json.dumps])
def test_joined_and_printed_lists_are_the_same_labels(fitted, spell):
    texts, sets = tagged_texts(30, seed=1)
    assert fitted.evaluate(texts, list(map(spell, sets))) == fitted.evaluate(texts, sets)


def test_the_commands(auction, tmp_path):
    texts, sets = tagged_texts(120)
    numbers = {"food": "1", "music": "10", "sport": "2"}
    cells = [".".join(map(numbers.get, own)) for own in sets]
    data, model = tmp_path / "train.csv", tmp_path / "model"
    pd.DataFrame({"text": texts, "label": cells}).to_csv(data, index=False)
    fit = "fit", data, "--config", "multilabel", "--set", "data.separator=.", "-o", model
    assert auction(*fit)[0] == 0
    assert Model.load(model).labels == ("1", "10", "2")
    assert json.loads(auction("evaluate", model, data, "--json")[1])["micro_f1"] == 1
    rows = [line.split(",") for line in auction("predict", model, data)[1].splitlines()[1:]]
    assert [row[2] for row in rows] == cells
    assert auction("report", model, "--data", data, "-o", tmp_path / "page.html")[0] == 0


def test_explain_takes_a_label(fitted):
    assert fitted.explain("w1 soup violin", label="music").words[0][0] == "violin"
    assert fitted.explain("w1 soup violin", label="food").words[0][0] == "soup"
    assert fitted.explain("w1 w2 goal").prediction == "sport"


def test_refusals(tmp_path):
    model = DocumentClassifier("multilabel")
    with pytest.raises(DataError, match="has no label"):
        model.fit(["a", "b"], [[], []])
    with pytest.raises(DataError, match="not a matrix"):
        model.fit(["a", "b"], 2 * np.eye(2))
    with pytest.raises(DataError, match="not a list of labels"):
        model.fit(["a", "b"], ["['x' 'y']", "x"])
    with pytest.raises(ConfigError, match="no checkpoint"):
        model.fit(["a", "b"], ["x", "y"], checkpoint=tmp_path / "run")
    with pytest.raises(ConfigError, match="preset multilabel"):
        Auction("table", settings={"model.family": "multilabel"}).fit({"x": [1, 2], "y": [1, 2]})


def test_thresholds_are_the_best_of_all():
    rng = np.random.default_rng(0)
    chances = rng.beta([1, 1], [2, 6], (25, 2))
    given, weights = rng.random((25, 2)) < chances, rng.uniform(1, 2, 25)
    worth = (given + chances) / 2

    def merit(thresholds):
        called = chances > thresholds
        right, size = weights @ (called * worth), weights @ (called + worth)
        return right.sum() / size.sum() + (right / size).mean()

    best = max(map(merit, itertools.product(*chances.T)))
    assert merit(best_thresholds(chances, given, weights)) == pytest.approx(best)
