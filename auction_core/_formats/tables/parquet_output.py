"""Writes Parquet, with the columns of a Parquet source exactly as they were."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import chain
from typing import Any, BinaryIO

from auction_core._api.errors import DataError
from auction_core._formats.tables.spelling import one_type, spelt
from auction_core._lazy import pa


def arrow_table(stored: Any, columns: Mapping[str, list[Any]]) -> Any:
    """The columns of the `stored` table, if there is one, and then these."""
    arrays = {name: _array(values) for name, values in columns.items()}
    if stored is None:
        return pa.table(arrays)
    for name, array in arrays.items():
        stored = stored.append_column(name, array)
    return stored


def write_parquet(tables: Iterable[Any], out: BinaryIO) -> None:
    """One file, with the types and the metadata of the first table."""
    import pyarrow.parquet

    first = next(rest := iter(tables))
    with pyarrow.parquet.ParquetWriter(out, first.schema, compression="zstd") as writer:
        for table in chain([first], rest):
            if not table.schema.equals(first.schema):
                table = _conformed(table, first.schema)
            writer.write_table(table)


def _conformed(table: Any, schema: Any) -> Any:
    try:
        return table.select(schema.names).cast(schema)
    except (pa.ArrowException, KeyError) as error:
        cause = f"the parts of the table differ in their types ({error})"
        raise DataError(f"{cause}; write CSV instead") from None


def _array(values: list[Any]) -> Any:
    """A column of one type, or else of text, so that no value is cast or dropped."""
    with suppress(TypeError, OverflowError, ValueError, pa.ArrowException):
        array = pa.array(typed := one_type(values))
        if not pa.types.is_nested(array.type) or (
            array.tolist() == typed and "struct<>" not in str(array.type)
        ):
            return array
    return pa.array([None if value is None else spelt(value) for value in values], pa.string())
