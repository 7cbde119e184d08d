"""Rows that are copies of each other, which a test would count as fresh evidence."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionWarning

_LEAST_SHARE = 0.1
_TIMES_CHANCE = 10


def warn_of_repeats(columns: Iterable[Any], rows: int, source: str) -> None:
    """Few columns of few values repeat by themselves, so compare with independent columns."""
    import pandas as pd

    groups, by_chance, repeats = np.zeros(rows, np.int64), 1.0, 0
    for values in columns:
        if values.ndim != 1:
            return
        if values.dtype.kind == "f" and (np.diff(np.sort(values)) == 1).all():
            continue  # Copies are numbered like any other rows.
        if values.dtype == object:
            values = np.fromiter(map(hash, map(str, values)), np.int64, rows)
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        groups, distinct = pd.factorize(groups * rows + codes)
        if (repeats := rows - len(distinct)) < max(_LEAST_SHARE * rows, 5):
            return
        by_chance *= _share_of_equal_pairs(codes)
    if repeats and _share_of_equal_pairs(groups) > _TIMES_CHANCE * by_chance:
        warnings.warn(
            f"{source}: {repeats:,} of {rows:,} rows repeat an earlier row in every column. If "
            "they are copies, noise will pass the tests; drop them, or use data.cluster",
            AuctionWarning,
            stacklevel=2,
        )


def _share_of_equal_pairs(codes: np.ndarray) -> float:
    counts = np.bincount(codes).astype(float)
    return float(counts @ (counts - 1)) / (len(codes) * (len(codes) - 1))
