"""The Python class for tagging."""

from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any, Self

from auction_core._formats.opening import PathLike
from auction_core._formats.text.corpus import Corpus
from auction_core._tasks.facade import Facade
from auction_core._tasks.rows.explanation import Explanation
from auction_core._tasks.scores import Scores
from auction_core._tasks.tagging.model import TaggingModel
from auction_core._tasks.tagging.raw import Entity

Sentences = Iterable[Iterable[str]]


class Tagger(Facade[TaggingModel]):
    """Finds named entities, or labels each token. The arguments are those of `Auction`."""

    _task, _preset = "tagging", "ner"

    def fit(
        self,
        data: Corpus | Sentences | PathLike,
        tags: Sentences | None = None,
        *,
        checkpoint: PathLike | None = None,
    ) -> Self:
        """Train on a tagged Corpus, on the file at a path, or on lists of tokens and of `tags`."""
        return self._fit(_with_tags(data, tags), checkpoint)

    def predict(self, data: Corpus | Sentences | PathLike) -> list[list[str]]:
        """A list of tags for each sentence: IOB2 for spans, or the plain labels."""
        return self.model.predict(data)

    def predict_marginals(
        self, data: Corpus | Sentences | PathLike
    ) -> list[list[dict[str, float]]]:
        """For each token of each sentence, the probability of every tag that `predict` uses."""
        return self.model.predict_marginals(data)

    def evaluate(
        self, data: Corpus | Sentences | PathLike, tags: Sentences | None = None
    ) -> Scores:
        """The scores that `auction evaluate --json` prints. The arguments are those of `fit`."""
        return self.model.evaluate(_with_tags(data, tags))

    def entities(self, text: str) -> list[Entity]:
        """The entities of raw text, with character offsets and probabilities."""
        return self.model.entities(text)

    def pipe(self, texts: Iterable[str]) -> Iterator[list[Entity]]:
        """The `entities` of each text in turn. The texts are read and tagged in batches."""
        return self.model.pipe(texts)

    def explain(
        self, text: str | Iterable[str], index: int, *, count: int | None = 10
    ) -> Explanation:
        """What lies behind the tag at a character of raw text, or at a position among tokens."""
        return self.model.explain(text, index, count=count)

    def select(
        self, texts: Iterable[str] | Corpus | Sentences | PathLike, count: int
    ) -> list[dict[str, Any]]:
        """The `count` texts most worth labelling next, as the records of `auction select`."""
        return self.model.select(texts, count)

    def with_decoding(
        self,
        *,
        threshold: float | None = None,
        recall_bias: float | None = None,
        abstain: float | None = None,
    ) -> Self:
        """A copy with these keys of the `model` section changed. Nothing is fitted again."""
        given = {"threshold": threshold, "recall_bias": recall_bias, "abstain": abstain}
        twin = copy(self)
        twin._model = self.model._decoding({k: v for k, v in given.items() if v is not None})
        return twin


def _with_tags(data: Any, tags: Sentences | None) -> Any:
    return data if tags is None else Corpus.from_sentences(data, tags)
