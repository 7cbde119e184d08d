"""What the models of texts have beyond any model of rows."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from auction_core._api.errors import ConfigError
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.reading import Columns
from auction_core._tasks.rows.explanation import Explanation, explain
from auction_core._tasks.rows.model import RowModel
from auction_core._tasks.rows.readers import is_table


def check_count(count: int | None) -> None:
    if count is not None and count < 1:
        raise ConfigError(f"count must be at least 1, not {count}")


class TextModel(RowModel):
    """Its data is a table, or a sequence of texts if it needs no other column."""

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
        return explain(self._record, self._predictor, self._rows.table(self._load(data)), count)

    def _load(self, data: Any, options: GridOptions | None = None) -> Columns:
        return super()._load(data if is_table(data) else self._rows.named(data), options)
