"""The model that gives a text any number of labels."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from itertools import compress
from typing import Any, cast

import numpy as np
from scipy import special

from auction_core._api.errors import AuctionWarning
from auction_core._api.response import Response
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import counted, quote_all
from auction_core._formats.tables.grid import object_array
from auction_core._formats.tables.reading import Columns, find_column
from auction_core._formats.tables.writing import output_format, write_table
from auction_core._report.contents import Assessment
from auction_core._stats.families.multilabel import Multilabel
from auction_core._tasks.multilabel import scoring, sets
from auction_core._tasks.multilabel.config import JoinedLabels, MultilabelConfig
from auction_core._tasks.rows import inputs, mistakes
from auction_core._tasks.rows.explanation import Contest
from auction_core._tasks.rows.labels import turned_down
from auction_core._tasks.rows.readers import Rows
from auction_core._tasks.rows.text_model import TextModel
from auction_core._tasks.scores import Scores


class MultilabelModel(TextModel):
    """`predict` gives a list of labels for each text, and `predict_proba` each label's chance."""

    _config_type = MultilabelConfig
    _options_type = JoinedLabels

    @property
    def thresholds(self) -> dict[Any, float]:
        """The probability above which each label is given."""
        return dict(zip(self.labels, self._family.thresholds, strict=True))

    @property
    def _family(self) -> Multilabel:
        return cast(Multilabel, self._record.family)

    @cached_property
    def _rows(self) -> Rows:
        return Rows(self._schema, tuple(map(str, self.labels)))

    def _read_options(self, settings: Mapping[str, Any] | None = None) -> Any:
        trained = {"data.separator": self._record.config["data"]["separator"]}
        return super()._read_options({**trained, **(settings or {})})

    def _chosen(self, predicted: np.ndarray) -> np.ndarray:
        called = self._family.chosen(predicted).tolist()
        return object_array([list(compress(self.labels, row)) for row in called])

    def _predict_file(self, path: str, options: Any, output: str) -> None:
        columns = self._load(path, options)
        added, joint = self._prediction_columns(columns), options.separator
        flat = output_format(columns.grid.format, output) not in ("jsonl", "parquet")
        if flat and not any(joint in str(label) for label in self.labels):
            added["prediction"] = [joint.join(map(str, own)) for own in added["prediction"]]
        write_table(columns, added, output)

    def _compared(
        self, data: Any, options: Any
    ) -> tuple[Columns, np.ndarray, Response, np.ndarray]:
        """The table, its rows that count, their truth, and the chances of the truth's labels."""
        columns, weight = self._load(data, options), self._schema.weight
        target = find_column(columns, self._schema.target, source=columns.grid.problems.name)
        rows = np.flatnonzero(~turned_down(columns, target))
        every = sets.sets_of(columns, target, options.separator, self.labels)
        cells = [every[row] for row in rows]
        unseen = sorted({str(label) for own in cells for label in own} - set(map(str, self.labels)))
        if unseen:
            message = f"training never saw these labels, so they are misses: {quote_all(unseen)}"
            warnings.warn(message, AuctionWarning, stacklevel=2)
        labels = (*self.labels, *unseen)
        weights = inputs.weights_of(columns, weight, rows) if weight and weight in columns else None
        truth = Response(values=sets.membership(cells, labels), labels=labels, weights=weights)
        return (
            columns,
            rows,
            truth,
            np.pad(self._predicted(columns)[rows], [(0, 0), (0, len(unseen))]),
        )

    def _evaluate(self, data: Any, options: GridOptions) -> Scores:
        return self._scored_sets(*self._compared(data, options))

    def _scored_sets(
        self, columns: Columns, rows: np.ndarray, truth: Response, chances: np.ndarray
    ) -> Scores:
        called, known = np.zeros_like(truth.values), len(self.labels)
        called[:, :known] = self._family.chosen(chances[:, :known])
        wrong, labels = np.nonzero(called != truth.values)
        found = {
            "kind": np.where(called[wrong, labels], "spurious", "missed").astype(object),
            "mistaken": object_array(truth.labels)[labels],
            "probability": chances[wrong, labels].round(4),
        }
        errors = mistakes.in_context(found, self._rows, columns, rows[wrong])
        return scoring.scores_of(chances, called, truth, errors)

    def _assess(self, data: Any, options: GridOptions) -> Assessment:
        columns, rows, truth, chances = self._compared(data, options)
        return Assessment(
            size=counted(len(rows), "row"),
            scores=self._scored_sets(columns, rows, truth, chances).overall,
            calibration=scoring.calibration_of(chances, truth),
        )

    def _contest(self, predicted: np.ndarray, label: int | None) -> Contest:
        """A label against its absence. By default, the likeliest of those that the row is given."""
        if label is None:
            label = int((predicted + self._family.chosen(predicted[None])[0]).argmax())
        contrast = np.eye(len(predicted))[label]
        return Contest(self.labels[label], float(predicted[label]), None, contrast)

    def _guess(self, chances: np.ndarray) -> tuple[list[Any], dict[Any, float]]:
        doubts = (special.entr(chances) + special.entr(1 - chances)).tolist()
        return self._chosen(chances[None])[0], dict(zip(self.labels, doubts, strict=True))
