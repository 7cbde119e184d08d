"""The model of a table."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from auction_core._api.errors import ConfigError, DataError
from auction_core._config.document import Document
from auction_core._config.plan import validate
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.cells import is_missing
from auction_core._formats.tables.kinds import Converter
from auction_core._formats.tables.reading import Columns, find_column, grid_of
from auction_core._formats.tables.spans import are_durations
from auction_core._formats.tables.writing import write_table
from auction_core._model.stand_ins import StandIns, stand_ins
from auction_core._model.summary import printable, stability_lines
from auction_core._plugins.registry import Registry
from auction_core._recipes.evaluator import Evaluator
from auction_core._report.contents import Contents
from auction_core._report.review import DoubleLift
from auction_core._runtime.notices import held_back
from auction_core._tasks.model import Model
from auction_core._tasks.rows.explanation import check_count
from auction_core._tasks.rows.model import RowModel
from auction_core._tasks.rows.readers import Rows
from auction_core._tasks.table import coefficients
from auction_core._tasks.table.config import TableConfig, TableOptions
from auction_core._tasks.table.reasons import Reasons
from auction_core._tasks.table.tariff import text as tariff_text

if TYPE_CHECKING:
    import pandas as pd

    from auction_core._distributed.context import ComputeContext
    from auction_core._tasks.table.review import Reviewer

_REASONS = 3


class TableModel(RowModel):
    """A formula in the table's columns."""

    _config_type = TableConfig

    def predict(
        self, data: Any, *, scheduler: Any = None, memory: str | float | None = None
    ) -> np.ndarray:
        """A number, or the likeliest label, for each row of a frame, a mapping or a file.

        With `scheduler` or `memory`, as for `Auction.fit`, only the result is held whole.
        """
        if (context := self._site(data, scheduler, memory)) is None:
            return self._chosen(self._predicted_for(data))
        return self._chosen(self._predicted_in_parts(data, context))

    def predict_proba(
        self, data: Any, *, scheduler: Any = None, memory: str | float | None = None
    ) -> np.ndarray:
        """The probability of each of `labels`, shape (n, classes)."""
        if not self.labels or (context := self._site(data, scheduler, memory)) is None:
            return super().predict_proba(data)
        return self._predicted_in_parts(data, context)

    def _predicted_in_parts(self, data: Any, context: "ComputeContext") -> np.ndarray:
        from auction_core._tasks.table.parts.predicting import applied, pieces_for

        with context:
            pieces = pieces_for(self, data, options := self._read_options(), context)
            found = applied(self, "_predicted", pieces, options, context)
            return np.concatenate([own for _, own in found])

    def _predict_in_parts(
        self, path: str, options: GridOptions, output: str, context: "ComputeContext"
    ) -> None:
        from auction_core._tasks.table.parts.predicting import predict_file

        predict_file(self, path, options, output, context)

    def _evaluate_in_parts(
        self, data: Any, options: GridOptions, context: "ComputeContext"
    ) -> dict[str, float]:
        from auction_core._tasks.table.parts.scoring import evaluate

        return evaluate(self, data, options, context)

    def predict_survival(self, data: Any, times: Sequence[Any]) -> np.ndarray:
        """The chance that each row has had no event by each time, shape (n, times).

        If training's times were durations, these may be durations too, or numbers of days.
        """
        moments = self._in_own_unit(np.ravel(times)).tolist()
        model, columns = self._at(moments), self._load(data)
        scores = self._scores(columns)
        chances = model._record.family.outputs(scores, self._given(columns, len(scores)).strata)
        by_time = dict(zip(dict.fromkeys(moments), chances.values(), strict=True))
        return np.column_stack([by_time[time] for time in moments])

    def _in_own_unit(self, values: np.ndarray) -> np.ndarray:
        """Values of the response, with any durations as the numbers that training made of them."""
        if not are_durations(values):
            return values
        if (target := self._schema.target) not in self._units:
            raise DataError(f"training's {target!r} had numbers of no stated unit, so give numbers")
        grid = grid_of({target: values})
        return self._rows.converted(grid, self._usual_options)[target]

    @property
    def _units(self) -> dict[str, str]:
        return {name: own.unit for name, own in (self._schema.readings or {}).items() if own.unit}

    def predict_file(
        self,
        path: str | os.PathLike[str],
        output: str | os.PathLike[str],
        *,
        settings: Mapping[str, Any] | None = None,
        scheduler: Any = None,
        memory: str | float | None = None,
    ) -> None:
        """As `Model.predict_file`. The setting `model.times` says when to predict survival."""
        settings = dict(settings or {})
        model = self._at(settings.pop("model.times")) if "model.times" in settings else self
        RowModel.predict_file(
            model, path, output, settings=settings, scheduler=scheduler, memory=memory
        )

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

    def contributions(self, data: Any) -> "pd.DataFrame":
        """What each column adds to each row's linear predictor, which is the sum of the row.

        "(baseline)" is that of a typical row, and there may be an "(offset)". Where each class has
        a score, the sum is the log odds of the likeliest class against the second.
        """
        import pandas as pd

        index = data.index if isinstance(data, pd.DataFrame) else None
        return pd.DataFrame(self._reasons(self._load(data)).parts(), index=index)

    def reasons(self, data: Any, *, count: int = 3) -> list[list[str]]:
        """For each row, its largest contributions in words."""
        check_count(count)
        return self._reasons(self._load(data)).in_words(count)

    def _reasons(self, columns: Columns) -> Reasons:
        table = self._rows.table(columns)
        offset = self._given(columns, table.rows).offset
        return Reasons.of(self._record, self._predictor, table, offset)

    def _explain_file(self, path: str, options: GridOptions, output: str) -> None:
        columns = self._load(path, options)
        predictions = self._prediction_columns(columns)
        with held_back():  # The predictions have given the same warnings.
            reasons = self._reasons(columns)
        write_table(columns, predictions | reasons.written(_REASONS), output)

    def _stand_ins(self, column: str, data: Any, options: GridOptions) -> StandIns:
        columns = self._load(data, options)
        name = find_column(columns.grid.cells, column, source=columns.grid.problems.name)
        values = Converter(columns.grid, options).convert(name, self._schema.kinds.get(column))
        evaluator = Evaluator(self._rows.table(columns))
        return stand_ins(self._record, evaluator, {column: values})[column]

    def _export_tables(self, path: str, scale: tuple[Any, ...] | None) -> None:
        from auction_core._tasks.table.tariff.exporting import in_points, write_tables

        write_tables(in_points(self._record, *scale) if scale else self._record, path)

    @classmethod
    def _imported(cls, path: Any, settings: Mapping[str, Any], registry: Registry) -> "TableModel":
        from auction_core._tasks.table.tariff.importing import import_tables

        return cls(import_tables(path, settings, registry))

    def _refit(self, data: Any, options: GridOptions, source: str | None) -> "TableModel":
        from auction_core._tasks.table.refit import refit

        self._rows.truth(columns := self._load_known(data, options))
        return TableModel(refit(self._record, columns, source))

    def _drift(self, data: Any, options: GridOptions) -> dict[str, Any]:
        from auction_core._tasks.table.drift import drift_of, without_roles

        columns = TableModel(without_roles(self._record))._load_known(data, options)
        target, outcome = self._schema.target, None
        if target in columns and not is_missing(columns[target]).all():
            with held_back():  # The result itself tells of new levels and gaps.
                whole = self._load(self._rows.converted(columns.grid, options))
                _, reviewer = self._reviewer(whole)
            # A hazard is only relative, so its events add up whatever the rows.
            outcome = reviewer.outcomes.overall() if reviewer.truth.events is None else None
        return drift_of(self._record, columns, outcome)

    def _load_known(self, data: Any, options: GridOptions) -> Columns:
        """Also the columns that the model does not need, read as they were in training."""
        from auction_core._tasks.table.drift import watching

        with held_back():  # They are about to be read again.
            grid = self._load(data, options).grid
        return Rows(watching(self._record), self.labels).converted(grid, options)

    def _reviewer(self, columns: Columns) -> tuple[np.ndarray, "Reviewer"]:
        from auction_core._tasks.table.outcomes import Outcomes
        from auction_core._tasks.table.review import Reviewer

        rows, truth = self._labelled(columns)
        scores = self._scores(columns)[rows]
        outcomes = Outcomes.of_rows(self._record, scores, truth, columns, rows)
        return rows, Reviewer(self._record.family, scores, truth, outcomes)

    def _reviewed(
        self, data: Any, settings: Mapping[str, Any] | None, against: Any, by: str | None
    ) -> Contents:
        from auction_core._tasks.table.review import review_of

        if data is None:
            return super()._reviewed(data, settings, against, by)
        columns = self._load(data, self._read_options(settings))
        contents = self._contents(columns, settings)
        with held_back():  # The assessment has given the same warnings.
            rows, reviewer = self._reviewer(columns)
        lift = None if against is None else self._lift(against, columns, rows, reviewer)
        return replace(contents, review=review_of(self._record, reviewer, columns, rows, lift, by))

    def _lift(
        self, against: Any, columns: Columns, rows: np.ndarray, reviewer: "Reviewer"
    ) -> DoubleLift:
        """`against` is a model, a column's name, or else the path of a model."""
        name = "the other model" if isinstance(against, Model) else Path(against).name
        if not isinstance(against, Model):
            if against in columns or not Path(against).is_file():
                name = find_column(columns, str(against), source=columns.grid.problems.name)
                return reviewer.double_lift(name, *reviewer.from_column(name, columns[name][rows]))
            against = Model.load(against)
        if not isinstance(against, TableModel) or against.labels != self.labels:
            raise ConfigError(f"{name} must be a table's model of the same response")
        other = against._rows.converted(columns.grid, against._usual_options)
        made, event = against._predicted(against._load(other))[rows], reviewer.outcomes.event
        return reviewer.double_lift(name, made if event is None else made[:, event], "")

    def describe(self) -> dict[str, Any]:
        """What `auction show --json` prints."""
        formula = {"coefficients": coefficients.describe(self._record)}
        found = super().describe() | formula | coefficients.ratios(self._record)
        profile = self._record.profile
        if self._record.tariff:  # Its own cells are its ratios.
            found |= {"tariff": tariff_text.describe(self._record), "ratios": [], "term_ratios": []}
        if loading := self._record.loading:
            found["loading"] = {"cap": loading.cap, "shift": loading.shift, "note": str(loading)}
        if edits := [
            c for e in self._record.history.events if e.action == "imported" for c in e.changes
        ]:
            found["edits"] = edits
        if (added := profile.added_by_trees) is not None:
            found["trees"] = {"added": added, "columns": dict(profile.tree_columns)}
        return found

    def summary(self) -> str:
        """The run and its terms, and then the formula, as `auction show` prints them."""
        formula = coefficients.as_lines(self._record, self._schema.target)
        if self._record.tariff:
            formula = list(tariff_text.as_lines(tariff_text.describe(self._record)))
        stability = stability_lines(super().describe()["stability"])
        return "\n".join([super().summary(), "", *formula, *self._notes(), *stability])

    def _notes(self) -> Iterator[str]:
        profile = self._record.profile
        for name, unit in self._units.items():
            yield printable(f"{name} is counted in {unit}.")
        if self._record.loading:
            yield str(self._record.loading)
        if len(self._record.history.events) > 1:
            yield from ["", *self.history]
        if profile.bounds:
            yield "The sum is held between {:.6g} and {:.6g}.".format(*profile.bounds)
        if (added := profile.added_by_trees) is not None:
            most = ", ".join(f"{name} ({share:.0%})" for name, share in profile.tree_columns[:5])
            yield printable(f"Trees add {added:.1%} of the held-out gain, mainly from {most}.")
