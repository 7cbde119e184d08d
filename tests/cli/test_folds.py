"""Cross-validation, for every task."""

import numpy as np
import pandas as pd
import pytest

from auction_core import Auction, DataError, Model
from auction_core._tasks.folds import splits
from auction_core._tasks.tagging.generated import generated_corpus
from auction_core.text import Corpus

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
RAW = {"inputs": {"use": "columns"}}, {"main": {"use": "raw", "options": {"group": "inputs"}}}


def folds_of(config, data, count):
    return list(splits(data, Auction(config)._plan, count))


def test_documents_stay_whole_and_each_is_scored_once():
    ids = np.repeat(np.arange(7), 3).tolist()
    corpus = Corpus.from_sentences([[str(i)] for i in ids], [["B-X"]] * 21, documents=ids)
    pairs = folds_of({"task": "tagging"}, corpus, 3)
    assert sorted(token for _, own in pairs for token in own.tokens) == corpus.tokens
    for rest, own in pairs:
        assert len(rest) + len(own) == 21 and not set(rest.tokens) & set(own.tokens)
    with pytest.raises(DataError, match="8 folds need as many documents"):
        folds_of({"task": "tagging"}, corpus, 8)


def test_clusters_stay_whole_and_classes_are_dealt_evenly():
    firm, year = np.divmod(np.arange(60), 5)
    data = {"firm": firm, "year": year, "y": ["rare"] * 3 + ["common"] * 57}
    for cluster in ("firm", ["firm", "year"]):
        for rest, own in folds_of({"task": "table", "data": {"cluster": cluster}}, data, 3):
            assert len(own["y"]) == 20 and not set(rest["firm"]) & set(own["firm"])
    assert [sum(own["y"] == "rare") for _, own in folds_of({"task": "table"}, data, 3)] == [1] * 3


def test_fit_prints_the_folds_and_saves_a_fit_to_all(auction, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    x = np.random.default_rng(0).normal(size=300)
    pd.DataFrame({"x": x, "y": np.where(x > 0, "1.1", "1.10")}).to_csv("t.csv", index=False)
    config = {"task": "table", "features": RAW[0], "experts": RAW[1]}
    (tmp_path / "c.yaml").write_text(str(config | {"model": {"family": "binomial"}}))
    status, out, _ = auction("fit", "t.csv", "--config", "c.yaml", "--folds", 3, "-o", "m")
    rows = {line.split()[0]: line.split()[1:] for line in out.splitlines()}
    mean, _, *each = map(float, rows["accuracy"])
    assert status == 0 and len(each) == 3 and 0.9 < mean == pytest.approx(np.mean(each), abs=1e-4)
    assert Model.load("m").labels == ("1.1", "1.10")
    assert "at least 2 folds" in auction("fit", "t.csv", "--config", "c.yaml", "--folds", 1)[2]


@pytest.mark.parametrize("task", ["tagging", "documents", "ratings", "senses", "cloze"])
def test_every_text_task_can_be_validated(task):
    corpus = generated_corpus(20, seed=0)
    texts = [f"[[{s.tokens[0]}]] " * (task == "senses") + " ".join(s.tokens) for s in corpus]
    labels = [len(text) / 7 if task == "ratings" else "ab"[len(text) % 2] for text in texts]
    data = {"tagging": corpus, "cloze": texts}.get(task, {"text": texts, "label": labels})
    settings = {"model.choices": ["in", "on"]} if task == "cloze" else {}
    scores = Auction({"task": task}, settings=settings).cross_validate(data, folds=2)
    assert scores.index.tolist() == [1, 2] and np.isfinite(scores.iloc[:, 0]).all()
