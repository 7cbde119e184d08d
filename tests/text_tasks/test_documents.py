import json
import math
import zipfile

import numpy as np
import pandas as pd
import pytest

from auction_core import AuctionWarning, ConfigError, DataError, Model
from auction_core._fitting.units import assign_folds
from auction_core.text import DocumentClassifier, DocumentRegressor, Scorer
from featurizers.documents._scorers import Linear

LECTURE = ["centroid", "regression", "fisher", "perceptron", "gaussian", "naive_bayes"]


def write_tsv(path, texts, labels):
    pd.DataFrame({"label": labels, "text": texts}).to_csv(path, sep="\t", index=False)
    return path


def test_it_learns_planted_topics(classifier, topic_texts):
    assert classifier.evaluate(*topic_texts(60, seed=1))["accuracy"] == 1
    [best] = classifier.top_labels(["a new violin"], count=2)
    chances = classifier.predict_proba(["a new violin"])[0]
    assert best[0] == ("music", chances[1])
    assert best[1][1] == sorted(chances)[1]


def test_a_text_scores_the_same_alone_in_a_batch_and_after_saving(classifier, tmp_path):
    texts = ["Soup, again!", "", "the referee saw the piano", "完全に未知"]
    together = classifier.predict_proba(texts)
    alone = np.vstack([classifier.predict_proba([text]) for text in texts])
    np.testing.assert_allclose(alone, together, atol=1e-6)
    classifier.save(tmp_path / "model")
    loaded = DocumentClassifier.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict_proba(texts), together)


def test_explain_gives_the_words_and_terms(classifier, monkeypatch):
    # Effects are those before the ceiling on confidence.
    monkeypatch.setattr("auction_core._model.predictor.under_ceiling", lambda scores, _: scores)
    text = "we saw the Violin near the old soup with a melody"
    found = classifier.explain(text, count=None)
    assert (found.prediction, found.rival) == ("music", "food")
    effects = dict(found.words)
    assert set(list(effects)[:3]) == {"violin", "melody", "soup"}
    assert effects["soup"] < 0 < effects["violin"]
    blanked = ["" if word == "soup" else word for word in text.split()]
    (food, music, _), (food_after, music_after, _) = classifier.predict_proba(
        [text.split(), blanked]
    )
    odds = math.log(music / food)
    assert effects["soup"] == pytest.approx(odds - math.log(music_after / food_after), abs=1e-4)
    intercept = classifier.model._record.intercept
    total = sum(effect for _, effect in found.terms) + intercept[1] - intercept[0]
    assert total == pytest.approx(odds, abs=1e-4)


@pytest.mark.parametrize("name", LECTURE)
def test_each_classifier_by_name(name, topic_texts, tmp_path):
    fitted = DocumentClassifier(settings={"model.classifier": name}).fit(*topic_texts(90))
    fitted.save(tmp_path / "model")
    assert {n.split(".")[-1] for n in zipfile.ZipFile(tmp_path / "model").namelist()} == {
        "json",
        "npy",
    }
    loaded = DocumentClassifier.load(tmp_path / "model")
    assert loaded.model.terms == [name]
    assert loaded.evaluate(*topic_texts(60, seed=1))["accuracy"] > 0.85


class Memory(Scorer):
    """Knows the label of each text that it was fitted on, and nothing else."""

    kind = "test.memory"

    def inputs(self, view):
        return view.group("words")[0]

    def fit(self, x, y, weights):
        return Linear(weights=x.T @ np.eye(2)[y], intercept=np.zeros(2))


@pytest.mark.filterwarnings("ignore:no candidate passed")
def test_no_text_sees_its_own_label():
    config = {
        "task": "documents",
        "private": False,
        "features": {"words": {"use": "bag"}, "memory": {"use": "test.memory"}},
        "experts": {"scores": {"use": "raw", "options": {"group": "memory"}}},
    }
    labels = np.random.default_rng(0).integers(2, size=200)
    unique = DocumentClassifier(config, plugins=[Memory]).fit([f"w{i}" for i in range(200)], labels)
    assert unique.model.terms == []
    repeated = DocumentClassifier(config, plugins=[Memory]).fit([f"w{k}" for k in labels], labels)
    assert repeated.model.terms == ["memory"]
    assert repeated.model.ledger["built_from"].tolist() == ["response"]
    twins = {"text": [f"w{i // 4}" for i in range(800)], "label": labels.repeat(4)}
    twins["author"] = twins["text"]
    settings = {"data.cluster": "author"}
    assert (
        not DocumentClassifier(config, settings=settings, plugins=[Memory]).fit(twins).model.terms
    )


def test_the_classifier_enters_by_winning(classifier):
    shown = classifier.model.describe()
    first = shown["terms"][0]
    assert (first["learner"], first["expert"], shown["untested"]) == ("svm", "classifier", 0)
    assert first["p_value"] <= classifier.model.ledger["bid"][1]


def test_labels_of_noise_give_an_untested_model_that_says_so(topic_texts):
    texts, labels = topic_texts(30)
    with pytest.warns(AuctionWarning, match="untested"):
        model = DocumentClassifier().fit(texts, np.random.default_rng(0).permutation(labels)).model
    assert model.terms == ["remainder"]
    assert model.describe()["untested"] > 100
    assert "untested" in model.summary()


def test_the_encoders_preset(tiny_encoder, topic_texts):
    settings = {"features.encoder.options.model": str(tiny_encoder)}
    fitted = DocumentClassifier("documents-encoder", settings=settings).fit(*topic_texts(90))
    assert {"encoder_svm", "svm", "nearest"} <= set(fitted.model.ledger["candidate"])
    assert fitted.model.describe()["untested"] == 0
    assert fitted.score(*topic_texts(30, seed=1)) > 0.9


def test_folds_are_even_for_a_file_that_is_sorted_by_class():
    classes = np.repeat([0, 1, 2], [50, 25, 5])
    folds = assign_folds(classes, None, 80, 5)
    assert pd.crosstab(folds, classes).to_numpy().tolist() == [[10, 5, 1]] * 5


def test_text_mixes_with_numbers_and_factors():
    rng = np.random.default_rng(0)
    size, shop, mood = rng.normal(size=400), rng.choice(["n", "s"], 400), rng.integers(2, size=400)
    frame = pd.DataFrame({"size": size, "shop": shop})
    frame["review"] = [f"it was a {['bad', 'good'][k]} meal" for k in mood]
    truth = 2 * size + 3 * (shop == "s") + 4 * mood
    rater = DocumentRegressor().fit(frame, truth + rng.normal(0, 0.3, 400))
    assert rater.evaluate(frame, truth)["rmse"] < 0.15
    found = rater.explain({"size": 0.0, "shop": "n", "review": "it was a good meal"})
    assert found.words[0][0] == "good"
    with pytest.raises(DataError, match="needs the columns"):
        rater.predict(["a good meal"])


def test_ratings_stay_in_range():
    texts = ["a fine film", "a dull film", "a fine long day", "a dull long day"] * 10
    rater = DocumentRegressor().fit(texts, [5, 1, 5, 1] * 10)
    found = rater.predict(["fine", "dull"])
    assert 4 < found[0] <= 5
    assert 1 <= found[1] < 2


@pytest.mark.parametrize(
    ("texts", "labels"),
    [
        (["good", "bad"], ["yes", "no"]),
        (["sweet red apple", "", "fast car", "sweet pear", "fast van", "rain"], [1, 1, 2, 1, 2, 3]),
        (["猫が好き", "猫と遊ぶ", "車を買う", "車で行く"], ["猫", "猫", "車", "車"]),
        (["кошка спит", "кошка ест", "машина едет", "машина стоит"], [True, True, False, False]),
    ],
)
@pytest.mark.filterwarnings("ignore:no word is in two")
def test_a_handful_of_texts_is_enough(texts, labels):
    predicted = DocumentClassifier().fit(texts, labels).predict(texts).tolist()
    assert [predicted[0], predicted[-2]] == [labels[0], labels[-2]]


def test_refusals(classifier):
    with pytest.raises(DataError, match="every text in 'text' is empty"):
        DocumentClassifier().fit({"text": [" ", ""], "label": ["a", "b"]})
    with pytest.raises(DataError, match="only one class"):
        DocumentClassifier().fit(["x", "y"], ["a", "a"])
    with pytest.raises(DataError, match="needs its labels"):
        DocumentClassifier().fit(["x", "y"])
    with pytest.raises(ConfigError, match="must be one of svm"):
        DocumentClassifier(settings={"model.classifier": "words"}).fit(["x", "y"], ["a", "b"])
    with pytest.raises(DataError, match="put it in a list"):
        classifier.predict("some soup")
    with pytest.warns(AuctionWarning, match="never saw"):
        assert classifier.evaluate(["soup", "soup"], ["food", "law"])["accuracy"] == 0.5


def test_the_commands(auction, topic_texts, tmp_path):
    train = write_tsv(tmp_path / "train.tsv", *topic_texts(90))
    model, new = tmp_path / "model", tmp_path / "new.txt"
    assert auction("fit", train, "--config", "documents", "-o", model)[0] == 0
    assert json.loads(auction("evaluate", model, train, "--json")[1])["accuracy"] == 1
    assert json.loads(auction("show", model, "--json")[1])["terms"][0]["built_from"] == "response"
    new.write_text("some cheese, then soup\nthe old stadium\n")
    lines = auction("predict", model, new)[1].splitlines()
    assert [json.loads(line)["prediction"] for line in lines] == ["food", "sport"]
    assert Model.load(model).labels == ("food", "music", "sport")


def test_compare(auction, topic_texts, tmp_path):
    train = write_tsv(tmp_path / "train.tsv", *topic_texts(90))
    found = json.loads(auction("compare", train, "--json")[1])
    assert set(found) == {*LECTURE, "svm", "tfidf_bayes", "auction"}
    assert min(scores["accuracy"] for scores in found.values()) > 0.8
    texts, labels = topic_texts(30, seed=1)
    wrong = write_tsv(tmp_path / "test.tsv", texts, np.roll(labels, 1))
    last = auction("compare", train, "--test", wrong)[1].splitlines()[-1]
    assert last.split()[:2] == ["auction", "0.0000"]
