"""Serving a `ner` model, beside CRFsuite. Each trial runs in a new process, one at a time.

    python benchmarks/serving.py --data DATA [--model FILE] [--spacy FOLDER]

DATA holds conll2003/. The models are fitted on eng.train and timed on eng.testb, which no process
has met before its first timed pass. `--keep FOLDER` saves the fitted models for the next run.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import groupby, product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
from crfsuite_peer import CrfSuite
from tagging import Row, print_table, scores_of

from auction_core.text import Tagger, read_conll

OURS, CRF, SPACY = "ner", "CRFsuite", "spaCy"
_OPENING = "Maria Novak flew to Oslo on Monday ."
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_SERVER = """
import sys
from auction_core.text import Tagger
tagger = Tagger.load(sys.argv[1])
for text in sys.stdin:
    tagger.entities(text)
print(next(line for line in open("/proc/self/status") if "VmHWM" in line).split()[1])
"""


@dataclass(frozen=True)
class Served:
    one: Callable[[str], Any]
    many: Callable[[list[str]], Any]
    file: Callable[[Path], list[list[str]]]


def _ours(model: Path) -> Served:
    tagger = Tagger.load(model)
    return Served(tagger.entities, lambda texts: list(tagger.pipe(texts)), tagger.predict)


def _crfsuite(model: Path) -> Served:
    """It splits at spaces and gives tags: no tokeniser, spans, offsets or probabilities."""
    tag = CrfSuite(model, caseless=False).load().tag
    return Served(
        lambda text: tag(text.split()),
        lambda texts: [tag(text.split()) for text in texts],
        lambda path: list(map(tag, _sentences(path))),
    )


def _spacy(model: Path) -> Served:
    import spacy
    from spacy.tokens import Doc

    nlp = spacy.load(model)

    def file(path: Path) -> list[list[str]]:
        docs = nlp.pipe(Doc(nlp.vocab, words) for words in _sentences(path))
        return [[f"{t.ent_iob_}-{t.ent_type_}" if t.ent_type else "O" for t in d] for d in docs]

    return Served(
        lambda text: nlp(text).ents, lambda texts: [d.ents for d in nlp.pipe(texts)], file
    )


_SYSTEMS = {OURS: _ours, CRF: _crfsuite, SPACY: _spacy}


def _sentences(path: Path) -> list[list[str]]:
    """The peers' reader, which checks nothing."""
    words = [line.partition(" ")[0] for line in path.read_text("utf-8").split("\n")]
    runs = (list(run) for filled, run in groupby(words, bool) if filled)
    return [run for run in runs if run != ["-DOCSTART-"]]


def _texts(path: Path) -> list[str]:
    return list(map(" ".join, _sentences(path)))


def _passes(system: str, model: Path, work: str, test: Path) -> list[float]:
    """The CPU seconds of a first and a second pass. One sentence comes before them, so that nothing
    is left to load."""
    served, texts = _SYSTEMS[system](model), _texts(test)
    with tempfile.TemporaryDirectory() as folder:
        (small := Path(folder, "small.conll")).write_text(_OPENING.replace(" ", " O\n") + " O\n")
        served.file(small)
    served.many([_OPENING])
    run: Callable[[], Any] = {
        "one": lambda: list(map(served.one, texts)),
        "many": lambda: served.many(texts),
        "file": lambda: served.file(test),
    }[work]
    seconds = []
    for _ in range(2):
        started = time.process_time()
        run()
        seconds.append(time.process_time() - started)
    return seconds


def _apart(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def speeds(models: dict[str, Path], test: Path, repeats: int) -> Iterator[Row]:
    """The systems take turns, and a figure is the median of `repeats` processes. spaCy has one."""
    yield "Work", "Text", *(f"{name}, µs a sentence" for name in models), f"Times {CRF}'s speed"
    count = len(_texts(test))
    for work, title in (("one", "`entities`"), ("many", "`pipe`"), ("file", "`predict(file)`")):
        trials: dict[str, list[list[float]]] = {name: [] for name in models}
        for turn, name in product(range(repeats), models):
            if name != SPACY or not turn:
                trials[name].append(_apart(_passes, name, models[name], work, test))
        medians = np.array([np.median(own, axis=0) for own in trials.values()]) * 1e6 / count
        for text, times in zip(("unseen", "repeated"), medians.T, strict=True):
            yield title, text, *(f"{each:,.1f}" for each in times), f"{times[1] / times[0]:.2f}"


def _serve(model: Path, texts: list[str], bytecode: str) -> tuple[float, float, float]:
    """The wall and CPU seconds and the peak resident MB of a program that tags each text."""
    env = os.environ | {"PYTHONPYCACHEPREFIX": bytecode}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-c", _SERVER, str(model)]
    started, spent = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    peak = subprocess.check_output(command, input="\n".join(texts).encode(), env=env)
    spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - spent
    return time.perf_counter() - started, spent, int(peak) * 1024 / 1e6


def starts(model: Path, files: list[Path], repeats: int) -> Iterator[Row]:
    """Whole processes, from the start of Python to its exit."""
    yield "Process", "Wall s", "CPU s", "Peak resident MB"
    every = [text for file in files for text in _texts(file)]
    work = {
        "With no bytecode even for Python's own library": [_OPENING],
        "With bytecode as pip leaves it": [_OPENING],
        f"The same, with {len(every):,} sentences to fill the word cache": every,
    }
    trials = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as top:
            trials.append([_serve(model, texts, top) for texts in work.values()])
    for title, (wall, spent, peak) in zip(work, np.median(trials, axis=0), strict=True):
        yield title, f"{wall:.2f}", f"{spent:.2f}", f"{peak:.0f}"


def _f1(system: str, model: Path, test: Path) -> float:
    return scores_of(read_conll(test), _SYSTEMS[system](model).file(test))["f1"]


def sizes(models: list[tuple[str, str, Path]], tests: list[Path]) -> Iterator[Row]:
    yield "Model", "MB on disk", *(f"F1 on {test.name}" for test in tests)
    for title, system, model in models:
        size = sum(file.stat().st_size for file in (model, *model.rglob("*")) if file.is_file())
        scores = [_apart(_f1, system, model, test) for test in tests]
        yield title, f"{size / 1e6:.1f}", *(f"{100 * score:.2f}" for score in scores)


def _fit(system: str, train: Path, model: Path, compact: bool) -> None:
    if system == CRF:
        CrfSuite(model, caseless=False).fit(read_conll(train))
    else:
        Tagger(system, settings={"model.compact": compact}).fit(train).save(model)


def report(arguments: argparse.Namespace, folder: Path) -> None:
    files = [arguments.data / f"conll2003/eng.{part}" for part in ("train", "testa", "testb")]
    train, *tests = files[:2] if arguments.development else files

    def fitted(system: str, name: str, compact: bool = True) -> Path:
        if not (model := folder / name).exists():
            _apart(_fit, system, train, model, compact)
        return model

    models = {OURS: arguments.model or fitted(OURS, "ner.model"), CRF: fitted(CRF, "crf.model")}
    models |= {SPACY: arguments.spacy / "pipeline"} if arguments.spacy else {}
    if "speeds" in arguments.reports:
        print_table(speeds(models, tests[-1], arguments.repeats))
    if "starts" in arguments.reports:
        print_table(starts(models[OURS], [train, *tests], arguments.repeats))
    if "sizes" in arguments.reports:
        whole = "ner, `model.compact: false`", OURS, fitted(OURS, "whole.model", compact=False)
        print_table(sizes([*((name, name, at) for name, at in models.items()), whole], tests))


def main() -> None:
    names = ["speeds", "starts", "sizes"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--model", type=Path, help="a `ner` model that was fitted on eng.train")
    parser.add_argument("--spacy", type=Path, help="the folder that spacy_peer.py wrote")
    parser.add_argument("--keep", type=Path, help="models that are there are not fitted again")
    parser.add_argument("--reports", nargs="+", choices=names, default=names)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--development", action="store_true", help="leave eng.testb alone")
    arguments = parser.parse_args()
    os.environ.update(_ONE_THREAD)
    with tempfile.TemporaryDirectory() as scratch:
        (folder := arguments.keep or Path(scratch)).mkdir(parents=True, exist_ok=True)
        report(arguments, folder)


if __name__ == "__main__":
    main()
