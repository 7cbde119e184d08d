"""Columns that are the response in other units, which a prediction is unlikely to have."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from auction_core._api.response import Response
from auction_core._tasks.rows.dependence.probes import codes_of
from auction_core._tasks.rows.identifiers import is_time

_FEWEST_ROWS, _FEWEST_VALUES, _FIRST_ROWS, _MOST_ROWS = 30, 10, 60, 5_000
_LEAST_CORRELATION = 0.99999


def leaks_in(columns: Mapping[str, Any], response: Response) -> list[str]:
    """Numbers that rise or fall strictly with a number, and columns that only rename classes."""
    y = response.values
    if y.ndim > 1 or len(y) < _FEWEST_ROWS:
        return []
    samples = [slice(None, None, len(y) // count + 1) for count in (_FIRST_ROWS, _MOST_ROWS)]
    found = []
    for name, x in columns.items():
        if x.ndim == 1 and response.labels:
            found += [name] * all(_renames(x[rows], y[rows]) for rows in samples)
        elif x.ndim == 1 and x.dtype.kind == "f" and all(_follows(x[r], y[r]) for r in samples):
            known = ~np.isnan(x)
            values = min(len(np.unique(each[known])) for each in (x, y))
            enough = values >= _FEWEST_VALUES and known.sum() >= _FEWEST_ROWS
            found += [name] * bool(enough and not is_time(name, x))
    return found


def _renames(x: np.ndarray, y: np.ndarray) -> bool:
    if x.dtype.kind == "f" and len(np.unique(x)) > y.max() + 1:
        return False
    return bool(np.array_equal(codes_of(x), codes_of(y)))


def _follows(x: np.ndarray, y: np.ndarray) -> bool:
    """Either may have been rounded, which makes ties, or both, which leaves a little noise."""
    x, y = x[np.isfinite(x)], y[np.isfinite(x)]
    if len(x) < 2 or any((np.diff(y[np.lexsort([y, sign * x])]) >= 0).all() for sign in (1, -1)):
        return True
    with np.errstate(all="ignore"):
        return bool(abs(np.corrcoef(x, y)[0, 1]) > _LEAST_CORRELATION)
