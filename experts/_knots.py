"""Where a feature's effect may bend: a grid of round numbers near its quantiles."""

import numpy as np

from auction_core import Feature, View
from experts._pieces import roundest

GRID = 128
"""Position k on the grid lies near the quantile k / 128."""
_MIN_ROWS = 5


def evenly(count: int) -> list[int]:
    """The positions that cut the grid into `count + 1` equal parts."""
    return [round(GRID * (at + 1) / (count + 1)) for at in range(count)]


def knots_of(view: View, feature: Feature) -> np.ndarray:
    """Round numbers near the quantiles, each with enough rows on both sides.

    A value that fills many rows counts for only a few, or most knots would fall on it.
    """
    known: dict[Feature, np.ndarray] = view.facts("knots")
    if feature not in known:
        values, counts = np.unique(view.values(feature).astype(float), return_counts=True)
        spare = min(_MIN_ROWS, view.rows // 2)
        through = np.cumsum(counts)
        first, last = np.searchsorted(through, [spare, view.rows - spare + 1])
        mass = np.cumsum(np.minimum(counts, max(np.sort(counts)[-2:][0], 1)))
        gaps = np.searchsorted(mass, mass[-1] * np.arange(GRID) / GRID)
        gaps = np.clip(np.clip(gaps, first, last - 1), 0, len(values) - 2)
        reach = len(values) // (4 * GRID)
        lows, highs = (
            values[np.maximum(gaps - reach, 0)],
            values.take(gaps + 1 + reach, mode="clip"),
        )
        edges = zip(lows.tolist(), np.nextafter(highs, -np.inf).tolist(), strict=True)
        known[feature] = np.array([roundest(low, high) for low, high in edges])
    return known[feature]
