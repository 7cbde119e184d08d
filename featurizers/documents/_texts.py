"""What the featurizers of whole texts share: which texts to use, and their tokens as numbers."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from auction_core import ConfigError, Feature, Featurizer, Group, View
from auction_core.text import Tokenizer
from featurizers.tables._tabular import Names


class OfTexts(Featurizer):
    """A featurizer that works on each text of a row: a string, or a list of tokens."""

    columns: Names | None = None
    """The columns to use. By default those with lists of tokens, as a text task's texts have."""
    group: Group | None = None
    """A group of lists of tokens, such as `spans` makes, to use in place of columns."""

    def _texts(self, view: View) -> list[Feature]:
        if self.group is not None:
            texts = list(view.group(self.group))
        elif self.columns is not None:
            texts = [view.column(name) for name in self.columns]
        else:
            texts = [c for c in map(view.column, view.columns) if holds_lists(view.values(c))]
            if not texts:
                raise ConfigError("no column holds lists of tokens; name the text with `columns`")
        for text in texts:
            if view.values(text, sparse=True).dtype != object:
                raise ConfigError(f"{text.name} holds numbers or dates, not text")
        return texts


def holds_lists(values: np.ndarray) -> bool:
    return values.dtype == object and any(isinstance(value, list) for value in values)


class Stream(NamedTuple):
    """Texts end to end. Token t is `words[codes[t]]`, and belongs to the text `rows[t]`."""

    words: list[str]
    codes: np.ndarray
    rows: np.ndarray
    texts: int

    @classmethod
    def of(cls, texts: np.ndarray) -> "Stream":
        lists = token_lists(texts)
        lengths = np.fromiter(map(len, lists), np.intp, len(lists))
        words, codes = _numbered(chain.from_iterable(lists), lengths.sum())
        return cls(
            words, codes, np.repeat(np.arange(len(lists), dtype=np.int32), lengths), len(lists)
        )

    def normalized(self, *, lowercase: bool) -> "Stream":
        normal = Tokenizer(lowercase=lowercase, fold_digits=False).normalize(self.words)
        words, codes = _numbered(normal, len(normal))
        return self._replace(words=words, codes=codes[self.codes])

    def counts(self) -> Any:
        """How often each of `words` occurs in each text, as a sparse array."""
        return count_matrix(self.rows, self.codes, (self.texts, len(self.words)))


def token_lists(texts: np.ndarray) -> list[list[str]]:
    tokens = Tokenizer().tokens
    return [tokens(text) if isinstance(text, str) else text or [] for text in texts.tolist()]


class _Numbers(dict[str, int]):
    def __missing__(self, word: str) -> int:
        self[word] = number = len(self)
        return number


def _numbered(tokens: Iterable[str], count: int) -> tuple[list[str], np.ndarray]:
    numbers = _Numbers()
    codes = np.fromiter(map(numbers.__getitem__, tokens), np.int32, count)
    return list(numbers), codes


def count_matrix(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> Any:
    """How often each (row, column) occurs, as float32 CSR. A column of -1 is passed over."""
    from scipy import sparse

    kept = columns >= 0
    places = rows[kept].astype(np.int32), columns[kept].astype(np.int32)
    return sparse.csr_array((np.ones(len(places[0]), np.float32), places), shape=shape)
