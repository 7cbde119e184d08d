"""Accuracy and calibration on few labelled examples, beside each preset's peer.

    python benchmarks/learning_curves.py anatomy banking77 polarity --data DATA [--encoder]
        [--sizes 50 200 2000] [--seeds 3] [--development]

Each seed draws its own examples, and a cell is the mean over the seeds with its standard error.
The calibration error is the mean gap between confidence and the share right, in ten bins.
With --development, scores are on other rows of the training file.
"""

import argparse
import tempfile
import warnings
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from crfsuite_peer import CrfSuite
from documents import read
from rules import picked, sentence_vectors
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from tagging import calibration_error, print_table, scores_of

from auction_core.text import DocumentClassifier, Tagger, read_conll

SCORED = 1500
Scores = dict[str, float]


def entities(given: argparse.Namespace, size: int, seed: int) -> Scores:
    """The sentences are one run from a random start, since people label whole documents."""
    whole = read_conll(given.data / "anatomy/train.conll")
    order = np.roll(np.arange(len(whole)), np.random.default_rng(seed).integers(len(whole)))
    train, test = picked(whole, order[:size]), picked(whole, order[size:][:SCORED])
    test = test if given.development else read_conll(given.data / "anatomy/test.conll")
    tagger = Tagger("ner", settings={"auction.seed": seed, "auction.confirm": False}).fit(train)
    with tempfile.TemporaryDirectory() as folder:
        (peer := CrfSuite(Path(folder, "model"), caseless=False)).fit(train)
        theirs = scores_of(test, peer.predict(test))["f1"]
    gold = set(test.spans())
    said = [(chance, span in gold) for span, chance in tagger.model._decoder.spans(test)]
    return {
        "`ner`": 100 * tagger.evaluate(test)["f1"],
        "CRFsuite": 100 * theirs,
        "Calibration error, %": 100 * calibration_error(*np.reshape(said, (-1, 2)).T),
    }


def classes(given: argparse.Namespace, name: str, size: int, seed: int) -> Scores:
    """The peer is the better on the scored texts of two settings, which favours it."""
    whole = read(given.data / f"documents/{name}/train.tsv.gz").sample(frac=1, random_state=0)
    test = whole if given.development else read(given.data / f"documents/{name}/test.tsv.gz")
    test = test.sample(SCORED, random_state=0)
    train = (whole.drop(test.index) if given.development else whole).sample(size, random_state=seed)
    preset = "documents" + "-encoder" * given.encoder
    settings = {"auction.seed": seed, "auction.confirm": False}
    ours = DocumentClassifier(preset, settings=settings).fit(train)
    chances = ours.predict_proba(test[["text"]])
    right = ours.classes_[chances.argmax(axis=1)] == test["label"].to_numpy()
    if given.encoder:
        peers = [LogisticRegression(C=cost, max_iter=500) for cost in (10, 100)]
        x, later = (np.array([_vector(text) for text in own["text"]]) for own in (train, test))
    else:
        words = [TfidfVectorizer(sublinear_tf=True, ngram_range=(1, n)) for n in (1, 2)]
        peers = [make_pipeline(own, LinearSVC(random_state=0)) for own in words]
        x, later = train["text"], test["text"]
    theirs = max(peer.fit(x, train["label"]).score(later, test["label"]) for peer in peers)
    return {
        f"`{preset}`": 100 * right.mean(),
        "Logistic regression" if given.encoder else "LinearSVC": 100 * theirs,
        "Calibration error, %": 100 * calibration_error(chances.max(axis=1), right),
    }


_vectors = cache(sentence_vectors)


@cache
def _vector(text: str) -> Any:
    return _vectors()([text])[0]


def curve(given: argparse.Namespace, name: str) -> Iterator[list[str]]:
    for size in given.sizes:
        runs = pd.DataFrame(
            entities(given, size, seed) if name == "anatomy" else classes(given, name, size, seed)
            for seed in range(given.seeds)
        )
        if size == given.sizes[0]:
            yield [name, *runs]
        yield [f"{size:,}", *(f"{runs[c].mean():.1f} ± {runs[c].sem():.1f}" for c in runs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", choices=["anatomy", "banking77", "polarity"])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--encoder", action="store_true")
    parser.add_argument("--sizes", nargs="+", type=int, default=[50, 200, 600, 2000])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--development", action="store_true")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in given.sets:
        print_table(curve(given, name))


if __name__ == "__main__":
    main()
