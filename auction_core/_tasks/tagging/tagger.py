"""The Python class for tagging."""

from collections.abc import Iterable
from typing import Any, Self

from auction_core._formats.opening import PathLike
from auction_core._formats.text.corpus import Corpus
from auction_core._tasks.facade import Facade
from auction_core._tasks.tagging.model import Entity, TaggingModel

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

    def evaluate(
        self, data: Corpus | Sentences | PathLike, tags: Sentences | None = None
    ) -> dict[str, float]:
        """The scores that `auction evaluate --json` prints. The arguments are those of `fit`."""
        return self.model.evaluate(_with_tags(data, tags))

    def entities(self, text: str) -> list[Entity]:
        """The entities of raw text, with character offsets and probabilities."""
        return self.model.entities(text)


def _with_tags(data: Any, tags: Sentences | None) -> Any:
    return data if tags is None else Corpus.from_sentences(data, tags)
