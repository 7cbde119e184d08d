"""Scores candidates in blocks, so that most are refused by a few matrix products."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from auction_core._api.errors import PluginError
from auction_core._api.evaluator import numeric
from auction_core._api.feature import Feature
from auction_core._fitting.fit import Fit
from auction_core._stats.score_test import ScoreTest

_BLOCK_CELLS = 1 << 23


class Glance(NamedTuple):
    """What the screen found for one candidate."""

    hope: float
    """About the least that its p-value could be."""
    useful: np.ndarray
    """Which of its columns the model does not span."""
    fault: PluginError | None = None
    """Raised only if the candidate reaches a round, so that looking ahead changes nothing."""


class Block:
    """Candidates that are screened together, the first time that any of them is asked about."""

    def __init__(self, fit: Fit, test: ScoreTest, features: Sequence[Feature]) -> None:
        self._fit, self._test, self._features = fit, test, features

    @cached_property
    def glances(self) -> list[Glance]:
        try:
            return self._screen(self._features)
        except PluginError:
            return [self._screen_alone(feature) for feature in self._features]

    def _screen_alone(self, feature: Feature) -> Glance:
        try:
            return self._screen([feature])[0]
        except PluginError as fault:
            return Glance(1.0, np.zeros(0, bool), fault)

    def _screen(self, features: Sequence[Feature]) -> list[Glance]:
        glances: dict[int, Glance] = {}
        for positions, block in self._blocks(features):
            hopes, spanned = self._test.screen(block)
            useful, edge = ~spanned, 0
            for position in positions:
                columns = slice(edge, edge := edge + features[position].width)
                mine = useful[columns]
                least = (
                    hopes[columns.start] if len(mine) == 1 else hopes[columns].min() * mine.sum()
                )
                glances[position] = Glance(float(least) * self._test.classes, mine)
        return [glances[position] for position in range(len(features))]

    def _blocks(self, features: Sequence[Feature]) -> Iterator[tuple[list[int], Any]]:
        """The candidates' values, gathered into one sparse block and a few dense ones."""
        fit = self._fit
        waiting: dict[bool, list[tuple[list[int], Any]]] = {True: [], False: []}
        cells = 0
        for positions, block in fit.evaluator.blocks(features, fit.rows):
            # A dense block that only has to be widened is widened as it is joined.
            later = not sparse.issparse(block) and np.can_cast(block.dtype, fit.dtype)
            block = numeric(block, features[positions[0]], block.dtype if later else fit.dtype)
            waiting[sparse.issparse(block)].append((positions, block))
            cells += 0 if sparse.issparse(block) else block.size
            if cells >= _BLOCK_CELLS:
                yield _joined(waiting[False], fit.dtype)
                waiting[False], cells = [], 0
        yield from (_joined(parts, fit.dtype) for parts in waiting.values() if parts)


def _joined(parts: Sequence[tuple[list[int], Any]], dtype: type) -> tuple[list[int], Any]:
    positions = [position for some, _ in parts for position in some]
    blocks = [block for _, block in parts]
    if sparse.issparse(blocks[0]):
        return positions, sparse.hstack([block.tocsc() for block in blocks], format="csc")
    joined: np.ndarray
    if all(block.shape[1] == 1 for block in blocks):
        joined = np.concatenate([block.T for block in blocks], dtype=dtype).T
    else:
        joined = np.concatenate(blocks, axis=1, dtype=dtype)
    # Taking off a value first makes a constant exactly zero; the mean then keeps precision.
    joined -= joined[0].copy()
    joined -= joined.mean(axis=0)
    return positions, joined


def block_limit(rows: int) -> int:
    """The most single columns worth screening at once."""
    return int(np.clip(_BLOCK_CELLS // 4 // rows, 16, 2048))
