"""How much the variance of a score grows when rows that are near in time or space are alike."""

from functools import cached_property

import numpy as np
from scipy import fft

_CLEAR = 3.5  # the standard errors at which a correlation counts, beyond the first run of them


class Lattice:
    """Rows at whole-numbered places (n, d): on a line for time, or on a grid for a map.

    With A(h) the sum of products over the N(h) pairs of different rows at the distance h,

        Var(sum r e) / (sum r^2 mean e^2) = 1 + sum_h A_r(h) A_e(h) / N(h) / (sum r^2 mean e^2)

    On a full line that is Bartlett's 1 + 2 sum rho_r rho_e; on a map, Clifford and Richardson's.
    """

    def __init__(self, places: np.ndarray) -> None:
        places = places - places.min(axis=0)
        self._shape = [fft.next_fast_len(2 * int(top) + 1, real=True) for top in places.max(axis=0)]
        self._cells = np.ravel_multi_index(tuple(places.T), self._shape)
        self.cells = int(np.count_nonzero(np.bincount(self._cells)))
        """How many hold a row."""
        lags = np.ix_(*(np.minimum(at := np.arange(size), size - at) for size in self._shape))
        self._distances = np.rint(np.sqrt(sum(lag**2.0 for lag in lags))).astype(np.intp).ravel()

    @cached_property
    def pairs(self) -> np.ndarray:
        """N(h), which counts each pair in both orders."""
        return np.rint(self._products(np.ones(len(self._cells))))

    def correlations(self, values: np.ndarray) -> np.ndarray:
        """At each distance from 0, for centred values (n,) or (n, K); 0 if it has no pairs."""
        mean_square = max(float(np.square(values, dtype=float).sum()) / len(values), 1e-300)
        products = sum(map(self._products, values.reshape(len(values), -1).T))
        return products / np.where(self.pairs, self.pairs, np.inf) / mean_square

    def reach(self, correlations: np.ndarray) -> int:
        """The first distance at which the correlation is no longer positive."""
        return int(np.argmax(np.append((correlations <= 0) & (self.pairs > 0), True)))

    def excess(self, r: np.ndarray, e: np.ndarray) -> float:
        """The sum over h above, as far as e's correlations are positive or clear. At least 0."""
        of_e = self.correlations(e)
        terms = of_e * self.correlations(r) * self.pairs / len(e)
        reach = self.reach(of_e)
        # Seasons, and series that alternate, are correlated again further on.
        clear = np.abs(of_e[reach:]) * np.sqrt(self.pairs[reach:] / 2) > _CLEAR
        return float(max(terms[:reach].sum() + max(terms[reach:][clear].sum(), 0), 0))

    def _products(self, values: np.ndarray) -> np.ndarray:
        sums = np.bincount(self._cells, values, len(self._distances)).reshape(self._shape)
        power = np.square(np.abs(fft.rfftn(sums)))
        products = np.bincount(self._distances, fft.irfftn(power, self._shape).ravel())
        products[0] -= np.square(values, dtype=float).sum()
        return products
