"""A last row of totals, which is no data. Its numbers must show that it is one."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import Problems
from auction_core._formats.tables.cells import as_text, kind_of, spells_missing
from auction_core._formats.tables.grid import CellGrid
from auction_core._formats.tables.headings import warn_skipped
from auction_core._formats.tables.kinds import Converter
from auction_core._formats.tables.numerals import is_number
from auction_core._runtime.notices import held_back, warn

_LABELS = ("total", "totals", "grand total", "sum")
_ROUNDING = 0.005
"""A total of exact numbers may differ by this share from that of the rounded ones on show."""


def without_totals(last: CellGrid, table: Iterable[CellGrid], options: GridOptions) -> CellGrid:
    """The last batch of a table. All its batches are gone through only if a row is called a total.

    Spreadsheets put the mean under a column of rates, so that may stand beside a sum.
    """
    if not (names := _numbers_beside_a_label(last)):
        return last
    sums, counts, own = np.zeros((3, len(names)))
    for grid in (grid for grid in table if len(grid.lines)):
        values = np.column_stack([_numbers(grid, name, options) for name in names])
        sums, counts = sums + np.nansum(values, axis=0), counts + (~np.isnan(values)).sum(axis=0)
        own = values[-1]
    sums, counts = sums - own, counts - 1
    is_sum = np.isclose(own, sums, _ROUNDING, 1e-9)
    is_mean = np.isclose(own * counts, sums, _ROUNDING, 1e-9)
    if not (is_sum & (own != 0) & (counts > 1)).any():
        return last
    problems, line = last.problems, last.lines[-1]
    if (is_sum | is_mean).all():
        warn_skipped(problems, line, "totals")
        return last.rows(slice(-1))
    where = f"{problems.name}, {problems.unit} {line}"
    warn(f"{where} is kept as data, since only some of its numbers are totals")
    return last


def _numbers_beside_a_label(grid: CellGrid) -> list[str]:
    """The last row's columns with numbers, if all else that it has is a word such as Total."""
    if not len(grid.lines):
        return []
    row = {name: as_text(cells[-1:].tolist()[0]).strip() for name, cells in grid.cells.items()}
    labels = [name for name, cell in row.items() if cell.strip(" :").lower() in _LABELS]
    names = [n for n, cell in row.items() if cell and n not in labels and not spells_missing(cell)]
    return names if labels and all(is_number(row[name]) for name in names) else []


def _numbers(grid: CellGrid, name: str, options: GridOptions) -> np.ndarray:
    """What is amiss with the column is said when it is read in earnest."""
    aside = replace(grid, problems=Problems(grid.problems.name), detected={})
    with held_back(), suppress(DataError):
        if kind_of(values := Converter(aside, options).convert(name, None)) == "number":
            return values
    return np.full(len(grid.lines), np.nan)
