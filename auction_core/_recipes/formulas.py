"""A rule's formula as data: a list of steps, each one of a few operations.

Every operation is defined once for arrays and once for SQL, with the same result. A truth is 1 or
0, a date is its seconds since 1970, and what has no answer, as x / 0 has none, is missing.
"""

import operator
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from auction_core._api.feature import Feature, Transform
from auction_core._api.sql import Sql, cast, exp, node

INPUT, CONSTANT = "input", "constant"
_WIDEST_EXPONENT = 300.0  # as in Sql.exp
_GLOB = str.maketrans({"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"})


class Step(BaseModel):
    """An operation on the results of earlier steps, or the input or the constant `value`."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    operation: str
    of: tuple[int, ...] = ()
    value: float | str | None = None


class Formula(Transform):
    """The result of the last step, held between `low` and `high`, with `fill` where it is missing.

    With `levels` the result is text, and each level has an indicator.
    """

    kind = "formula.v1"
    rowwise = True
    name: str
    steps: tuple[Step, ...]
    fill: float = 0.0
    low: float = -np.inf
    high: float = np.inf
    levels: tuple[str, ...] = ()

    def result(self, *columns: np.ndarray) -> np.ndarray:
        """What the last step gives, with its gaps."""
        found: list[np.ndarray] = []
        for step in self.steps:
            if step.operation == INPUT:
                found.append(_as_operand(columns[int(step.value or 0)]))
            elif step.operation == CONSTANT:
                dtype = object if isinstance(step.value, str) else float
                found.append(np.full(len(columns[0]), step.value, dtype))
            else:
                with np.errstate(all="ignore"):
                    found.append(OPERATIONS[step.operation].apply(*(found[at] for at in step.of)))
        return found[-1]

    def apply(self, *columns: np.ndarray) -> np.ndarray:
        x = self.result(*columns)
        if self.levels:
            return (x[:, None] == np.array(self.levels, object)).astype(float)
        return np.where(np.isnan(x), self.fill, x.clip(self.low, self.high))

    def to_sql(self, sql: Sql, *columns: Any) -> Any:
        found: list[Any] = []
        for step in self.steps:
            if step.operation == INPUT:
                found.append(columns[int(step.value or 0)])
            elif step.operation == CONSTANT:
                number = isinstance(step.value, float)
                found.append(cast(step.value, "DOUBLE") if number else node(step.value))
            else:
                operands = (found[at].copy() for at in step.of)
                found.append(sql.keep(OPERATIONS[step.operation].to_sql(sql, *operands)))
        if self.levels:
            return [sql.indicator(found[-1].eq(level)) for level in self.levels]
        return sql.fill(sql.clip(found[-1], self.low, self.high), self.fill)

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.levels) or 1

    def describe(self, inputs: Sequence[Feature]) -> str:
        return self.name

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str:
        return f"[{self.name} = {self.levels[index]}]"

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        return bool(self.steps) and all(
            (step.value or 0) in range(len(inputs))
            if step.operation == INPUT
            else (step.operation == CONSTANT or step.operation in OPERATIONS)
            and all(0 <= earlier < at for earlier in step.of)
            for at, step in enumerate(self.steps)
        )


def is_missing(x: np.ndarray) -> np.ndarray:
    if x.dtype != object:
        return np.isnan(x)
    return np.fromiter((not isinstance(item, str) for item in x), bool, len(x))


def _as_operand(column: np.ndarray) -> np.ndarray:
    if column.dtype.kind == "M":
        return (column - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return column if column.dtype == object else column.astype(float)


def _where_known(function: Callable[..., Any], dtype: type) -> Callable[..., np.ndarray]:
    """`function` of single values, as a function of arrays whose gaps give gaps."""

    def apply(*operands: np.ndarray) -> np.ndarray:
        known = ~np.logical_or.reduce([is_missing(x) for x in operands])
        result: np.ndarray = np.full(len(known), None, dtype)
        result[known] = list(map(function, *(x[known].tolist() for x in operands)))
        return result

    return apply


class Operation(NamedTuple):
    apply: Callable[..., np.ndarray]
    to_sql: Callable[..., Any]


def _arithmetic(function: Callable[[Any, Any], Any]) -> Operation:
    return Operation(function, lambda sql, x, y: function(x, y))


def _called(name: str, function: Callable[..., np.ndarray]) -> Operation:
    return Operation(function, lambda sql, *operands: sql.call(name, *operands))


def _comparison(holds: Callable[[Any, Any], Any], holds_in_sql: Callable[..., Any]) -> Operation:
    def apply(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        if object in (x.dtype, y.dtype):
            return _where_known(holds, float)(x, y)
        return np.where(np.isnan(x) | np.isnan(y), np.nan, holds(x, y))

    def to_sql(sql: Sql, x: Any, y: Any) -> Any:
        return sql.case([(holds_in_sql(x, y), 1.0), (holds_in_sql(x, y).not_(), 0.0)], None)

    return Operation(apply, to_sql)


def _power(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(x) | np.isnan(y) | ((x == 0) & (y < 0)), np.nan, x**y)


def _power_in_sql(sql: Sql, x: Any, y: Any) -> Any:
    undefined = exp.or_(x.eq(0.0).and_(y < 0.0), (x < 0.0).and_(y.neq(sql.call("FLOOR", y.copy()))))
    return sql.case([(undefined, None)], sql.call("POWER", x, y))


def _like_in_sql(sql: Sql, text: Any, pattern: Any) -> Any:
    if sql.dialect == "sqlite":  # Its LIKE ignores letter case.
        holds = exp.Glob(this=text, expression=node(pattern.name.translate(_GLOB)))
    else:
        escaped = node(pattern.name.replace("!", "!!"))
        holds = exp.Escape(this=exp.Like(this=text, expression=escaped), expression=node("!"))
    return sql.case([(text.is_(None), None), (holds, 1.0)], 0.0)


def _substring(text: str, start: float, length: float) -> str:
    return text[int(start) - 1 : int(start) - 1 + int(length)]


OPERATIONS = {
    "add": _arithmetic(operator.add),
    "subtract": _arithmetic(operator.sub),
    "multiply": _arithmetic(operator.mul),
    "divide": Operation(
        lambda x, y: np.where(y == 0, np.nan, x / y),
        lambda sql, x, y: x / sql.call("NULLIF", y, 0.0),
    ),
    "power": Operation(_power, _power_in_sql),
    "ln": Operation(
        lambda x: np.where(x > 0, np.log(x), np.nan),
        lambda sql, x: sql.case([(x > 0.0, sql.call("LN", x))], None),
    ),
    "exp": Operation(
        lambda x: np.exp(x.clip(-_WIDEST_EXPONENT, _WIDEST_EXPONENT)), lambda sql, x: sql.exp(x)
    ),
    "floor": _called("FLOOR", np.floor),
    "sin": _called("SIN", np.sin),
    "cos": _called("COS", np.cos),
    "atan2": _called("ATAN2", np.arctan2),
    "equal": _comparison(operator.eq, lambda x, y: x.eq(y)),
    "less": _comparison(operator.lt, operator.lt),
    "missing": Operation(
        lambda x: is_missing(x).astype(float), lambda sql, x: sql.indicator(x.is_(None))
    ),
    "if": Operation(
        lambda test, x, y: np.asarray(np.where(np.abs(test) > 0, x, y)),
        lambda sql, test, x, y: sql.case([(test.neq(0.0), x)], y),
    ),
    "lower": _called("LOWER", _where_known(str.lower, object)),
    "upper": _called("UPPER", _where_known(str.upper, object)),
    "trim": _called("TRIM", _where_known(lambda text: text.strip(" "), object)),
    "replace": _called(
        "REPLACE",
        _where_known(lambda text, old, new: text.replace(old, new) if old else text, object),
    ),
    "length": Operation(
        _where_known(len, float), lambda sql, text: cast(sql.call("LENGTH", text), "DOUBLE")
    ),
    "position": Operation(
        _where_known(lambda text, part: text.find(part) + 1, float),
        lambda sql, *texts: cast(
            sql.call("INSTR" if sql.dialect == "sqlite" else "STRPOS", *texts), "DOUBLE"
        ),
    ),
    "concatenate": Operation(
        _where_known(operator.add, object), lambda sql, x, y: exp.DPipe(this=x, expression=y)
    ),
    "substring": Operation(
        _where_known(_substring, object),
        lambda sql, text, *span: sql.call("SUBSTR", text, *(cast(x, "INT") for x in span)),
    ),
    "digits": Operation(
        _where_known(lambda x: f"{x + 0:.0f}", object),
        lambda sql, x: cast(cast(x, "BIGINT"), "TEXT"),
    ),
    "like": Operation(
        _where_known(lambda text, pattern: fnmatchcase(text, pattern.translate(_GLOB)), float),
        _like_in_sql,
    ),
}
"""Saved models name these, so none may change. `substring` takes whole numbers, from 1 and 0."""
