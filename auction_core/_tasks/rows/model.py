"""The model of any task that predicts once for each row."""

from functools import cached_property
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionError
from auction_core._api.feature import in_order
from auction_core._api.response import Response
from auction_core._formats.options import GridOptions
from auction_core._formats.tables import stream
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.reading import Columns
from auction_core._formats.tables.writing import (
    check_room,
    is_appendable,
    write_batches,
    write_table,
)
from auction_core._model.parts import Schema
from auction_core._report.contents import Assessment
from auction_core._tasks.model import Model
from auction_core._tasks.rows import assessment, batched, inputs, mistakes, roles
from auction_core._tasks.rows.readers import Rows
from auction_core._tasks.rows.response import coded
from auction_core._tasks.scores import Scores


class RowModel(Model):
    """A task supplies its config, and its `_rows` if they are not a plain table's."""

    _options_type = GridOptions

    @property
    def labels(self) -> tuple[Any, ...]:
        """The classes, in the order of `predict_proba`'s columns. Empty for a number."""
        return self._record.labels

    def predict(self, data: Any) -> np.ndarray:
        """A number, or the likeliest label, for each row of a frame, a mapping or a file."""
        return self._chosen(self._predicted_for(data))

    def predict_proba(self, data: Any) -> np.ndarray:
        """The probability of each of `labels`, shape (n, classes)."""
        if not self.labels:
            raise AuctionError("this model predicts a number, so it has no probabilities")
        return self._predicted_for(data)

    def _predicted_for(self, data: Any) -> np.ndarray:
        return self._predicted(self._load(data))

    @property
    def _schema(self) -> Schema:
        assert self._record.schema
        return self._record.schema

    @cached_property
    def _rows(self) -> Rows:
        return Rows(self._schema, self.labels)

    @cached_property
    def _usual_options(self) -> GridOptions:
        return self._read_options()

    def _load(self, data: Any, options: GridOptions | None = None) -> Columns:
        return self._rows.columns(data, options or self._usual_options)

    def _scores(self, columns: Columns) -> np.ndarray:
        return self._predictor.scores(self._rows.table(columns))

    def _given(self, columns: Columns, rows: int) -> Response:
        """What the family takes of rows whose response is not known."""
        named = {role: name for role, name in self._schema.roles.items() if role != roles.EVENT}
        fields = roles.fields_of(columns, named, np.arange(rows)) if named else {}
        return Response(values=np.zeros(rows), **fields)

    def _predicted(self, columns: Columns) -> np.ndarray:
        scores = self._scores(columns)
        return assessment.predicted(self._record.family, scores, self._given(columns, len(scores)))

    def _term_values(self, columns: Any) -> np.ndarray:
        return self._predictor.term_values(self._rows.table(columns))

    def _chosen(self, predicted: np.ndarray) -> np.ndarray:
        """Numbers as they are, and the likeliest label for probabilities."""
        if not self.labels:
            return predicted
        labels = np.array(self.labels, object if isinstance(self.labels[0], str) else None)
        return labels[predicted.argmax(axis=1)]

    def _prediction_columns(self, columns: Columns) -> dict[str, Any]:
        """What `auction predict` appends to the data."""
        family, scores = self._record.family, self._scores(columns)
        given = self._given(columns, len(scores))
        predicted = assessment.predicted(family, scores, given)
        chances = {f"p({as_text(k)})": predicted[:, at] for at, k in enumerate(self.labels)}
        return {
            "prediction": self._chosen(predicted),
            **chances,
            **family.outputs(scores, given.strata),
        }

    def _predict_file(self, path: str, options: GridOptions, output: str) -> None:
        source = self._rows.source(path, options)
        if (
            self._streams
            and stream.can_stream(source)
            and is_appendable(stream.format_of(source) or "csv", output)
        ):
            batches = stream.batches_of(source)
            answers = batched.applied(self, "_prediction_columns", batches, source.name, options)
            write_batches(answers, output)
            return
        columns = self._load(path, options)
        check_room(columns.grid, 1 + len(self.labels), output)
        write_table(columns, self._prediction_columns(columns), output)

    @cached_property
    def _streams(self) -> bool:
        """Whether a row's prediction needs no other row, as it does with lags."""
        steps = in_order([self._predictor.recipe])
        return type(self._rows) is Rows and all(s.transform.rowwise for s in steps if s.inputs)

    def _labelled(self, columns: Columns) -> tuple[np.ndarray, Response]:
        """The rows with a response, and that response, weighted if the data has the weights."""
        target, weight = self._schema.target, self._schema.weight
        values = self._rows.truth(columns)
        rows = inputs.labelled_rows(columns, target)
        weights = inputs.weights_of(columns, weight, rows) if weight and weight in columns else None
        values = coded(values[rows], self.labels) if self.labels else values[rows]
        fields = roles.fields_of(columns, self._schema.roles, rows)
        truth = Response(values=values, labels=self.labels, name=target, weights=weights, **fields)
        roles.check_values(columns, rows, self._record.family, truth)
        return rows, truth

    def _evaluate(self, data: Any, options: GridOptions) -> Scores:
        rows, truth = self._labelled(columns := self._load(data, options))
        return self._scored(columns, rows, truth, self._scores(columns)[rows])

    def _scored(
        self, columns: Columns, rows: np.ndarray, truth: Response, scores: np.ndarray
    ) -> Scores:
        family = self._record.family
        overall, labels = family.metrics(scores, truth), None
        if truth.events is not None:  # A censored time is neither right nor wrong.
            return Scores(overall)
        made = assessment.predicted(family, scores, truth)
        if self.labels:
            labels, wrong, found = mistakes.of_classes(made, truth, columns[truth.name][rows])
        else:
            wrong, found = mistakes.of_numbers(made, truth)
        errors = mistakes.in_context(found, self._rows, columns, rows[wrong])
        return Scores(overall, labels=labels, errors=errors)

    def _assess(self, data: Any, options: GridOptions) -> Assessment:
        rows, truth = self._labelled(columns := self._load(data, options))
        scores = self._scores(columns)[rows]
        return assessment.assess(self._record.family, scores, truth, columns[truth.name][rows])
