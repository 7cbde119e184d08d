"""Scores candidates in blocks, so that most are refused by a few matrix products."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from auction_core._api.errors import PluginError
from auction_core._api.feature import Feature
from auction_core._arrays import is_sparse
from auction_core._distributed.array import PartitionedArray
from auction_core._distributed.whole import WholeEvaluator
from auction_core._fitting.fit import Fit
from auction_core._recipes.evaluator import Evaluator, numeric
from auction_core._stats.column_sums import centre, suits
from auction_core._stats.float32_screen import Item
from auction_core._stats.score_test import ScoreTest

_BLOCK_CELLS = 1 << 23
_CACHED_COLUMNS, _CACHED_CELLS = 32, 1 << 18
_COLUMNS_IN_A_TRIP = 256


class ScreenResult(NamedTuple):
    """What the screen found for one candidate."""

    hope: float
    """About the least that its p-value could be."""
    useful: np.ndarray
    """Which of its columns the model does not span."""
    spanned: bool
    """Whether it spans them all."""
    fault: PluginError | None = None
    """Raised only if the candidate reaches a round, so that looking ahead changes nothing."""


class Block:
    """Candidates that are screened together, the first time that any of them is asked about."""

    def __init__(self, fit: Fit, test: ScoreTest, features: Sequence[Feature]) -> None:
        self._fit, self._test, self._features = fit, test, features

    @cached_property
    def glances(self) -> list[ScreenResult]:
        try:
            return self._screen(self._features)
        except PluginError:
            return [self._screen_alone(feature) for feature in self._features]

    def _screen_alone(self, feature: Feature) -> ScreenResult:
        try:
            return self._screen([feature])[0]
        except PluginError as fault:
            return ScreenResult(1.0, np.zeros(0, bool), True, fault)

    def _screen(self, features: Sequence[Feature]) -> list[ScreenResult]:
        fit = self._fit
        glances: dict[int, ScreenResult] = {}
        groups: list[list[int]] = []

        def note(positions: list[int], hopes: np.ndarray, spanned: np.ndarray) -> None:
            useful, edge, classes = ~spanned, 0, self._test.classes
            for position in positions:
                first, edge = edge, edge + features[position].width
                mine = useful[first:edge]
                if edge == first + 1:
                    least, count = hopes.item(first), mine.item(0)
                else:
                    count = int(mine.sum())
                    least = float(hopes[first:edge].min()) * count
                glances[position] = ScreenResult(least * classes, mine, not count)

        def blocks() -> Iterator[Any]:
            items = self._test.sift(_numbers(fit.screened, features, fit.rows), note)
            for positions, block in _gathered(items, fit.dtype):
                groups.append(positions)
                offsets = () if is_sparse(block) else _centre(block)
                # A mean is finite only if every value is, which saves looking at them all.
                if not (offsets and np.isfinite(offsets).all()):
                    numeric(block, features[positions[0]], fit.dtype)
                if isinstance(fit.everywhere, WholeEvaluator):
                    own = [features[position] for position in positions]
                    shape = {"width": block.shape[1], "dtype": fit.dtype}
                    block = fit.everywhere.made(_as_in_sample, own, offsets, fit.dtype, **shape)
                    block.never_store()  # It is wide, and may be sparse.
                yield block

        for at, found in enumerate(self._test.screen_each(blocks())):
            note(groups[at], *found)
        return [glances[position] for position in range(len(features))]


def _gathered(items: Iterable[Item], dtype: type) -> Iterator[Item]:
    """The candidates' values, gathered into one sparse block and a few dense ones."""
    waiting: dict[bool, list[Item]] = {True: [], False: []}
    cells = 0
    limit = _BLOCK_CELLS
    for positions, block in items:
        if dtype == np.float64:  # A table's blocks are to stay in the cache.
            limit = min(max(_CACHED_COLUMNS * block.shape[0], _CACHED_CELLS), _BLOCK_CELLS)
        waiting[is_sparse(block)].append((positions, block))
        cells += 0 if is_sparse(block) else block.size
        if cells >= limit:
            yield _joined(waiting[False], dtype)
            waiting[False], cells = [], 0
    yield from (_joined(parts, dtype) for parts in waiting.values() if parts)


def _numbers(
    evaluator: Evaluator, features: Sequence[Feature], rows: np.ndarray | None
) -> Iterator[Item]:
    for positions, block in evaluator.blocks(features, rows):
        if block.dtype.kind not in "biuf":
            numeric(block, features[positions[0]], float)
        yield positions, block


def _joined(parts: Sequence[Item], dtype: type) -> Item:
    positions = [position for some, _ in parts for position in some]
    blocks = [block for _, block in parts]
    if any(map(is_sparse, blocks)):
        if len(blocks) > 1 or blocks[0].format != "csc":
            blocks = [sparse.hstack(list(map(sparse.csc_array, blocks)), format="csc")]
        parts = blocks[0].data.astype(dtype, copy=False), blocks[0].indices, blocks[0].indptr
        return positions, sparse.csc_array(parts, shape=blocks[0].shape)
    if dtype == np.float64 or all(block.shape[1] == 1 for block in blocks):
        by_column: Any = np.empty((sum(b.shape[1] for b in blocks), len(blocks[0])), dtype)
        return positions, np.concatenate([block.T for block in blocks], out=by_column).T
    return positions, np.concatenate(blocks, axis=1, dtype=dtype)


def _centre(block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Taking off a value first makes a constant exactly zero; the mean then keeps precision."""
    if suits(block):
        return centre(block.T)
    with np.errstate(invalid="ignore"):
        block -= (first := block[0].copy())
        block -= (mean := block.mean(axis=0))
    return first, mean


def _as_in_sample(
    evaluator: Evaluator, features: Sequence[Feature], offsets: Sequence[np.ndarray], dtype: type
) -> Any:
    """A part's own rows of a block, centred by what centred the sample's."""
    positions, block = _joined(list(_numbers(evaluator, features, None)), dtype)
    numeric(block, features[positions[0]], dtype)
    if positions != sorted(positions):
        owners = np.repeat(positions, [features[position].width for position in positions])
        block = block[:, np.argsort(owners, kind="stable")]
    for offset in offsets:
        block = block.toarray() if is_sparse(block) else block
        block -= offset
    return block


def block_limit(rows: Any) -> int:
    """The most single columns worth screening at once, for an array with the fit's rows."""
    if isinstance(rows, PartitionedArray):
        return _COLUMNS_IN_A_TRIP
    return min(max(_BLOCK_CELLS // 4 // len(rows), 16), 2048)
