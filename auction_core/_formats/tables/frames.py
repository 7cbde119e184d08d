"""Tables that arrive with types: data frames, dicts of columns, and a record for each row."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from auction_core._api.errors import DataError
from auction_core._formats import limits
from auction_core._formats.problems import Problems, quote
from auction_core._formats.tables.grid import CellGrid, object_array, unique_names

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


def frame_grid(data: Any, problems: Problems, *, first: int) -> CellGrid:
    """The columns of a pandas or polars frame or a mapping. Its rows count from `first`."""
    if hasattr(data, "get_columns"):
        pairs = [(column.name, column) for column in data.get_columns()]
    elif isinstance(data, Mapping) or (hasattr(data, "iloc") and data.ndim == 2):
        pairs = list(data.items())
    else:
        kind = type(data).__name__
        raise DataError(f"expected a pandas or polars frame or a dict of columns, not a {kind}")
    names = unique_names((name for name, _ in pairs), problems.name)
    given = dict(zip(names, pairs, strict=True))
    cells = {name: _array(name, values) for name, (_, values) in given.items()}
    length = len(cells[names[0]]) if names else 0
    for name, values in cells.items():
        if len(values) != length:
            raise DataError(
                f"the column {quote(name)} has {len(values)} values "
                f"but {quote(names[0])} has {length}"
            )
    grid = CellGrid("frame", cells, range(first, first + length), problems)
    grid.titles = {name: title for name, (title, _) in given.items()}
    grid.factors = {name for name, (_, values) in given.items() if _is_categorical(values)}
    return grid


def _is_categorical(values: Any) -> bool:
    dtype = getattr(values, "dtype", None)
    names = type(dtype).__name__, type(getattr(dtype, "pyarrow_dtype", None)).__name__
    return any(name.startswith(("Categorical", "Enum", "Dictionary")) for name in names)


def _array(name: str, values: Any) -> np.ndarray:
    """A column as numbers, dates or Python objects, with None for a frame's missing objects."""
    if isinstance(values, str | bytes | Mapping) or not hasattr(values, "__len__"):
        raise DataError(f"the column {quote(name)} is {quote(values)}, not a list of values")
    if isinstance(values, np.ndarray) and values.ndim != 1:
        raise DataError(f"the column {quote(name)} has the shape {values.shape}, not one dimension")
    if not hasattr(values, "dtype"):
        return object_array(values)
    if hasattr(values, "null_count") and (values.dtype.is_nested() or "128" in str(values.dtype)):
        return object_array(values.to_list())  # numpy has no type for them, and polars panics.
    if hasattr(values, "null_count") and str(values.dtype) == "String":
        return object_array(values.to_list())
    array = np.asarray(values)
    # Integers with a gap among them come as floats, which may not hold every digit.
    widened = array.dtype.kind == "f" and "int" in str(values.dtype).lower()
    if array.ndim == 1 and array.dtype.kind in "iufM":  # noqa: SIM102
        if not (widened and (np.abs(array) >= _EXACT).any()):
            return array
    if hasattr(values, "isna"):
        return values.astype(object).where(values.notna(), None).to_numpy()
    return object_array(values.to_list() if hasattr(values, "to_list") else array.tolist())
