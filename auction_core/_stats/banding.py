"""Round numbers at which to cut a column into bands."""

import math

import numpy as np

_SLACK = 0.45  # how far an edge may stray from its quantile to be round, as a share of a band
_FEWEST_ROWS = 5


def round_edges(values: np.ndarray, count: int) -> list[float]:
    """Rising round numbers that cut the values into at most `count` bands of about equal size.

    A band includes its lower edge. Gaps are ignored, and at least five values lie on each side of
    an edge. A value that fills many rows counts for one band, or most edges would fall on it.
    """
    distinct, rows = np.unique(values[np.isfinite(values)].astype(float), return_counts=True)
    below = np.cumsum(rows)[:-1]
    gaps = np.flatnonzero((below >= _FEWEST_ROWS) & (rows.sum() - below >= _FEWEST_ROWS))
    if len(gaps) < count:
        return [roundest(distinct[gap], distinct[gap + 1]) for gap in gaps]
    mass = rows.astype(float)
    for _ in range(5):
        mass = np.minimum(mass, mass.sum() / count)
    places, edges = (np.cumsum(mass) * count / mass.sum())[gaps], set()
    for target in range(1, count):
        distances = np.abs(places - target)
        near = gaps[distances <= max(_SLACK, distances.min())]
        ideal = distinct[gaps[distances.argmin()] + 1]
        edges.add(roundest(distinct[near[0]], distinct[near[-1] + 1], ideal))
    # Two edges with no value between them would make an empty band.
    by_gap = {int(np.searchsorted(distinct, edge)): edge for edge in sorted(edges)}
    return list(by_gap.values())


def roundest(low: float, high: float, ideal: float | None = None) -> float:
    """The roundest number above `low` and up to `high`. Of several, the nearest to `ideal`."""
    if low < 0 <= high:
        return 0.0
    ideal, top = high if ideal is None else ideal, math.floor(math.log10(max(-low, high)))
    for power in range(top, top - 15, -1):
        for digit in (5, 1):
            count = math.floor(ideal / (digit * 10.0**power))
            near = (float(f"{(count + more) * digit}e{power}") for more in (-1, 0, 1))
            if within := [number for number in near if low < number <= high]:
                return min(within, key=lambda number: abs(number - ideal))
    return float(high)
