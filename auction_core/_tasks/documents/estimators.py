"""The Python classes for labelled texts."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self, TypeVar

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats.opening import PathLike
from auction_core._formats.problems import quote
from auction_core._tasks.documents.model import DocumentModel, RatingModel
from auction_core._tasks.facade import Facade
from auction_core._tasks.rows.explanation import Explanation
from auction_core._tasks.rows.readers import is_table, sized
from auction_core._tasks.rows.text_model import TextModel
from auction_core._tasks.rows.texts import LABEL, TEXT

M = TypeVar("M", bound=TextModel)


class _OfTexts(Facade[M]):
    def predict(self, data: Any) -> np.ndarray:
        """A prediction for each of a sequence of texts, or for each row of a table or a file."""
        return self.model.predict(_many(data))

    def explain(self, row: str | Mapping[str, Any], *, count: int | None = 10) -> Explanation:
        """The words and the terms behind the prediction for a text, or for one row by column."""
        return self.model.explain(row, count=count)


class Labelled(_OfTexts[M]):
    """Learns from texts with their labels, or from a table, a file or a folder that holds both."""

    def fit(
        self, data: Any, labels: Iterable[Any] | None = None, *, checkpoint: PathLike | None = None
    ) -> Self:
        """Train on texts and their labels, or on a table or a file that has the labels in it."""
        options = self._auction._plan.config.data if hasattr(self, "_auction") else None
        target = getattr(options, "target", None) or LABEL
        return self._fit(_with_labels(data, labels, target, _named), checkpoint)

    def evaluate(self, data: Any, labels: Iterable[Any] | None = None) -> dict[str, float]:
        """The scores that `auction evaluate --json` prints. The arguments are those of `fit`."""
        target = self.model._schema.target
        return self.model.evaluate(_with_labels(data, labels, target, self.model._rows.named))


class Classifying(_OfTexts[M]):
    """Chooses among labels."""

    @property
    def labels(self) -> tuple[Any, ...]:
        """The classes, in the order of `predict_proba`'s columns."""
        return self.model.labels

    def predict_proba(self, data: Any) -> np.ndarray:
        """The probability of each of `labels`, shape (n, classes)."""
        return self.model.predict_proba(_many(data))

    def top_labels(self, data: Any, *, count: int = 3) -> list[list[tuple[Any, float]]]:
        """For each row, the likeliest labels with their probabilities."""
        return self.model.top_labels(_many(data), count=count)


class DocumentClassifier(Labelled[DocumentModel], Classifying[DocumentModel]):
    """Gives each text a label. The arguments are those of `Auction`."""

    _task = _preset = "documents"


class DocumentRegressor(Labelled[RatingModel]):
    """Gives each text a number, such as a review's rating. The arguments are those of `Auction`."""

    _task = _preset = "ratings"


def _many(data: Any) -> Any:
    if isinstance(data, str) and data != "-" and not os.path.lexists(data):
        raise DataError(f"there is no file {quote(data)}; if it is a text, put it in a list")
    return data


def _named(values: Any) -> dict[str, Any]:
    return {TEXT: sized(values)}


def _with_labels(
    data: Any, labels: Any, target: str, named: Callable[[Any], dict[str, Any]]
) -> Any:
    if labels is None:
        if not is_table(data):
            raise DataError("a sequence of texts needs its labels as the second argument")
        return data
    if hasattr(data, "columns"):
        data = {name: data[name] for name in data.columns}
    elif not is_table(data):
        data = named(data)
    elif not isinstance(data, Mapping):
        raise DataError("a file holds its own labels; with labels, give a sequence of texts")
    return {**data, target: sized(labels)}
