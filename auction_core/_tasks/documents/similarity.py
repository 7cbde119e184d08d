"""The cosine between texts, and the documents that are nearest to a query."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from auction_core._api.errors import ConfigError, DataError
from auction_core._api.tokenizer import Tokenizer
from auction_core._api.view import unknown
from auction_core._arrays import as_block
from auction_core._config.presets import standard_use
from auction_core._formats.opening import PathLike
from auction_core._formats.tables.grid import object_array
from auction_core._recipes.evaluator import Evaluator, view_of
from auction_core._recipes.table import Table
from auction_core._tasks.auction import Auction, Saveable
from auction_core._tasks.rows.explanation import check_count
from auction_core._tasks.rows.texts import TEXT, tokenized


class DocumentIndex:
    """Texts as vectors. The vocabulary and its weights come from `texts`.

    Args:
        texts: Strings, or lists of tokens.
        representation: `tfidf`, `binary`, `count`, `characters`, `summary` or `pooled`, or any
            featurizer as a config would give it: `{"use": "bag", "options": {"idf": "plain"}}`.
        dictionary: For `pooled`: an attribute dictionary, or the path of one or of other vectors.
        plugins: Component classes to use as if an installed plugin had registered them.
    """

    def __init__(
        self,
        texts: Iterable[str | list[str]],
        *,
        representation: str | Mapping[str, Any] = "tfidf",
        dictionary: PathLike | Saveable | None = None,
        plugins: Iterable[type] = (),
    ) -> None:
        if isinstance(representation, str):
            if representation not in (known := standard_use("representations")):
                raise ConfigError(unknown("representation", representation, known))
            representation = known[representation]
        config = {"task": "documents", "features": {"representation": representation}}
        auction = Auction(config, dictionary=dictionary, plugins=plugins)
        self._tokenizer = auction._plan.tokenizer
        if not any((table := _table(texts, self._tokenizer))[TEXT]):
            raise DataError("there is nothing to index: no text has a word")
        view = view_of(table)
        self._features = list(auction._plan.featurizers["representation"].features(view))
        if not self._features:
            raise DataError("the representation has no columns for these texts")
        self._vectors = self._unit_rows(view._evaluator)

    def __len__(self) -> int:
        return self._vectors.shape[0]

    def vectors(self, texts: Iterable[str | list[str]]) -> Any:
        """A row of unit length for each text, or of zeros; sparse if the representation is."""
        return self._unit_rows(Evaluator(_table(texts, self._tokenizer)))

    def cosine(self, first: str | list[str], second: str | list[str]) -> float:
        """The cosine between two texts. It is 0 if the index knows nothing of one of them."""
        pair = self.vectors([first, second])
        return float((pair @ pair.T)[0, 1])

    def nearest(self, query: str | list[str], *, count: int = 10) -> list[tuple[int, float]]:
        """The position and cosine of the nearest texts, leaving out any with a cosine of zero."""
        check_count(count)
        vector = self.vectors([query])
        cosines = self._vectors @ (vector.toarray() if sparse.issparse(vector) else vector)[0]
        related = np.flatnonzero(cosines)
        best = related[np.argsort(-cosines[related], kind="stable")[:count]]
        return list(zip(best.tolist(), cosines[best].tolist(), strict=True))

    def _unit_rows(self, evaluator: Evaluator) -> Any:
        from sklearn.preprocessing import normalize

        blocks = [as_block(evaluator.rows(feature)) for feature in self._features]
        if any(map(sparse.issparse, blocks)):
            return normalize(sparse.hstack(list(map(sparse.csr_array, blocks)), format="csr"))
        return normalize(np.hstack(blocks))


def _table(texts: Iterable[str | list[str]], tokenizer: Tokenizer) -> Table:
    if isinstance(texts, str) or hasattr(texts, "columns"):
        raise DataError(f"expected a sequence of texts, not a {type(texts).__name__}")
    if not (texts := list(texts)):
        raise DataError("there are no texts")
    return Table(tokenized({TEXT: object_array(texts)}, [TEXT], tokenizer))
