"""Lays Features out as a Batches for a final fit, and maps its weights back to them."""

from collections.abc import Collection, Sequence

import numpy as np
from scipy import sparse

from auction_core._api.evaluator import Evaluator, numeric, sources
from auction_core._api.feature import Feature
from auction_core._api.memory import require
from auction_core._api.values import Coded, as_block, dense
from auction_core._stats.batches import Batches

_REMEDY = "take dense groups out of model.background, or set auction.max_terms"


class Layout:
    """Dense Features are centred, and scaled as wholes so that their columns keep their ratios.

    Each sparse column is scaled to a peak of 1, so that a ridge treats it as it does an indicator.
    The `steady` Features are held dense, and dropout never hides them.
    """

    def __init__(
        self, evaluator: Evaluator, features: Sequence[Feature], steady: Collection[Feature] = ()
    ) -> None:
        self._features, rows = features, evaluator.table.rows
        self._centres: list[np.ndarray] = []
        self._scales: list[np.ndarray] = []
        self._dense_order: list[int] = []
        thin = [
            at
            for at, feature in enumerate(features)
            if feature not in steady and evaluator.is_sparse(feature)
        ]
        self._sparse_order, parts = [], [sparse.csr_array((rows, 0), dtype=np.float32)]
        for positions, block in evaluator.blocks([features[at] for at in thin], None):
            self._sparse_order += [thin[position] for position in positions]
            parts.append(sparse.csr_array(numeric(block, features[thin[positions[0]]], np.float32)))
        indicators = sparse.hstack(parts, format="csr")
        del parts
        self._peaks = np.zeros(indicators.shape[1], np.float32)
        np.maximum.at(self._peaks, indicators.indices, np.abs(indicators.data))
        self._peaks[self._peaks == 0] = 1
        indicators.data /= self._peaks[indicators.indices]
        by_source: dict[tuple[bool, frozenset[Feature] | None], list[int]] = {}
        for at in sorted(set(range(len(features))) - set(thin)):
            key = sources(features[at]) if evaluator.is_per_word(features[at]) else None
            by_source.setdefault((features[at] in steady, key), []).append(at)
        width = sum(features[at].width for at in by_source.get((False, None), ()))
        require(4 * rows * width, f"the final fit's {width:,} dense columns", _REMEDY)
        keys = sorted(by_source, key=lambda key: not key[0])
        blocks = [self._block(evaluator, by_source[key]) for key in keys]
        evaluator.clear()
        self.design = Batches(blocks, indicators, steady=sum(key[0] for key in keys))

    @property
    def owners(self) -> np.ndarray:
        """The position of each column's Feature, with the dense columns first."""
        order = np.array(self._dense_order + self._sparse_order, int)
        return np.repeat(order, [self._features[at].width for at in order])

    def pack(
        self, weights: Sequence[np.ndarray], intercept: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The inverse of `unpack`, with the dense and the sparse weights stacked."""
        ordered = [weights[at] for at in self._dense_order + self._sparse_order]
        stacked = np.vstack([np.empty((0, len(intercept))), *ordered])
        centres = np.concatenate([np.empty(0), *self._centres])
        units = np.concatenate([*self._scales, self._peaks])
        return stacked * units[:, None], intercept + centres @ stacked[: len(centres)]

    def unpack(
        self, thick: np.ndarray, thin: np.ndarray, intercept: np.ndarray
    ) -> tuple[list[np.ndarray], np.ndarray]:
        """Each Feature's weights in its own units, and the intercept that goes with them."""
        if self._centres:
            thick = thick / np.concatenate(self._scales)[:, None]
            intercept = intercept - np.concatenate(self._centres) @ thick
        thin = thin / self._peaks[:, None]
        found: dict[int, np.ndarray] = {}
        for order, weights in ((self._dense_order, thick), (self._sparse_order, thin)):
            edges = np.cumsum([self._features[at].width for at in order], dtype=int)
            found.update(zip(order, np.split(weights, edges), strict=False))
        return [found[at] for at in range(len(self._features))], intercept

    def _block(self, evaluator: Evaluator, members: list[int]) -> tuple[np.ndarray, np.ndarray]:
        table, codes, edge = np.empty((0, 0), np.float32), np.arange(evaluator.table.rows), 0
        for at in members:
            feature = self._features[at]
            value = evaluator.fresh_value(feature)
            if isinstance(value, Coded):
                codes, value = value.codes, value.levels
            value = dense(value)
            if not edge:
                width = sum(self._features[member].width for member in members)
                table = np.empty((len(value), width), np.float32)
                shares = (np.bincount(codes, minlength=len(value)) / len(codes)).astype(np.float32)
            values = as_block(numeric(value, feature, np.float32))
            values = values - (centre := shares @ values)
            scale = _scale(values, shares)
            np.divide(values, scale, out=table[:, edge : (edge := edge + feature.width)])
            self._dense_order.append(at)
            self._centres.append(centre)
            self._scales.append(np.full(feature.width, scale, np.float32))
        return table, codes


def _scale(centred: np.ndarray, shares: np.ndarray) -> np.float32:
    """Twice mean(z^2) / mean |z|, which is about 1 for any indicator, common or rare."""
    spread = (shares @ np.abs(centred)).sum()
    return np.float32(2 * (shares @ np.square(centred)).sum() / spread if spread > 0 else 1)
