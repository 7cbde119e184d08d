"""A saved model that a fit builds on: as its start, or as its offset."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from auction_core._api.errors import ConfigError
from auction_core._api.feature import Feature, columns_used
from auction_core._api.response import Response
from auction_core._fitting.final.tariff.tabulation import free_name
from auction_core._formats.problems import quote
from auction_core._formats.tables.cells import kind_of
from auction_core._model.history import History
from auction_core._model.predictor import Predictor
from auction_core._model.record import Record
from auction_core._model.storage import load_record
from auction_core._model.tariff import Cell, RateTable, multiplies
from auction_core._plugins.registry import Registry
from auction_core._recipes.table import Table
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.table.config import TableOptions


@dataclass(frozen=True)
class Earlier:
    """With neither `model.start` nor `model.offset`, it changes nothing."""

    record: Record | None = None
    name: str = ""
    fixed: bool = False
    """It is an offset, so its coefficients stay as they are."""

    @classmethod
    def of(cls, options: TableOptions, data: Training, registry: Registry) -> "Earlier":
        if (path := options.start or options.offset) is None:
            return cls()
        earlier = cls(load_record(path, registry), Path(path).name, options.start is None)
        if cause := earlier._obstacle(options, data):
            raise ConfigError(f"model.{'offset' if earlier.fixed else 'start'}: {path} {cause}")
        return earlier

    @property
    def columns(self) -> set[str]:
        return columns_used(self.record.features) if self.record else set()

    @property
    def tables(self) -> tuple[RateTable, ...]:
        """The tables that a new tariff starts with. They are no longer discoveries."""
        if self.fixed or not (self.record and self.record.tariff):
            return ()
        return tuple(table.model_copy(update={"won": None}) for table in self.record.tariff.tables)

    @property
    def locked(self) -> tuple[Feature, ...]:
        """What the auction starts with."""
        if self.record is None or self.fixed:
            return ()
        terms = [term.feature for term in self.record.terms if not term.is_remainder]
        return (*_terms_within(self.tables), *terms)

    def offset(self, response: Response, table: Table) -> Response:
        """The response with its scores in the offset."""
        if self.record is None or not self.fixed:
            return response
        scores = Predictor(self.record).sums(table)[:, 0]
        return replace(
            response, offset=scores + (0 if response.offset is None else response.offset)
        )

    def joined(self, record: Record) -> Record:
        """The new model with the old one inside it, so that it needs no other file."""
        if (old := self.record) is None:
            return record
        note = f"{'Its offset is' if self.fixed else 'It started from the terms of'} {self.name}."
        event = record.history.events[-1].model_copy(update={"changes": (note,)})
        history = History(events=(*old.history.events, event))
        record = replace(record, history=history, providers=old.providers | record.providers)
        if not self.fixed:
            return record
        record = record.shifted(old.intercept.item())
        if record.tariff and old.tariff:
            tables = list(record.tariff.tables)
            for table in old.tariff.tables:
                tables.append(_held(table, [other.name for other in tables]))
            return record.with_tariff(record.tariff.model_copy(update={"tables": tuple(tables)}))
        return replace(record, background=(*record.background, *old.weighted), clip=None)

    def _obstacle(self, options: TableOptions, data: Training) -> str | None:
        record, family = self.record, data.family
        assert record
        if record.config["task"] != "table" or record.schema is None:
            return "is not the model of a table"
        if options.tables and record.tariff is None:
            return "is not a tariff, so a tariff cannot hold it"
        if record.labels != data.response.labels:
            return "was fitted to other classes"
        if record.family.kind != family.kind and not (
            multiplies(family) and multiplies(record.family)
        ):
            return f"has the family {record.family.kind}, and this fit has {family.kind}"
        if self.fixed and "offset" not in family.takes:
            return f"cannot be an offset, since the family {family.kind} takes none"
        for name in sorted(self.columns):
            if name not in data.columns:
                return f"reads the column {quote(name)}, which the data lacks"
            if kind_of(data.columns[name]) != (kind := record.schema.kinds[name]):
                return f"read {quote(name)} as a {kind}; set 'data.kinds={{{name}: {kind}}}'"
        return None


def _held(table: RateTable, taken: Sequence[str]) -> RateTable:
    cells = tuple(Cell(spans=cell.spans, value=cell.value, mark="offset") for cell in table.cells)
    name = free_name(f"{table.name.removesuffix(' (offset)')} (offset)", taken)
    return RateTable(name=name, columns=table.columns, cells=cells, edited=table.edited)


def _terms_within(tables: Sequence[RateTable]) -> Iterator[Feature]:
    for table in tables:
        width = max(len(cell.loadings) for cell in table.cells)
        heights = np.array([cell.loadings or (0.0,) * width for cell in table.cells])
        for at, column in enumerate(heights.T):
            yield table.feature(column).named(f"table({table.name})#{at}")
