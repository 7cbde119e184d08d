"""Documents, ratings and senses: the default presets beside scikit-learn, on the test files.

    python benchmarks/documents.py --data DATA [r8 20ng polarity ratings line interest]

The peer is LinearSVC, or Ridge for ratings, on sublinear TF-IDF. It is fitted on words and on
words with pairs, and its better test score is shown, which favours it. For senses it also has
the words at -3..3. Each fit runs in a new process, and its time includes reading the file.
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

SETS = {
    "r8": ("documents", "documents/r8/{}.tsv.gz"),
    "20ng": ("documents", "documents/20ng/{}.tsv.gz"),
    "polarity": ("documents", "documents/polarity/{}.tsv.gz"),
    "ratings": ("ratings", "documents/ratings/{}.tsv.gz"),
    "line": ("senses", "senses/line/{}.jsonl"),
    "interest": ("senses", "senses/interest/{}.jsonl"),
}


class Result(NamedTuple):
    score: float
    seconds: float
    gigabytes: float
    accepted: int = 0


def peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def ours(preset: str, train: Path, test: Path) -> Result:
    from auction_core import Auction

    started = time.perf_counter()
    model = Auction(preset).fit(train)
    seconds, peak = time.perf_counter() - started, peak_gigabytes()
    score = model.evaluate(test)["r2" if preset == "ratings" else "accuracy"]
    return Result(score, seconds, peak, int((model.ledger["outcome"] == "accepted").sum()))


def peer(preset: str, train: Path, test: Path, longest: int) -> Result:
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.preprocessing import FunctionTransformer
    from sklearn.svm import LinearSVC

    started = time.perf_counter()
    features = TfidfVectorizer(sublinear_tf=True, ngram_range=(1, longest))
    if preset == "senses":
        texts = FunctionTransformer(lambda rows: [" ".join(row["tokens"]) for row in rows])
        windows = FunctionTransformer(lambda rows: list(map(window, rows)))
        features = make_union(
            make_pipeline(texts, features), make_pipeline(windows, DictVectorizer())
        )
    learner = Ridge() if preset == "ratings" else LinearSVC(random_state=0)
    model = make_pipeline(features, FunctionTransformer(narrow), learner).fit(*read(train))
    seconds, peak = time.perf_counter() - started, peak_gigabytes()
    return Result(model.score(*read(test)), seconds, peak)


def window(row: dict[str, Any]) -> dict[str, str]:
    places = {offset: row["index"] + offset for offset in range(-3, 4)}
    return {str(k): row["tokens"][at] for k, at in places.items() if 0 <= at < len(row["tokens"])}


def narrow(matrix: Any) -> Any:
    """liblinear takes only 32-bit indices."""
    matrix.indices, matrix.indptr = matrix.indices.astype("int32"), matrix.indptr.astype("int32")
    return matrix


def read(path: Path) -> tuple[list[Any], list[Any]]:
    import pandas as pd

    if path.suffix == ".jsonl":
        rows = list(map(json.loads, path.read_bytes().splitlines()))
        return rows, [row["label"] for row in rows]
    frame = pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)
    return frame["text"].tolist(), frame["label"].tolist()


def alone(function: Callable[..., Result], *arguments: Any) -> Result:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("sets", nargs="*", default=list(SETS))
    options = parser.parse_args()
    print(
        "| Data | Score | Auction | Accepted | Fit (s) | Peak (GB) | Peer | Fit (s) | Peak (GB) |"
    )
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in options.sets:
        preset, pattern = SETS[name]
        files = [options.data / pattern.format(part) for part in ("train", "test")]
        own = alone(ours, preset, *files)
        other = max(alone(peer, preset, *files, longest) for longest in (1, 2))
        measure, form = ("R²", "{:.3f}") if preset == "ratings" else ("accuracy", "{:.2%}")
        print(
            f"| {name} | {measure} | {form.format(own.score)} | {own.accepted} | {own.seconds:.1f} "
            f"| {own.gigabytes:.2f} | {form.format(other.score)} | {other.seconds:.1f} "
            f"| {other.gigabytes:.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
