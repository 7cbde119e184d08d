"""What the rows of one entity, and neighbours in time or space, add to the variance of a score.

A sandwich of clusters would serve for entities, but it caps every statistic at about the square
root of their number. Here a candidate pays only for the likeness that the residuals still have.
"""

from typing import NamedTuple

import numpy as np

from auction_core._distributed.rowwise import summed
from auction_core._stats.lattice import lattice_of


class Inflation(NamedTuple):
    factor: float
    """At least 1."""
    freedom: float
    """The degrees of freedom of the inflated variance."""
    skew: float
    """gamma, for the part of the score that is due to whole entities."""


class Likeness:
    """`entities` are small non-negative integers, and `places` the cells of a Lattice."""

    def __init__(self, entities: np.ndarray | None, places: np.ndarray | None) -> None:
        self._entities, self._lattice = entities, None if places is None else lattice_of(places)

    def __bool__(self) -> bool:
        return self._entities is not None or self._lattice is not None

    def inflation(self, r: np.ndarray, e: np.ndarray, *, joined: bool = True) -> Inflation:
        """For the sum of r e, both of shape (n,), or (n, K) if it is over K scores too.

        The residuals are taken from after r joins, or a real effect would count as noise.
        Without `joined`, neighbours are judged by those from before, which is the safer.
        """
        r, e = (x.astype(float).reshape(len(x), -1) for x in (r, e))
        score, before = np.vdot(r, e), e
        e = e - r * (score / max(np.vdot(r, r), 1e-300))
        parts = [] if self._entities is None else [_of_entities(r, e, self._entities)]
        if self._lattice:
            parts.append(
                self._lattice.excess(r, before, e) if joined else self._lattice.bound(r, before)
            )
        factor = 1 + sum(excess for excess, _ in parts)
        # Satterthwaite's rule.
        doubt = sum((excess / factor) ** 2 / max(freedom, 1) for excess, freedom in parts)
        skew = 0.0
        if self._entities is not None and r.shape[1] == 1:
            skew = _skew(r[:, 0] * np.sign(score), e[:, 0], self._entities, factor)
        return Inflation(factor, 1 / (doubt + 1 / len(e)), skew)


def _of_entities(r: np.ndarray, e: np.ndarray, entities: np.ndarray) -> tuple[float, float]:
    """The excess over 1, and its degrees of freedom. It is the larger of Moulton's factor, which is
    steady, and the jackknife's, which also sees slopes that differ between entities."""
    of_r, of_e = (within(x, entities) for x in (r, e))
    moulton = of_r[0] / max(of_r[1], 1e-300) * len(e) * of_e[0] / max(of_e[1] * of_e[2], 1e-300)
    pulls, sizes = (r * e).sum(axis=1), np.square(r).sum(axis=1) + 1e-300
    shares = np.bincount(entities, sizes) / sizes.sum()
    sums = np.bincount(entities, pulls) / np.sqrt(np.maximum(1 - shares, 1e-3))
    jackknife = sums @ sums / max(pulls @ pulls, 1e-300) - 1
    return max(moulton * (of_r[0] > 0), jackknife, 0.0), 1 / (shares @ shares) - 2


def _skew(r: np.ndarray, e: np.ndarray, entities: np.ndarray, factor: float) -> float:
    """The entities' mean residuals are taken to share one shape, each at the spread of its size."""
    products, squares, pairs = within(e[:, None], entities)
    sizes = np.maximum(np.bincount(entities), 1)
    shared = np.clip(len(e) * products / max(squares * pairs, 1e-300), 0, 1)
    spreads = np.sqrt(shared + (1 - shared) / sizes)
    z = np.bincount(entities, e) / sizes / spreads
    shape = np.mean(z * z * z) / max(np.mean(z**2), 1e-100) ** 1.5
    weights = np.bincount(entities, r) * spreads / np.sqrt(max(factor * (r @ r), 1e-300))
    return float(2 * np.maximum(-shape * weights * weights * weights, 0).sum())


@summed
def within(values: np.ndarray, clusters: np.ndarray) -> tuple[float, float, float]:
    """The sum of products over the pairs of rows in one cluster, that of squares, and the pairs."""
    squares, sizes = np.square(values, dtype=float).sum(), np.bincount(clusters).astype(float)
    totals = sum(np.square(np.bincount(clusters, column)).sum() for column in values.T)
    return totals - squares, squares, sizes @ (sizes - 1)
