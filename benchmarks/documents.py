"""The text presets beside scikit-learn, on the test files.

    python benchmarks/documents.py --data DATA [--encoder] [SET ...]

The peer is LinearSVC, or Ridge for ratings, on sublinear TF-IDF. It is fitted on words and on
words with pairs, and its better test score is shown, which favours it. For senses it also has
the words at -3..3, and for several labels it takes each against the rest. Each fit runs in a new
process, and its CPU time includes reading the file.

`banking77-10` trains on ten texts of each intent, drawn at random. `--encoder` fits
`documents-encoder` in place of `documents`.
"""

import argparse
import csv
import json
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

SETS = {
    "r8": ("documents", "documents/r8/{}.tsv.gz"),
    "20ng": ("documents", "documents/20ng/{}.tsv.gz"),
    "polarity": ("documents", "documents/polarity/{}.tsv.gz"),
    "banking77": ("documents", "documents/banking77/{}.tsv.gz"),
    "banking77-10": ("documents", "documents/banking77/{}.tsv.gz"),
    "ratings": ("ratings", "documents/ratings/{}.tsv.gz"),
    "line": ("senses", "senses/line/{}.jsonl"),
    "interest": ("senses", "senses/interest/{}.jsonl"),
    "emotions": ("multilabel", "documents/emotions/{}.tsv.gz"),
}
MEASURES = {"ratings": ("r2",), "multilabel": ("micro_f1", "macro_f1")}


class Job(NamedTuple):
    preset: str
    train: Path
    test: Path
    shots: int | None


class Result(NamedTuple):
    scores: tuple[float, ...]
    seconds: float
    gigabytes: float
    won: str = ""
    untested: int = 0

    def __str__(self) -> str:
        scores = " / ".join(f"{score:.4f}" for score in self.scores)
        return f"{scores} | {self.seconds:.1f} | {self.gigabytes:.2f}"


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def ours(job: Job, settings: dict[str, Any]) -> Result:
    from auction_core import Auction

    started = time.process_time()
    data = read(job.train, job.shots) if job.shots else job.train
    model = Auction(job.preset, settings=settings).fit(data)
    seconds, peak, scores = (
        time.process_time() - started,
        peak_gigabytes(),
        model.evaluate(job.test),
    )
    shown = model.describe()
    learned = [term["name"].rpartition(": ")[2] for term in shown["terms"] if term["learner"]]
    won = [f"{learned.count(name)} {name}".removeprefix("1 ") for name in dict.fromkeys(learned)]
    won += [f"{others} more"] if (others := len(shown["terms"]) - len(learned)) else []
    found = tuple(scores[name] for name in MEASURES.get(job.preset, ["accuracy"]))
    return Result(found, seconds, peak, ", ".join(won), shown["untested"])


def peer(job: Job, longest: int) -> Result:
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import Ridge
    from sklearn.metrics import f1_score
    from sklearn.multiclass import OneVsRestClassifier
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.preprocessing import FunctionTransformer
    from sklearn.svm import LinearSVC

    started, several = time.process_time(), job.preset == "multilabel"

    def examples(frame: pd.DataFrame) -> tuple[Any, Any]:
        x = frame.to_dict("records") if job.preset == "senses" else frame["text"]
        return x, frame["label"].str.get_dummies(",") if several else frame["label"]

    features = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, longest))
    if job.preset == "senses":
        texts = FunctionTransformer(lambda rows: [" ".join(row["tokens"]) for row in rows])
        windows = FunctionTransformer(lambda rows: list(map(window, rows)))
        features = make_union(
            make_pipeline(texts, features), make_pipeline(windows, DictVectorizer())
        )
    learner = Ridge() if job.preset == "ratings" else LinearSVC(random_state=0)
    learner = OneVsRestClassifier(learner) if several else learner
    model = make_pipeline(features, FunctionTransformer(narrow), learner)
    model.fit(*examples(read(job.train, job.shots)))
    seconds, peak, (x, y) = (
        time.process_time() - started,
        peak_gigabytes(),
        examples(read(job.test)),
    )
    if not several:
        return Result((model.score(x, y),), seconds, peak)
    scores = (f1_score(y, model.predict(x), average=mean) for mean in ("micro", "macro"))
    return Result(tuple(scores), seconds, peak)


def window(row: dict[str, Any]) -> dict[str, str]:
    places = {offset: row["index"] + offset for offset in range(-3, 4)}
    return {str(k): row["tokens"][at] for k, at in places.items() if 0 <= at < len(row["tokens"])}


def narrow(matrix: Any) -> Any:
    """liblinear takes only 32-bit indices."""
    matrix.indices, matrix.indptr = matrix.indices.astype("int32"), matrix.indptr.astype("int32")
    return matrix


def read(path: Path, shots: int | None = None) -> pd.DataFrame:
    if path.suffix == ".jsonl":
        return pd.DataFrame(map(json.loads, path.read_bytes().splitlines()))
    frame = pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)
    return frame.groupby("label").sample(shots, random_state=0) if shots else frame


def alone(function: Callable[..., Result], *arguments: Any) -> Result:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--encoder", action="store_true")
    parser.add_argument("--length", type=int, help="The most subwords that the encoder reads.")
    parser.add_argument("--no-peer", action="store_true")
    parser.add_argument("sets", nargs="*", default=list(SETS))
    options = parser.parse_args()
    settings = {"features.encoder.options.length": options.length} if options.length else {}
    print("| Data | Won | Untested | Score | CPU s | GB | Peer | CPU s | GB |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in options.sets:
        preset, pattern = SETS[name]
        if options.encoder and preset != "documents":
            continue
        train, test = (options.data / pattern.format(part) for part in ("train", "test"))
        shots = int(name.partition("-")[2] or 0) or None
        job = Job(preset + "-encoder" * options.encoder, train, test, shots)
        own = alone(ours, job, settings)
        other = "| |" if options.no_peer else max(alone(peer, job, n) for n in (1, 2))
        print(f"| {name} | {own.won} | {own.untested} | {own} | {other} |", flush=True)


if __name__ == "__main__":
    main()
