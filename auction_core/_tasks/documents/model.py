"""The models of labelled texts: a class, or a number, for each row."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from auction_core._api.errors import ConfigError, DataError
from auction_core._api.table import Table
from auction_core._config.schema import Config
from auction_core._fitting.selection import Problem, Selection, Selector
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import quote_all
from auction_core._formats.tables.reading import Columns
from auction_core._tasks.documents import blending, texts
from auction_core._tasks.documents.config import DocumentConfig, RatingConfig
from auction_core._tasks.documents.explanation import Explanation, explain
from auction_core._tasks.table.final import Fitted
from auction_core._tasks.table.inputs import Training
from auction_core._tasks.table.model import TableModel

LABEL = "label"


def is_table(data: Any) -> bool:
    """Whether `data` is a path, a frame or a mapping, as against a sequence of texts."""
    return isinstance(data, str | os.PathLike | Mapping) or hasattr(data, "columns")


def sized(values: Any) -> Any:
    """A column from any iterable. One that has a length keeps its type."""
    return values if hasattr(values, "__len__") else list(values)


def check_count(count: int | None) -> None:
    if count is not None and count < 1:
        raise ConfigError(f"count must be at least 1, not {count}")


class DocumentModel(TableModel):
    """Its data is a table, or a sequence of texts if it needs no other column."""

    _config_type: ClassVar[type[Config]] = DocumentConfig

    def top_labels(self, data: Any, *, count: int = 3) -> list[list[tuple[Any, float]]]:
        """For each row, the likeliest labels with their probabilities."""
        check_count(count)
        chances = self.predict_proba(data)
        ranks = np.argsort(-chances, axis=1, kind="stable")[:, :count].tolist()
        rows = zip(chances.tolist(), ranks, strict=True)
        return [[(self.labels[k], row[k]) for k in best] for row, best in rows]

    def explain(self, row: str | Mapping[str, Any], *, count: int | None = 10) -> Explanation:
        """The words and the terms behind the prediction for a text, or for one row by column."""
        check_count(count)
        data = {name: [value] for name, value in row.items()} if isinstance(row, Mapping) else [row]
        return explain(self._record, self._table_of(self._load(data)), self._scores, count)

    @classmethod
    def _train(cls, data: Any, selector: Selector[DocumentConfig]) -> Self:
        selector.plan = blending.trimmed(selector.plan)
        record = super()._train(data, selector)._record
        # Texts that repeat are still no factor, and a new one deserves no warning.
        extras = record.extras
        levels = {k: v for k, v in extras["levels"].items() if k not in extras["texts"]}
        return cls(replace(record, extras={**extras, "levels": levels}))

    @classmethod
    def _default_target(cls, names: Sequence[str]) -> str:
        return LABEL

    @classmethod
    def _training_table(
        cls, training: Training, config: DocumentConfig
    ) -> tuple[Table, dict[str, Any]]:
        shown = {k: v for k, v in training.columns.items() if k not in training.hidden}
        names = texts.text_columns(shown, config.data.text)
        columns = texts.tokenized(training.columns, names)
        if not any(any(columns[name]) for name in names):
            raise DataError(f"there is nothing to learn: every text in {quote_all(names)} is empty")
        return Table(columns, hidden=training.hidden), {"texts": names}

    @classmethod
    def _final_fit(cls, selection: Selection, problem: Problem, config: DocumentConfig) -> Fitted:
        return blending.blended(selection, problem, config)

    def _table(self, columns: Mapping[str, Any]) -> Table:
        return Table(texts.tokenized(columns, self._record.extras["texts"]))

    def _load(self, data: Any, options: GridOptions | None = None) -> Columns:
        return super()._load(data if is_table(data) else self._named(data), options)

    def _named(self, values: Any) -> dict[str, Any]:
        """A sequence of texts as the one column that the model needs."""
        name, *others = self._record.extras["kinds"] or [texts.TEXT]
        if others:
            raise DataError(
                f"the model needs the columns {quote_all([name, *others])}, so give it a data "
                "frame or a dict of columns"
            )
        return {name: sized(values)}


class RatingModel(DocumentModel):
    """Predictions stay within the range of the training ratings."""

    _config_type = RatingConfig

    def explain(self, row: str | Mapping[str, Any], *, count: int | None = 10) -> Explanation:
        """The effects are on the number before it is brought within the range."""
        found, (low, high) = super().explain(row, count=count), self._record.extras["range"]
        return replace(found, prediction=min(max(found.prediction, low), high))

    @classmethod
    def _final_fit(cls, selection: Selection, problem: Problem, config: DocumentConfig) -> Fitted:
        ends = float(problem.response.min()), float(problem.response.max())
        return replace(super()._final_fit(selection, problem, config), extras={"range": ends})

    def _scores_of(self, columns: Mapping[str, Any]) -> np.ndarray:
        return super()._scores_of(columns).clip(*self._record.extras["range"])
