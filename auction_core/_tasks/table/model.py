"""The model of a table."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from auction_core._api.errors import ConfigError
from auction_core._config.document import Document
from auction_core._config.plan import validate
from auction_core._tasks.rows.model import RowModel
from auction_core._tasks.table import coefficients
from auction_core._tasks.table.config import TableConfig, TableOptions


class TableModel(RowModel):
    """A formula in the table's columns."""

    _config_type = TableConfig

    def predict_survival(self, data: Any, times: Sequence[float]) -> np.ndarray:
        """The chance that each row has had no event by each time, shape (n, times)."""
        model, columns = self._at(np.ravel(times).tolist()), self._load(data)
        scores = self._scores(columns)
        chances = model._record.family.outputs(scores, self._given(columns, len(scores)).strata)
        by_time = dict(zip(dict.fromkeys(np.ravel(times)), chances.values(), strict=True))
        return np.column_stack([by_time[time] for time in np.ravel(times)])

    def predict_file(
        self,
        path: str | os.PathLike[str],
        output: str | os.PathLike[str],
        *,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        """As `Model.predict_file`. The setting `model.times` says when to predict survival."""
        settings = dict(settings or {})
        model = self._at(settings.pop("model.times")) if "model.times" in settings else self
        RowModel.predict_file(model, path, output, settings=settings)

    def _at(self, times: Any) -> "TableModel":
        """The model that predicts survival at other times."""
        family, document = self._record.family, Document({})
        if "times" not in type(family).model_fields:
            raise ConfigError(
                f"the family {family.kind} predicts no survival, so it takes no times"
            )
        document.set("model.times", times)
        times = validate(TableOptions, {"times": times}, document, ("model",)).times
        return TableModel(replace(self._record, family=family.model_copy(update={"times": times})))

    def describe(self) -> dict[str, Any]:
        """What `auction show --json` prints."""
        formula = {"coefficients": coefficients.describe(self._record)}
        return super().describe() | formula | coefficients.ratios(self._record)

    def summary(self) -> str:
        """The run and its terms, and then the formula, as `auction show` prints them."""
        formula = coefficients.as_lines(self._record, self._schema.target)
        return "\n".join([super().summary(), "", *formula])
