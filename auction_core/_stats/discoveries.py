"""Lists with a controlled false-discovery rate, and intervals for what is on them."""

import numpy as np
from scipy import special


def q_values(p_values: np.ndarray, offered: int | None = None) -> np.ndarray:
    """Benjamini and Hochberg's adjusted p-values: those at most alpha make the list at that rate.

    `offered` counts all the hypotheses, if some were not tested. Those have p = 1.
    """
    order = np.argsort(p_values, kind="stable")
    ranks = np.arange(1, len(order) + 1)
    ratios = p_values[order] * max(offered or 0, len(order)) / ranks
    found = np.empty(len(order))
    found[order] = np.minimum.accumulate(ratios[::-1])[::-1]
    return np.minimum(found, 1)


def selected_level(alpha: float, selected: int, offered: int) -> float:
    """The share of the time that an interval may miss, if it is shown because it was selected.

    Of such intervals, at most alpha then miss on average (Benjamini and Yekutieli, 2005).
    """
    return alpha * max(selected, 1) / max(offered, selected, 1)


def margin(
    error: np.ndarray | float, level: np.ndarray | float, freedom: float = np.inf
) -> np.ndarray:
    """Half the width of the two-sided t interval that misses `level` of the time."""
    return -special.stdtrit(min(freedom, 1e9), level / 2) * np.asarray(error)
