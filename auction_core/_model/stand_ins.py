"""Which terms carry what a column knows, without reading it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from auction_core._api.feature import columns_used
from auction_core._arrays import as_block
from auction_core._formats.tables.cells import as_text
from auction_core._model.parts import Trace
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator

_ROWS, _BINS, _MOST, _LEAST_SHARE = 3_000, 20, 3, 0.1
_FEW_VALUES, _FEWEST_ROWS = 5, 10


class StandIns(NamedTuple):
    terms: tuple[tuple[str, float], ...] = ()
    """Those of which the column tells the most, each with that share."""
    trace: Trace | None = None
    """Many weak proxies may carry a column between them, though no one term does."""


def stand_ins(
    record: Record, evaluator: Evaluator, columns: Mapping[str, np.ndarray]
) -> dict[str, StandIns]:
    """A share is the adjusted R² of what a term adds, on the column's levels or quantile bins."""
    count = evaluator.table.rows
    if not record.terms:
        return dict.fromkeys(columns, StandIns())
    rows = np.sort(np.random.default_rng(0).choice(count, min(count, _ROWS), replace=False))
    pairs = zip(record.terms, record.weights, strict=True)
    parts = [as_block(evaluator.rows(t.feature, rows)) @ w for t, w in pairs]
    added = np.column_stack([*map(_main, parts), _main(np.sum(parts, axis=0))])
    total, ranks = np.square(added).sum(axis=0), _ranks(added[:, -1])
    reads = [columns_used([term.feature]) for term in record.terms]
    found = {}
    for name, values in columns.items():
        *shares, whole = _shares(bins := _bins(values[rows]), added, total).tolist()
        best = [at for at in np.argsort(shares, kind="stable")[::-1] if shares[at] >= _LEAST_SHARE]
        best = [at for at in best if name not in reads[at]][:_MOST]
        terms = tuple((record.terms[at].feature.name, shares[at]) for at in best)
        found[name] = StandIns(terms, _trace(values[rows], bins, ranks, whole))
    return found


def _ranks(values: np.ndarray) -> np.ndarray:
    """From 0 to 1, with ties at their middle."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[codes] / len(values))


def _trace(values: np.ndarray, bins: np.ndarray, ranks: np.ndarray, share: float) -> Trace | None:
    """By the common level that the score tells best from the rest, or else by the upper half."""
    sizes, sides = np.bincount(bins), dict[str, np.ndarray]()
    if values.dtype == object or len(sizes) <= _FEW_VALUES:
        for level in np.flatnonzero(sizes >= max(len(bins) / 50, _FEWEST_ROWS)).tolist():
            value = values[(own := bins == level).argmax()]
            sides[f"is {'missing' if value is None or value != value else as_text(value)}"] = own
    else:
        numbers = np.where(np.isnan(values), np.nan, values.astype(float))
        sides["is above its median"] = numbers > np.nanmedian(numbers)
    aucs = {
        rows: 0.5 + abs(ranks[own].mean() - 0.5) / (1 - own.mean())
        for rows, own in sides.items()
        if 0 < own.mean() < 1
    }
    best = max(aucs, key=aucs.__getitem__, default=None)
    return None if best is None else Trace(share=share, auc=aucs[best], rows=best)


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
