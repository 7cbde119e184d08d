"""Fitted scores as recipes, rearranged so that they are cheap to compute."""

from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np

from auction_core._api.feature import (
    FROM_RESPONSE,
    Column,
    Feature,
    Pick,
    Shift,
    Stack,
    Transform,
    _Private,
)
from auction_core._api.sql import Sql
from auction_core._arrays import Coded, as_block, is_sparse
from auction_core._kernels import COMPILED
from auction_core._lazy import special
from auction_core._recipes.evaluator import picked_columns, sources


class Combine(_Private):
    """`intercept + sum_j inputs[j] @ weights[j]`. An input without weights is added as it is."""

    kind = "combine.v1"
    rowwise = takes_sparse = _takes_coded = True
    weights: tuple[np.ndarray | None, ...]
    intercept: np.ndarray

    def apply(self, *blocks: Any) -> np.ndarray:
        first = blocks[0]
        rows = len(first.codes) if isinstance(first, Coded) else first.shape[0]
        total = np.empty((rows, len(self.intercept)), self.intercept.dtype)
        total[:] = self.intercept
        narrow = []
        for block, weights in zip(blocks, self.weights, strict=True):
            if not isinstance(block, np.ndarray):
                _add_compact(total, block, weights)
            elif weights is None:
                total += as_block(block)
            elif rows == 1 or len(weights) < total.shape[1]:  # One product serves all of these.
                narrow.append((as_block(block), weights))
            else:
                total += as_block(block).astype(total.dtype, copy=False) @ weights
        if narrow:
            columns, matrices = zip(*narrow, strict=True)
            total += np.concatenate(columns, 1, dtype=total.dtype) @ np.concatenate(matrices)
        return total

    def to_sql(self, sql: Sql, *blocks: Any) -> list[Any]:
        same = np.eye(len(self.intercept))
        weights = np.vstack([same if each is None else each for each in self.weights])
        values = sql.columns(*blocks)
        return [sql.dot(values, weights[:, k]) + float(b) for k, b in enumerate(self.intercept)]

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.intercept)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return "fit"

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        (width,) = self.intercept.shape
        return all(
            item.width in (1, width) if own is None else own.shape == (item.width, width)
            for item, own in zip(inputs, self.weights, strict=True)
        )


class Penalised(Combine):
    """A Combine that a ridge fitted."""

    kind = "penalised.v1"
    penalty: tuple[float, ...]
    """For each input, as in `Term.penalty`."""


def _add_compact(total: np.ndarray, block: Any, weights: np.ndarray | None) -> None:
    if not COMPILED or total.dtype != np.float32:  # A table has doubles, and few scores.
        own = as_block(block.levels if isinstance(block, Coded) else block)
        own = own if weights is None else own @ weights
        own = own.toarray() if is_sparse(own) else own
        total += own.take(block.codes, axis=0) if isinstance(block, Coded) else own
        return
    from auction_core._kernels import sums

    if isinstance(block, Coded):
        table = as_block(block.levels) if weights is None else as_block(block.levels) @ weights
        table = np.ascontiguousarray(table, total.dtype)
        if table.shape[1] != total.shape[1]:  # The compiled loops check nothing themselves.
            raise ValueError(f"{table.shape[1]} scores cannot be added to {total.shape[1]}")
        sums.add_rows(total, table, np.ascontiguousarray(block.codes, np.int64))
    elif weights is None or weights.shape != (block.shape[1], total.shape[1]):
        raise ValueError(f"the weights do not fit a block of {block.shape[1]} columns")
    else:
        data, weights = (np.ascontiguousarray(part, np.float32) for part in (block.data, weights))
        sums.add_sparse_product(total, data, block.indices, block.indptr, weights)


class InverseLink(_Private):
    """Fitted probabilities or means from fitted scores."""

    kind = "inverse_link.v1"
    rowwise = True
    link: Literal["logit", "softmax", "log"]

    def apply(self, scores: np.ndarray) -> np.ndarray:
        if self.link == "log":
            return np.exp(np.minimum(scores, 80))
        if self.link == "logit":
            return special.expit(scores)
        # The floor keeps float32 clear of denormal numbers, which are slow to smooth.
        odds = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
        return odds / odds.sum(axis=1, keepdims=True)

    def to_sql(self, sql: Sql, scores: Any) -> Any:
        if self.link == "log":
            return sql.exp(sql.clip(scores, high=80.0))
        if self.link == "logit":
            return list(map(sql.expit, sql.columns(scores)))
        return sql.softmax(scores)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"{'mean' if self.link == 'log' else 'prob'}({inputs[0].name})"


class HeldOut(_Private):
    """Scores that were fitted to the response. A training Table holds their out-of-fold values."""

    kind = "held_out.v1"
    name: str
    labels: tuple[str, ...] = ()
    contrast: bool = False
    """Of two classes' scores, give the second less the first."""

    def origin(self) -> int:
        return FROM_RESPONSE

    def apply(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 1] - scores[:, 0] if self.contrast else scores

    def to_sql(self, sql: Sql, scores: Any) -> Any:
        return scores[1] - scores[0] if self.contrast else scores

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return inputs[0].width - self.contrast

    def describe(self, inputs: Sequence[Feature]) -> str:
        return self.name

    def describe_column(self, inputs: Sequence[Feature], index: int) -> str | None:
        return f"{self.name}[{self.labels[index]}]" if self.labels else None


def fold(
    terms: Iterable[tuple[Feature, np.ndarray]], intercept: np.ndarray, anchor: Feature
) -> Feature:
    """The recipe for `intercept + sum(term @ weights)`, with weights of shape (width, K).

    Weights are pushed through picks, shifts and smooths, so these move K columns and not
    hundreds, and all terms that depend on one word are summed once for each distinct word.
    `anchor` is any numeric column; it gives an empty sum its number of rows.
    """
    zero = np.zeros_like(intercept)
    parts: list[tuple[Feature, np.ndarray | None]] = []
    per_word: dict[Feature, list[tuple[Feature, np.ndarray]]] = {}
    moved: dict[tuple[Transform, tuple[Feature, ...]], list[tuple[Feature, np.ndarray]]] = {}
    for feature, weights in by_block(terms, intercept.dtype).items():
        source, *others = sources(feature)
        if isinstance(feature.transform, Shift) or (
            feature.transform.linear and feature.width > len(intercept)
        ):
            first, *rest = feature.inputs
            moved.setdefault((feature.transform, tuple(rest)), []).append((first, weights))
        elif isinstance(source.transform, Column) and not others:
            per_word.setdefault(source, []).append((feature, weights))
        else:
            parts.append((feature, weights))
    if len(per_word) == 1 and not (parts or moved):
        return _combine(next(iter(per_word.values())), intercept)
    for group in per_word.values():
        parts.append(group[0] if len(group) == 1 else (_combine(group, zero), None))
    for (move, within), inner in moved.items():
        for group in _apart(inner) if isinstance(move, Shift) else [inner]:
            parts.append((move.of(fold(group, zero, anchor), *within), None))
    return _combine(parts or [(anchor, zero[None, :])], intercept)


def _apart(
    terms: Sequence[tuple[Feature, np.ndarray]],
) -> Iterable[list[tuple[Feature, np.ndarray]]]:
    """Terms by their sources. Shifting a word's terms by themselves moves only its codes."""
    groups: dict[frozenset[Feature], list[tuple[Feature, np.ndarray]]] = {}
    for term in terms:
        groups.setdefault(sources(term[0]), []).append(term)
    return groups.values()


def _combine(terms: Sequence[tuple[Feature, np.ndarray | None]], intercept: np.ndarray) -> Feature:
    features, weights = zip(*terms, strict=True)
    return Combine(weights=weights, intercept=intercept).of(*features)


def by_block(
    terms: Iterable[tuple[Feature, np.ndarray]], dtype: np.dtype
) -> dict[Feature, np.ndarray]:
    """Undo picks, stacks and plain sums, adding up the weights on each underlying block."""
    totals: dict[Feature, np.ndarray] = {}

    def add(feature: Feature, weights: np.ndarray) -> None:
        if isinstance(feature.transform, Stack):
            edges = np.cumsum([part.width for part in feature.inputs])[:-1]
            for part, share in zip(feature.inputs, np.split(weights, edges), strict=True):
                add(part, share)
            return
        if isinstance(inner := feature.transform, Combine) and not inner.intercept.any():
            for part, own in zip(feature.inputs, inner.weights, strict=True):
                add(part, weights if own is None else own @ weights)
            return
        picked = isinstance(feature.transform, Pick)
        block = feature.inputs[0] if picked else feature
        if block not in totals:
            totals[block] = np.zeros((block.width, weights.shape[1]), dtype)
        if picked:
            np.add.at(totals[block], list(picked_columns(feature)), weights)
        else:
            totals[block] += weights

    for feature, weights in terms:
        add(feature, weights)
    return totals
