"""The variance of a sum over rows, under whatever dependence a Response holds."""

import numpy as np
from scipy import sparse

from auction_core._api.response import Response
from auction_core._distributed.rowwise import numbered
from auction_core._stats.clustering import cells_of
from auction_core._stats.lattice import Lattice
from auction_core._stats.likeness import Likeness, within


def score_covariance(response: Response, columns: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The covariance (m, m) of the sums of `columns` (n, m) times `residuals`, (n,) or (n, m).

    It is the sandwich, by rows or by clusters, plus what entities and neighbours add. The
    residuals carry the case weights, and any correction for leverage. The columns should be
    centred, or better still have the model projected out.
    """
    residuals = np.broadcast_to(residuals.reshape(len(columns), -1), columns.shape)
    scores = columns * residuals
    covariance = _sandwich(scores, response.clusters)
    if response.clusters is not None and response.crossed is not None:
        cells = cells_of(numbered(response.clusters), numbered(response.crossed))
        values, axes = np.linalg.eigh(
            _sandwich(scores, response.crossed) - _sandwich(scores, cells)
        )
        covariance += axes * np.maximum(values, 0) @ axes.T
    return covariance + of_likeness(response, columns, residuals)


def of_likeness(response: Response, columns: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """The part of `score_covariance` that is due to entities, and to neighbours."""
    if not (likeness := Likeness(response.entities, response.places)):
        return np.zeros((columns.shape[1],) * 2)
    residuals = np.broadcast_to(residuals.reshape(len(columns), -1), columns.shape)
    pairs = zip(columns.T, residuals.T, strict=True)
    excess = np.sqrt([likeness.inflation(r, e).factor - 1 for r, e in pairs])
    return _sandwich(columns * residuals * excess, None)


def effective_rows(response: Response, column: np.ndarray, residuals: np.ndarray) -> float:
    """How many independent rows the variance of one such sum rests on, for Student's t."""
    count = float(len(column))
    for ids in (response.clusters, response.crossed):
        count = count if ids is None else min(count, len(np.unique(ids)))
    if likeness := Likeness(response.entities, response.places):
        count = min(count, likeness.inflation(column, residuals).freedom)
    return count


def _sandwich(scores: np.ndarray, clusters: np.ndarray | None) -> np.ndarray:
    if clusters is not None:
        rows = np.arange(len(scores))
        scores = sparse.csr_array((np.ones(len(rows)), (numbered(clusters), rows))) @ scores
    return np.asarray(scores.T @ scores, float)


class DesignEffects:
    """How many times a score's variance is what independent rows would give, for penalties.

    It is `1 + overlap(column) @ correlations(residuals)`: a sum over the sorts of pairs of rows,
    of each row's partners times both correlations. For clusters that is Moulton's factor.
    """

    def __init__(self, response: Response) -> None:
        ways = (response.clusters, response.crossed, response.entities)
        self._ways = [numbered(ids) for ids in ways if ids is not None]
        self._lattice = None if response.places is None else Lattice(response.places)

    def __bool__(self) -> bool:
        return bool(self._ways or self._lattice)

    def overlap(self, column: np.ndarray) -> np.ndarray:
        """For a column (n, 1)."""
        column = column - column.mean(axis=0)
        sums = [within(column, ids) for ids in self._ways]
        found = [products / max(squares, 1e-300) for products, squares, _ in sums]
        if lattice := self._lattice:
            found.extend(lattice.correlations(column) * lattice.pairs / len(column))
        return np.maximum(found, 0)

    def correlations(self, residuals: np.ndarray) -> np.ndarray:
        """For weighted residuals (n, K)."""
        sums, rows = [within(residuals, ids) for ids in self._ways], len(residuals)
        found = [
            rows * products / max(pairs * squares, 1e-300) for products, squares, pairs in sums
        ]
        if lattice := self._lattice:
            each = lattice.correlations(residuals)
            found.extend(each * (np.arange(len(each)) < lattice.reach(each)))
        return np.clip(found, 0, 1)
