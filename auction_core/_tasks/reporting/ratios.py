"""Relativities, hazard ratios and odds ratios: what a column's value multiplies."""

from collections.abc import Iterator

import numpy as np

from auction_core._api.feature import columns_used, in_order
from auction_core._api.response import Response
from auction_core._formats.tables.cells import as_text
from auction_core._model.predictor import Predictor
from auction_core._model.profile import Ratio, Ratios
from auction_core._model.record import Record
from auction_core._recipes.table import Table

_ROWS, _MOST_COLUMNS, _MOST_LEVELS, _FEW_NUMBERS = 200, 24, 30, 12
_QUANTILES = (0.001, 0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99)
_FEWEST_ROWS = 3  # in a level, which keeps ids and free text out of the model's file
_MISSING = "(missing)"


def ratios_of(
    record: Record, table: Table, response: Response, rows: np.ndarray
) -> tuple[Ratios, ...]:
    """For each column, the change in the mean score of some rows when all are given one value.

    A term that looks along the rows, as a lag does, has no such thing.
    """
    steps = in_order(record.features)
    if not record.family._ratio or any(s.inputs and not s.transform.rowwise for s in steps):
        return ()
    by_effect = sorted(zip(record.profile.effects, record.terms, strict=False), key=_smallness)
    names = dict.fromkeys(n for _, term in by_effect for n in sorted(columns_used([term.feature])))
    sizes = response.shares[rows]
    if response.offset is not None:
        sizes = sizes * np.exp(response.offset[rows] - response.offset.max())
    sizes, predictor, found = sizes / sizes.sum(), Predictor(record), []
    drawn = np.random.default_rng(0).choice(rows, _ROWS, p=sizes)
    for name in list(names)[:_MOST_COLUMNS]:
        if len(levels := list(_levels(table[name][rows], sizes))) < 2:
            continue
        labels, values, shares = zip(*levels, strict=True)
        copies = {
            other: table[other][np.tile(drawn, len(levels))]
            for other in predictor.columns & {*table.all_names}
        }
        copies[name] = np.array(values, table[name].dtype).repeat(_ROWS)
        means = predictor.sums(Table(copies)).reshape(-1, _ROWS).mean(axis=1)
        ratios = np.exp(np.clip(means - means[np.argmax(shares)], -100, 100))
        lines = zip(labels, ratios.tolist(), shares, strict=True)
        made = tuple(Ratio(level=label, ratio=ratio, share=share) for label, ratio, share in lines)
        found.append(Ratios(column=name, levels=made))
    return tuple(found)


def _smallness(pair: tuple) -> float:
    return -pair[0].size


def _levels(values: np.ndarray, sizes: np.ndarray) -> Iterator[tuple[str, object, float]]:
    """Each level or telling value, with the share of the rows that have it or are nearest to it."""
    if values.dtype == object and list not in set(map(type, values)):
        levels, codes, counts = np.unique(
            [value or "" for value in values], return_inverse=True, return_counts=True
        )
        shares = np.bincount(codes, sizes) * (counts >= _FEWEST_ROWS)
        for at in np.sort(np.argsort(-shares, kind="stable")[:_MOST_LEVELS]):
            if shares[at]:
                yield str(levels[at]) or _MISSING, str(levels[at]) or None, float(shares[at])
    elif values.dtype.kind == "f" and values.ndim == 1 and (known := ~np.isnan(values)).any():
        points = np.unique(values[known])
        if len(points) > _FEW_NUMBERS:
            points = np.unique(np.quantile(values[known], _QUANTILES, method="nearest"))
        nearest = np.searchsorted((points[1:] + points[:-1]) / 2, values[known])
        for point, share in zip(points, np.bincount(nearest, sizes[known]).tolist(), strict=True):
            yield as_text(float(f"{point:.6g}")), point, share
        if not known.all():
            yield _MISSING, np.nan, float(sizes[~known].sum())
