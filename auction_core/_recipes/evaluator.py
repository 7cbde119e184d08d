"""Turns recipes into values on one Table. Training and prediction both come through here."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from auction_core._api.errors import AuctionError, PluginError, plugin_fault
from auction_core._api.feature import (
    Column,
    Feature,
    Pick,
    Product,
    Shift,
    Stack,
    Transform,
    in_order,
)
from auction_core._api.view import Standing, View
from auction_core._arrays import (
    Coded,
    as_block,
    dense,
    dense_rows,
    factorize,
    is_sparse,
    read_only,
    rows_at,
    shifted,
    size_of,
    take,
)
from auction_core._lazy import sparse
from auction_core._recipes.table import Table

CACHE_BYTES = 400 << 20


class Step(NamedTuple):
    """A Feature, the places of its inputs among the earlier steps, and those that it reads last."""

    feature: Feature
    reads: tuple[int, ...]
    spent: tuple[int, ...]


def schedule(feature: Feature) -> list[Step]:
    places = {step: at for at, step in enumerate(in_order([feature]))}
    reads = [tuple(places[item] for item in step.inputs) for step in places]
    last = {place: at for at, own in enumerate(reads) for place in own}
    return [
        Step(step, reads[at], tuple(place for place in reads[at] if last[place] == at))
        for step, at in places.items()
    ]


class Evaluator:
    """Computes Features on a Table, and keeps the most recently used values."""

    def __init__(self, table: Table, room: int = CACHE_BYTES) -> None:
        self.table, self._room = table, room
        self._cache: OrderedDict[Hashable, Any] = OrderedDict()
        self._cached_bytes = 0
        self._coded_columns: dict[str, Any] = {}
        self.facts: dict[Hashable, Any] = {}
        """What experts have worked out from these rows alone, so that only one of them need."""

    @property
    def sample(self) -> "Evaluator":
        """The evaluator of the rows that are in memory. Here they all are."""
        return self

    def value(self, feature: Feature) -> Any:
        """All rows, in the most compact form: dense, sparse or Coded."""
        if type(feature.transform) is Column:
            return self._column(feature.transform.name)
        if (known := self._cache.get(feature)) is not None:
            self._cache.move_to_end(feature)
            return known
        return self._remembered(feature, lambda: self._compute(feature))

    def rows(self, feature: Feature, rows: np.ndarray | None = None) -> Any:
        """The given rows, dense or sparse. Rowwise steps are computed on those rows alone."""
        if rows is None or feature in self._cache or not feature.transform.rowwise:
            return take(self.value(feature), rows)
        if isinstance(feature.transform, Pick) and _is_smooth(feature.inputs[0]):
            return take(self.value(feature), rows)
        if self.is_per_word(feature):
            return take(self.value(feature), rows)
        return applied(feature, [self.rows(item, rows) for item in feature.inputs], len(rows))

    def once(self, feature: Feature) -> Any:
        """`rows(feature)`, letting go of each step after its last use so that memory is reused."""
        return self.run(schedule(feature))

    def run(self, steps: Sequence[Step]) -> Any:
        """`once`, for a Feature whose `schedule` has been kept."""
        values: list[Any] = []
        value_at = values.__getitem__
        for feature, reads, spent in steps:
            values.append(self._from_inputs(feature, [*map(value_at, reads)]))
            for at in spent:
                values[at] = None
        return take(values[-1], None)

    def blocks(
        self, features: Sequence[Feature], rows: np.ndarray | None
    ) -> Iterator[tuple[list[int], Any]]:
        """Evaluate many Features, picking all that come from one block in a single step.

        Yields positions in `features`, and their columns side by side, dense or sparse.
        """
        picks: dict[Feature, list[int]] = {}
        for position, feature in enumerate(features):
            if type(feature.transform) is Pick and feature.width == 1:
                picks.setdefault(feature.inputs[0], []).append(position)
            else:
                yield [position], as_block(self._uncached_rows(feature, rows))
        of_sparse: list[int] = []
        entries: list[tuple[np.ndarray, np.ndarray]] = []
        for block, positions in picks.items():
            columns = [picked_columns(features[position])[0] for position in positions]
            if self.is_sparse(block):
                of_sparse += positions
                entries += _entries(self._by_column(block, rows), columns)
            else:
                yield positions, as_block(self._uncached_rows(block[columns], rows))
        if entries:
            yield of_sparse, _side_by_side(entries, self.table.rows if rows is None else len(rows))

    def is_per_word(self, feature: Feature) -> bool:
        """Whether its value is Coded: a function of one word, perhaps a neighbour."""
        origin, *others = sources(feature)
        if others or not isinstance(origin.transform, Column | Shift):
            return False
        return isinstance(origin.transform, Shift) or isinstance(self.value(origin), Coded)

    def is_sparse(self, feature: Feature) -> bool:
        if isinstance(feature.transform, Pick | Shift):
            return self.is_sparse(feature.inputs[0])
        if _is_smooth(feature) or isinstance(feature.transform, Product | Stack):
            return False
        value = self.value(feature)
        return is_sparse(value.levels if isinstance(value, Coded) else value)

    def clear(self) -> None:
        """Let go of every remembered value."""
        self._cache.clear()
        self._cached_bytes = 0

    def fresh_value(self, feature: Feature) -> Any:
        """As `value`, for what is needed once and would only push its inputs out of the cache."""
        if feature in self._cache or type(feature.transform) is Column:
            return self.value(feature)
        return self._compute(feature)

    def _uncached_rows(self, feature: Feature, rows: np.ndarray | None) -> Any:
        return take(self.fresh_value(feature), None) if rows is None else self.rows(feature, rows)

    def _compute(self, feature: Feature) -> Any:
        transform = feature.transform
        if feature in self.table.held_out:
            return self.table.held_out[feature]
        block = feature.inputs[0] if type(transform) is Pick else None
        if block is not None and _is_smooth(block) and block not in self._cache:
            first, *rest = block.inputs
            return self._compute(block.transform.of(first[picked_columns(feature)], *rest))
        return self._from_inputs(feature, [self.value(item) for item in feature.inputs])

    def _from_inputs(self, feature: Feature, values: list[Any]) -> Any:
        transform, table = feature.transform, self.table
        if type(transform) is Column:
            return self._column(transform.name)
        if table.held_out and feature in table.held_out:
            return table.held_out[feature]
        if type(transform) is Shift:
            key, offset = feature.inputs[1], transform.offset
            source = self._remembered((key, offset), lambda: rows_at(offset, take(values[1], None)))
            return shifted(values[0], source)
        if Coded not in map(type, values):
            return applied(feature, values, table.rows)
        if transform.rowwise and _share_codes(values):
            levels = [value.levels for value in values]
            return Coded(values[0].codes, applied(feature, levels, levels[0].shape[0]))
        if not transform._takes_coded:
            values = [
                self._in_full(*pair, transform) for pair in zip(feature.inputs, values, strict=True)
            ]
        return applied(feature, values, table.rows)

    def _in_full(self, feature: Feature, value: Any, reader: Transform) -> Any:
        """A value for each row. One column of numbers is kept, as many products may need it."""
        if not isinstance(value, Coded):
            return value
        if feature.width > 1 or reader.takes_sparse or value.levels.dtype == object:
            return take(value, None)
        return self._remembered((feature, "in full"), lambda: dense_rows(value, None))

    def _column(self, name: str) -> Any:
        values = self.table[name]
        if isinstance(values, Coded) or values.dtype != object:
            return values
        if name not in self._coded_columns:
            self._coded_columns[name] = factorize(values)
        return self._coded_columns[name]

    def _by_column(self, block: Feature, rows: np.ndarray | None) -> Any:
        key = (block, None if rows is None else hash(rows.tobytes()))
        return self._remembered(key, lambda: take(self.value(block), rows).tocsc())

    def _remembered(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key in self._cache:
            self._cache.move_to_end(key)
            return self._cache[key]
        value = self._cache[key] = compute()
        self._cached_bytes += size_of(value)
        while self._cached_bytes > self._room and len(self._cache) > 1:
            self._cached_bytes -= size_of(self._cache.popitem(last=False)[1])
        return value


def view_of(table: Table) -> View:
    """A View with no model, in which a featurizer can run outside any auction."""
    return View(Evaluator(table), {}, cast(Standing, None), np.random.default_rng(0))


def _entries(matrix: Any, columns: Sequence[int]) -> list[tuple[np.ndarray, np.ndarray]]:
    """The values and the rows of some columns of a CSC matrix, without scipy's many checks."""
    spans = (slice(matrix.indptr[at], matrix.indptr[at + 1]) for at in columns)
    return [(matrix.data[span], matrix.indices[span]) for span in spans]


def _side_by_side(entries: Sequence[tuple[np.ndarray, np.ndarray]], rows: int) -> Any:
    values, places = zip(*entries, strict=True)
    edges = np.cumsum([0, *map(len, values)])
    edges = edges.astype(np.int32 if edges[-1] < 2**31 else np.int64)
    parts = np.concatenate(values), np.concatenate(places), edges
    return sparse.csc_array(parts, shape=(rows, len(entries)))


def sources(feature: Feature) -> frozenset[Feature]:
    """The nearest ancestors that are not rowwise: each row of `feature` is a function of theirs."""
    if not feature.transform.rowwise or not feature.inputs:
        return frozenset([feature])
    return frozenset().union(*map(sources, feature.inputs))


def numeric(block: Any, feature: Feature, dtype: type) -> Any:
    """A Feature's values in a fit's precision, if they are finite numbers alone."""
    if block.dtype.kind not in "biuf":
        raise PluginError(f"{feature.name} holds text or dates, not numbers")
    block = block.astype(dtype, copy=False)
    if not np.isfinite(block.data if is_sparse(block) else block).all():
        raise PluginError(
            f"{feature.name} ({feature.transform.kind}) has values that are NaN or infinite"
        )
    return block


def picked_columns(feature: Feature) -> tuple[int, ...]:
    assert isinstance(feature.transform, Pick)
    return feature.transform.columns


def _is_smooth(feature: Feature) -> bool:
    """Linear and costly, so that columns are better picked before it than after."""
    return feature.transform.linear and not isinstance(feature.transform, Shift)


def _share_codes(values: Sequence[Any]) -> bool:
    first = values[0]
    return isinstance(first, Coded) and all(
        isinstance(value, Coded)
        and value.levels.shape[0] == first.levels.shape[0]
        and (value.codes is first.codes or _equal(value.codes, first.codes))
        for value in values[1:]
    )


def _equal(first: np.ndarray, second: np.ndarray) -> bool:
    return np.array_equal(first[:64], second[:64]) and np.array_equal(first, second)


def _as_input(value: Any, keep_sparse: bool) -> Any:
    if isinstance(value, Coded):
        return value
    return read_only(value if keep_sparse and is_sparse(value) else dense(value))


def applied(feature: Feature, inputs: Sequence[Any], count: int) -> Any:
    """Call a Transform, and hold it to its contract."""
    transform = feature.transform
    given = []
    for value in inputs:
        if type(value) is np.ndarray and (value.ndim == 1 or value.shape[1] != 1):
            given.append(view := value.view())
            view.setflags(write=False)
        else:
            given.append(_as_input(value, transform.takes_sparse))
    try:
        result = transform.apply(*given)
        # Most results need no conversion, and on a few rows the checks would take the time.
        if type(result) is np.ndarray and result.dtype.kind in "fi":
            if result.shape == ((count,) if feature.width == 1 else (count, feature.width)):
                return result
            if result.shape == (count, 1) and feature.width == 1:
                return result[:, 0]
        if not is_sparse(result):
            result = dense(np.asarray(result))
        elif type(result) is not sparse.csr_array:
            result = sparse.csr_array(result)
    except (AuctionError, MemoryError):
        raise
    except Exception as error:
        raise PluginError(
            f"transform {transform.kind!r} failed on {feature.name}: {plugin_fault(error)}"
        ) from error
    if result.ndim not in (1, 2) or as_block(result).shape != (count, feature.width):
        raise PluginError(
            f"transform {transform.kind!r} returned shape {result.shape} for {feature.name}, "
            f"where {count} rows and {feature.width} column(s) were due"
        )
    if result.dtype.kind == "U":
        return result.astype(object)
    if _is_smooth(feature):
        return dense(result)
    return result.astype(np.float32) if result.dtype == bool else result
