"""Tables whose cells arrive with types: xlsx, Parquet, JSON Lines, folders and data frames."""

import io
import warnings
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats import limits
from auction_core._formats.archive import check_unpacked_size
from auction_core._formats.jsonlines import read_records
from auction_core._formats.opening import PathLike, TextFile, display_name, open_binary, read_lines
from auction_core._formats.options import GridOptions
from auction_core._formats.problems import FileProblems, Problems, quote, quote_all
from auction_core._formats.tables.grid import Grid, Row, object_array, sheet_grid, unique_names

_SYSTEM_FILES = ("Thumbs.db", "desktop.ini", "__MACOSX")
_WORKSHEET_ROWS = 2**20


def _contents(path: PathLike) -> bytes:
    with open_binary(path) as stream:
        return stream.read()


def read_xlsx(path: PathLike, options: GridOptions) -> Grid:
    from openpyxl import load_workbook

    problems = Problems(display_name(path), "row")
    data = _contents(path)
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            check_unpacked_size(archive, len(data), problems.name)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # About styles and extensions.
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheet = _choose_sheet(book.worksheets, options.sheet, problems.name)
            grid = sheet_grid("xlsx", _rows(sheet, problems.name), problems, options.header, object)
    except DataError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise DataError(f"{problems.name} is not an xlsx file, or is damaged ({error})") from error
    grid.detected["sheet"] = sheet.title
    return grid


def _choose_sheet(sheets: list[Any], title: str | None, name: str) -> Any:
    if title is None:
        shown = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        chosen = [sheet for sheet in shown if _holds_table(sheet, name)] or shown
    else:
        chosen = [sheet for sheet in sheets if sheet.title.casefold() == title.casefold()]
    if len(chosen) != 1:
        titles = quote_all(sheet.title for sheet in sheets)
        raise DataError(f"{name} has the worksheets {titles}; choose with --set data.sheet=NAME")
    return chosen[0]


def _holds_table(sheet: Any, name: str) -> bool:
    """Whether a sheet is more than notes: it has two rows of two cells or more."""
    head = islice(_rows(sheet, name), 50)
    return sum(sum(cell != "" for cell in cells) > 1 for _, cells in head) > 1


def _rows(sheet: Any, name: str) -> Iterator[Row]:
    sheet.reset_dimensions()  # The size that a worksheet declares is often wrong.
    width = 1
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        width = max(width, len(cells))
        if number > _WORKSHEET_ROWS or number * width > limits.SHEET_CELLS:
            raise DataError(
                f"{name}, row {number}: the worksheet is over the limit of {_WORKSHEET_ROWS:,} "
                f"rows or {limits.SHEET_CELLS:,} cells; save it as CSV"
            )
        if cells.count(None) < len(cells):
            yield number, ["" if cell is None else cell for cell in cells]


def read_parquet(path: PathLike, options: GridOptions) -> Grid:
    import polars as pl

    name, data = display_name(path), _contents(path)
    try:
        lazy = pl.scan_parquet(io.BytesIO(data))
        cells = lazy.select(pl.len()).collect().item() * len(lazy.collect_schema())
        if cells > limits.PARQUET_CELLS:
            limit = f"{limits.PARQUET_CELLS:,}"
            raise DataError(f"{name} has {cells:,} cells, over the limit of {limit}")
        grid = frame_grid(lazy.collect(), Problems(name, "row"), first=1)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise DataError(f"{name} is not a Parquet file, or is damaged ({cause})") from error
    grid.format = "parquet"
    return grid


def read_json_rows(text: TextFile) -> Grid:
    problems = Problems(text.name)
    grid = records_grid("jsonl", read_records(text.lines(), problems), problems)
    grid.detected["encoding"] = text.encoding
    return grid


def records_grid(
    format: str, rows: Iterable[tuple[int, dict[str, Any]]], problems: Problems
) -> Grid:
    name, numbered = problems.name, list(rows)
    records = [record for _, record in numbered]
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) * len(records) - sum(map(len, records)) > limits.ABSENT_KEYS:
        raise DataError(
            f"{name}: its {len(records):,} records share few of their {len(keys):,} keys, "
            f"and the limit is {limits.ABSENT_KEYS:,} absent values"
        )
    cells = {
        column: object_array([record.get(key) for record in records])
        for column, key in zip(unique_names(keys, name), keys, strict=True)
    }
    return Grid(format, cells, [line for line, _ in numbered], problems, records=records)


def read_folder(path: PathLike, options: GridOptions) -> Grid:
    """The files under each subfolder, labelled with its name. With no subfolders, no labels."""
    root = Path(path)
    found = (file.relative_to(root) for file in _files_under(root))
    files = [f for f in found if not any(p.startswith(".") or p in _SYSTEM_FILES for p in f.parts)]
    labelled = [file for file in files if len(file.parts) > 1]
    texts, failures = [], []
    for file in labelled or files:
        try:
            texts.append("\n".join(read_lines(root / file, encoding=options.encoding)))
        except DataError as error:
            failures.append(str(error))
    if failures:
        raise FileProblems(failures)
    records = [{"file": file.as_posix()} for file in labelled or files]
    grid = Grid(
        "folder",
        {"text": object_array(texts)},
        range(1, len(texts) + 1),
        Problems(str(path), "file"),
        records=records,
    )
    if labelled:
        grid.cells["label"] = object_array([file.parts[0] for file in labelled])
        for record, file in zip(records, labelled, strict=True):
            record["label"] = file.parts[0]
        if loose := [file.name for file in files if len(file.parts) == 1]:
            grid.detected["skipped"] = f"{quote_all(loose)}, in no class's folder"
    return grid


def _files_under(root: Path) -> list[Path]:
    try:
        # Listing the children first follows a class folder that is a link, as rglob would not.
        children = sorted(root.iterdir())
        below = [sorted(child.rglob("*")) if child.is_dir() else [child] for child in children]
        return [path for paths in below for path in paths if path.is_file()]
    except OSError as error:
        raise DataError(f"cannot read {error.filename}: {error.strerror}") from error


def frame_grid(data: Any, problems: Problems, *, first: int) -> Grid:
    """The columns of a pandas or polars frame or a mapping. Its rows count from `first`."""
    if hasattr(data, "get_columns"):
        pairs = [(column.name, column) for column in data.get_columns()]
    elif isinstance(data, Mapping) or (hasattr(data, "iloc") and data.ndim == 2):
        pairs = list(data.items())
    else:
        kind = type(data).__name__
        raise DataError(f"expected a pandas or polars frame or a dict of columns, not a {kind}")
    names = unique_names((name for name, _ in pairs), problems.name)
    cells = {name: _array(name, values) for name, (_, values) in zip(names, pairs, strict=True)}
    length = len(cells[names[0]]) if names else 0
    for name, values in cells.items():
        if len(values) != length:
            raise DataError(
                f"the column {quote(name)} has {len(values)} values "
                f"but {quote(names[0])} has {length}"
            )
    return Grid("frame", cells, range(first, first + length), problems)


def _array(name: str, values: Any) -> np.ndarray:
    """A column as numbers, dates or Python objects, with None for a frame's missing objects."""
    if isinstance(values, str | bytes | Mapping) or not hasattr(values, "__len__"):
        raise DataError(f"the column {quote(name)} is {quote(values)}, not a list of values")
    if isinstance(values, np.ndarray) and values.ndim != 1:
        raise DataError(f"the column {quote(name)} has the shape {values.shape}, not one dimension")
    if not hasattr(values, "dtype"):
        return object_array(values)
    array = np.asarray(values)
    if array.ndim == 1 and array.dtype.kind in "iufM":
        return array
    if hasattr(values, "isna"):
        return values.astype(object).where(values.notna(), None).to_numpy()
    return object_array(values.to_list() if hasattr(values, "to_list") else array.tolist())
