"""Writes Parquet, with the columns of a Parquet source exactly as they were."""

import io
from base64 import b64decode, b64encode
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO

from auction_core._formats.tables.parquet import ParquetFiles
from auction_core._formats.tables.spelling import one_type, spelt


def join(files: list[Path], origin: ParquetFiles, out: BinaryIO) -> None:
    ParquetFiles(origin.name, files, False).scan().sink_parquet(out, metadata=_notes(origin))


def parquet_bytes(stored: ParquetFiles | None, columns: Mapping[str, list[Any]]) -> bytes:
    """A file with the stored columns as they are, and then these."""
    import polars as pl

    frame = pl.DataFrame([_series(name, values) for name, values in columns.items()])
    if stored:
        frame = stored.scan().collect().hstack(frame)
    frame.write_parquet(out := io.BytesIO(), metadata=_notes(stored) if stored else None)
    return out.getvalue()


def _notes(stored: ParquetFiles) -> Any:
    """The source's metadata. pandas finds its index and types only inside the Arrow schema."""
    notes = stored.metadata()
    if not (notes and find_spec("pyarrow")):
        return notes
    import pyarrow as pa

    def with_schema(context: Any) -> dict[str, str]:
        schema = pa.ipc.read_schema(pa.py_buffer(b64decode(context.arrow_schema)))
        return notes | {"ARROW:schema": b64encode(schema.with_metadata(notes).serialize()).decode()}

    return with_schema


def _series(name: str, values: list[Any]) -> Any:
    """A column of one type, or else of text, so that no value is cast or dropped."""
    import polars as pl

    try:
        series = pl.Series(name, typed := one_type(values))
        if not series.dtype.is_nested() or series.to_list() == typed:
            return series
    except (TypeError, OverflowError, ValueError, pl.exceptions.PolarsError):
        pass
    return pl.Series(name, [None if value is None else spelt(value) for value in values], pl.String)
