"""Predicts a large CSV or Parquet file a part at a time, so that memory stays flat."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from auction_core._api.errors import DataError
from auction_core._formats.opening import PathLike
from auction_core._formats.output import atomic_write
from auction_core._formats.problems import quote
from auction_core._formats.source import DataFile
from auction_core._formats.tables import parquet, parquet_output
from auction_core._formats.tables.columns import Columns
from auction_core._formats.tables.delimited import read_delimited
from auction_core._formats.tables.grid import CellGrid
from auction_core._formats.tables.learnt import Reading
from auction_core._formats.tables.plain import NotPlain, may_be_plain, plain_parts
from auction_core._formats.tables.readers import Csv, Parquet, Tsv
from auction_core._formats.tables.reading import note_format
from auction_core._formats.tables.writing import (
    new_columns,
    output_format,
    write_delimited,
    write_table,
)
from auction_core._runtime.forks import polars_is_stuck
from auction_core._runtime.notices import held_back, warn

Predict = Callable[[CellGrid], tuple[Columns, Mapping[str, Any]]]

_LEAST_BYTES = 1_000_000
_PARQUET_PART_CELLS = 1_000_000
_COUNTED = re.compile(r"([\d,]+) of [\d,]+ (rows [^:]*)(.*)", re.DOTALL)
_BEYOND = re.compile(r"([\d,]+) of [\d,]+ (rows lie outside .*? of )(.*)(, where .*)", re.DOTALL)
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")


def streamed(source: DataFile, predict: Predict, output: PathLike, *, quickly: bool = True) -> bool:
    """Write the file back with predictions, or do nothing and return False if it must be whole.

    A file with a problem is one of those, since only the whole can show what the problem is.
    """
    parts = _parts(source, output, quickly)
    if parts is None:
        return False
    with tempfile.TemporaryDirectory(prefix="auction-") as folder:
        try:
            with held_back() as caught:
                grid, rows = _write_parts(parts, predict, output, Path(folder))
        except NotPlain:
            again = DataFile(source.path, source.options, source.expected)
            return streamed(again, predict, output, quickly=False)
        except (DataError, OSError):
            return False
        with atomic_write(output) as out:
            if files := sorted(Path(folder).glob("*.parquet")):
                parquet_output.join(files, grid.origin, out)
            else:
                with Path(folder, "rows").open("rb") as spooled:
                    shutil.copyfileobj(spooled, out)
    grid.detected |= source.detected
    note_format(grid)
    for message in summed(caught, rows):
        warn(message)
    return True


def _parts(source: DataFile, output: PathLike, quickly: bool) -> Iterator[CellGrid] | None:
    path = source.path
    if not (path.is_dir() or (path.is_file() and path.stat().st_size >= _LEAST_BYTES)):
        return None
    if source.options.format in ("columns", "conllu"):
        return None
    reader = source.reader("table")
    format = output_format(reader.kind if reader else "csv", output)
    if type(reader) in (Csv, Tsv) and path.is_file() and format in ("csv", "tsv"):
        parts = read_delimited(source, getattr(reader, "kind", None), in_parts=True)
        return _plain_if_likely(source, parts) if quickly else parts
    if type(reader) is Parquet and format in ("csv", "tsv", "parquet") and not polars_is_stuck():
        return parquet.read_parts(source, _PARQUET_PART_CELLS)
    return None


def _plain_if_likely(source: DataFile, parts: Iterator[CellGrid]) -> Iterator[CellGrid]:
    for first in islice(parts, 1):
        yield from (
            plain_parts(source, first) if may_be_plain(source, first) else chain([first], parts)
        )


def _write_parts(
    parts: Iterator[CellGrid], predict: Predict, output: PathLike, folder: Path
) -> tuple[CellGrid, int]:
    """Returns the first part, and the number of rows in all."""
    first, rows, shown = None, 0, dict[tuple[str, str], Any]()
    with (folder / "rows").open("wb") as out:
        for number, grid in enumerate(parts):
            columns, predictions = predict(grid)
            check_conventions(columns.readings, shown, grid.problems.name)
            first, rows = first or grid, rows + len(grid.lines)
            grid.detected = first.detected
            if (format := output_format(grid.format, output)) == "parquet":
                write_table(columns, predictions, folder / f"{number:08}.parquet")
            else:
                write_delimited(
                    grid, format, new_columns(grid, predictions), out, header=not number
                )
    if first is None:
        raise DataError("there are no rows")
    return first, rows


def check_conventions(
    readings: Mapping[str, Reading], shown: dict[tuple[str, str], Any], source: str
) -> None:
    """Refuse a part that is read otherwise than those before it, which have filled `shown`."""
    for name, reading in readings.items():
        for key in ("decimal", "date_order"):
            value = getattr(reading, key)
            if value and shown.setdefault((name, key), value) != value:
                raise DataError(f"{source}: {quote(name)} can be read in two ways; set data.{key}")


def summed(caught: list[str], rows: int) -> Iterator[str]:
    """Each warning once. Those that count rows are added up, with the first part's examples."""
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    others: dict[str, None] = {}
    beyond: dict[str, None] = {}
    for message in caught:
        if match := _BEYOND.fullmatch(message):  # Each part names the columns that it saw.
            beyond.update(dict.fromkeys(_QUOTED.findall(match[3])))
            counts[match[2]] += int(match[1].replace(",", ""))
            examples[match[2]] = ", ".join(beyond) + match[4]
        elif match := _COUNTED.fullmatch(message):
            counts[match[2]] += int(match[1].replace(",", ""))
            examples.setdefault(match[2], match[3])
        else:
            others[message] = None
    yield from others
    for cause, count in counts.items():
        yield f"{count:,} of {rows:,} {cause}{examples[cause]}"
