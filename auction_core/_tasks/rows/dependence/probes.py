"""The columns and the response as plain numbers, and whether given pairs of rows are alike."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from auction_core._api.response import Response
from auction_core._arrays import dense

Pairs: TypeAlias = tuple[np.ndarray, np.ndarray]
"""The first row of each pair, and the second."""

_MOST_COLUMNS, _MOST_CLASSES, _MOST_PAIRS, _QUANTILE_ROWS = 100, 4, 20_000, 2_000
_LAGS, _HINGES = 12, 7
_CLEAR_COLUMN, _CLEAR_RESPONSE = 4.0, 2.0  # in standard errors
_LEAST_RESPONSE, _LEAST_LEFT = 0.02, 0.02


class Probes:
    """Of a wide table, only some columns are looked at: dependence shows in most of them."""

    def __init__(self, columns: Mapping[str, Any], response: Response) -> None:
        self.response, self.rows = response, len(response.values)
        self.columns: dict[str, np.ndarray] = {}
        for name in sorted(columns, key=str)[:: len(columns) // _MOST_COLUMNS + 1]:
            if (values := columns[name]).ndim == 1:
                self.columns[name] = values
            else:
                block = dense(values[:, :: values.shape[1] // _MOST_COLUMNS + 1])
                self.columns |= {f"{name}#{at}": x for at, x in enumerate(np.atleast_2d(block.T))}
        self.codes = {name: codes_of(values) for name, values in self.columns.items()}
        """Each row's number among the column's distinct values."""

    @cached_property
    def scores(self) -> dict[str, np.ndarray]:
        """Each column that varies, standardised. A factor has a random value for each level."""
        found, rng = {}, np.random.default_rng(0)
        for name, values in self.columns.items():
            levels = int(self.codes[name].max()) + 1
            if values.dtype != object and levels > 1:
                found[name] = _standardised(as_numbers(values))
            elif 1 < levels < self.rows:
                found[name] = _standardised(rng.normal(size=levels)[self.codes[name]])
        return found

    @cached_property
    def outcome(self) -> np.ndarray:
        """The response (n, K), standardised: a number, or indicators of the commonest classes."""
        response, y = self.response, self.response.values
        if response.labels and y.ndim == 1:
            common = np.argsort(-np.bincount(y.astype(np.intp)), kind="stable")
            y = y[:, None] == common[: min(len(common) - 1, _MOST_CLASSES)]
        elif response.offset is not None:
            exposure = np.exp(response.offset - response.offset.max())
            y = y - exposure * (y.sum() / exposure.sum())
        columns = y.reshape(self.rows, -1).T[:_MOST_CLASSES]
        return np.column_stack([_standardised(column.astype(float)) for column in columns])

    @cached_property
    def noise(self) -> np.ndarray:
        """`outcome` less its lines in the few columns that tell most of it. More would soak up
        the dependence itself."""
        if not self.scores:
            return self.outcome
        columns = np.column_stack(list(self.scores.values()))
        return less_lines(self.outcome, columns, [0.0] * 3 + [0.05] * 9)

    @cached_property
    def outcome_codes(self) -> np.ndarray:
        y = self.response.values
        return codes_of(y) if y.ndim == 1 else np.unique(y, axis=0, return_inverse=True)[1].ravel()


def codes_of(values: np.ndarray) -> np.ndarray:
    """Numbers from 0 for the distinct values, in the order in which they first occur."""
    try:
        return pd.factorize(values, use_na_sentinel=False)[0]
    except TypeError:  # Lists have no hash.
        return pd.factorize(np.array(list(map(str, values)), object))[0]


def as_numbers(values: np.ndarray) -> np.ndarray:
    """Floats, with dates in seconds."""
    if values.dtype.kind == "M":
        return (values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
    return values.astype(float, copy=False)


def _standardised(x: np.ndarray) -> np.ndarray:
    """With its tails clipped, unless they are all that it has, and its gaps at the mean."""
    known = x[np.isfinite(x)]
    if not len(known):
        return np.zeros(len(x), np.float32)
    low, high = np.quantile(known[:: len(known) // _QUANTILE_ROWS + 1], [0.005, 0.995])
    low, high = (low, high) if low < high else (known.min(), known.max())
    x = np.clip(x / 2 - low / 2, 0, high / 2 - low / 2) / (high / 2 - low / 2 or 1)
    x = np.nan_to_num(x - np.nanmean(x))
    return (x / (x.std() or 1)).astype(np.float32)


def less_lines(outcome: np.ndarray, columns: np.ndarray, needed: Sequence[float]) -> np.ndarray:
    """The residuals of a forward selection, each of whose steps must explain the share of what is
    left that is `needed` of it."""
    rows = slice(None, None, len(outcome) // _MOST_PAIRS + 1)
    both, count = np.column_stack([columns[rows], outcome[rows]]).astype(float), columns.shape[1]
    gram, chosen = both.T @ both, []
    left = gram.copy()
    for share in needed if count else ():
        sizes = np.diag(left)
        gains = np.square(left[:count, count:]).sum(axis=1) / (sizes[:count] + 1e-6 * len(both))
        if gains.max() <= max(share * sizes[count:].sum(), 1e-6):
            break
        chosen.append(at := int(gains.argmax()))
        left = left - np.outer(left[at], left[at]) / left[at, at]
    slopes = np.linalg.solve(gram[np.ix_(chosen, chosen)], gram[chosen, count:])
    return outcome - columns[:, chosen] @ slopes


def without(values: np.ndarray, key: np.ndarray, *, graded: bool) -> np.ndarray:
    """Columns (n, m) less their means in each level of a key, or less a smooth curve of it."""
    levels = np.unique(key, return_inverse=True)[1] if graded else codes_of(key)
    sizes = np.bincount(levels)
    means = np.column_stack([np.bincount(levels, column) / sizes for column in values.T])
    if graded and len(sizes) > _HINGES:
        hinges = np.clip(len(sizes) // 8, 2, _HINGES)
        share = (np.cumsum(sizes) - sizes / 2) / len(key)
        basis = np.maximum(share[:, None] - np.arange(hinges + 1) / (hinges + 1), 0)
        line = np.bincount(levels, _standardised(as_numbers(key))) / sizes
        basis = np.column_stack([np.ones(len(sizes)), line, basis])
        gram = basis.T * sizes
        means = basis @ np.linalg.lstsq(gram @ basis, gram @ means)[0]
    return values - means[levels]


def neighbours_in(order: np.ndarray, apart: np.ndarray | None) -> list[Pairs]:
    """For each of a few lags, the rows that are so far apart in an order and share no cluster."""
    found = []
    for lag in range(1, min(_LAGS, len(order) // 8) + 1):
        starts = np.arange(len(order) - lag)
        if apart is not None:
            starts = starts[apart[order[:-lag]] != apart[order[lag:]]]
        starts = starts[:: len(starts) // _MOST_PAIRS + 1]
        found.append((order[starts], order[starts + lag]))
    return found


def likeness(lags: Sequence[Pairs], columns: np.ndarray, least: float) -> np.ndarray:
    """The correlations (lags, m) within pairs, of standardised columns, or zeros for a column
    with no clear one of at least `least`, or of which next to nothing was left by `without`."""
    counts = np.array([max(len(first), 1) for first, _ in lags])[:, None]
    spread = columns.var(axis=0)
    columns = columns / np.sqrt(np.where(spread > _LEAST_LEFT, spread, np.inf))
    products = [columns[first] * columns[second] for first, second in lags]
    sums = np.array([each.sum(axis=0) for each in products])
    # A few large products are no evidence, as where two rare events happen to be neighbours.
    errors = np.sqrt(np.maximum(counts, [np.square(each).sum(axis=0) / 2 for each in products]))
    clear = (np.abs(sums) > _CLEAR_COLUMN * errors) & (np.abs(sums) >= least * counts)
    return sums / counts * clear.any(axis=0)


def shared_noise(lags: Sequence[Pairs], outcome: np.ndarray, alike: np.ndarray) -> float:
    """The response's correlation within pairs, if it is clear, and else 0. Each lag counts by a
    column's own correlation there, from `likeness`, as it does in the variance of its score."""
    counts = np.array([len(first) for first, _ in lags])
    outcome = outcome / np.sqrt(max(np.square(outcome).sum(axis=1).mean(), 1e-12))
    sums = np.array([np.vdot(outcome[first], outcome[second]) for first, second in lags])
    size = np.maximum(counts @ alike**2, 1e-12)
    correlations = sums @ alike / size * np.abs(alike).max(axis=0)
    clear = sums @ alike > _CLEAR_RESPONSE * np.sqrt(size / outcome.shape[1])
    return float(correlations[clear & (correlations >= _LEAST_RESPONSE)].max(initial=0))
