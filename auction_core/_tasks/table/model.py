"""The model of a table. Tasks on labelled documents override its steps."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from auction_core._api.errors import AuctionError, DataError
from auction_core._api.evaluator import Evaluator
from auction_core._api.feature import Feature, columns_used
from auction_core._api.table import Table
from auction_core._api.values import dense
from auction_core._config.schema import Config
from auction_core._fitting.selection import Problem, Selection, Selector
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.kinds import as_text
from auction_core._formats.tables.reading import Columns, find_column
from auction_core._formats.tables.writing import write_table
from auction_core._model.record import Record
from auction_core._tasks.model import Model
from auction_core._tasks.reporting import tabular
from auction_core._tasks.table import coefficients, inputs, needs, response, wide
from auction_core._tasks.table.config import TableConfig
from auction_core._tasks.table.final import Fitted, finish
from auction_core._tasks.table.inputs import Training

_ROW = "<row>"


class TableModel(Model):
    """A subclass's config needs `data: TableData` and `model: ResponseOptions`, or subclasses."""

    _config_type: ClassVar[type[Config]] = TableConfig
    _options_type = GridOptions
    _dtype: ClassVar[type] = np.float64

    @property
    def labels(self) -> tuple[Any, ...]:
        """The classes, in the order of `predict_proba`'s columns. Empty for a number."""
        return self._record.labels

    def predict(self, data: Any) -> np.ndarray:
        """A number, or the likeliest label, for each row of a frame, a mapping or a file."""
        return self._predicted(self._scores_of(self._load(data)))

    def predict_proba(self, data: Any) -> np.ndarray:
        """The probability of each of `labels`, shape (n, classes)."""
        if not self.labels:
            raise AuctionError("this model predicts a number, so it has no probabilities")
        return response.probabilities_of(self._scores_of(self._load(data)))

    def evaluate(self, data: Any) -> dict[str, float]:
        """Scores over the rows with a response, weighted if the data has the weight column."""
        columns = self._load(data)
        target = self._record.extras["target"]
        find_column(columns, target, source=columns.grid.problems.name)
        rows, weight = inputs.labelled_rows(columns, target), self._record.extras["weight"]
        weights = inputs.weights_of(columns, weight, rows) if weight in columns else None
        truth, scores = columns[target][rows], self._scores_of(columns)[rows]
        if not self.labels:
            return response.number_scores(truth, scores[:, 0], weights)
        return response.class_scores(truth, self.labels, response.probabilities_of(scores), weights)

    def summary(self) -> str:
        """The run and its terms, and then the formula, as `auction show` prints them."""
        if "estimates" not in (extras := self._record.extras):
            return super().summary()
        rows = coefficients.describe(self._record)
        formula = coefficients.as_lines(rows, extras["target"], self.labels)
        return "\n".join([super().summary(), "", *formula])

    def _describe(self) -> dict[str, Any]:
        if "estimates" not in self._record.extras:
            return super()._describe()
        return super()._describe() | {"coefficients": coefficients.describe(self._record)}

    @classmethod
    def _train(cls, data: Any, selector: Selector[Any]) -> Self:
        config = selector.plan.config
        training = data if isinstance(data, Training) else cls._training(data, config)
        training = wide.packed(training, config.data.force)
        table, learnt = cls._training_table(training, config)
        y = training.response
        problem = Problem(
            table,
            y.family,
            y.values,
            training.weights,
            training.clusters,
            dtype=cls._dtype,
            labels=y.labels,
        )
        selection = selector.select(problem)
        fitted = cls._final_fit(selection, problem, config)
        features = [*selection.fit.accepted, *(feature for feature, _ in fitted.background)]
        needed = cls._columns_needed(features, training, config) - {wide.BLOCK}
        record = Record.of(
            selector.plan,
            selection,
            labels=y.labels,
            weights=fitted.weights,
            intercept=fitted.intercept,
            background=fitted.background,
            extras=needs.noted(training, needed, config.data.weight) | learnt | fitted.extras,
        )
        evaluator = selection.fit.evaluator
        if training.packed:
            record = wide.unpacked(record, training)
            evaluator = Evaluator(Table(training.columns | wide.used(record.terms, training)))
        return cls(tabular.profiled(cls(record), problem, evaluator))

    @classmethod
    def _training(cls, data: Any, config: Any) -> Training:
        """Read the data, and sort its columns into their roles."""
        columns = inputs.load(data, config.data)
        target = config.data.target or cls._default_target(list(columns))
        if config.model.family in ("binomial", "multinomial"):
            name = find_column(columns, target, source=columns.grid.problems.name)
            inputs.keep_spellings(columns, name, config.data)
        return inputs.training_of(columns, target, config.data, config.model.family)

    @classmethod
    def _default_target(cls, names: Sequence[str]) -> str:
        return names[-1]

    @classmethod
    def _training_table(cls, training: Training, config: Any) -> tuple[Table, dict[str, Any]]:
        """The Table to hold the auction on, and any extras that `_table` needs to do the same."""
        return Table(training.columns, hidden=training.hidden), {}

    @classmethod
    def _final_fit(cls, selection: Selection, problem: Problem, config: Any) -> Fitted:
        return finish(selection.fit, shrinkage=config.model.shrinkage)

    @classmethod
    def _columns_needed(
        cls, features: Sequence[Feature], training: Training, config: Any
    ) -> set[str]:
        """The columns that later data must have, for a model made of `features`."""
        return columns_used(features)

    def _table(self, columns: Mapping[str, Any]) -> Table:
        """The Table to predict on, from the columns that the model needs."""
        return Table(columns)

    def _prediction_columns(self, columns: Columns) -> dict[str, Any]:
        """What `auction predict` appends to the data."""
        scores = self._scores_of(columns)
        added: dict[str, Any] = {"prediction": self._predicted(scores)}
        if self.labels:
            chances = response.probabilities_of(scores).T
            added |= {f"p({as_text(k)})": p for k, p in zip(self.labels, chances, strict=True)}
        return added

    def _load(self, data: Any, options: GridOptions | None = None) -> Columns:
        """Later data, with its columns spelt and typed as they were in training."""
        extras = self._record.extras
        numeric = not self.labels or type(self.labels[0]) in (int, float)
        kinds = {extras["target"]: "number" if numeric else "text", **extras["kinds"]}
        if extras["weight"]:
            kinds[extras["weight"]] = "number"
        columns = inputs.load(data, options or self._read_options(), kinds)
        for name in extras["kinds"]:
            find_column(columns, name, source=columns.grid.problems.name)
        return columns

    def _table_of(self, columns: Mapping[str, Any]) -> Table:
        extras = self._record.extras
        needs.warn_of_unseen(columns, extras["levels"])
        needed = {name: columns[name] for name in extras["kinds"]}
        for name, fill in extras["fills"].items():
            needed[name] = np.where(np.isnan(needed[name]), fill, needed[name])
        # A model with no terms needs no column, but still has to count the rows.
        rows = np.arange(next(iter(columns.values())).shape[0])
        return self._table({_ROW: rows} | needed)

    def _term_values(self, columns: Mapping[str, Any]) -> np.ndarray:
        """The terms' columns side by side."""
        evaluator = Evaluator(self._table_of(columns))
        blocks = [dense(evaluator.rows(term.feature)) for term in self._record.terms]
        return np.column_stack([np.empty((evaluator.table.rows, 0)), *blocks])

    def _scores_of(self, columns: Mapping[str, Any]) -> np.ndarray:
        scores = self._scores(self._table_of(columns))
        if (bad := np.flatnonzero(~np.isfinite(scores).all(axis=1))).size:
            raise DataError(
                f"a term of the model is not finite in {bad.size:,} rows, the first at row index "
                f"{bad[0]}"
            )
        return scores.clip(*self._record.extras.get("bounds", (-np.inf, np.inf)))

    def _predicted(self, scores: np.ndarray) -> np.ndarray:
        if not self.labels:
            return scores[:, 0].astype(float)
        labels = np.array(self.labels, object if isinstance(self.labels[0], str) else None)
        return labels[response.probabilities_of(scores).argmax(axis=1)]

    def _predict_file(self, path: str, options: GridOptions, output: str) -> None:
        columns = self._load(path, options)
        write_table(columns, self._prediction_columns(columns), output)

    def _evaluate_file(self, path: str, options: GridOptions) -> dict[str, float]:
        return self.evaluate(self._load(path, options))
