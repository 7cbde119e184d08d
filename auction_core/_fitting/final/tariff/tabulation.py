"""Turns accepted terms into tables, by evaluating them at each value of their columns.

So a term needs no particular Transform. It must be a function of one column, or a product of
such functions over two columns.
"""

import logging
import warnings
from collections.abc import Collection, Sequence
from functools import cache, cached_property, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from auction_core._api.errors import AuctionWarning
from auction_core._api.feature import Feature, Product, columns_used, in_order
from auction_core._api.term import Term
from auction_core._arrays import dense
from auction_core._fitting.final.tariff.drafts import Draft
from auction_core._formats.problems import quote_all
from auction_core._model.tariff import Span
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.table import Table
from auction_core._stats.banding import round_edges, roundest

_Side = tuple[list[Span], np.ndarray, np.ndarray]

_UNSEEN = "\0"
_MOST_STEPS, _SMOOTH_BANDS = 50, 25
_MOST_LISTED, _FEWEST_ROWS = 200, 10


def drafts_of(terms: Sequence[Term], data: Table, taken: Collection[str]) -> list[Draft]:
    """The tables of one column and then those of two, with names that are not `taken`."""
    grouped: dict[tuple[str, ...], list[Term]] = {}
    unfit = []
    for term in terms:
        if not _fits_a_table(term.feature, data):
            unfit.append(term.feature.name)
            continue
        own = grouped.setdefault(tuple(sorted(columns_used([term.feature]))), [])
        own += [Term(column, term.expert, term.round, term.p_value) for column in term.feature]
    if unfit:
        cause = "a tariff's tables have one or two columns of numbers or levels"
        warnings.warn(f"{quote_all(unfit)} had to be left out: {cause}", AuctionWarning, 2)
    if dates := [name for name in data.names if data[name].dtype.kind == "M"]:
        logging.getLogger("auction").info("a tariff reads no dates, such as %s", quote_all(dates))
    values_of, names, drafts = cache(lambda name: _Values(name, data[name])), set(taken), []
    for columns in sorted(grouped, key=len):
        name, terms = free_name(" by ".join(columns), names), grouped[columns]
        names.add(name)
        sides, rows, heights = zip(
            *(values_of(column).cut(terms) for column in columns), strict=True
        )
        loadings = reduce(lambda first, second: first[:, None] * second, heights)
        locked, first = np.array([term.expert is None for term in terms]), terms[0]
        won: Any = None if locked.any() else (first.expert, first.round, first.p_value)
        draft = Draft(name, columns, sides, rows[0], loadings, locked, won)
        drafts.append((len(columns) > 1 and draft.keeping(np.ones(len(terms), bool))) or draft)
    return drafts


def free_name(name: str, taken: Collection[str]) -> str:
    """Names are matched whatever their letter case, when a file is imported."""
    lowered = {other.casefold() for other in taken}
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 3))
    return next(found for found in (name, *numbered) if found.casefold() not in lowered)


def _factors(feature: Feature) -> Sequence[Feature]:
    return feature.inputs if isinstance(feature.transform, Product) else [feature]


def _fits_a_table(feature: Feature, data: Table) -> bool:
    columns = [data[name] for name in columns_used([feature])]
    return (
        len(columns) <= 2
        and all(column.ndim == 1 and column.dtype.kind in "fO" for column in columns)
        and all(len(columns_used([factor])) == 1 for factor in _factors(feature))
        and all(step.transform.rowwise for step in in_order([feature]) if step.inputs)
    )


class _Values:
    """A column's distinct values in order. Then come an unseen level, for text, and a gap."""

    def __init__(self, name: str, column: np.ndarray) -> None:
        counts = pd.Series(column).value_counts().sort_index()
        self._name, self._column = name, column
        self._values, self._rows = counts.index.to_numpy(), counts.to_numpy()
        self._gaps = len(column) - self._rows.sum()
        more = [_UNSEEN, None] if column.dtype == object else [np.nan]
        self._probe = np.array([*self._values, *more], column.dtype)
        self._evaluator = Evaluator(Table({name: self._probe}))

    @cached_property
    def _edges(self) -> list[float]:
        return round_edges(self._column, _SMOOTH_BANDS)

    def cut(self, terms: Sequence[Term]) -> _Side:
        """The spans within which no term changes, with their rows and heights in each term."""
        heights = np.column_stack([self._heights(term.feature) for term in terms])
        if self._column.dtype == object:
            return self._levels(heights)
        steps = np.flatnonzero((heights[1:-1] != heights[:-2]).any(axis=1)) + 1
        cuts = {at: roundest(self._values[at - 1], self._values[at]) for at in steps.tolist()}
        cuts |= {int(np.searchsorted(self._values, edge)): edge for edge in self._edges}
        starts, edges = sorted(cuts), sorted(cuts.values())
        bands = [Span(band=band) for band in pairwise([-np.inf, *edges, np.inf])]
        rows = np.r_[np.add.reduceat(self._rows, [0, *starts]), self._gaps]
        return [*bands, Span(missing=True)], rows, heights[[0, *starts, -1]]

    def _levels(self, heights: np.ndarray) -> _Side:
        """Common levels are listed even if they score as any other, so that users can see them."""
        listed = (heights[:-2] != heights[-2]).any(axis=1)
        commonest = np.argsort(-self._rows, kind="stable")[:_MOST_LISTED]
        listed[commonest] |= self._rows[commonest] >= _FEWEST_ROWS
        spans = [Span(levels=(level,)) for level in self._values[listed]]
        spans += [Span(other=True), Span(missing=True)]
        rows = np.r_[self._rows[listed], self._rows[~listed].sum(), self._gaps]
        return spans, rows, heights[np.r_[listed, True, True]]

    def _heights(self, term: Feature) -> np.ndarray:
        heights = np.ones(len(self._probe))
        for factor in _factors(term):
            if columns_used([factor]) == {self._name}:
                heights = heights * dense(self._evaluator.rows(factor)).ravel()
        known = heights[:-1]
        if self._column.dtype != object and np.count_nonzero(np.diff(known)) > _MOST_STEPS:
            # A smooth term, such as a forced number, takes its mean in each band.
            bands = np.searchsorted(self._edges, self._values, "right")
            known[:] = (np.bincount(bands, known * self._rows) / np.bincount(bands, self._rows))[
                bands
            ]
        return heights
