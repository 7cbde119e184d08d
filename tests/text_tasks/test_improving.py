"""Scores by label, mistakes, reasons and what to label next, for the tasks on rows."""

import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from auction_core import Auction, AuctionWarning, ConfigError, DataError
from auction_core.text import Cloze, DocumentClassifier, DocumentRegressor, SenseClassifier

PLAIN = {
    "task": "table",
    "features": {"inputs": {"use": "columns"}},
    "experts": {"raw": {"use": "raw", "options": {"group": "inputs"}}},
}
WORDS = {
    "task": "documents",
    "features": {
        "words": {"use": "bag"},
        "svm": {"use": "svm", "options": {"group": "words", "forward": True}},
    },
    "experts": {"raw": {"use": "raw", "options": {"group": "svm"}}},
}


def test_a_table_has_weighted_scores_for_each_label():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=300), "w": rng.uniform(0.001, 0.01, 300)})
    frame["y"] = np.array(["a", "b", "c"])[np.digitize(frame["x"] + rng.normal(size=300), [-1, 1])]
    model = Auction(PLAIN, settings={"data.weight": "w"}).fit(frame)
    frame.loc[7, "y"] = "d"
    with pytest.warns(AuctionWarning, match="never saw"):
        scores = model.evaluate(frame)
    called = model.predict(frame)
    *rates, _ = precision_recall_fscore_support(
        frame["y"], called, sample_weight=frame["w"], zero_division=0
    )
    np.testing.assert_allclose(scores.labels.iloc[:, :3].T, rates)
    assert scores["macro_f1"] == pytest.approx(rates[2].mean())
    assert scores.labels["support"].to_dict() == frame["y"].value_counts().to_dict()
    wrong = frame[called != frame["y"]]
    assert scores.errors["row"].tolist() == (wrong.index + 1).tolist()
    assert scores.errors[["gold", "x"]].to_numpy().tolist() == wrong[["y", "x"]].to_numpy().tolist()


def test_the_mistakes_of_a_number_come_worst_first():
    x = np.arange(50.0)
    model = Auction(PLAIN).fit({"x": x, "y": 2 * x + np.cos(x)})
    errors = model.evaluate({"x": [1, 2, 3], "y": [2, 14, 1]}).errors
    assert errors["row"].tolist() == [2, 3, 1]
    assert errors["error"].tolist() == pytest.approx([-10, 5, 0], abs=0.3)


def test_the_commands_on_documents(auction, classifier, tmp_path):
    model, data, errors = tmp_path / "model", tmp_path / "data.csv", tmp_path / "errors.csv"
    classifier.save(model)
    data.write_text(
        "id,text,label\n07,=cheese on bread,music\n08,soup and a goal,\n09,a piano,music\n"
    )
    assert "music" in auction("evaluate", model, data, "--errors", errors)[1]
    [row] = pd.read_csv(errors, dtype=str).drop(columns="probability").to_numpy().tolist()
    assert row == ["1", "music", "food", "07", "'=cheese on bread", "music"]
    reasons = pd.read_csv(io.StringIO(auction("explain", model, data)[1])).iloc[2]
    word, effect = classifier.explain("a piano").words[0]
    assert (reasons["prediction"], reasons["word_1"], word) == ("music", "piano", "piano")
    assert reasons["word_effect_1"] == pytest.approx(effect, abs=1e-3)
    picked = json.loads(auction("select", model, data, "-n", "1")[1])
    assert (picked["text"], picked["id"], picked["index"]) == ("soup and a goal", "08", 1)


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
def test_a_mistaken_blank_is_shown_in_its_place():
    cloze = Cloze(settings={"model.choices": ["in", "on"]})
    make_pipeline(cloze).fit(["She sat on the bench", "He slept in the tent"] * 10)
    scores = cloze.evaluate(["She sat in the bench", "He slept in the tent"])
    assert scores.errors[["gold", "text"]].to_numpy().tolist() == [["in", "She sat ___ the bench"]]
    assert scores["recall[in]"] == cloze.score(["She sat in the bench", "He slept in the tent"])


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
def test_a_grid_search_over_a_pipeline(topic_texts):
    texts, labels = topic_texts(60)
    as_matrix = FunctionTransformer(lambda texts: np.array(texts, object)[:, None])
    key = "documentclassifier__settings__features.words.options.limit"
    pipeline = make_pipeline(as_matrix, DocumentClassifier(WORDS))
    search = GridSearchCV(
        pipeline, {key: [2, 100]}, cv=2, scoring="neg_log_loss", error_score="raise"
    )
    assert search.fit(texts, labels).best_params_ == {key: 100}
    assert search.classes_.tolist() == ["food", "music", "sport"]
    assert search.best_estimator_.score(*topic_texts(30, seed=1)) > 0.9


def test_the_classes_are_estimators(classifier):
    twin = clone(classifier)
    assert twin.get_params() == classifier.get_params()
    assert not hasattr(twin, "classes_")
    assert pickle.loads(pickle.dumps(classifier)).predict(["soup"]).tolist() == ["food"]
    assert is_classifier(twin) and is_classifier(SenseClassifier())
    assert is_regressor(clone(DocumentRegressor()))
    assert not is_classifier(DocumentClassifier("multilabel"))
    with pytest.raises(ConfigError, match="unknown parameter 'alpha'"):
        twin.set_params(alpha=0.1)
    with pytest.raises(DataError, match="not a matrix of numbers"):
        twin.fit(np.eye(4), [0, 1, 0, 1])
