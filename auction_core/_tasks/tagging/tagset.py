"""The states of the chain. Spans use begin, inside, end and single states, so each is explicit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats.text.corpus import Corpus
from auction_core._formats.text.schemes import OUTSIDE, Span
from auction_core._kernels.chain import spans_of

_BEGIN, _INSIDE, _END, _SINGLE = range(4)


@dataclass(frozen=True)
class Tagset:
    """With `spans`, state 0 is outside and label i has the states 4i + 1 to 4i + 4."""

    labels: tuple[str, ...]
    spans: bool

    @classmethod
    def of(cls, corpus: Corpus) -> "Tagset":
        if corpus.tags is None:
            raise DataError("the training data has no tags")
        spans = corpus.scheme != "plain"
        labels = {span.label for span in corpus.spans()} if spans else set(corpus.tags)
        return cls(tuple(sorted(labels)), spans)

    @cached_property
    def names(self) -> tuple[str, ...]:
        if not self.spans:
            return self.labels
        return (OUTSIDE, *(_tag(part, label) for label in self.labels for part in "BIES"))

    def encode(self, corpus: Corpus) -> np.ndarray:
        index = {label: at for at, label in enumerate(self.labels)}
        if not self.spans:
            return np.array([index[tag] for tag in corpus.tags or ()], np.int32)
        states = np.zeros(len(corpus.tokens), np.int32)
        for start, end, label in corpus.spans():
            first = 1 + 4 * index[label]
            states[start:end] = first + _INSIDE
            states[start] = first + _BEGIN
            states[end - 1] = first + (_END if end - start > 1 else _SINGLE)
        return states

    def classes(self, states: np.ndarray) -> np.ndarray:
        """The response of the auction: each token's label, whatever its place in a span."""
        return np.unique((states + 3) // 4 if self.spans else states, return_inverse=True)[1]

    def class_of_each(self, states: np.ndarray) -> np.ndarray:
        """For each state of the chain, its value in `classes(states)`."""
        labels = (np.arange(len(self.names)) + 3) // 4 if self.spans else np.arange(len(self.names))
        return np.searchsorted(np.unique(labels[states]), labels)

    def kinship(self) -> np.ndarray:
        """How alike two states' weights are expected to be: by label, by place, and as entities."""
        state = np.arange(len(self.names))
        if not self.spans:
            return np.eye(len(state))
        traits = state, (state + 3) // 4, np.where(state > 0, (state - 1) % 4, -1), state > 0
        alike = [trait[:, None] == trait for trait in traits]
        return np.average(alike, axis=0, weights=(2, 2, 1, 1))

    def costs(self) -> np.ndarray:
        """The cost of taking each state for each other: 1, and a half more for a missed entity."""
        costs = 1 - np.eye(len(self.names), dtype=np.float32)
        costs[1:, 0] += self.spans / 2
        return costs

    def legal(self) -> np.ndarray:
        """Which steps are allowed, shape (K + 1, K + 1), with the sentence's edge last."""
        size = len(self.names) + 1
        if not self.spans:
            return np.ones((size, size), bool)
        state = np.arange(size) % (size - 1)  # The edge behaves as outside does.
        part, label = np.where(state > 0, (state - 1) % 4, _SINGLE), (state + 3) // 4
        is_open, continues = np.isin(part, (_BEGIN, _INSIDE)), np.isin(part, (_INSIDE, _END))
        same = label[:, None] == label
        return np.where(is_open[:, None], continues & same, ~continues)

    def runs(self, path: np.ndarray) -> tuple[list[int], list[int], list[str]]:
        """The starts, stops and labels of the spans of a legal path, or of its tokens."""
        return spans_of(path.tolist(), *self._roles)

    @cached_property
    def _roles(self) -> tuple[list[bool], list[bool], list[str]]:
        """Which states begin a span, which end one, and their labels."""
        names = self.names if self.spans else [f"S-{label}" for label in self.labels]
        opens, closes = ([name[0] in parts for name in names] for parts in ("BS", "ES"))
        return opens, closes, [name[2:] for name in names]

    def to_spans(self, path: np.ndarray) -> list[Span]:
        return list(map(Span, *self.runs(path)))

    def to_tags(self, path: np.ndarray) -> list[str]:
        """IOB2 tags, or the plain labels."""
        tags: Sequence[str] = self.labels
        if self.spans:
            tags = [OUTSIDE, *(_tag(part, label) for label in self.labels for part in "BIIB")]
        return np.array(tags, object)[path].tolist()

    def merged(self) -> tuple[list[str], np.ndarray]:
        """The distinct tags of `to_tags`, and a 0/1 matrix from the states to them."""
        tags = self.to_tags(np.arange(len(self.names)))
        distinct = list(dict.fromkeys(tags))
        return distinct, np.eye(len(distinct))[[distinct.index(tag) for tag in tags]]


def _tag(part: str, label: str) -> str:
    return f"{part}-{label}" if label else part
