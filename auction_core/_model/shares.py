"""Shares each row's score out among the input columns, as Shapley values from a typical row."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, filterfalse

import numpy as np

from auction_core._api.feature import SEQUENCE, Column, Feature, columns_used
from auction_core._arrays import as_block, dense
from auction_core._model.record import Record
from auction_core._model.summands import Weighted, summands
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.linear import fold
from auction_core._recipes.table import Table
from auction_core._recipes.trees import Trees

_EXACT = 6
_ORDERS = 8
_ROUNDING = 1e-14

Game = Callable[[frozenset[str]], np.ndarray]
"""What some terms add to each row, when these columns are its own and the others are typical."""


@dataclass(frozen=True)
class Shares:
    """`baseline` and the columns' shares add up to each row's score."""

    baseline: np.ndarray
    columns: dict[str, np.ndarray]


def shares_of(record: Record, table: Table, contrast: np.ndarray) -> Shares:
    """`contrast` (n, K) says which sum of its scores each row is to have explained."""
    assert record.schema and record.census
    read = columns_used(record.features)
    kinds = [name for name in record.schema.kinds if name in read]
    typical = {n: _repeated(record.census.typical.get(n), table[n]) for n in kinds}

    def game(terms: Sequence[Weighted], names: Sequence[str]) -> Game:
        recipe = fold(terms, np.zeros(contrast.shape[1]), Column(name=SEQUENCE).of())

        def value(own: frozenset[str]) -> np.ndarray:
            mixed = {name: table[name] if name in own else typical[name] for name in names}
            scores = Evaluator(Table(mixed or {"": contrast})).once(recipe)
            return (as_block(scores) * contrast).sum(axis=1)

        return value

    constant, flat = summands(record)
    baseline = contrast @ constant
    columns = {name: np.zeros(table.rows) for name in kinds}
    flat = flat if table.rows else []
    for feature, weights in filter(_is_trees, flat):
        baseline += game([(feature, weights)], kinds)(frozenset())
        found = _of_trees(feature, contrast @ weights.T, (table, Table(typical)), kinds)
        columns = {name: columns[name] + found[:, at] for at, name in enumerate(kinds)}
    for names, terms in _games(list(filterfalse(_is_trees, flat))).items():
        value = game(terms, names)
        baseline += (start := value(frozenset()))
        for name, share in (_exact if len(names) <= _EXACT else _sampled)(value, names, start):
            columns[name] += share
    size = sum(map(np.abs, columns.values()), np.abs(baseline))
    for share in columns.values():
        share[np.abs(share) < _ROUNDING * size] = 0
    return _clipped(record, Shares(baseline, columns))


def _repeated(value: float | str | None, like: np.ndarray) -> np.ndarray:
    if like.dtype.kind == "M":
        return np.full(len(like), None if value is None else int(value), "datetime64[s]")
    return np.full(like.shape, value, like.dtype)


def _is_trees(term: Weighted) -> bool:
    """Whether it is trees, each of whose inputs comes from one column."""
    single = all(len(columns_used([item])) == item.width == 1 for item in term[0].inputs)
    return isinstance(term[0].transform, Trees) and single


def _of_trees(
    feature: Feature, factors: np.ndarray, tables: Sequence[Table], names: list[str]
) -> np.ndarray:
    from auction_core._model.tree_shares import add_shares

    trees = feature.transform
    assert isinstance(trees, Trees)
    inputs = (
        np.column_stack([dense(e.rows(x)) for x in feature.inputs]) for e in map(Evaluator, tables)
    )
    rows = tuple(np.ascontiguousarray(x, float) for x in inputs)
    owners = np.array([names.index(min(columns_used([item]))) for item in feature.inputs])
    shares = np.zeros((len(factors), len(names)))
    add_shares(
        shares, rows, owners, factors, (trees.roots, trees.scores, trees.leaves), trees.splits
    )
    return shares


def _games(terms: Sequence[Weighted]) -> Mapping[tuple[str, ...], list[Weighted]]:
    """The terms by the columns that they read. All that read many columns go together."""
    reads = [columns_used([feature]) for feature, _ in terms]
    many = set[str]().union(*(read for read in reads if len(read) > _EXACT))
    games: dict[tuple[str, ...], list[Weighted]] = {}
    for term, read in zip(terms, reads, strict=True):
        games.setdefault(tuple(sorted(many if len(read) > _EXACT else read)), []).append(term)
    return games


def _exact(
    value: Game, names: Sequence[str], start: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """A set's value counts for each column in it, and against each other column."""
    count = len(names)
    for size in range(1, count + 1):
        for own in map(frozenset, combinations(names, size)):
            gain = (value(own) - start) / math.comb(count, size)
            yield from ((n, gain / size if n in own else -gain / (count - size)) for n in names)


def _sampled(
    value: Game, names: Sequence[str], start: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """Fixed orders, each both ways, which is exact for any sum of functions of two columns."""
    rng = np.random.default_rng(0)
    for _ in range(_ORDERS):
        order = [names[at] for at in rng.permutation(len(names))]
        for way in (order, order[::-1]):
            before = start
            for at, name in enumerate(way, 1):
                after = value(frozenset(way[:at]))
                yield name, (after - before) / (2 * _ORDERS)
                before = after


def _clipped(record: Record, shares: Shares) -> Shares:
    """Where the model's bounds cut a score short, every share is cut in the same proportion."""
    if record.clip is None:
        return shares
    moved = sum(shares.columns.values(), np.zeros_like(shares.baseline))
    baseline, score = map(record.clip.apply, (shares.baseline, shares.baseline + moved))
    cut = (baseline != shares.baseline) | (score != shares.baseline + moved)
    factor = np.divide(score - baseline, moved, out=np.ones_like(moved), where=cut & (moved != 0))
    return Shares(baseline, {name: share * factor for name, share in shares.columns.items()})
