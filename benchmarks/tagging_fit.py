"""The time to fit `ner` to CoNLL-2003, beside CRFsuite's, on a fresh install and afterwards.

    python benchmarks/tagging_fit.py --data DATA [--repeats 3] [--test testb]

DATA holds conll2003/. Each fit has a new process and every core, and its time runs from the
reading of eng.train to the fitted model. A fresh install is an empty cache of compiled code.
The systems take turns, and the table has the medians.
"""

import argparse
import os
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from crfsuite_peer import CrfSuite
from tagging import print_table, scores_of

from auction_core.text import Tagger, read_conll

PEER, FRESH, LATER = "CRFsuite", "`ner`, fresh install", "`ner`, afterwards"


def fitted(name: str, train: Path, test: Path, folder: Path) -> tuple[float, float, float]:
    """Seconds, CPU seconds and F1."""
    warnings.simplefilter("ignore")
    started, spent = time.perf_counter(), time.process_time()
    system = CrfSuite(folder / "peer", caseless=False) if name == PEER else Tagger("ner")
    system.fit(read_conll(train))
    seconds, cpu = time.perf_counter() - started, time.process_time() - spent
    gold = read_conll(test)
    return seconds, cpu, 100 * scores_of(gold, system.predict(gold))["f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--test", choices=["testa", "testb"], default="testb")
    arguments = parser.parse_args()
    train, test = (arguments.data / f"conll2003/eng.{name}" for name in ("train", arguments.test))
    runs: dict[str, list[tuple[float, ...]]] = {PEER: [], FRESH: [], LATER: []}
    for _ in range(arguments.repeats):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["NUMBA_CACHE_DIR"] = folder
            for name, own in runs.items():
                with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                    own.append(pool.submit(fitted, name, train, test, Path(folder)).result())
    rows = [("System", "Seconds", "Each run", "CPU s", "Times CRFsuite's speed", "F1")]
    medians = {name: np.median(own, axis=0) for name, own in runs.items()}
    for name, (seconds, cpu, f1) in medians.items():
        each, ratio = ", ".join(f"{run[0]:.1f}" for run in runs[name]), medians[PEER][0] / seconds
        rows.append((name, f"{seconds:.1f}", each, f"{cpu:.1f}", f"{ratio:.2f}", f"{f1:.2f}"))
    print_table(rows)


if __name__ == "__main__":
    main()
