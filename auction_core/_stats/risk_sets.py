"""Who is still at risk at each time, and the sums over them that Cox's partial likelihood needs."""

from functools import cached_property

import numpy as np

_LOWEST = -200.0  # below a stratum's highest score, so that no risk is zero


def encode_times(
    times: np.ndarray, events: np.ndarray, weights: np.ndarray, strata: np.ndarray
) -> np.ndarray:
    """Rows of (step, event, weight, stratum). Steps number the distinct times of one stratum after
    another, so that nothing has to be sorted again, even for a subset of the rows."""
    distinct, ranks = np.unique(times, return_inverse=True)
    steps = np.unique(strata * len(distinct) + ranks, return_inverse=True)[1]
    return np.array([steps, events, weights, strata], float).T


class RiskSets:
    """Efron's rule: of d events at one time, the l-th meets a risk set that has lost l/d of each.

    With case weights, each of the d has their mean weight.
    """

    def __init__(self, scores: np.ndarray, y: np.ndarray) -> None:
        self.steps, self._events, self._weights = y[:, 0].astype(np.intp), y[:, 1], y[:, 2]
        self._size = int(self.steps.max()) + 1
        self._strata = np.zeros(self._size, np.intp)
        self._strata[self.steps] = y[:, 3]
        self._strata = np.maximum.accumulate(self._strata)
        self.top = float(scores.max())
        self._logs = np.maximum(scores - self.top, _LOWEST)
        self.risks = np.exp(self._logs)
        """Relative to the highest score, `top`."""
        ties = self._by_step(self._events).astype(np.intp)
        # These have an entry for each event, in the order of the steps.
        self._at = np.repeat(np.arange(self._size), ties)
        self._ties = ties[self._at]
        self._gone = (np.arange(len(self._at)) - (np.cumsum(ties) - ties)[self._at]) / self._ties
        self._mass = self._by_step(self._events * self._weights)[self._at] / self._ties
        self._totals = self._at_risk(np.ones(1))

    @cached_property
    def expected(self) -> np.ndarray:
        """Each row's expected number of events, over the time that it was followed."""
        return self._exposed(np.ones(1))

    @property
    def losses(self) -> np.ndarray:
        return self._events * (self._mean_of_ties(np.log(self._totals)) - self._logs)

    def hazards(self) -> np.ndarray:
        """The cumulative hazard at each row's time, of a row in its stratum whose risk is 1."""
        return _running_sums(self._of_events(self._mass / self._totals), self._strata)[self.steps]

    def derivatives(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The Hessian in the coefficients of `x`, and Lin and Wei's weighted score residuals."""
        means = np.array([self._at_risk(column) / self._totals for column in x.T])
        hessian = x.T @ (x * (self._weights * self.expected)[:, None])
        slopes = x * (self._events - self.expected)[:, None]
        for column, mean in zip(slopes.T, means, strict=True):
            column += self._exposed(mean) - self._events * self._mean_of_ties(mean)
        return hessian - (means * self._mass) @ means.T, slopes * self._weights[:, None]

    def _at_risk(self, values: np.ndarray) -> np.ndarray:
        """For each event, the sum of weight * risk * value over its risk set."""
        terms = self._weights * self.risks * values
        later = _running_sums(self._by_step(terms)[::-1], self._strata[::-1])[::-1]
        return later[self._at] - self._gone * self._by_step(terms * self._events)[self._at]

    def _exposed(self, values: np.ndarray) -> np.ndarray:
        """For each row, the sum of its hazard * value over the events that it was at risk of."""
        hazards = self._mass / self._totals * values
        so_far = _running_sums(self._of_events(hazards), self._strata)[self.steps]
        spared = self._of_events(hazards * self._gone)[self.steps]
        return self.risks * (so_far - self._events * spared)

    def _mean_of_ties(self, values: np.ndarray) -> np.ndarray:
        return self._of_events(values / self._ties)[self.steps]

    def _by_step(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.steps, values, self._size)

    def _of_events(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self._at, values, self._size)


def _running_sums(values: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """Cumulative sums that start afresh with each run of equal ids. They are made by doubling,
    as taking off the sum of the earlier runs would lose a small run to rounding."""
    if runs[0] == runs[-1]:
        return np.cumsum(values)
    sums, reach = values.astype(float), 1
    while (same := runs[reach:] == runs[:-reach]).any():
        sums[reach:] += sums[:-reach] * same
        reach *= 2
    return sums


def concordance(scores: np.ndarray, y: np.ndarray) -> float | None:
    """Harrell's C: of the pairs in a stratum in which one row is known to have had its event first,
    the weighted share in which that row has the higher score. Equal scores count a half."""
    events, weights, strata = y[:, 1] == 1, y[:, 2], y[:, 3].astype(np.int64)
    order = 2 * y[:, 0].astype(np.int64) + ~events  # One who is censored outlasts a tied event.
    distinct, ranks = np.unique(scores, return_inverse=True)
    right = pairs = 0.0
    # Each pair is counted at the highest bit in which its two places in that order differ.
    for bit in range(int(order.max()).bit_length()):
        later = (order >> bit) & 1 == 1
        first = events & ~later
        # Steps rise with the strata, so this sum tells apart both the strata and the higher bits.
        blocks = ((order >> (bit + 1)) + strata) * len(distinct)
        keys = (blocks + ranks)[later]
        by_key = np.argsort(keys)
        keys, mass = keys[by_key], np.r_[0, np.cumsum(weights[later][by_key])]
        low, below, upto, high = (
            mass[np.searchsorted(keys, blocks[first] + edge)]
            for edge in (0, ranks[first], ranks[first] + 1, len(distinct))
        )
        right += weights[first] @ ((below + upto) / 2 - low)
        pairs += weights[first] @ (high - low)
    return float(right / pairs) if pairs else None
