"""The preset `ner-encoder` beside CRFsuite, in CPU seconds on one thread.

    OMP_NUM_THREADS=1 python benchmarks/encoders.py conll anatomy --data DATA [--seeds 3]

DATA holds conll2003/ and anatomy/. With an empty cache, the first fit includes encoding. Words a
second are measured with the cache off, on the first documents of the test file.
"""

import argparse
import os
import resource
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from crfsuite_peer import CrfSuite

from auction_core._tasks.tagging.scoring import span_scores
from auction_core.text import Corpus, Tagger, read_conll

FILES = {
    "conll": ("conll2003/eng.train", "conll2003/eng.testb", "conll2003/eng.testa"),
    "anatomy": ("anatomy/train.conll", "anatomy/test.conll"),
}
TIMED_WORDS = 6_000


def timed(work: Callable[..., Any], *arguments: Any) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def f1(system: Any, corpus: Corpus) -> float:
    predicted = Corpus.from_sentences([s.tokens for s in corpus], system.predict(corpus))
    return 100 * span_scores(corpus.spans(), predicted.spans())["f1"]


def speed(system: Any, corpus: Corpus) -> float:
    starts = corpus.sentence_starts if corpus.document_starts is None else corpus.document_starts
    stop = int(np.searchsorted(corpus.sentence_starts, starts[starts >= TIMED_WORDS][0]))
    with mock.patch.dict(os.environ, AUCTION_CACHE_GB="0"):
        system.predict(Corpus.from_sentences([["Loads", "the", "encoder", "."]]))
        return len(corpus[:stop].tokens) / timed(system.predict, corpus[:stop])


def report(name: str, data: Path, seeds: int) -> None:
    train, *tests = (read_conll(data / path) for path in FILES[name])
    print(f"{name}: {len(train.tokens):,} training words; F1 on", *FILES[name][1:])
    for seed in range(seeds):
        tagger = Tagger("ner-encoder", settings={"auction.seed": seed})
        seconds = timed(tagger.fit, train)
        if not seed:  # Before the test file is scored, after which its states are in memory.
            print(f"  ner-encoder: {speed(tagger, tests[0]):,.0f} words a second")
        scores = [f"{f1(tagger, test):.2f}" for test in tests]
        print(f"  ner-encoder, seed {seed}:", *scores, f"fit {seconds:.0f} s,", end=" ")
        print(f"untested {tagger.model.describe()['untested']},", *tagger.model.terms, flush=True)
    print(f"  peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
    with tempfile.TemporaryDirectory() as folder:
        peer = CrfSuite(Path(folder, "model"), caseless=False)
        seconds = timed(peer.fit, train)
        scores = [f"{f1(peer, test):.2f}" for test in tests]
        print("  CRFsuite:", *scores, f"fit {seconds:.0f} s,", end=" ")
        print(f"{speed(peer, tests[0]):,.0f} words a second", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="+", choices=list(FILES))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in options.corpora:
        report(name, options.data, options.seeds)


if __name__ == "__main__":
    main()
