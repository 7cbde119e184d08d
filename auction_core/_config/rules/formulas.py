"""Turns an SQL expression, as sqlglot parses it, into the steps of a Formula."""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache, reduce
from typing import Any, ClassVar, NamedTuple

import numpy as np
import sqlglot
from sqlglot import exp
from sqlglot.dialects.duckdb import DuckDB

from auction_core._api.errors import ConfigError, DataError
from auction_core._api.view import unknown
from auction_core._config.rules import functions
from auction_core._config.rules.functions import DATE, NUMBER, TEXT, TYPES
from auction_core._formats.problems import quote
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.learnt import TRUTHS, respellings
from auction_core._recipes.formulas import CONSTANT, INPUT, Step

_DAYS_IN_A_MONTH = 365.25 / 12
_COMPARISONS = {
    exp.EQ: "=",
    exp.NEQ: "<>",
    exp.LT: "<",
    exp.LTE: "<=",
    exp.GT: ">",
    exp.GTE: ">=",
}
_OPERATORS = _COMPARISONS | {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.IntDiv: "//",
    exp.Mod: "%",
    exp.Pow: "power",
    exp.DPipe: "||",
    exp.And: "and",
    exp.Or: "or",
    exp.Is: "is",
    exp.NullSafeEQ: "is",
}
_ORDERS = (exp.LT, exp.LTE, exp.GT, exp.GTE)
_QUOTING = "a column whose name has spaces or signs goes in double quotes"


class _Formulas(DuckDB):
    """Any engine's quotes around a name, and every call left as a name with its arguments."""

    class Tokenizer(DuckDB.Tokenizer):
        IDENTIFIERS: ClassVar = ['"', "`", ("[", "]")]

    class Parser(DuckDB.Parser):
        FUNCTIONS: ClassVar[dict[str, Any]] = {}
        FUNCTION_PARSERS: ClassVar = {
            name: DuckDB.Parser.FUNCTION_PARSERS[name] for name in ("CAST", "TRY_CAST", "EXTRACT")
        }
        NO_PAREN_FUNCTION_PARSERS: ClassVar = {
            "CASE": DuckDB.Parser.NO_PAREN_FUNCTION_PARSERS["CASE"]
        }


@cache
def parsed(text: str) -> Any:
    """The expression's tree, which is to be read and never changed."""
    try:
        tree = sqlglot.parse_one(text, dialect=_Formulas)
    except sqlglot.errors.ParseError as error:
        place = error.errors[0] if error.errors else {}
        near = f" at {quote(place['highlight'])}" if place.get("highlight") else ""
        cause = str(place.get("description") or "it is empty").partition(" but got ")[0]
        cause = "something is missing" if "keyword" in cause else cause[0].lower() + cause[1:]
        raise ConfigError(f"{quote(text)} is not an SQL expression{near}: {cause}") from None
    except sqlglot.errors.SqlglotError:
        raise ConfigError(f"{quote(text)} has a quote or a bracket that is not closed") from None
    except RecursionError:
        raise ConfigError("the formula is nested too deeply") from None
    if isinstance(tree, exp.Alias):
        raise ConfigError(f"an operator is missing before {quote(tree.alias)}; {_QUOTING}")
    if any(part.comments for part in tree.walk()):
        raise ConfigError("-- and /* begin a comment in SQL, which would hide part of the formula")
    for call in tree.find_all(exp.Anonymous):
        if (name := _name_of(call.name)) not in _public_names():
            raise ConfigError(unknown("function", name, _public_names()))
    return tree


class _Value(NamedTuple):
    step: int
    type: str | None
    """None for NULL, which suits any type."""
    shown: str
    levels: Collection[str] = ()
    """Its training values, if it is a column of text."""


class Input(NamedTuple):
    name: str
    type: str
    levels: Collection[str] = ()


class Compiled(NamedTuple):
    steps: tuple[Step, ...]
    columns: tuple[str, ...]
    type: str | None


def compiled(text: str, column: Callable[[str], Input], earlier: Mapping[str, str]) -> Compiled:
    """`column` gives the column that a word stands for, or a DataError.
    `earlier` holds the formulas of the rules above, which this one may use by name."""
    compiler = _Compiler(column, earlier)
    try:
        result = compiler.value(parsed(text), {})
    except RecursionError:
        raise ConfigError("the formula is nested too deeply") from None
    if not compiler.columns:
        raise ConfigError("the formula reads no column; text goes in single quotes, and names bare")
    # The result may be a step that was met before, and those after it are then not needed.
    return Compiled(tuple(compiler.steps)[: result.step + 1], tuple(compiler.columns), result.type)


class _Compiler:
    def __init__(self, column: Callable[[str], Input], earlier: Mapping[str, str]) -> None:
        self._find = column
        self._earlier = {name.casefold(): text for name, text in earlier.items()} | dict(earlier)
        self.steps: dict[Step, int] = {}
        self.columns: dict[str, int] = {}

    def value(self, node: Any, scope: Mapping[str, _Value]) -> _Value:
        """`scope` holds the arguments, if `node` is part of a function's definition."""
        found = self._value(node, scope)
        return found if scope else found._replace(shown=node.sql(_Formulas))

    def _value(self, node: Any, scope: Mapping[str, _Value]) -> _Value:
        def call(name: str, *nodes: Any) -> _Value:
            return self._call(name, *(self.value(item, scope) for item in nodes))

        match node:
            case exp.Paren():
                return self.value(node.this, scope)
            case exp.Literal():
                return self._constant(node.this if node.is_string else float(node.this))
            case exp.Boolean():
                return self._constant(float(node.this))
            case exp.Null():
                return self._constant(None)
            case exp.Column():
                return scope[node.name] if scope else self._column(node)
            case exp.Neg():
                return call("-", exp.convert(0), node.this)
            case exp.Pow(this=exp.Neg()):  # -x^2 is meant as in mathematics.
                power = call("power", node.this.this, node.expression)
                return self._call("-", self._constant(0.0), power)
            case exp.Not():
                return call("not", node.this)
            case exp.Anonymous():
                return self._function(_name_of(node.name), node.expressions, scope)
            case exp.Extract():
                return self._function("date_part", [node.this, node.expression], scope)
            case exp.DayOfWeek() | exp.DayOfWeekIso():  # as EXTRACT is parsed for these
                return call("dayofweek" if isinstance(node, exp.DayOfWeek) else "isodow", node.this)
            case exp.Cast():
                return self._cast(self.value(node.this, scope), node.to)
            case exp.Case():
                return self._case(node, scope)
            case exp.Interval():
                count, unit = self.value(node.this, scope), _unit_of(node.unit)
                days = functions.DAYS_IN.get(unit) or functions.MONTHS_IN[unit] * _DAYS_IN_A_MONTH
                return self._call("*", count, self._constant(days))
            case exp.Add() | exp.Sub() if months := _months_of(node.expression):
                count = call("*", node.expression.this, exp.convert(months))
                sign = self._constant(1.0 if isinstance(node, exp.Add) else -1.0)
                date = self.value(node.this, scope)
                return self._call("add_months", date, self._call("*", sign, count))
            case exp.Predicate() | exp.BitwiseAnd() | exp.BitwiseOr() if found := self._condition(
                node, scope
            ):
                return self._call("not", found) if node.args.get("negate") else found
            case exp.Binary() if type(node) in _OPERATORS:
                return call(_OPERATORS[type(node)], node.this, node.expression)
        raise ConfigError(_why_not(node))

    def _condition(self, node: Any, scope: Mapping[str, _Value]) -> _Value | None:
        def call(name: str, *nodes: Any) -> _Value:
            return self._call(name, *(self.value(item, scope) for item in nodes))

        left, right = node.this, node.expression
        match node:
            case exp.Between():
                ends = call(">=", left, node.args["low"]), call("<=", left, node.args["high"])
                return self._call("and", *ends)
            case exp.In() if node.expressions:
                # Counting the matches makes a shorter query than a chain of ORs does, but one
                # missing item would make the count missing.
                known = all(isinstance(item, exp.Literal) for item in node.expressions)
                matches = [call("=", left, item) for item in node.expressions]
                while len(matches) > 1:
                    matches = [*matches[2:], self._call("+" if known else "or", *matches[:2])]
                return self._call("<", self._constant(0.0), matches[0])
            case exp.Like() if right.is_string:
                return call("like", left, right)
            case exp.ILike() if right.is_string:
                return self._call("like", call("lower", left), self._constant(right.name.lower()))
            case exp.NullSafeNEQ():
                return self._call("not", call("is", left, right))
            case exp.Is() if isinstance(right, exp.Null):
                return call("isnull", left)
            case exp.Is():
                return call("is", left, right)
            case exp.BitwiseAnd() | exp.BitwiseOr():
                bracketed = all(
                    isinstance(x, exp.Paren | exp.BitwiseAnd | type(node)) for x in (left, right)
                )
                name = "and" if isinstance(node, exp.BitwiseAnd) else "or"
                return call(name, left, right) if bracketed else None
            case _ if isinstance(node, _ORDERS) and isinstance(left, _ORDERS):  # 18 <= age < 65
                second = call(_COMPARISONS[type(node)], left.expression, right)
                return self._call("and", self.value(left, scope), second)
            case exp.EQ() | exp.NEQ() if isinstance(right, exp.Null):
                raise ConfigError("nothing equals NULL; write IS NULL or IS NOT NULL")
        return None

    def _case(self, node: Any, scope: Mapping[str, _Value]) -> _Value:
        result = self.value(node.args.get("default") or exp.Null(), scope)
        for branch in reversed(node.args["ifs"]):
            test = self.value(branch.this, scope)
            test = self._call("=", self.value(node.this, scope), test) if node.this else test
            result = self._call("if", test, self.value(branch.args["true"], scope), result)
        return result

    def _cast(self, value: _Value, to: Any) -> _Value:
        types = exp.DataType
        if to.is_type(*types.TEXT_TYPES):
            return self._call("text", value)
        if to.is_type(*types.TEMPORAL_TYPES):
            return self._call("date" if to.is_type("date") else "timestamp", value)
        if to.is_type(*types.INTEGER_TYPES):
            return self._call("round", value)
        return self._call("<>" if to.is_type("boolean") else "+", value, self._constant(0.0))

    def _function(self, name: str, nodes: Sequence[Any], scope: Mapping[str, _Value]) -> _Value:
        if name in functions.OF_A_UNIT and len(nodes) == 2 + (name == "datediff"):
            dates = [self.value(node, scope) for node in nodes[1:]]
            if name == "date_part":
                return self._call(_name_of(nodes[0].name).removesuffix("s"), *dates)
            unit = _unit_of(nodes[0])
            counts = [self._call(f"_{unit}s", date) for date in dates]
            if name == "date_trunc":
                return self._call(f"_{unit}_start", *counts)
            return self._call("-", *reversed(counts))
        values = [self.value(node, scope) for node in nodes]
        if name in functions.VARIADIC and len(values) > 2:
            return reduce(lambda first, then: self._call(name, first, then), values)
        return self._call(name, *values)

    def _call(self, name: str, *values: _Value) -> _Value:
        for letters, meaning in _signatures().get(name, ()):
            if len(letters) == len(values) and (given := self._suited(letters, values)) is not None:
                if isinstance(meaning, str):
                    return self._value(_definition(meaning), {"": _NOTHING, **given})
                operation, result = meaning
                if name == "=":
                    a, b = given.values()
                    given = {"a": self._respelt(a, b.levels), "b": self._respelt(b, a.levels)}
                steps = tuple(value.step for value in given.values())
                step = self._step(Step(operation=operation, of=steps)) if operation else steps[0]
                return _Value(step, result or given["a"].type or given["b"].type, name)
        raise ConfigError(_mismatch(name, values))

    def _suited(self, letters: str, values: Sequence[_Value]) -> dict[str, _Value] | None:
        """The arguments by name, if they are of these types or are constants that can be."""
        free = [value for letter, value in zip(letters, values, strict=True) if not TYPES[letter]]
        free.sort(key=lambda value: (self._literal(value) is not None, value.type != DATE))
        shared = next((value.type for value in free if value.type), None)
        given = {
            letter: self._as(TYPES[letter] or shared, value)
            for letter, value in zip(letters, values, strict=True)
        }
        suited = {letter: value for letter, value in given.items() if value}
        return suited if len(suited) == len(given) else None

    def _as(self, wanted: str | None, value: _Value) -> _Value | None:
        if value.type in (wanted, None):
            return value._replace(type=wanted)
        if wanted == NUMBER and (truth := self._truth(value)):
            return truth
        literal = self._literal(value)
        try:
            if wanted == TEXT and value.type == NUMBER and literal is not None:
                return self._constant(as_text(literal))
            if wanted == NUMBER and isinstance(literal, str):
                return self._constant(float({"true": 1, "false": 0}.get(literal.lower(), literal)))
            if wanted == DATE and isinstance(literal, str) and literal[4:5] == "-":
                seconds = np.datetime64(literal, "s").astype(float).item()
                return self._constant(seconds)._replace(type=DATE)
        except ValueError:
            pass
        return None

    def _truth(self, value: _Value) -> _Value | None:
        """A column of yes and no, or of true and false, as a condition."""
        truths = {level: TRUTHS.get(level.lower()) for level in sorted(value.levels)}
        if set(truths.values()) != {True, False}:
            return None
        tests = (self._call("=", value, self._constant(x)) for x, true in truths.items() if true)
        return reduce(lambda first, then: self._call("or", first, then), tests)

    def _respelt(self, value: _Value, levels: Collection[str]) -> _Value:
        """A constant as the level that it stands for, as TRUE does for True and 501 for 00501."""
        if not (levels and isinstance(literal := self._literal(value), str)):
            return value
        return self._constant(respellings([literal], levels).get(literal, literal))

    def _literal(self, value: _Value) -> float | str | None:
        step = list(self.steps)[value.step]
        return step.value if step.operation == CONSTANT else None

    def _column(self, node: Any) -> _Value:
        word = ".".join(part.name for part in node.parts)
        try:
            name, kind, levels = self._find(word)
        except DataError as error:
            if text := self._earlier.get(word) or self._earlier.get(word.casefold()):
                return self.value(parsed(text), {})
            hint = "; text goes in single quotes" * _may_be_text(node)
            raise ConfigError(f"{error}{hint}") from None
        at = self.columns.setdefault(name, len(self.columns))
        return _Value(self._step(Step(operation=INPUT, value=float(at))), kind, name, levels)

    def _constant(self, value: float | str | None) -> _Value:
        kind = None if value is None else TEXT if isinstance(value, str) else NUMBER
        return _Value(self._step(Step(operation=CONSTANT, value=value)), kind, repr(value))

    def _step(self, step: Step) -> int:
        return self.steps.setdefault(step, len(self.steps))


_NOTHING = _Value(0, None, "")
"""Keeps the scope of a function that has no parameters from being empty."""


@cache
def _definition(text: str) -> Any:
    return sqlglot.parse_one(text, dialect=_Formulas)


@cache
def _signatures() -> dict[str, list[tuple[str, Any]]]:
    """For each name, the letters of each definition's parameters, and the definition."""
    found = defaultdict(list)
    for signature, meaning in {**functions.PRIMITIVES, **functions.DEFINITIONS}.items():
        name, _, parameters = signature.partition("(")
        found[name].append(("".join(filter(str.isalpha, parameters)), meaning))
    return dict(found)


def _public_names() -> list[str]:
    names = [*_signatures(), *functions.OF_A_UNIT]
    return sorted({name for name in names if name[0].isalpha() or name == "%"})


def _name_of(written: str) -> str:
    return functions.SYNONYMS.get(written.lower(), written.lower())


def _unit_of(node: Any) -> str:
    units, name = [*functions.DAYS_IN, *functions.MONTHS_IN], node.name.lower() if node else ""
    if (unit := name.removesuffix("s")) not in units:
        raise ConfigError(unknown("unit of time", name, units))
    return unit


def _months_of(node: Any) -> int:
    """The months in an interval's unit. 0 if it is a shorter unit, or `node` is no interval."""
    return functions.MONTHS_IN.get(_unit_of(node.unit), 0) if isinstance(node, exp.Interval) else 0


def _may_be_text(column: Any) -> bool:
    return isinstance(column.parent, exp.EQ | exp.NEQ | exp.In) and column.arg_key != "this"


def _mismatch(name: str, values: Sequence[_Value]) -> str:
    if name in ("greatest", "least") and len(values) == 1:
        return "a formula sees one row at a time, so it has no maximum or minimum of a column"
    if name not in _signatures():
        return unknown("part of a date or function", name, _public_names())
    given = " and ".join(f"{value.shown} ({value.type or 'NULL'})" for value in values)
    forms = [[TYPES[letter] or "any one type" for letter in own] for own, _ in _signatures()[name]]
    takes = " or ".join(f"({', '.join(form)})" for form in forms)
    types = {value.type for value in values}
    dated = DATE in types and (TEXT in types or name in _COMPARISONS.values())
    hint = "; write a date as '2024-01-31'" * dated
    return f"{name.strip('_').upper()} cannot take {given or 'nothing'}: it takes {takes}{hint}"


def _why_not(node: Any) -> str:
    shown = quote(node.sql(_Formulas))
    match node:
        case exp.BitwiseAnd() | exp.BitwiseOr() | exp.BitwiseNot():
            return f"write AND, OR and NOT in place of &, | and ~, in {shown}"
        case exp.CurrentDate() | exp.CurrentTimestamp():
            return f"{shown} would change the model from day to day; write a date, as '2024-01-31'"
        case exp.RegexpLike():
            return "a formula has no regular expressions; write a rule with `pattern` and `column`"
        case exp.Window() | exp.Query():
            return f"a formula is one expression in the columns of one row, and {shown} is not"
        case exp.In():
            return "IN takes a list in round brackets, as in region IN ('north', 'east')"
        case exp.Dot():
            return f"a formula is SQL, so write its functions with no prefix, not as {shown}"
    return f"a formula cannot have {shown}"
