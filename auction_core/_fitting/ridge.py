"""The built-in linear learner."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import Field
from scipy import sparse

from auction_core._api.learner import Learner, Lesson
from auction_core._arrays import Coded, as_block, take
from auction_core._recipes.linear import Penalised
from auction_core._stats.designs import Design, Stored, design_of
from auction_core._stats.ridge import fit_ridge

_WIDEST_EXACT = 1024
_LARGEST_STEP = 4.0


class Ridge(Learner):
    """A weighted sum of all the columns of a group, each weight shrunk towards zero.

    Each input is scaled as a whole, so the columns of a block keep their ratios.
    """

    kind = "ridge"
    _on_drawn_rows = True
    penalty: float | None = Field(default=None, gt=0)
    """The penalty on the scaled columns. By default, the one that makes the rows likeliest."""

    def fit(self, lesson: Lesson) -> Penalised:
        residuals, working = _bounded(lesson)
        shares = working.sum(axis=1, dtype=float)
        inputs = [_scaled(value, shares / shares.sum()) for value in lesson._values]
        # Dense inputs are often correlated, so they make one part, with one penalty.
        full = [at for at, item in enumerate(inputs) if item.centre is not None]
        members = [full] * bool(full) + [[at] for at in range(len(inputs)) if at not in full]
        parts = [_side_by_side([inputs[at].value for at in own]) for own in members]
        pairs = zip(parts, members, strict=True)
        exact = [own is full and part.width <= _WIDEST_EXACT for part, own in pairs]
        found, penalties = fit_ridge(parts, exact, residuals, working, self.penalty)
        dtype, weights, penalty = lesson.scores.dtype, {}, {}
        intercept = np.zeros(lesson.scores.shape[1])
        for own, block, strength in zip(members, found, penalties, strict=True):
            edges = np.cumsum([inputs[at].columns for at in own])[:-1]
            for at, part in zip(own, np.split(block, edges), strict=True):
                item = inputs[at]
                weights[at] = item.spread(part / item.scale).astype(dtype)
                penalty[at] = strength * item.scale**2
                intercept -= 0 if item.centre is None else item.centre @ part / item.scale
        order = range(len(inputs))
        return Penalised(
            weights=tuple(weights[at] for at in order),
            intercept=intercept.astype(dtype),
            penalty=tuple(penalty[at] for at in order),
        )


def _bounded(lesson: Lesson) -> tuple[np.ndarray, np.ndarray]:
    """The working residuals and weights, with the same product, but no log odds far off.

    A confident mistake has a huge residual and no weight. A rare column would chase it, and the
    likeliest penalty would be none.
    """
    if not lesson.family.classes:
        return lesson.residuals, lesson.weights
    excess = np.maximum(np.abs(lesson.residuals) / _LARGEST_STEP, 1)
    return lesson.residuals / excess, lesson.weights * excess


@dataclass(frozen=True)
class _Scaled:
    value: Any
    columns: int
    scale: float
    centre: np.ndarray | None = None
    """None if it is sparse."""
    spread: Callable[[np.ndarray], np.ndarray] = np.ascontiguousarray
    """From the weights of its columns to those of the input's."""


def _scaled(value: Any, shares: np.ndarray) -> _Scaled:
    """A dense input centred, at unit variance; a sparse one at a peak of 1, less empty columns."""
    coded = isinstance(value, Coded) and 2 * value.levels.shape[0] < len(shares)
    if coded and not sparse.issparse(value.levels):
        by_level = _scaled(value.levels, np.bincount(value.codes, shares, len(value.levels)))
        looked_up = Coded(value.codes, by_level.value)
        return _Scaled(looked_up, by_level.columns, by_level.scale, by_level.centre)
    block = as_block(take(value, None))
    if block.dtype.kind not in "biuf":
        raise TypeError("a ridge needs numbers, and an input holds text or dates")
    if sparse.issparse(block):
        return _compact(block.astype(np.result_type(block.dtype, np.float32), copy=False))
    shares = shares.astype(np.result_type(block.dtype, np.float32))
    centred = block - (centre := shares @ block)
    scale = float(np.sqrt(shares @ np.einsum("ij,ij->i", centred, centred) / block.shape[1]))
    # Scaled up, the rounding error of a constant would look like a predictor.
    if scale <= 100 * np.finfo(shares.dtype).eps * float(np.abs(centre).max()):
        centred, scale = centred * 0, 1.0
    centred /= scale
    return _Scaled(centred, block.shape[1], scale, centre)


def _compact(block: Any) -> _Scaled:
    filled = np.zeros(block.shape[1], bool)
    filled[block.indices] = True
    present, indices = np.flatnonzero(filled), np.cumsum(filled, dtype=np.int32)[block.indices] - 1
    present = present if len(present) else np.zeros(1, int)
    scale = float(np.abs(block.data).max(initial=0)) or 1.0
    shape = block.shape[0], len(present)
    matrix = sparse.csr_array((block.data / scale, indices, block.indptr), shape=shape)

    def spread(weights: np.ndarray) -> np.ndarray:
        whole = np.zeros((block.shape[1], weights.shape[1]), weights.dtype)
        whole[present] = weights
        return whole

    return _Scaled(matrix, len(present), scale, spread=spread)


def _side_by_side(values: list[Any]) -> Design:
    if len(values) == 1:
        return design_of(values[0])
    return Stored(np.hstack([take(value, None) for value in values]))
