"""Tables that arrive with types: data frames, dicts of columns, and a record for each row."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats import limits
from auction_core._formats.problems import Problems, quote
from auction_core._formats.tables.grid import CellGrid, Cells, object_array, unique_names
from auction_core._lazy import pa

_EXACT = 2**53


def records_grid(
    format: str, rows: Iterable[tuple[int, dict[str, Any]]], problems: Problems
) -> CellGrid:
    """The table of these records, each of which comes after its line."""
    name, numbered = problems.name, list(rows)
    records = [record for _, record in numbered]
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) * len(records) - sum(map(len, records)) > limits.ABSENT_KEYS:
        raise DataError(
            f"{name}: its {len(records):,} records share few of their {len(keys):,} keys, "
            f"and the limit is {limits.ABSENT_KEYS:,} absent values"
        )
    titles = dict(zip(unique_names(keys, name), keys, strict=True))
    cells = {
        column: object_array([record.get(key) for record in records])
        for column, key in titles.items()
    }
    return CellGrid(format, cells, [line for line, _ in numbered], problems, titles=titles)


def is_dask_frame(data: Any) -> bool:
    return hasattr(type(data), "to_delayed") and hasattr(data, "columns")


def frame_grid(data: Any, problems: Problems, *, first: int) -> CellGrid:
    """The columns of a pandas, polars or Arrow table or a mapping. Its rows count from `first`."""
    columns: Iterable[Any]
    cells_of = _cells
    if isinstance(data, Mapping):
        titles, columns = list(data), data.values()
    elif hasattr(type(data), "iloc") and data.ndim == 2:
        # A Series takes longer to make than a row takes to predict, so ask for the bare arrays.
        arrays = getattr(data, "_iter_column_arrays", lambda: (c.array for _, c in data.items()))
        titles, columns, cells_of = data.columns.tolist(), arrays(), _of_pandas
    elif hasattr(data, "get_columns"):
        titles, columns = data.columns, data.get_columns()
    elif hasattr(data, "itercolumns"):
        titles, columns = data.column_names, data.itercolumns()
    else:
        kind = type(data).__name__
        raise DataError(f"expected a pandas or polars frame or a dict of columns, not a {kind}")
    names = unique_names(titles, problems.name)
    grid = CellGrid("frame", {}, (), problems, titles=dict(zip(names, titles, strict=True)))
    grid.cells = {n: cells_of(grid, n, values) for n, values in zip(names, columns, strict=True)}
    counts = list(map(len, grid.cells.values())) or [0]
    for name, count in zip(names, counts, strict=False):
        if count != counts[0]:
            raise DataError(
                f"the column {quote(name)} has {count} values but {quote(names[0])} has {counts[0]}"
            )
    grid.lines = range(first, first + counts[0])
    return grid


def _cells(grid: CellGrid, name: str, values: Any) -> Cells:
    """A column's cells. What its type says beyond them is noted in the grid."""
    if type(values) is list:
        return object_array(values)
    if isinstance(values, np.ndarray):
        if values.ndim != 1:
            shape = values.shape
            raise DataError(f"the column {quote(name)} has the shape {shape}, not one dimension")
        if values.dtype == object:
            grid.strings.add(name)
        return values if values.dtype.kind in "iufmM" else object_array(values.tolist())
    if isinstance(values, str | bytes | Mapping) or not hasattr(values, "__len__"):
        raise DataError(f"the column {quote(name)} is {quote(values)}, not a list of values")
    if hasattr(values, "isna"):
        return _of_pandas(grid, name, getattr(values, "array", values))
    if hasattr(values, "to_arrow"):  # Arrow lacks the objects and the longest integers of polars.
        foreign = values.dtype.is_object() or "Int128" in str(values.dtype)
        values = values.to_list() if foreign else values.to_arrow()
    if hasattr(values, "to_pylist"):
        return _of_arrow(grid, name, values)
    return object_array(values)


def _of_pandas(grid: CellGrid, name: str, values: Any) -> Cells:
    """From a NumPy or an extension array. Missing objects become None."""
    dtype = values.dtype
    if type(values) is np.ndarray and dtype.kind in "iuf":
        return values
    import pandas as pd

    if isinstance(dtype, pd.ArrowDtype | pd.DatetimeTZDtype):
        return _of_arrow(grid, name, pa.array(values))
    if isinstance(dtype, pd.CategoricalDtype):
        grid.factors.add(name)
        grid.orders |= {name: dtype.categories} if dtype.ordered else {}
    elif dtype.kind == "O":
        grid.strings.add(name)
    array = np.asarray(values)
    # Integers with a gap among them come as floats, which may not hold every digit.
    widened = array.dtype.kind == "f" and dtype.kind != "f"
    if array.dtype.kind in "iufmM" and not (widened and (np.abs(array) >= _EXACT).any()):
        return array
    objects = array if array.dtype == object else np.asarray(values.astype(object))
    return np.where(pd.isna(objects), np.array(None), objects)


def _of_arrow(grid: CellGrid, name: str, values: Any) -> Cells:
    types, kind = pa.types, values.type
    if isinstance(values, pa.ChunkedArray) and not types.is_string(kind):
        values = values.combine_chunks()
    if types.is_dictionary(kind):
        grid.factors.add(name)
        grid.orders |= {name: values.dictionary.tolist()} if kind.ordered else {}
        return _of_arrow(grid, name, values.dictionary_decode())
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        grid.strings.add(name)
        values = values.cast(pa.large_string())
        return values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values
    if types.is_timestamp(kind) and kind.tz:
        grid.zones[name] = kind.tz
    timed = types.is_timestamp(kind) or types.is_date(kind) or types.is_duration(kind)
    if timed or types.is_floating(kind) or types.is_integer(kind):
        array = values.to_numpy(zero_copy_only=False)
        if not (types.is_integer(kind) and values.null_count and (np.abs(array) >= _EXACT).any()):
            return array
    return object_array(values.to_pylist())
