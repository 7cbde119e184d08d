"""Narrows a wide table to the columns worth testing, and those that could explain them away.

A column that is passed over has p = 1, so the screen can only refuse.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse, special

from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._arrays import dense
from auction_core._stats.discoveries import q_values

MOST_TESTED = 120
"""A table with more columns is screened."""
_MOST_CONTROLS, _ROUNDS, _FEWEST, _MOST = 800, 3, 5, 80
_CONTROLS_A_ROW = 8
_CHUNK_CELLS = 1 << 20


def screened(
    blocks: Sequence[Any], family: Family, response: Response, sure: Sequence[int]
) -> tuple[list[int], list[int]]:
    """The columns to test, and the others to keep as controls, by position in all the blocks.

    A block is dense or sparse, of shape (n, m), and has no gaps. The `sure` columns are tested
    whatever they score.
    """
    y = family.encode(response, float)
    flat = np.full((len(y), family.width(response)), family.start(y, response.shares))
    residuals = family.evaluate(flat, y)[1] * response.shares[:, None]
    edges = np.cumsum([0, *(block.shape[1] for block in blocks)])
    blocks = [sparse.csc_array(block) if sparse.issparse(block) else block for block in blocks]

    def lines(places: Sequence[int]) -> np.ndarray:
        found = [
            (blocks[(b := edges.searchsorted(at, "right") - 1)], at - edges[b]) for at in places
        ]
        return _standardised(np.column_stack([dense(block[:, [at]]) for block, at in found]))

    tested, fitted, left = dict.fromkeys(sure), list[int](), residuals
    for _ in range(_ROUNDS):
        scores = _scores(blocks, left, squares=True).max(axis=1)
        p_values = np.minimum(2 * special.ndtr(-scores) * 2 * left.shape[1], 1)
        count = int(np.clip((q_values(p_values) < 0.5).sum(), _FEWEST, _MOST))
        best = np.argsort(-scores, kind="stable")[:count].tolist()
        tested.update(dict.fromkeys(best))
        # The strongest effects are taken out, so that they hide no others in the next round.
        fitted += [at for at in best[: len(left) // 20 + 1] if p_values[at] * len(scores) < 1]
        if not fitted:
            break
        known = lines(fitted)
        left = residuals - known @ np.linalg.lstsq(known, residuals)[0]
    most = min(_MOST_CONTROLS, _CONTROLS_A_ROW * len(y))
    if edges[-1] <= most:
        return list(tested), [at for at in range(edges[-1]) if at not in tested]
    near = _scores(blocks, lines(list(tested)), squares=False).max(axis=1)
    controls = np.argsort(-np.maximum(near, scores), kind="stable")[:most].tolist()
    return list(tested), [at for at in controls if at not in tested]


def _scores(blocks: Sequence[Any], vectors: np.ndarray, *, squares: bool) -> np.ndarray:
    """Shape (m, K): about the size of each column's t, or its square's, for each vector."""
    units = _standardised(vectors) / np.float32(np.sqrt(len(vectors)))
    return np.vstack([own for block in blocks for own in _of_block(block, units, squares)])


def _of_block(block: Any, units: np.ndarray, squares: bool) -> Iterator[np.ndarray]:
    if sparse.issparse(block):
        variances = block.power(2).mean(axis=0) - np.square(block.mean(axis=0))
        yield np.abs(block.T @ units) / np.sqrt(np.where(variances > 0, variances, np.inf))[:, None]
        return
    step = _CHUNK_CELLS // len(block) + 1
    for start in range(0, block.shape[1], step):
        lines = _standardised(block[:, start : start + step])
        scores = np.abs(lines.T @ units)
        if squares:
            scores = np.maximum(scores, np.abs(_standardised(np.square(lines)).T @ units))
        yield scores


def _standardised(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=0)
    sizes = np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred))
    return np.asarray(centred / np.where(sizes > 0, sizes, np.inf), np.float32)
