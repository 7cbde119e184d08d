"""Which terms carry what a column knows, without reading it."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from auction_core._api.feature import columns_used
from auction_core._arrays import as_block
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator

_ROWS, _BINS, _MOST, _LEAST_SHARE = 3_000, 20, 3, 0.1


def stand_ins(
    record: Record, evaluator: Evaluator, columns: Mapping[str, np.ndarray]
) -> dict[str, tuple[tuple[str, float], ...]]:
    """For each column, the terms of which it tells the most, each with that share.

    The share is the adjusted R² of what the term adds, on the column's levels or quantile bins.
    """
    count = evaluator.table.rows
    if not record.terms:
        return dict.fromkeys(columns, ())
    rows = np.sort(np.random.default_rng(0).choice(count, min(count, _ROWS), replace=False))
    pairs = zip(record.terms, record.weights, strict=True)
    added = np.column_stack(
        [_main(as_block(evaluator.rows(t.feature, rows)) @ w) for t, w in pairs]
    )
    total = np.square(added).sum(axis=0)
    reads = [columns_used([term.feature]) for term in record.terms]
    found = {}
    for name, values in columns.items():
        shares = _shares(_bins(values[rows]), added, total)
        best = [at for at in np.argsort(-shares, kind="stable") if shares[at] >= _LEAST_SHARE]
        best = [at for at in best if name not in reads[at]][:_MOST]
        found[name] = tuple((record.terms[at].feature.name, float(shares[at])) for at in best)
    return found


def _main(added: np.ndarray) -> np.ndarray:
    """What a term adds to the score that it moves most, about its mean."""
    if added.shape[1] > 1:
        added = added - added.mean(axis=1, keepdims=True)
    added = added - added.mean(axis=0)
    return added[:, np.square(added).sum(axis=0).argmax()]


def _bins(values: np.ndarray) -> np.ndarray:
    """Each row's bin, counted from 0. Missing values have their own."""
    import pandas as pd

    if values.dtype == object:
        return pd.factorize(np.array(list(map(str, values.tolist())), object))[0]
    missing, x = np.isnan(values), values.astype(float)
    ordered = np.sort(x[~missing])
    edges = ordered[np.diff(ordered, prepend=-np.inf) > 0]
    if len(edges) > _BINS:
        edges = ordered[(np.arange(1, _BINS) / _BINS * (len(ordered) - 1)).astype(int)]
    # A value that is an edge, and so may fill many rows, is parted from those on both sides.
    places = np.searchsorted(edges, x)
    padded = np.append(edges, [np.nan, np.nan])
    tied = padded[places + 1] == x
    return pd.factorize(np.where(missing, -1, 2 * places + tied))[0]


def _shares(bins: np.ndarray, added: np.ndarray, total: np.ndarray) -> np.ndarray:
    count, sizes = len(bins), np.bincount(bins)
    if 2 * len(sizes) > count:  # An id would seem to tell everything.
        return np.zeros(len(total))
    sums = (
        sparse.csc_array((np.ones(count), bins, np.arange(count + 1)), (len(sizes), count)) @ added
    )
    left = 1 - (np.square(sums) / sizes[:, None]).sum(axis=0) / np.where(total > 0, total, np.inf)
    return (1 - left * (count - 1) / (count - len(sizes))).clip(0, 1)
