"""How much the variance of a score grows when rows that are near in time or space are alike."""

from functools import cached_property, lru_cache

import numpy as np
from scipy import fft

_CLEAR = 3.5  # the standard errors at which a correlation counts, beyond the first run of them
_WINDOW = 8  # the fewest lags in time whose correlations are judged together
_FAINTEST = 0.01
_STRETCHES = 25  # With so few, the factor is squared. Set by simulation, on random walks.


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
        self._window = _WINDOW if places.shape[1] == 1 else 2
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
        """The first distance from which the correlations are no longer positive on the whole.

        A faint correlation that lasts adds much, and any single estimate of it may be negative.
        """
        sums, starts = (
            np.append(0, np.cumsum(correlations * self.pairs)),
            np.arange(len(self.pairs)),
        )
        ends = np.minimum(2 * starts + self._window, len(starts))
        return int(np.argmax(np.append(sums[ends] <= sums[starts], True)))

    def excess(self, r: np.ndarray, before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
        """The sum over h above, and its degrees of freedom, from the residuals `after` r joins.

        Where the rows hold few independent stretches, r takes up much of the residuals' wandering
        by chance. So the factor is raised towards what the residuals from `before` give.
        """
        of_r, of_e, rows = self.correlations(r), self.correlations(after), len(r)
        if not (excess := self._summed(of_r, of_e)):
            return 0.0, rows
        first = slice(self._window // 2 + 1)
        near = np.average((of_r * of_e)[first], weights=self.pairs[first] + 1e-9)
        stretches = min(rows * max(near, _FAINTEST) / excess, rows / (1 + excess), self.cells)
        if (doubt := min((_STRETCHES / stretches) ** 2, 2)) > 0.02:
            most = self._summed(of_r, self.correlations(before))
            excess = max(min((1 + excess) ** (1 + doubt) - 1, most), excess)
        return excess, stretches - 2

    def bound(self, r: np.ndarray, e: np.ndarray) -> tuple[float, float]:
        """As `excess`, at its largest over all reaches up to an eighth of the rows, for residuals
        whose near correlations have been filtered out. Further lags hold little but chance."""
        terms = self.correlations(r) * self.correlations(e) * self.pairs / len(r)
        excess = max(float(np.cumsum(terms[: len(r) // 8 + 2]).max()), 0.0)
        return excess, len(r) / (1 + excess) - 2

    def _summed(self, of_r: np.ndarray, of_e: np.ndarray) -> float:
        """As far as the residuals' correlations are positive, or clear. It is at least 0."""
        terms, reach = of_e * of_r * self.pairs / len(self._cells), self.reach(of_e)
        first = np.cumsum(terms[: max(reach, 2)]).max()
        # Seasons, and series that alternate, are correlated again further on.
        clear = np.abs(of_e[reach:]) * np.sqrt(self.pairs[reach:] / 2) > _CLEAR
        return float(max(first, 0) + max(terms[reach:][clear].sum(), 0))

    def _products(self, values: np.ndarray) -> np.ndarray:
        sums = np.bincount(self._cells, values, len(self._distances)).reshape(self._shape)
        waves = fft.rfftn(sums)
        power = np.square(waves.real) + np.square(waves.imag)
        products = np.bincount(self._distances, fft.irfftn(power, self._shape).ravel())
        products[0] -= np.square(values, dtype=float).sum()
        return products


def lattice_of(places: np.ndarray) -> Lattice:
    """A fit asks for the same one at every test, so the last few are kept."""
    return _lattice(places.tobytes(), places.dtype, places.shape[1])


@lru_cache(maxsize=2)
def _lattice(places: bytes, dtype: np.dtype, width: int) -> Lattice:
    return Lattice(np.frombuffer(places, dtype).reshape(-1, width))
