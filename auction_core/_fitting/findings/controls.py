"""Chooses what a column is tested against, from sums of products alone."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import linalg, special
from scipy.linalg import lapack

SPANNED = 1e-7
"""A term with less than this share of its variance left adds nothing."""
_LOWEST_BAR = 3.0


def bar_for(terms: float, rows: float, cost: float) -> float:
    """The least squared t at which to select among so many unrelated terms, if those that pass by
    chance may take `cost` of a variance. Their squares above b sum to terms P(chi2_3 > b)."""
    return max(float(special.chdtri(3, min(cost * rows / max(terms, 1), 1))), _LOWEST_BAR)


def forward(
    row: Callable[[int], np.ndarray],
    left: np.ndarray,
    free: np.ndarray,
    targets: Sequence[int],
    bars: np.ndarray,
    most: int,
) -> list[int]:
    """Forward selection for several targets at once, by a pivoted Cholesky factorisation.

    `row` gives one row of a matrix of partial correlations, and `left` is its diagonal. A `free`
    term joins while its squared partial correlation with some target is above its bar for that
    target. `bars` has shape (targets, terms).
    """
    left, chosen = left.copy(), list[int]()
    cross, factors = np.array([row(target) for target in targets]), np.empty((most, len(left)))
    for step in range(most):
        needed = bars * np.maximum(left[targets, None], SPANNED / 10)
        gains = (np.square(cross) / needed).max(axis=0)
        gains /= np.where(free & (left > SPANNED), left, np.inf)
        if gains[best := int(gains.argmax())] <= 1:
            break
        factors[step] = (row(best) - factors[:step, best] @ factors[:step]) / np.sqrt(left[best])
        left -= np.square(factors[step])
        cross -= factors[step, targets, None] * factors[step]
        chosen.append(best)
    return chosen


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
        back = np.linalg.solve(root.T, self.coefficients[out])
        left = self._partial.diagonal() + np.square(back).sum(axis=0)

        def row(at: int) -> np.ndarray:
            return self._partial[at] + back[:, at] @ back

        added = forward(row, left, ~barred, targets, bars, most)
        return np.concatenate([self.base[~out], np.array(added, np.intp)])
