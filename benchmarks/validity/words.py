"""Planted words in real texts: how many of a default fit's findings are they?

python -m benchmarks.validity.words --data DATA [--draws 3] [--only polarity]

A random word is put in anywhere. An echo is put in only beside a strong word, or at random. Neither
says anything of the label, given the rest. In the generated cases the labels are drawn from a few
known words of the real texts, so that every other finding is false.
"""

import argparse
import csv
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special
from sklearn.feature_extraction.text import CountVectorizer

from auction_core import Auction, AuctionWarning
from auction_core.text import Corpus, Tokenizer, read_conll

from .tables import print_table

HEADER = ["Case", "Fits", "Real findings", "Of which words", "Planted or false", "False share"]
_RANDOM_WORDS, _ECHOES = 500, 50
_QUICK = {"auction.max_rounds": 1}
"""Findings owe nothing to what the auction accepts, so it is cut short."""

Outcome = tuple[int, int, int]


def _planted(kind: str, number: int) -> str:
    return f"zq{kind}" + "".join(chr(ord("a") + int(digit)) for digit in str(number))


def _counted(found: pd.DataFrame, false: pd.Series) -> Outcome:
    real = found[~false.astype(bool)]
    return len(real), real[real["kind"] == "word"]["name"].nunique(), int(false.sum())


def _among_planted(found: pd.DataFrame) -> Outcome:
    return _counted(found, found["columns"].map(lambda own: all("zq" in word for word in own)))


def _counts(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    split = CountVectorizer(
        tokenizer=Tokenizer().tokens, token_pattern=None, binary=True, min_df=20
    )
    return split.fit_transform(texts).toarray().astype(np.int8), split.get_feature_names_out()


def planted_in_texts(data: pd.DataFrame, rng: np.random.Generator) -> Outcome:
    texts, y = data["text"].tolist(), pd.factorize(data["label"])[0]
    present = _counts(texts)[0]
    sizes = present.sum(axis=0)
    for number in range(_RANDOM_WORDS):
        for row in rng.choice(len(texts), rng.choice(sizes), replace=False):
            texts[row] += " " + _planted("r", number)
    strongest = np.argsort(-np.abs((y - y.mean()) @ present) / np.sqrt(sizes))[:_ECHOES]
    for number, word in enumerate(strongest):
        beside = np.flatnonzero(present[:, word] & (rng.random(len(texts)) < 0.5))
        for row in np.union1d(beside, rng.choice(len(texts), len(beside) // 4)):
            texts[row] += " " + _planted("e", number)
    model = Auction("documents", settings=_QUICK).fit(data.assign(text=texts))
    return _among_planted(model.findings())


def generated_labels(
    data: pd.DataFrame, count: int, size: float, rng: np.random.Generator
) -> Outcome:
    present, words = _counts(data["text"].tolist())
    chosen = rng.choice(np.flatnonzero(present.mean(axis=0) < 0.2), count, replace=False)
    scores = present[:, chosen] @ rng.choice([-size, size], count)
    labels = rng.random(len(data)) < special.expit(scores - np.median(scores))
    found = Auction("documents", settings=_QUICK).fit(data.assign(label=labels)).findings()
    return _counted(found, found["columns"].map(set(words[chosen]).isdisjoint))


def planted_in_tokens(corpus: Corpus, rng: np.random.Generator) -> Outcome:
    """A planted word takes the place and the case of a token. An echo follows a common name."""
    tokens, inside = list(corpus.tokens), np.array(corpus.tags) != "O"

    def plant(word: str, places: np.ndarray) -> None:
        for at in places[places < len(tokens)]:
            tokens[at] = word.title() if tokens[at][0].isupper() else word

    for number in range(_RANDOM_WORDS):
        plant(_planted("r", number), rng.choice(len(tokens), rng.integers(10, 100)))
    words = np.array(tokens)
    for number, name in enumerate(pd.Series(words[inside]).value_counts().index[:_ECHOES]):
        after = 1 + np.flatnonzero((words == name) & (rng.random(len(words)) < 0.5))
        plant(_planted("e", number), np.append(after, rng.choice(len(tokens), len(after) // 4)))
    model = Auction("ner", settings=_QUICK).fit(replace(corpus, tokens=tokens))
    return _among_planted(model.findings())


def rows(folder: Path, draws: int, only: str) -> Iterator[list[str]]:
    def texts(name: str) -> pd.DataFrame:
        path = folder / "documents" / name / "train.tsv.gz"
        return pd.read_csv(path, sep="\t", quoting=csv.QUOTE_NONE, keep_default_na=False)

    cases = {
        "polarity, with planted words": lambda rng: planted_in_texts(texts("polarity"), rng),
        "CoNLL-2003, with planted words": lambda rng: planted_in_tokens(
            read_conll(folder / "conll2003" / "eng.train"), rng
        ),
        "banking77's texts, labels generated from 100 words": lambda rng: generated_labels(
            texts("banking77")[::2], 100, 1.5, rng
        ),
        "R8's texts, labels generated from 10 words": lambda rng: generated_labels(
            texts("r8")[:2000], 10, 3.0, rng
        ),
        "R8's texts, random labels": lambda rng: generated_labels(texts("r8")[:1000], 0, 0.0, rng),
    }
    for name, case in cases.items():
        if only in name:
            found = np.array([case(np.random.default_rng(seed)) for seed in range(draws)])
            shares = found[:, 2] / np.maximum(found[:, 0] + found[:, 2], 1)
            error = shares.std() / np.sqrt(max(draws - 1, 1))
            means = (f"{mean:.1f}" for mean in found.mean(axis=0))
            yield [name, str(draws), *means, f"{shares.mean():.3f} ± {error:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of public data")
    parser.add_argument("--draws", type=int, default=3)
    parser.add_argument("--only", default="", help="run the cases whose name holds this text")
    options = parser.parse_args()
    warnings.simplefilter("ignore", AuctionWarning)
    print_table("Findings in text", HEADER, rows(options.data, options.draws, options.only))


if __name__ == "__main__":
    main()
