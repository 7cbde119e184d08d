"""A tariff as a row for each cell, in a CSV file or a workbook."""

import math
import os
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from auction_core._api.errors import AuctionError, ConfigError
from auction_core._formats.opening import PathLike, format_suffix
from auction_core._formats.problems import quote, quote_all
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.writing import write_columns
from auction_core._model.record import Record
from auction_core._model.tariff import BASE, Cell, Points, Tariff
from auction_core._tasks.table.tariff import layout, origin

NOTES = {
    "": None,
    "edited": "value edited, not tested",
    "reshaped": "cell edited, not tested",
    "offset": "offset, not fitted",
}


def tariff_of(record: Record) -> Tariff:
    if (tariff := record.tariff) is None:
        raise AuctionError("this model is not made of tables; fit it with --config tariff")
    if record.background or record.features != [term.feature for term in tariff.terms()]:
        raise AuctionError("this model has terms besides its tables, such as a hard rule")
    return tariff


def in_points(record: Record, score: float, odds: float, doubling: float, good: Any) -> Record:
    """The record, to be written as a scorecard."""
    tariff, labels = tariff_of(record), list(map(as_text, record.labels))
    if len(labels) != 2 or record.family.joint:
        raise ConfigError("points are for a model of two classes with the family binomial")
    if not (math.isfinite(score) and 0 < odds < math.inf and 0 < doubling < math.inf):
        raise ConfigError("the base odds, and the points to double them, must be above 0")
    if good is not None and as_text(good) not in labels:
        raise ConfigError(f"the good class is one of {quote_all(labels)}, not {quote(str(good))}")
    at = tariff.commoner if good is None else labels.index(as_text(good))
    points = Points(score=score, odds=odds, doubling=doubling, good=at)
    return replace(record, tariff=tariff.model_copy(update={"points": points}))


def write_tables(record: Record, path: PathLike) -> None:
    rows = list(rows_of(record))
    pieces = origin.packed(record)
    extra = [layout.ORIGIN, *(f"{layout.ORIGIN}_{at}" for at in range(2, len(pieces) + 1))]
    rows[0] |= dict(zip(extra, pieces, strict=True))
    names = [*layout.COLUMNS, *extra]
    if (suffix := format_suffix(path)) == ".xlsx":
        from auction_core._tasks.table.tariff.workbook import write_workbook

        write_workbook(names, rows, [*rule_of(record), "", *notes_on(record)], path)
    elif suffix in (".csv", ".tsv") or os.fspath(path) == "-":
        write_columns({name: [row.get(name) for row in rows] for name in names}, path)
    else:
        raise ConfigError(f"tables are written to a file that ends in .xlsx or .csv, not to {path}")


def rows_of(record: Record) -> Iterator[dict[str, Any]]:
    """The base, and then each table's cells. What is blank is left out."""
    tariff = tariff_of(record)
    base = _figures(tariff, tariff.base, base=True)
    yield {"table": BASE, **base, "note": " ".join([*rule_of(record), base["note"] or ""]).strip()}
    for table in tariff.tables:
        for cell in table.cells:
            row: dict[str, Any] = {"table": table.name, **_figures(tariff, cell)}
            for names, column, span in zip(layout.SIDES, table.columns, cell.spans, strict=False):
                ends = (end if math.isfinite(end) else None for end in span.band or (math.inf,) * 2)
                row |= zip(names, (column, *ends, layout.listed(span) or None), strict=True)
            yield row


def rule_of(record: Record) -> list[str]:
    """How the values make a prediction, in sentences."""
    tariff, schema = record.tariff, record.schema
    assert tariff and schema
    labels, roles = tuple(map(as_text, record.labels)), schema.roles
    whole = "the base and one value from each table"
    if points := tariff.points:
        lines = [
            f"The score is the sum of {whole}.",
            f"At {points.score:g} points the odds of {schema.target} = {labels[points.good]} are "
            f"{points.odds:g} to 1, and they double with each {points.doubling:g} more.",
        ]
    elif tariff.multiplies:
        each = f" for each unit of {roles['exposure']}" if "exposure" in roles else ""
        lines = [f"The prediction of {schema.target}{each} is the product of {whole}."]
    else:
        lines = [f"{record.family.describe(schema.target, labels)} is the sum of {whole}."]
    if "offset" in roles:
        how = (
            f"Multiply by exp({roles['offset']})" if tariff.multiplies else f"Add {roles['offset']}"
        )
        lines.append(f"{how}{' to the log odds' * bool(labels)} as well.")
    return [*lines, *record.family._notes(labels)]


def notes_on(record: Record) -> list[str]:
    return [*record.history.lines(), *([str(record.loading)] if record.loading else [])]


def _figures(tariff: Tariff, cell: Cell, *, base: bool = False) -> dict[str, Any]:
    ends = sorted(tariff.shown(end, base=base) for end in cell.interval or ())
    return {
        "value": tariff.shown(cell.value, base=base),
        "exposure": cell.exposure,
        **dict(zip(("low", "high"), ends, strict=False)),
        "note": NOTES[cell.mark],
    }
