"""Lays the steps of a calculation out as layers of one SELECT, within the engines' limits."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sqlglot import Dialect, exp

from auction_core._api.errors import AuctionError
from auction_core._api.sql import Sql, node

_SOURCE, _ORDER = "source", "position"
_BATCH = 400
_MOST_COLUMNS = 1_600  # PostgreSQL allows 1,664, and SQLite 2,000.
# These always hold, but PostgreSQL expects few rows of them, and so does not hand the formulas to
# its JIT compiler, which is slow on a query this large.
_SELDOM_TRUE = [f"SIGN({_ORDER} + {step}) = 1" for step in (1, 2, 3)]


class _Step(NamedTuple):
    text: str
    needs: frozenset[int]


class Query(Sql):
    """Each kept value is a column `v<number>` of the first layer that has all that it needs."""

    def __init__(self, dialect: str) -> None:
        self.dialect = dialect
        self._generator = Dialect.get_or_raise(dialect).generator()
        self._steps: list[_Step] = []
        self._numbers: dict[str, int] = {}

    def source(self, name: str) -> exp.Column:
        """A column of the table. SQLite would take a bare name that it lacks for a string."""
        return exp.column(exp.to_identifier(name, quoted=True), _SOURCE)

    def keep(self, x: Any) -> Any:
        x = node(x)
        if isinstance(x, exp.Column) and not x.table:
            return x
        needs = set()
        for part in x.dfs():
            if type(part) is exp.Column and not part.table:
                needs.add(_number(part))
            elif type(part) is exp.Literal and _is_decimal(part):
                part.set("this", f"{part.this}e0")  # DuckDB would round it to a DECIMAL.
        text = self._generator.generate(x, copy=False)
        if text not in self._numbers:  # So a value is kept once, however often it is asked for.
            self._numbers[text] = len(self._steps)
            self._steps.append(_Step(text, frozenset(needs)))
        return exp.column(f"v{self._numbers[text]}")

    def select(self, outputs: Mapping[str, Any], table: exp.Table) -> str:
        """The statement that gives these columns for each row of the table, in its order."""
        numbers = {name: _number(self.keep(x)) for name, x in outputs.items()}
        layers = self._layers(numbers.values())
        # A layer must not hide the table by taking its name.
        prefix = "part" if table.name.lower().startswith("step") else "step"
        origin = exp.alias_(table, _SOURCE, table=True)
        order: Any = exp.alias_(exp.Window(this=exp.RowNumber()), _ORDER)
        inner = exp.select("*").from_(f"{prefix}{len(layers)}")
        for at, (carried, made) in enumerate(layers, 1):
            columns = [exp.column(f"v{number}") for number in carried]
            columns += [exp.alias_(exp.Var(this=self._steps[n].text), f"v{n}") for n in made]
            layer = exp.Select(expressions=[order, *columns]).from_(origin, copy=False)
            if self.dialect != "duckdb":
                # The others would otherwise paste each column's formula in wherever it is used.
                layer = layer.offset(0, copy=False)
            if self.dialect == "postgres" and at == 2:
                layer = layer.where(*_SELDOM_TRUE, copy=False)
            inner = inner.with_(f"{prefix}{at}", layer, copy=False)
            origin, order = exp.table_(f"{prefix}{at}"), exp.column(_ORDER)
        named = [exp.alias_(exp.column(f"v{n}"), name, quoted=True) for name, n in numbers.items()]
        outer = exp.Select(expressions=named).from_(
            inner.subquery("scored", copy=False), copy=False
        )
        outer.order_by(f"scored.{_ORDER}", dialect=self.dialect, copy=False)
        return _laid_out(outer, self.dialect)

    def _layers(self, outputs: Iterable[int]) -> list[tuple[list[int], list[int]]]:
        """For each layer, the columns that it hands on and those that it makes.

        Steps go in batches, in the order that they were kept, so that a long sum can let go of
        its first terms before it starts on the next.
        """
        wanted = set(outputs)
        needed = set(wanted)
        for number in reversed(range(len(self._steps))):
            needed |= self._steps[number].needs if number in needed else set()
        born: dict[int, int] = {}
        last: dict[int, int] = {}
        floor = 1
        for count, number in enumerate(sorted(needed), 1):
            needs = self._steps[number].needs
            # Only the first layer sees the table, and only steps that need no other may read it.
            born[number] = max(floor, 1 + max(born[need] for need in needs)) if needs else 0
            for need in needs:
                last[need] = max(last.get(need, 0), born[number])
            if count % _BATCH == 0:
                floor = max(born.values())
        depth = max(born.values()) + 1
        last |= dict.fromkeys(wanted, depth)
        layers: list[tuple[list[int], list[int]]] = [([], []) for _ in range(depth)]
        for number, start in born.items():
            for at in range(start, last[number]):
                layers[at][at == start].append(number)
        widest = max(len(carried) + len(made) for carried, made in layers)
        if widest > _MOST_COLUMNS and self.dialect != "duckdb":
            raise AuctionError(
                f"the query needs {widest:,} columns at once, which is too many for "
                f"{self.dialect}; use duckdb, or fit with a lower auction.max_terms"
            )
        return layers


def _laid_out(statement: exp.Select, dialect: str) -> str:
    """With a line for each column. Steps are put in afterwards, as indenting would reach into
    any name or level that has a line break."""
    texts = []
    for step in list(statement.find_all(exp.Var, bfs=False)):
        texts.append(step.name)
        step.set("this", "\0")
    first, *rest = statement.sql(dialect, copy=False, pretty=True).split("\0")
    return first + "".join(text + after for text, after in zip(texts, rest, strict=True))


def _number(column: exp.Column) -> int:
    return int(column.name[1:])


def _is_decimal(literal: exp.Literal) -> bool:
    text = str(literal.this)
    return not literal.is_string and "." in text and "e" not in text.lower()
