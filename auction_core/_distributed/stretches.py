"""Recipes on a text that lies in stretches of whole documents, from which rows are gathered."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from auction_core._api.feature import Feature, Shift, in_order
from auction_core._arrays import Coded, size_of, take
from auction_core._distributed.holders import Holder
from auction_core._distributed.partition import INDEX
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.table import Table

T = TypeVar("T")
Check = Callable[[Any, Feature], Any]


class Stretch(Evaluator):
    """Keeps the first values that it works out word by word, in half of its room.

    They are small and slow to make, and a dense block for each token would push them all out.
    """

    def __init__(self, table: Table, room: int) -> None:
        super().__init__(table, room // 2)
        self._by_word: dict[Feature, Coded] = {}
        self._left = room // 2

    def value(self, feature: Feature) -> Any:
        if feature in self._by_word:
            return self._by_word[feature]
        value = super().value(feature)
        # Most values share their codes, and a shift has only its codes to work out.
        if isinstance(value, Coded) and type(feature.transform) is not Shift:
            size = size_of(value.levels)
            if value.levels.shape[0] < self.table.rows and size <= self._left:
                self._by_word[feature], self._left = value, self._left - size
        return value

    def fresh_value(self, feature: Feature) -> Any:
        return self.value(feature) if feature in self._by_word else super().fresh_value(feature)

    def clear(self) -> None:
        super().clear()
        self._by_word.clear()
        self._left = self._room


class StretchEvaluator(Evaluator):
    """Each of `stretches` is a Stretch, whose Table has the column INDEX.

    A recipe is always computed on a whole stretch, so its values owe nothing to what is cached.
    """

    def __init__(self, sample: Evaluator, stretches: Holder) -> None:
        super().__init__(sample.table)
        self._sample, self._stretches = sample, stretches
        self.held_out: dict[Feature, Holder] = {}
        """As in a Table, for each stretch."""

    @property
    def sample(self) -> Evaluator:
        return self._sample

    def clear(self) -> None:
        self._sample.clear()

    def value(self, feature: Feature) -> Any:
        return self.values([feature], None)[0]

    def rows(self, feature: Feature, rows: np.ndarray | None = None) -> Any:
        return take(self.values([feature], rows)[0], None)

    def values(
        self, features: Sequence[Feature], rows: np.ndarray | None, check: Check | None = None
    ) -> list[Any]:
        """Each Feature on some rising rows, in its compact form. `check` sees all of its values."""
        places, pieces = zip(*self.each(_values, features, features, rows, check), strict=True)
        order = np.argsort(np.concatenate(places))
        return [_joined(own, order) for own in zip(*pieces, strict=True)]

    def blocks(
        self, features: Sequence[Feature], rows: np.ndarray | None
    ) -> Iterator[tuple[list[int], Any]]:
        places, pieces = zip(*self.each(_blocks, features, features, rows), strict=True)
        order = np.argsort(np.concatenate(places))
        for own in zip(*filter(None, pieces), strict=True):
            yield own[0][0], _joined([block for _, block in own], order)

    def each(self, function: Callable[..., T], needed: Iterable[Feature], *args: Any) -> list[T]:
        """`function(evaluator, *args)` on each stretch, where `needed` can be evaluated."""
        return self._stretches.each(_knowing, self._held_for(needed), function, *args)

    def made(self, function: Callable[..., Any], needed: Iterable[Feature], *args: Any) -> Holder:
        """The same, left with the stretches."""
        return self._stretches.made(_knowing, self._held_for(needed), function, *args)

    def _held_for(self, features: Iterable[Feature]) -> list[tuple[Feature, Holder]]:
        steps, given = in_order(features), self.table.held_out
        for step in steps:
            if step in given and step not in self.held_out:  # The sample is then the whole text.
                self.held_out[step] = self._stretches.made(_own_rows, given[step])
        return [(step, self.held_out[step]) for step in steps if step in self.held_out]


def _knowing(
    evaluator: Evaluator,
    held: Iterable[tuple[Feature, Any]],
    function: Callable[..., T],
    *args: Any,
) -> T:
    evaluator.table.held_out.update(held)
    return function(evaluator, *args)


def _own_rows(evaluator: Evaluator, values: np.ndarray) -> np.ndarray:
    return values[evaluator.table[INDEX]]


def _among(evaluator: Evaluator, rows: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Those of the stretch's rows that are wanted: their INDEX, and their places in it."""
    index = evaluator.table[INDEX]
    if rows is None:
        return index, np.arange(len(index))
    own = np.flatnonzero(np.isin(index, rows, kind="table"))
    return index[own], own


def _values(
    evaluator: Evaluator, features: Sequence[Feature], rows: np.ndarray | None, check: Check | None
) -> tuple[np.ndarray, list[Any]]:
    (index, own), found = _among(evaluator, rows), []
    for feature in features:
        value = evaluator.value(feature)
        if check:
            check(value.levels if isinstance(value, Coded) else value, feature)
        if isinstance(value, Coded):
            used, codes = np.unique(value.codes[own], return_inverse=True)
            found.append(Coded(codes, take(value.levels, used)))
        else:
            found.append(take(value, own))
    return index, found


def _blocks(
    evaluator: Evaluator, features: Sequence[Feature], rows: np.ndarray | None
) -> tuple[np.ndarray, list[tuple[list[int], Any]]]:
    index, own = _among(evaluator, rows)
    return index, list(evaluator.blocks(features, own)) if len(own) else []


def _joined(pieces: Sequence[Any], order: np.ndarray) -> Any:
    if not all(isinstance(piece, Coded) for piece in pieces):
        return take(_stacked([take(piece, None) for piece in pieces]), order)
    firsts = np.cumsum([0, *(piece.levels.shape[0] for piece in pieces[:-1])])
    codes = np.concatenate([piece.codes + at for piece, at in zip(pieces, firsts, strict=True)])
    return Coded(codes[order], _stacked([piece.levels for piece in pieces]))


def _stacked(blocks: Sequence[Any]) -> Any:
    if any(map(sparse.issparse, blocks)):
        return sparse.vstack(list(map(sparse.csr_array, blocks)), format="csr")
    return np.concatenate(blocks)
