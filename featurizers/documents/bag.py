"""Binary, count and TF-IDF vectors of a text's n-grams."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from pydantic import Field, PositiveInt
from scipy import sparse

from auction_core import Feature, Transform, View
from featurizers.documents._grams import CharacterCounts, WordCounts, texts_with
from featurizers.documents._texts import OfTexts

Frequency: TypeAlias = Literal["binary", "count", "log"]


class Weighted(Transform):
    """Counts turned into `tf(count) * idf`, and each row then brought to unit length if asked."""

    kind = "weighted.v1"
    rowwise = takes_sparse = True
    tf: Frequency
    idf: np.ndarray | None
    normalize: bool

    def apply(self, counts: Any) -> sparse.csr_array:
        values = counts.data.copy()
        if self.tf != "count":
            values = 1 + np.log(values) if self.tf == "log" else np.ones_like(values)
        if self.idf is not None:
            values *= self.idf[counts.indices]
        if self.normalize:
            sizes = np.diff(counts.indptr)
            rows = np.repeat(np.arange(len(sizes)), sizes)
            lengths = np.sqrt(np.bincount(rows, np.square(values), len(sizes)))
            values /= np.where(lengths > 0, lengths, 1).astype(values.dtype)[rows]
        return sparse.csr_array((values, counts.indices.copy(), counts.indptr.copy()), counts.shape)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"{self._symbol}({inputs[0].name})"

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return self.describe([inputs[0][index]])

    @property
    def _symbol(self) -> str:
        return "tfidf" if self.idf is not None else "has" if self.tf == "binary" else "tf"

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        return self.idf is None or self.idf.shape == (inputs[0].width,)


class Bag(OfTexts):
    """For each text, a sparse block with a column for each n-gram, the commonest first."""

    kind = "bag"
    unit: Literal["word", "character"] = "word"
    """What an n-gram is made of. Those of characters stay within a token."""
    lengths: tuple[PositiveInt, ...] = Field(default=(1,), min_length=1)
    """The values of n."""
    tf: Frequency = "log"
    """An n-gram's value in a text that has it: 1, its count, or 1 + log(count)."""
    idf: Literal["none", "plain", "smooth"] = "smooth"
    """Its weight if n of N texts have it: 1, log(N / n), or 1 + log((1 + N) / (1 + n))."""
    normalize: bool = True
    """Bring each text's vector to unit length."""
    lowercase: bool = True
    """Ignore the case of letters."""
    min_count: int = Field(default=1, ge=1)
    """Leave out n-grams that fewer training texts have. A `private` model needs two in any case."""
    limit: int = Field(default=200_000, ge=1)
    """Keep at most so many n-grams."""

    def features(self, view: View) -> list[Feature]:
        blocks = [self._counts(view, text) for text in self._texts(view)]
        return [self._weighted(view, counts) for counts in blocks if counts.width]

    def _counts(self, view: View, text: Feature) -> Feature:
        """Bags that differ only in their weights share one vocabulary."""
        key = f"bag {hash(text)} {self.model_dump(exclude={'tf', 'idf', 'normalize'})}"
        if key not in view.state:
            counter = WordCounts if self.unit == "word" else CharacterCounts
            view.state[key] = counter.learn(
                view.values(text),
                view.originals,
                lengths=sorted(set(self.lengths)),
                lowercase=self.lowercase,
                fewest=self.min_count,
                most=self.limit,
            ).of(text)
        return view.state[key]

    def _weighted(self, view: View, counts: Feature) -> Feature:
        idf = None
        if self.idf != "none":
            spread, extra = texts_with(view.values(counts, sparse=True)), self.idf == "smooth"
            idf = (extra + np.log((extra + view.rows) / (extra + spread))).astype(np.float32)
        return Weighted(tf=self.tf, idf=idf, normalize=self.normalize).of(counts)


COMPONENTS = (Bag, WordCounts, CharacterCounts, Weighted)
