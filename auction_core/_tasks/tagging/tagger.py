"""The Python class for tagging."""

from collections.abc import Iterable
from typing import Self

from auction_core._formats.corpus import Corpus
from auction_core._formats.opening import PathLike
from auction_core._tasks.facade import Facade
from auction_core._tasks.tagging.model import Entity, TaggingModel


class Tagger(Facade[TaggingModel]):
    """Finds named entities, or labels each token. The arguments are those of `Auction`."""

    _task, _preset = "tagging", "ner"

    def fit(self, data: Corpus | PathLike, *, checkpoint: PathLike | None = None) -> Self:
        """Train on a tagged Corpus, or on the file at a path."""
        return self._fit(data, checkpoint)

    def predict(self, data: Corpus | Iterable[Iterable[str]] | PathLike) -> list[list[str]]:
        """A list of tags for each sentence: IOB2 for spans, or the plain labels."""
        return self.model.predict(data)

    def evaluate(self, data: Corpus | PathLike) -> dict[str, float]:
        """The scores that `auction evaluate --json` prints."""
        return self.model.evaluate(data)

    def entities(self, text: str) -> list[Entity]:
        """The entities of raw text, with character offsets and probabilities."""
        return self.model.entities(text)
