"""A model compiled for single rows, on which a call of numpy costs more than its arithmetic.

A row's values are plain Python: a float or a string for a column, and a vector for a block. A
built-in Transform has its arithmetic for these in `_on_one_row`, which gives a function of one
column, or of the tuple of several. Any other Transform gets arrays of one row.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import inf
from operator import itemgetter, mul
from typing import Any

import numpy as np

from auction_core._api.feature import Column, Feature, Pick, Product, Shift, columns_used, in_order
from auction_core._arrays import dense
from auction_core._formats.tables.grid import object_array
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator, applied, sources
from auction_core._recipes.linear import Combine, by_block
from auction_core._recipes.table import Table

Step = Callable[[Any], Any]

_MOST_TABULATED = 2_000_000  # cells


def suits(record: Record) -> bool:
    """Whether the model's recipes read single columns of the schema, and a row at a time."""
    assert record.schema
    return record.intercept.dtype == float and all(
        step.width == 1 and step.transform.name in record.schema.kinds
        if isinstance(step.transform, Column)
        else step.inputs and not isinstance(step.transform, Shift)
        for step in in_order(record.features)
    )


class RowProgram:
    """A list of steps, each of which appends a value. Nothing changes once it is made."""

    def __init__(self, record: Record, names: Sequence[str]) -> None:
        assert record.schema
        self._levels = record.schema.levels
        self._places = {Column(name=name).of(): at for at, name in enumerate(names)}
        self._steps: list[tuple[Step, Step]] = []
        self._intercept, self._clip = record.intercept.tolist(), record.clip
        terms = self._by_factor(by_block(record.weighted, record.intercept.dtype))
        singles = [term for term in terms if term.width == 1]
        blocks = [term for term in terms if term.width > 1]
        self._singles, self._blocks = (list(map(self._place, own)) for own in (singles, blocks))
        self._weights = np.vstack([*(terms[term] for term in singles + blocks), record.intercept])
        self._plain_weights = self._weights[:-1, 0].tolist()

    def scores(self, cells: Sequence[Any]) -> list[float]:
        """The linear predictor of a row, within the model's bounds.

        Raises ArithmeticError or ValueError where arrays would hold what is not finite.
        """
        values = list(cells)
        append, value_at = values.append, values.__getitem__
        for step, read in self._steps:
            append(step(read(values)))
        singles = map(value_at, self._singles)
        if self._blocks or len(self._intercept) > 1:
            row = np.concatenate([list(singles), *map(value_at, self._blocks), [1.0]])
            sums = row.dot(self._weights).tolist()
        else:
            sums = [sum(map(mul, singles, self._plain_weights), self._intercept[0])]
        if not -inf < sum(sums) < inf:
            raise ArithmeticError("a term is not finite")
        if clip := self._clip:
            return [min(max(score, clip.low), clip.high) for score in sums]
        return sums

    def _by_factor(self, terms: Mapping[Feature, np.ndarray]) -> dict[Feature, np.ndarray]:
        """The terms, with all those of one factor as one."""
        width = len(self._intercept)
        groups: dict[Feature, list[Feature]] = {}
        joined = {}
        for term, weights in terms.items():
            if factor := self._factor_of(term):
                groups.setdefault(factor, []).append(term)
            else:
                joined[term] = weights
        for own in groups.values():
            total = Combine(weights=tuple(map(terms.get, own)), intercept=np.zeros(width))
            joined[total.of(*own)] = np.eye(width)
        return joined

    def _factor_of(self, feature: Feature) -> Feature | None:
        """The column of known levels that a Feature is a function of, if there is one."""
        source, *others = sources(feature)
        column = source.transform
        known = isinstance(column, Column) and column.name in self._levels
        return source if known and not others else None

    def _place(self, feature: Feature) -> int:
        """Where the Feature is among the values, once the steps that it needs have been added."""
        if feature not in self._places:
            factor = self._factor_of(feature)
            levels = self._levels[factor.name] if factor else ()
            if factor and len(levels) * feature.width <= _MOST_TABULATED:
                step, inputs = _ByLevel(feature, [*levels, None]).__getitem__, (factor,)
            else:
                step, inputs = _step_for(feature), feature.inputs  # type: ignore[assignment]
            read = itemgetter(*map(self._place, inputs))
            self._steps.append((step, read))
            self._places[feature] = len(self._places)
        return self._places[feature]


class _ByLevel(dict[str | None, Any]):
    """A function of one factor, worked out beforehand for the levels that training had."""

    def __init__(self, feature: Feature, levels: Sequence[str | None]) -> None:
        self._feature = feature
        try:
            super().__init__(zip(levels, self._on(levels), strict=True))
        except Exception:  # A plugin may fail on a level that no row will ever bring.
            self.clear()

    def __missing__(self, level: str | None) -> Any:
        return self._on([level])[0]

    def _on(self, levels: Sequence[str | None]) -> list[Any]:
        (name,) = columns_used([self._feature])
        return _plain(Evaluator(Table({name: object_array(levels)})).rows(self._feature))


def _step_for(feature: Feature) -> Step:
    """A subclass with an `apply` of its own does not inherit the arithmetic for one row."""
    transform = feature.transform
    owner = next(c for c in type(transform).__mro__ if {"apply", "_on_one_row"} & {*vars(c)})
    single = isinstance(transform, Pick | Product) or all(f.width == 1 for f in feature.inputs)
    own = single and "_on_one_row" in vars(owner) and transform._on_one_row(feature.inputs)
    return own or partial(_through_arrays, feature)


def _through_arrays(feature: Feature, given: Any) -> Any:
    inputs = given if len(feature.inputs) > 1 else [given]
    return _plain(applied(feature, list(map(_as_row, inputs)), 1))[0]


def _as_row(value: Any) -> np.ndarray:
    return object_array([value]) if isinstance(value, str | list | None) else np.array([value])


def _plain(values: Any) -> list[Any]:
    """The value of each row."""
    values = dense(values)
    if values.ndim == 1 and values.dtype.kind not in "mM":
        return values.tolist()
    return list(values.astype(float) if values.dtype.kind == "f" else values)
