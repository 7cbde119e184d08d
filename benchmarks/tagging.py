"""The tagging presets beside CRFsuite. Each fit runs in a process of its own, one at a time.

    python benchmarks/tagging.py peers --data DATA

DATA holds conll2003/, conll2002/, ud-ewt/ and wikigold/. The other reports are `languages`,
`vectors`, `ablation`, `curve`, `calibration` and `scale`.
"""

import argparse
import resource
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from crfsuite_peer import CrfSuite, iob2

from auction_core._tasks.tagging.scoring import span_scores
from auction_core.text import Corpus, Tagger, read_conll

Row = Sequence[str]
CRF, CRF_CASELESS = "CRFsuite", "CRFsuite, caseless"


@dataclass(frozen=True)
class Trial:
    system: str
    """A preset, CRF or CRF_CASELESS."""
    train: Path
    tests: Sequence[Path]
    dictionary: Path | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    documents: int | None = None
    """Train on so many documents, drawn at random; past their number, they are repeated."""
    recased: bool = False
    """Also score the first test file in lower case, and in capitals."""


@dataclass(frozen=True)
class Result:
    scores: list[dict[str, float]]
    sentences: int
    seconds: float
    gigabytes: float
    tokens_per_second: float
    terms: str
    won: dict[str, str]
    entities: list[tuple[float, bool]]
    """For the first test file: each predicted entity's probability, and whether it is right."""

    def percent(self, name: str = "f1", test: int = 0) -> str:
        return f"{100 * self.scores[test][name]:.1f}"

    def cost(self) -> Row:
        return f"{self.seconds:.0f}", f"{self.gigabytes:.1f}", f"{self.tokens_per_second:,.0f}"


def run(trial: Trial) -> Result:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_run_here, trial).result()


def _run_here(trial: Trial) -> Result:
    warnings.simplefilter("ignore")
    train, tests = _training_text(trial), [read_conll(path) for path in trial.tests]
    for case in (str.lower, str.upper) if trial.recased else ():
        tests.append(replace(tests[0], tokens=list(map(case, tests[0].tokens))))
    with tempfile.TemporaryDirectory() as folder:
        started = time.process_time()
        system: CrfSuite | Tagger
        if trial.system in (CRF, CRF_CASELESS):
            system = CrfSuite(Path(folder, "model"), caseless=trial.system == CRF_CASELESS)
        else:
            system = Tagger(trial.system, dictionary=trial.dictionary, settings=trial.settings)
        system.fit(train)
        seconds = time.process_time() - started
        gigabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
        scores = [scores_of(test, system.predict(test)) for test in tests]
        speed = len(tests[0].tokens) / np.median([_time(system, tests[0]) for _ in range(3)])
    terms, entities, won = "", [], {}
    if isinstance(system, Tagger):
        shown = system.model.describe()
        terms = f"{len(shown['terms'])} ({shown['untested']:,})"
        won = {e["name"]: f"{e['accepted']} of {e['rounds']}" for e in shown["experts"]}
        gold = set(tests[0].spans())
        entities = [
            (chance, span in gold) for span, chance in system.model._decoder.spans(tests[0])
        ]
    return Result(scores, len(train), seconds, gigabytes, float(speed), terms, won, entities)


def _training_text(trial: Trial) -> Corpus:
    corpus = read_conll(trial.train)
    if trial.documents is None:
        return corpus
    documents = list(corpus.documents())
    order = np.resize(np.random.default_rng(0).permutation(len(documents)), trial.documents)
    chosen = [documents[at] for at in order]
    return Corpus.from_sentences(
        [sentence.tokens for document in chosen for sentence in document],
        [tags for document in chosen for tags in iob2(document)],
        documents=[number for number, document in enumerate(chosen) for _ in range(len(document))],
    )


def _time(system: CrfSuite | Tagger, corpus: Corpus) -> float:
    started = time.process_time()
    system.predict(corpus)
    return time.process_time() - started


def scores_of(gold: Corpus, tags: list[list[str]]) -> dict[str, float]:
    guess = Corpus.from_sentences([sentence.tokens for sentence in gold], tags)
    if gold.scheme == "plain":
        return {"f1": float(np.mean(np.array(gold.tags) == np.array(guess.tags)))}
    return span_scores(gold.spans(), guess.spans())


def calibration_error(chances: np.ndarray, right: np.ndarray) -> float:
    """The mean gap between the probability and the share right, over ten bins of equal width."""
    bins = np.minimum(chances * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, chances - right)).sum() / max(len(chances), 1))


@dataclass(frozen=True)
class Reports:
    """Each method yields a header, and then the rows of a table."""

    data: Path
    dictionary: Path | None
    vectors_file: Path | None

    def conll(self, system: str, test: str = "testb", **options: Any) -> Result:
        tests = [self.data / f"conll2003/eng.{test}", self.data / "wikigold/wikigold.conll"]
        options = {"dictionary": self.dictionary, **options}
        return run(Trial(system, self.data / "conll2003/eng.train", tests, **options))

    def peers(self) -> Iterator[Row]:
        scores = "F1", "Token precision", "Token recall", "wikigold", "Lower case", "Capitals"
        yield "System", *scores, "Terms (untested)", "Fit, CPU s", "Peak GB", "Tokens/s"
        for name in ("ner", "ner-caseless", "ner-latent", CRF, CRF_CASELESS):
            result = self.conll(name, recased=True)
            shown = map(result.percent, ("f1", "token_precision", "token_recall"))
            yield (
                name,
                *shown,
                *(result.percent(test=at) for at in (1, 2, 3)),
                result.terms,
                *result.cost(),
            )

    def languages(self) -> Iterator[Row]:
        yield "Data", "System", "Score", "Terms (untested)", "Fit, CPU s", "Peak GB", "Tokens/s"
        for name, preset, dictionary, train, test in (
            ("Spanish, F1", "ner", None, "conll2002/esp.train", "conll2002/esp.testb"),
            (
                "EWT, accuracy",
                "tags",
                self.dictionary,
                "ud-ewt/train.conllu.gz",
                "ud-ewt/test.conllu.gz",
            ),
        ):
            for system in (CRF, preset):
                result = run(Trial(system, self.data / train, [self.data / test], dictionary))
                yield name, system, result.percent(), result.terms, *result.cost()

    def vectors(self) -> Iterator[Row]:
        yield "Vectors", "ner-latent F1"
        for path in (self.dictionary, self.vectors_file):
            yield (
                path.name if path else "built-in",
                self.conll("ner-latent", dictionary=path).percent(),
            )

    def ablation(self) -> Iterator[Row]:
        """On the development file, without each of the experts that are not the backbone."""
        whole = self.conll("ner", "testa")
        yield "Variant", "Rounds that it won", "Development F1"
        yield "The preset", "", whole.percent()
        for name in ("words", "around", "context", "calibration", "pca", "kernel", "interactions"):
            if whole.won[name].startswith("0 "):
                yield f"`{name}`", whole.won[name], "adds nothing"
            else:
                result = self.conll("ner", "testa", settings={f"experts.{name}": None})
                yield f"Without `{name}`", whole.won[name], result.percent()

    def curve(self) -> Iterator[Row]:
        yield "Documents", "Sentences", "ner F1", "Terms (untested)", "CRFsuite F1"
        for documents in (20, 60, 200):
            ours, theirs = (self.conll(system, documents=documents) for system in ("ner", CRF))
            yield (
                str(documents),
                f"{ours.sentences:,}",
                ours.percent(),
                ours.terms,
                theirs.percent(),
            )

    def calibration(self) -> Iterator[Row]:
        yield "Probability", "Entities", "Mean probability", "Share right"
        chances, right = np.array(self.conll("ner").entities).T
        for low, high in ((0, 0.5), (0.5, 0.7), (0.7, 0.9), (0.9, 0.99), (0.99, 1)):
            inside = (chances > low) & (chances <= high)
            means = (f"{values[inside].mean():.3f}" for values in (chances, right))
            yield f"{low} to {high}", f"{inside.sum():,}", *means
        yield "Calibration error", "", "", f"{calibration_error(chances, right):.3f}"

    def scale(self) -> Iterator[Row]:
        yield "Sentences", "Terms (untested)", "Fit, CPU s", "Peak GB"
        for documents in (946, 9460):
            result = self.conll("ner", documents=documents)
            yield f"{result.sentences:,}", result.terms, *result.cost()[:2]


def print_table(rows: Iterable[Row]) -> None:
    for number, row in enumerate(rows):
        print(f"| {' | '.join(row)} |", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")
    print()


def main() -> None:
    names = ["peers", "languages", "vectors", "ablation", "curve", "calibration", "scale"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", choices=names)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--dictionary", type=Path, help="by default, the built-in one")
    parser.add_argument("--vectors", type=Path, help="word vectors to compare it with")
    arguments = parser.parse_args()
    reports = Reports(arguments.data, arguments.dictionary, arguments.vectors)
    for name in arguments.reports:
        report: Callable[[], Iterator[Row]] = getattr(reports, name)
        print_table(report())


if __name__ == "__main__":
    main()
