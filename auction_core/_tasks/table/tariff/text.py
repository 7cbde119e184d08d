"""A tariff as plain data, for `show` and the report."""

from collections.abc import Iterator
from typing import Any

from auction_core._model.record import Record
from auction_core._model.summary import aligned, printable
from auction_core._model.tariff import BASE, Cell
from auction_core._tasks.table.tariff.exporting import NOTES, rule_of


def describe(record: Record) -> dict[str, Any]:
    tariff = record.tariff
    assert tariff
    tables = [
        {"name": BASE, "columns": [], "edited": tariff.base.held, "cells": [_cell(tariff.base)]}
    ]
    tables += [
        {
            "name": t.name,
            "columns": [*t.columns],
            "edited": t.edited,
            "cells": [*map(_cell, t.cells)],
        }
        for t in tariff.tables
    ]
    return {"rule": " ".join(rule_of(record)), "cells": tariff.cells, "tables": tables}


def as_lines(tariff: dict[str, Any]) -> Iterator[str]:
    yield printable(tariff["rule"])
    for table in tariff["tables"]:
        rows = [
            [
                f"{cell['value']:.6g}",
                "" if cell["low"] is None else f"{cell['low']:.4g} to {cell['high']:.4g}",
                "" if cell["exposure"] is None else f"{cell['exposure']:,.0f}",
                *cell["spans"],
                cell["note"] or "",
            ]
            for cell in table["cells"]
        ]
        header = ["value", "95% interval", "exposure", *table["columns"], ""]
        yield from [
            "",
            printable(table["name"]),
            *aligned(header, rows, ">>>".ljust(len(header), "<")),
        ]
    yield from ["", "The intervals take no account of how the cells were chosen, so they flatter."]


def _cell(cell: Cell) -> dict[str, Any]:
    low, high = cell.interval or (None, None)
    figures = {"value": cell.value, "exposure": cell.exposure, "low": low, "high": high}
    return {"spans": list(map(str, cell.spans)), **figures, "note": NOTES[cell.mark]}
