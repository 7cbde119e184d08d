"""Lays Features out as the Columns of a final fit, and maps its weights back to them."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from scipy import sparse

from auction_core._api.feature import Feature
from auction_core._arrays import Coded, as_block, dense
from auction_core._recipes.evaluator import Evaluator, numeric, sources
from auction_core._runtime.memory import require
from auction_core._stats.columns import BlockColumns, Each, Scaling

_REMEDY = (
    "take dense groups out of model.background, set auction.max_terms, or for tagging give --memory"
)


class Layout:
    """The place of each Feature among the columns, which is the same on any rows.

    The `steady` Features are held dense and come first, and dropout never hides them.
    """

    def __init__(
        self, evaluator: Evaluator, features: Sequence[Feature], steady: Collection[Feature] = ()
    ) -> None:
        """The evaluator only shows which form each Feature takes, so a few rows will do."""
        self.features = features
        by_source: dict[tuple[bool, frozenset[Feature] | None], list[int]] = {}
        self._thin: list[int] = []
        for at, feature in enumerate(features):
            if feature not in steady and evaluator.is_sparse(feature):
                self._thin.append(at)
            else:
                key = sources(feature) if evaluator.is_per_word(feature) else None
                by_source.setdefault((feature in steady, key), []).append(at)
        keys = sorted(by_source, key=lambda key: not key[0])
        self._blocks = [by_source[key] for key in keys]
        self.steady = sum(key[0] for key in keys)
        """How many of the first blocks are steady."""
        self.by_row = sum(self._widths(by_source.get((False, None), ())))
        """How many dense columns take room for each row, and not for each word."""
        self._thick = [at for block in self._blocks for at in block]

    @property
    def owners(self) -> np.ndarray:
        """The position of each column's Feature, with the dense columns first."""
        order = self._thick + self._thin
        return np.repeat(np.array(order, int), self._widths(order))

    def require(self, rows: int) -> None:
        require(4 * rows * self.by_row, f"the final fit's {self.by_row:,} dense columns", _REMEDY)

    def columns(self, evaluator: Evaluator) -> BlockColumns:
        """The values on the evaluator's rows, as they are."""
        self.require(evaluator.table.rows)
        indicators = self._indicators(evaluator)
        blocks = [self._block(evaluator, members) for members in self._blocks]
        evaluator.clear()
        return BlockColumns(blocks, indicators, np.arange(indicators.shape[1], dtype=np.int32))

    def scaling(self, each: Each) -> Scaling:
        return Scaling.of(each, self._widths(self._thick), sum(self._widths(self._thin)))

    def stacked(self, weights: Sequence[np.ndarray], scores: int) -> np.ndarray:
        """The Features' weights in the order of the columns."""
        return np.vstack(
            [np.empty((0, scores), np.float32), *(weights[at] for at in self._thick + self._thin)]
        )

    def split(self, weights: np.ndarray) -> list[np.ndarray]:
        """The inverse of `stacked`."""
        order = self._thick + self._thin
        pieces = np.split(weights, np.cumsum(self._widths(order), dtype=int))
        return [pieces[place] for place in np.argsort(order)]

    def _widths(self, positions: Iterable[int]) -> list[int]:
        return [self.features[at].width for at in positions]

    def _indicators(self, evaluator: Evaluator) -> sparse.csr_array:
        features, order = [self.features[at] for at in self._thin], []
        parts = [sparse.csr_array((evaluator.table.rows, 0), dtype=np.float32)]
        for positions, block in evaluator.blocks(features, None):
            order += positions
            parts.append(sparse.csr_array(numeric(block, features[positions[0]], np.float32)))
        joined = sparse.hstack(parts, format="csr")
        if order == sorted(order):
            return joined
        owners = np.repeat(order, [features[at].width for at in order])
        return joined[:, np.argsort(owners, kind="stable")]

    def _block(self, evaluator: Evaluator, members: list[int]) -> tuple[np.ndarray, np.ndarray]:
        table, codes, edge = np.empty((0, 0), np.float32), np.arange(evaluator.table.rows), 0
        for at in members:
            feature = self.features[at]
            value = evaluator.fresh_value(feature)
            if isinstance(value, Coded):
                codes, value = value.codes, value.levels
            values = as_block(numeric(dense(value), feature, np.float32))
            if not edge:
                table = np.empty((len(values), sum(self._widths(members))), np.float32)
            table[:, edge : (edge := edge + feature.width)] = values
        return table, codes
