"""What a Transform or a Family builds its SQL with."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from auction_core._lazy import LazyModule

exp: Any = LazyModule("sqlglot.expressions")
_LONGEST_SUM = 8  # A chain of sums is a tree, and SQLite limits the depth of all layers together.
_WIDEST_EXPONENT = 300.0  # PostgreSQL raises an error on underflow as well as on overflow.


class Sql(ABC):
    """Arithmetic that gives the same doubles in every dialect.

    A value is a sqlglot expression, so `+ - * /`, `<`, `.eq()` and `.is_(None)` work on it. Any
    argument may be a plain number, string or None instead. NULL is the only missing value, and a
    date is its seconds since 1970.
    """

    dialect: str
    """One of duckdb, sqlite and postgres."""

    @abstractmethod
    def keep(self, x: Any) -> Any:
        """A column that holds `x`, so that it is worked out once however often it is used."""

    def columns(self, *inputs: Any) -> list[Any]:
        """The inputs side by side, whether each is a single value or a block."""
        return [x for item in inputs for x in (item if isinstance(item, list) else [item])]

    def call(self, function: str, *arguments: Any) -> Any:
        """A function of the engine's own, such as SIN."""
        return exp.Anonymous(this=function, expressions=list(map(node, arguments)))

    def case(self, branches: Iterable[tuple[Any, Any]], otherwise: Any) -> Any:
        """The value that goes with the first condition that holds."""
        ifs = [exp.If(this=condition, true=node(value)) for condition, value in branches]
        if isinstance(otherwise, float) and self.dialect == "postgres":
            otherwise = cast(otherwise, "DOUBLE")  # Its literals are decimals, which are slow.
        return exp.Case(ifs=ifs, default=node(otherwise)) if ifs else node(otherwise)

    def indicator(self, condition: Any) -> Any:
        """1 where the condition holds, and 0 where it fails or is NULL."""
        return self.case([(condition, 1.0)], 0.0)

    def fill(self, x: Any, value: Any) -> Any:
        """`value` where `x` is missing."""
        return self.call("COALESCE", x, value)

    def clip(self, x: Any, low: float = -np.inf, high: float = np.inf) -> Any:
        """As numpy's: what is missing stays so."""
        x = self.keep(x)
        ends = [(x < node(low), low)] if low > -np.inf else []
        return self.case(ends + ([(x > node(high), high)] if high < np.inf else []), x)

    def exp(self, x: Any) -> Any:
        """e to the power of `x`, which is first held within 300 of zero."""
        return self.call("EXP", self.clip(x, -_WIDEST_EXPONENT, _WIDEST_EXPONENT))

    def expit(self, x: Any) -> Any:
        """The probability that has the log odds `x`."""
        return 1.0 / (self.exp(-node(x)) + 1.0)

    def softmax(self, scores: Sequence[Any]) -> list[Any]:
        """The probabilities that have these scores."""
        top = self.keep(self.greatest(scores))
        odds = [self.keep(self.exp(score - top)) for score in scores]
        total = self.keep(self.sum(odds))
        return [each / total for each in odds]

    def greatest(self, values: Sequence[Any]) -> Any:
        """The largest of values that are not missing."""
        name = "MAX" if self.dialect == "sqlite" else "GREATEST"
        while len(values) > 1:  # SQLite limits the arguments of a function.
            values = [self.call(name, *some) if some[1:] else some[0] for some in _groups(values)]
        return values[0]

    def sum(self, values: Iterable[Any]) -> Any:
        """The sum of any number of values."""
        items = list(map(node, values)) or [node(0.0)]
        while len(items) > _LONGEST_SUM:
            items = [exp.Paren(this=self.sum(some)) for some in _groups(items)]
        total = items[0]
        for item in items[1:]:
            total = exp.Add(this=total, expression=item)
        return total

    def dot(self, values: Sequence[Any], weights: Iterable[float]) -> Any:
        """The sum of each value times its weight."""
        pairs = zip(values, weights, strict=True)
        return self.sum(exp.Mul(this=node(w), expression=self.keep(x)) for x, w in pairs if w)

    def interp(self, x: Any, points: Any, heights: Any) -> Any:
        """As numpy's: straight lines between the points, and flat beyond the first and the last."""
        x, ys = self.keep(x), np.asarray(heights, float)
        level = np.diff(ys, prepend=ys[0], append=ys[-1]) == 0
        bends = np.flatnonzero(~(level[:-1] & level[1:])).tolist() or [0]
        corners = [(float(points[at]), float(ys[at])) for at in bends]
        branches = [(x < corners[0][0], corners[0][1])]
        for (x0, y0), (x1, y1) in pairwise(corners):
            branches.append((x < x1, (x - x0) * ((y1 - y0) / (x1 - x0)) + y0))
        return self.case([*branches, (x >= corners[-1][0], corners[-1][1])], None)

    def take(self, values: Iterable[float], index: Any) -> Any:
        """The number at a position in `values`, counted from 0."""
        texts, at = [repr(float(value)) for value in values], cast(index, "INT")
        if self.dialect == "sqlite":  # It has no arrays, so the numbers are cut from one string.
            width = max(map(len, texts)) + 1
            line = "".join(text.ljust(width) for text in texts)
            return cast(self.call("SUBSTR", line, at * width + 1, width), "DOUBLE")
        if self.dialect == "duckdb":
            return self.call("LIST_EXTRACT", cast(f"[{','.join(texts)}]", "DOUBLE[]"), at + 1)
        array = exp.Paren(this=cast(f"{{{','.join(texts)}}}", "DOUBLE[]"))
        return exp.Bracket(this=array, expressions=[at + 1], offset=1)


def node(value: Any) -> Any:
    """An expression as it is, and a plain value as a literal."""
    if isinstance(value, exp.Expression):
        return value
    return exp.convert(value.item() if isinstance(value, np.generic) else value)


def cast(value: Any, to: str) -> Any:
    return exp.Cast(this=node(value), to=exp.DataType.build(to))


def _groups(items: Sequence[Any]) -> list[Sequence[Any]]:
    return [items[at : at + _LONGEST_SUM] for at in range(0, len(items), _LONGEST_SUM)]
