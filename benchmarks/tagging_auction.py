"""What the auction does for a tagger: noise groups, word lists, and a new domain.

    python benchmarks/tagging_auction.py noise lists domain --data DATA

DATA holds conll2003/ and anatomy/. Everything runs in this process, one fit at a time.
"""

import argparse
import tempfile
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from crfsuite_peer import CrfSuite, iob2
from tagging import Row, print_table, scores_of

from auction_core.text import Corpus, Tagger, read_conll

REAL = ("state", "near", "usages", "words", "shapes", "affixes")
NOISE = tuple(f"noise_{name}" for name in REAL)
SEEDS = range(3)
Lists = dict[str, set[str]]


def use(kind: str, **options: Any) -> dict[str, Any]:
    return {"use": kind, "options": options}


def groups_on(column: str, prefix: str) -> dict[str, Any]:
    """The groups in REAL, and those that they are built on."""
    affixes = [f"{end}{length}" for end in ("suffix", "prefix") for length in (2, 3, 4)]
    groups = {
        "state": use("states", column=column),
        "near": use("window", group=f"{prefix}state", offsets=[-1, 1]),
        "usage": use("usage", column=column),
        "usages": use("window", group=f"{prefix}usage", offsets=[0, -1, 1]),
        "word": use("indicators", column=column, forms=["lower"]),
        "words": use("window", group=f"{prefix}word", offsets=[0, -1, 1, -2, 2]),
        "shape": use("indicators", column=column, forms=["shape"]),
        "shapes": use("window", group=f"{prefix}shape", offsets=[0, -1, 1, -2, 2]),
        "affixes": use("indicators", column=column, forms=affixes),
    }
    return {prefix + name: group for name, group in groups.items()}


def with_noise(corpus: Corpus, rng: np.random.Generator) -> Corpus:
    """Add a column that holds the same words in a random order."""
    noise = [corpus.tokens[at] for at in rng.permutation(len(corpus.tokens))]
    return replace(corpus, columns={"noise": noise})


def entities_of(*corpora: Corpus) -> Lists:
    found = defaultdict(set)
    for corpus in corpora:
        for start, end, label in corpus.spans():
            found[label].add(" ".join(corpus.tokens[start:end]))
    return found


def f1(system: CrfSuite | Tagger, train: Corpus, test: Corpus) -> float:
    system.fit(train)
    return 100 * scores_of(test, system.predict(test))["f1"]


def won(tagger: Tagger, expert: str) -> str:
    outcomes = tagger.model.ledger.query("expert == @expert").outcome
    return f"{(outcomes == 'accepted').sum()} of {len(outcomes)}"


@dataclass(frozen=True)
class Reports:
    data: Path
    folder: Path

    def noise(self) -> Iterator[Row]:
        """On 100 random documents of CoNLL-2003, scored on its development file."""
        whole, dev = (read_conll(self.data / f"conll2003/eng.{n}") for n in ("train", "testa"))
        documents, scores = list(whole.documents()), defaultdict(list)
        mixed = [name for pair in zip(NOISE, REAL, strict=True) for name in pair]
        variants: dict[str, dict[str, Any]] = {
            "The auction": {"experts.all": use("learned", group=mixed)},
            "No selection": {"model.background": mixed},
            **{f"`{name}` alone": {"model.background": [name]} for name in REAL},
        }
        config = {
            "task": "tagging",
            "auction": {"passes": [0.05], "ridge": 1, "sample": 20000},
            "features": groups_on("word", "") | groups_on("noise", "noise_"),
            "model": {"ridge": 0.3, "margin": 2},
        }
        kept = []
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            chosen = [documents[at] for at in rng.permutation(len(documents))[:100]]
            train = Corpus.from_sentences(
                [sentence.tokens for document in chosen for sentence in document],
                [tags for document in chosen for tags in iob2(document)],
                documents=[at for at, document in enumerate(chosen) for _ in document],
            )
            train, test = with_noise(train, rng), with_noise(dev, rng)
            for name, settings in variants.items():
                scores[name].append(f1(tagger := Tagger(config, settings=settings), train, test))
                kept += tagger.model.terms
        yield "Variant", "Mean F1", "Each draw"
        for name, values in scores.items():
            yield name, f"{np.mean(values):.1f}", ", ".join(f"{value:.1f}" for value in values)
        false = sum("noise" in name for name in kept)
        yield "Groups accepted", f"{len(kept) - false} real", f"{false} noise"

    def lists(self) -> Iterator[Row]:
        """On the first 1,000 sentences of anatomy, with one list for each of its 11 labels."""
        whole, test = self._anatomy()
        rest, rng = entities_of(whole[1000:]), np.random.default_rng(0)
        words = sorted(set(whole.tokens))
        sources: dict[str, Lists] = {
            "None": {},
            "Random words": {k: set(rng.choice(words, len(v))) for k, v in sorted(rest.items())},
            "The rest of the training file": rest,
            "The test file": entities_of(test),
            "Both files": entities_of(whole, test),
        }
        yield "Lists from", "ner F1", "Rounds that they won", "CRFsuite F1"
        for name, lists in sources.items():
            files = [self.folder / f"{label}.txt" for label in sorted(lists)]
            for path in files:
                path.write_text("\n".join(sorted(lists[path.stem])), "utf-8")
            tagger = Tagger("ner", settings={"features.lists.options.files": files})
            peer = CrfSuite(self.folder / "model", caseless=False, lists=files)
            ours, theirs = (f1(system, whole[:1000], test) for system in (tagger, peer))
            yield name, f"{ours:.1f}", won(tagger, "lists"), f"{theirs:.1f}"

    def domain(self) -> Iterator[Row]:
        """On all of anatomy. The domain's dictionary is built from the training text alone."""
        train, test = self._anatomy()
        yield "System", "F1", "Domain candidates accepted"
        yield "CRFsuite", f"{f1(CrfSuite(self.folder / 'm', caseless=False), train, test):.1f}", ""
        text = {"unlabelled": self.data / "anatomy/train.conll"}
        for name, settings in (("ner", {}), ("ner, with `--unlabelled`", text)):
            score = f1(tagger := Tagger("ner", settings=settings), train, test)
            yield name, f"{score:.1f}", won(tagger, "domain")

    def _anatomy(self) -> list[Corpus]:
        return [read_conll(self.data / f"anatomy/{name}.conll") for name in ("train", "test")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reports", nargs="+", choices=["noise", "lists", "domain"])
    parser.add_argument("--data", type=Path, required=True)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.reports:
            print_table(getattr(Reports(arguments.data, Path(folder)), name)())


if __name__ == "__main__":
    main()
