"""The products with B, the rows' shares of a grid's cells, wherever the rows lie."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from auction_core._distributed.rowwise import in_place, per_row, summed
from auction_core._stats.additive import loops

Shares: TypeAlias = tuple[np.ndarray, loops.Offsets, np.ndarray]
"""B, as the cells, offsets and shares that `loops` describes."""

_MANY = 8  # scores, from which a row's own are worth a vector instruction


@per_row
def cut(sides: Sequence[tuple[np.ndarray, int, bool]]) -> tuple[np.ndarray, np.ndarray]:
    """The cells and the shares, from each side's places, its size, and whether it is graded."""
    rows, corners = len(sides[0][0]), 1
    cells = np.zeros(rows, np.uint32)
    shares = np.empty((2 ** sum(graded for *_, graded in sides), rows))
    shares[0] = 1
    for places, size, graded in sides:
        loops.split(np.ascontiguousarray(places, float), size, corners * graded, cells, shares)
        corners *= 1 + graded
    return cells, shares


@in_place
def gather(scores: np.ndarray, bases: Sequence[Shares], values: Sequence[np.ndarray]) -> None:
    """scores += the sum of each B times its values."""
    if scores.shape[1] < _MANY:
        for basis, own in zip(bases, values, strict=True):
            loops.gather(*basis, np.asfortranarray(own), scores)
        return
    total = np.zeros(scores.shape)
    for basis, own in zip(bases, values, strict=True):
        loops.gather_rows(*basis, np.ascontiguousarray(own), total)
    scores += total


@summed
def scatter(
    bases: Sequence[Shares], rows: np.ndarray, cells: Sequence[int]
) -> tuple[np.ndarray, ...]:
    """Each B' rows."""
    many = rows.shape[1] >= _MANY
    order: Any = "C" if many else "F"
    rows, loop = np.asarray(rows, order=order), loops.scatter_rows if many else loops.scatter
    found = tuple(np.zeros((count, rows.shape[1]), order=order) for count in cells)
    for basis, out in zip(bases, found, strict=True):
        loop(*basis, rows, out)
    return found


@summed
def moments(basis: Shares, target: np.ndarray, weights: np.ndarray, cells: int) -> np.ndarray:
    """What makes up B'WB and B' target, as `loops.add_moments` lays it out."""
    corners = len(basis[1])
    out = np.zeros((target.shape[1], cells, corners, corners + 1))
    loops.add_moments(*basis, np.asfortranarray(target), np.asfortranarray(weights), out)
    return out
