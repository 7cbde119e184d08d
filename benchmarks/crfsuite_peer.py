"""CRFsuite with the usual features: words and shapes at -2..2, and affixes of 2 to 4 letters."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
import pycrfsuite

from auction_core.text import Corpus
from featurizers.tokens.word_list import WordLists


@cache
def _shape(word: str) -> str:
    classes = (
        "X" if c.isupper() else "x" if c.isalpha() else "0" if c.isdigit() else c for c in word
    )
    return re.sub(r"(.)\1+", r"\1\1", "".join(classes))


def _features(tokens: Sequence[str], caseless: bool) -> list[list[str]]:
    words = [token.lower() for token in tokens]
    shapes = [_shape(word) for word in (words if caseless else tokens)]
    rows = []
    for at, word in enumerate(words):
        row = ["bias"]
        for offset in range(-2, 3):
            if 0 <= at + offset < len(words):
                row += f"w{offset}={words[at + offset]}", f"s{offset}={shapes[at + offset]}"
            else:
                row.append(f"edge{offset}")
        for length in (2, 3, 4):
            row += f"p{length}={word[:length]}", f"x{length}={word[-length:]}"
        rows.append(row)
    return rows


class CrfSuite:
    """Trained by L-BFGS for 100 iterations, with c1 = c2 = 0.1."""

    def __init__(self, model: Path, *, caseless: bool, lists: Sequence[Path] = ()) -> None:
        self._model, self._caseless = str(model), caseless
        self._lists = [WordLists(files=(path,))._read(path) for path in lists]
        self._tagger = pycrfsuite.Tagger()

    def fit(self, corpus: Corpus) -> None:
        settings = {"c1": 0.1, "c2": 0.1, "max_iterations": 100}
        trainer = pycrfsuite.Trainer(params=settings, verbose=False)
        for sentence, tags in zip(corpus, iob2(corpus), strict=True):
            trainer.append(self._rows(sentence.tokens), tags)
        trainer.train(self._model)
        self.load()

    def load(self) -> Self:
        self._tagger.open(self._model)
        return self

    def tag(self, tokens: Sequence[str]) -> list[str]:
        return self._tagger.tag(self._rows(tokens))

    def predict(self, corpus: Corpus) -> list[list[str]]:
        return [self.tag(item.tokens) for item in corpus]

    def _rows(self, tokens: Sequence[str]) -> list[list[str]]:
        """Word lists give the same three marks as they give to the auction."""
        rows = _features(tokens, self._caseless)
        for listed in self._lists:
            marks = listed.apply(np.array(tokens, object), np.zeros(len(tokens)))
            for at, mark in np.argwhere(marks):
                rows[at].append(f"{listed.title}{mark}")
        return rows


def iob2(corpus: Corpus) -> list[list[str]]:
    """Each sentence's tags in IOB2, or as they are if they are not spans."""
    tags = list(corpus.tags or ())
    if corpus.scheme != "plain":
        for start, end, label in corpus.spans():
            tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
    starts = corpus.sentence_starts.tolist()
    return [tags[start:stop] for start, stop in zip(starts, [*starts[1:], None], strict=True)]
