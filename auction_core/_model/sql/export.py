"""Turns a model's recipes, weights and family into the columns of a query."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np
from sqlglot import exp

from auction_core._api.errors import AuctionError, ConfigError, PluginError, plugin_fault
from auction_core._api.feature import Column, Feature, Pick, Stack
from auction_core._api.sql import cast, node
from auction_core._formats.problems import quote, quote_all
from auction_core._formats.tables.cells import as_text
from auction_core._model.record import Record
from auction_core._model.sql.cells import Cells
from auction_core._model.sql.query import Query
from auction_core._model.summands import summands

DIALECTS = ("duckdb", "sqlite", "postgres")
_SUMMED_AT_ONCE = 250
_NAME_BYTES, _NUMBER_BYTES = 63, 6


def to_sql(record: Record, *, table: str, dialect: str, keep: Sequence[str]) -> str:
    if dialect not in DIALECTS:
        raise ConfigError(f"the dialect must be one of {quote_all(DIALECTS)}, not {quote(dialect)}")
    if record.schema is None:
        raise AuctionError("a tagger reads running text, not rows, so it has no SQL")
    _check_names(record, keep, dialect)
    sql = Query(dialect)
    outputs = {name: sql.keep(sql.source(name)) for name in keep}
    for name, value in _predictions(record, sql).items():
        outputs[_free(name, outputs, dialect)] = value
    return sql.select(outputs, _table(table))


def _as_seen(name: str, dialect: str) -> bytes:
    """PostgreSQL cuts a name short, and the others ignore the case of its ASCII letters."""
    if dialect == "postgres":
        return name.encode()[:_NAME_BYTES].decode(errors="ignore").encode()
    return name.encode().lower()


def _check_names(record: Record, keep: Sequence[str], dialect: str) -> None:
    """The engine would silently read one column in place of another."""
    assert record.schema
    others = (*record.census.columns, *record.census.withheld) if record.census else ()
    read, alike = {*record.schema.kinds, *keep}, defaultdict(list)
    for name in sorted({*read, *others, record.schema.target}):
        alike[_as_seen(name, dialect)].append(name)
    for names in alike.values():
        if len(names) > 1 and read.intersection(names):
            how = f"after {_NAME_BYTES} bytes" if dialect == "postgres" else "in letter case"
            raise AuctionError(
                f"the columns {quote_all(names)} differ only {how}, so {dialect} cannot tell "
                "them apart; rename one, and fit again"
            )


def _free(name: str, taken: Collection[str], dialect: str) -> str:
    """A new column's name. It gains a _ if it is taken, and a number if it has to be cut."""
    if dialect == "postgres" and len(name.encode()) > _NAME_BYTES:
        start = name.encode()[: _NAME_BYTES - _NUMBER_BYTES].decode(errors="ignore")
        return f"{start}~{len(taken) + 1}"
    return _free(name + "_", taken, dialect) if name.lower() in map(str.lower, taken) else name


def _table(name: str) -> exp.Table:
    """Dots part a schema from its table. All else is the name as it stands."""
    parts = name.split(".")
    if not all(parts) or len(parts) > 3:
        raise ConfigError(f"{quote(name)} is not the name of a table, or schema.table")
    return exp.table_(*(exp.to_identifier(part, quoted=True) for part in reversed(parts)))


def _predictions(record: Record, sql: Query) -> dict[str, Any]:
    """The columns that `auction predict` appends."""
    recipes = _Recipes(record, sql)
    scores = _sums(record, sql, recipes)
    if record.clip:
        scores = list(map(sql.keep, record.clip.to_sql(sql, scores)))
    family = record.family
    others = family._outputs_to_sql(sql, scores, recipes.strata())
    if offsets := recipes.offsets():
        scores = [sql.keep(sql.sum([score, *offsets])) for score in scores]
    predicted = _ask(f"the family {family.kind!r}", sql, lambda: family.to_sql(sql, scores))
    if not record.labels:
        return {**others, "prediction": predicted[0]}
    chances = list(map(sql.keep, predicted))
    top, labels = sql.keep(sql.greatest(chances)), record.labels
    likeliest = [(chance.eq(top), label) for chance, label in zip(chances, labels, strict=True)]
    names = [f"p({as_text(label)})" for label in labels]
    return {"prediction": sql.case(likeliest, None), **dict(zip(names, chances, strict=True))}


def _sums(record: Record, sql: Query, recipes: "_Recipes") -> list[Any]:
    """The scores, as running totals, so that few terms are columns at any one time."""
    constant, terms = summands(record)
    totals = [cast(value, "DOUBLE") for value in constant]
    values: list[Any] = []
    weights: list[np.ndarray] = []

    def add() -> None:
        for k, column in enumerate(np.array(weights, float).T):
            if column.any():
                totals[k] = sql.keep(sql.sum([totals[k], sql.dot(values, column)]))
        values.clear()
        weights.clear()

    for feature, block in terms:
        for value, row in zip(recipes.columns(feature), block, strict=True):
            if row.any():
                values.append(sql.keep(value))
                weights.append(row)
            if len(values) == _SUMMED_AT_ONCE:
                add()
    add()
    return list(map(sql.keep, totals))


class _Recipes:
    """The expressions of Features. A column of a block is kept only once something reads it."""

    def __init__(self, record: Record, sql: Query) -> None:
        assert record.schema
        self._schema, self._sql = record.schema, sql
        self._cells = Cells(sql, record.config["data"].get("missing") or ())
        self._known: dict[Feature, list[Any]] = {}
        self._kept: dict[Feature, Any] = {}

    def columns(self, feature: Feature) -> list[Any]:
        if feature not in self._known:
            self._known[feature] = list(self._made(feature))
        return self._known[feature]

    def offsets(self) -> list[Any]:
        """What a row adds to its own score. An exposure that is not above 0 gives NULL."""
        sql, roles, found = self._sql, self._schema.roles, []
        if "exposure" in roles:
            exposure = self._input(Column(name=roles["exposure"]).of())
            found.append(sql.case([(exposure > 0.0, sql.call("LN", exposure))], None))
        if "offset" in roles:
            found.append(self._input(Column(name=roles["offset"]).of()))
        return found

    def strata(self) -> Callable[[str], Any] | None:
        """What gives the condition that a row is in a named stratum, if there are strata."""
        if (name := self._schema.roles.get("strata")) is None:
            return None
        cell, kind = self._input(Column(name=name).of()), self._schema.kinds[name]
        if kind == "date":
            return lambda level: cell.eq(np.datetime64(level, "s").astype(float).item())
        return lambda level: cell.eq(float(level) if kind == "number" else level)

    def _made(self, feature: Feature) -> Iterator[Any]:
        transform, sql = feature.transform, self._sql
        if isinstance(transform, Column):
            yield self._column(transform)
        elif isinstance(transform, Pick):
            yield from (self.columns(feature.inputs[0])[at] for at in transform.columns)
        elif isinstance(transform, Stack):
            yield from sql.columns(*map(self.columns, feature.inputs))
        else:
            who = f"the transform {transform.kind!r} in {quote(feature.name)}"
            inputs = list(map(self._input, feature.inputs))
            made = _ask(who, sql, lambda: transform.to_sql(sql, *inputs))
            if len(made) != feature.width:
                raise PluginError(f"{who} gave SQL for {len(made)} of {feature.width} columns")
            yield from made

    def _input(self, feature: Feature) -> Any:
        if feature not in self._kept:
            kept = list(map(self._sql.keep, self.columns(feature)))
            self._kept[feature] = kept if feature.width > 1 else kept[0]
        return self._kept[feature]

    def _column(self, column: Column) -> Any:
        name, kind = column.name, self._schema.kinds.get(column.name)
        if kind is None or column.width > 1:
            raise AuctionError(
                f"the model reads {quote(name)}, which is no single column of a table"
            )
        if kind == "text":
            levels = dict.fromkeys(self._schema.levels.get(name, ()))
            return self._cells.text(name, levels, any_case=self._schema.readings is not None)
        reading = (self._schema.readings or {}).get(name)
        if kind == "date":
            zone = reading.zone if reading else None
            return self._cells.date(name, zone, fractions=self._schema.readings is not None)
        if reading and reading.unit:
            return self._cells.span(name, reading.unit)
        return self._cells.number(name)


def _ask(who: str, sql: Query, hook: Callable[[], Any]) -> list[Any]:
    try:
        return list(map(node, sql.columns(hook())))
    except NotImplementedError:
        raise AuctionError(f"{who} has no SQL, so the model cannot be exported") from None
    except (AuctionError, MemoryError):
        raise
    except Exception as error:
        raise PluginError(f"{who} failed to give its SQL: {plugin_fault(error)}") from error
