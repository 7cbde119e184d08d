"""Chooses what a column is tested against, from sums of products alone."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg, special
from scipy.linalg import lapack

from auction_core._api.jit import jit_with

SPANNED = 1e-7
"""A term with less than this share of its variance left adds nothing."""
_LOWEST_BAR = 3.0

_jit = jit_with(fastmath={"contract"}, error_model="numpy")


def bar_for(terms: float, rows: float, cost: float) -> float:
    """The least squared t at which to select among so many unrelated terms, if those that pass by
    chance may take `cost` of a variance. Their squares above b sum to terms P(chi2_3 > b)."""
    return max(float(special.chdtri(3, min(cost * rows / max(terms, 1), 1))), _LOWEST_BAR)


@_jit
def forward(
    partial: np.ndarray,
    back: np.ndarray,
    free: np.ndarray,
    targets: np.ndarray,
    bars: np.ndarray,
    most: int,
) -> np.ndarray:
    """Forward selection for several targets at once, by a pivoted Cholesky factorisation.

    The matrix of partial correlations is `partial + back' back`. A `free` term joins while its
    squared partial correlation with some target is above its bar for that target. `bars` has shape
    (targets, terms).
    """
    count, chosen = len(partial), np.empty(most, np.intp)
    left, cross, factors = np.diag(partial), partial[targets], np.empty((most, count))
    for own in back:
        _add(left, 1.0, own * own)
        for k in range(len(targets)):
            _add(cross[k], own[targets[k]], own)
    for step in range(most):
        gains = np.zeros(count)
        for k in range(len(targets)):
            size, own, bar = max(left[targets[k]], SPANNED / 10), cross[k], bars[k]
            for j in range(count):
                gains[j] = max(gains[j], own[j] * own[j] / (bar[j] * size))
        gains /= np.where(free & (left > SPANNED), left, np.inf)
        chosen[step] = best = gains.argmax()
        if gains[best] <= 1:
            return chosen[:step]
        factor = factors[step]
        factor[:] = partial[best]
        for own in back:
            _add(factor, own[best], own)
        for own in factors[:step]:
            _add(factor, -own[best], own)
        factor /= np.sqrt(left[best])
        left -= factor * factor
        for k in range(len(targets)):
            _add(cross[k], -factor[targets[k]], factor)
    return chosen


@_jit
def _add(total: np.ndarray, share: float, row: np.ndarray) -> None:
    for j in range(len(total)):
        total[j] += share * row[j]


class Controls:
    """Double selection (Belloni, Chernozhukov and Hansen, 2014), on top of a fixed base.

    The controls of a test are the base, the terms that predict the response without the tested
    column, and the terms that predict the column. One that is left out is then weak on both sides,
    and its bias is the product of two small things.
    """

    def __init__(self, correlations: np.ndarray, wanted: np.ndarray) -> None:
        """`correlations` is of the terms and, last, the response. `wanted` marks the base."""
        self._correlations, places = correlations, np.flatnonzero(wanted)
        factor, order, rank, _ = lapack.dpstrf(correlations[np.ix_(places, places)], tol=SPANNED)
        self.base: np.ndarray = places[order[:rank] - 1]
        self.whitening: np.ndarray = linalg.solve_triangular(factor[:rank, :rank], np.eye(rank))
        """Turns the terms of the base into orthonormal ones."""
        coordinates = self.whitening.T @ correlations[self.base]
        self.coefficients: np.ndarray = self.whitening @ coordinates
        """Of every term, and of the response, on the base."""
        self._partial = correlations - coordinates.T @ coordinates

    def choose(
        self, barred: np.ndarray, targets: Sequence[int], bars: np.ndarray, most: int
    ) -> np.ndarray:
        """The base without the `barred` terms, and what forward selection adds to it."""
        out = barred[self.base]
        # Taking terms out of the base gives back a part of low rank.
        root = np.asarray(np.linalg.qr(self.whitening[out].T, mode="r"))
        back = np.ascontiguousarray(np.linalg.solve(root.T, self.coefficients[out]))
        added = forward(self._partial, back, ~barred, np.array(targets, np.intp), bars, most)
        return np.concatenate([self.base[~out], added])
