"""About how many rows and columns a file has, from its metadata or its first bytes."""

import bz2
import lzma
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

from auction_core._formats.options import GridOptions
from auction_core._formats.source import DataFile
from auction_core._formats.tables import parquet
from auction_core._formats.tables.stream import format_of

_PROBE_BYTES, _MOST_BYTES = 1 << 20, 1 << 24
_UNPACKERS: dict[str, Any] = {
    ".gz": lambda: zlib.decompressobj(zlib.MAX_WBITS | 16),
    ".bz2": bz2.BZ2Decompressor,
    ".xz": lzma.LZMADecompressor,
}


def extent_of(path: Path, options: GridOptions) -> tuple[int, int]:
    """Of Parquet or CSV. Any other has (0, 0)."""
    source = DataFile(path, options)
    if (format := format_of(source)) == "parquet":
        return parquet.stored_in(source).extent()
    if format in ("csv", "tsv") and path.is_file():
        with suppress(EOFError, zlib.error, lzma.LZMAError):
            return _of_text(path, options.delimiter)
    return 0, 0


def _of_text(path: Path, delimiter: str | None) -> tuple[int, int]:
    with path.open("rb") as stream:
        start = packed = stream.read(_PROBE_BYTES)
    if unpacker := _UNPACKERS.get(path.suffix.lower()):
        start = unpacker().decompress(packed, _MOST_BYTES)
    bare = b"".join(start.split(b'"')[::2])  # Quoted cells may hold anything.
    lines = bare.count(b"\n") or bare.count(b"\r")
    marks = max(bare.count(mark.encode()) for mark in delimiter or ",;\t|")
    rows = lines * path.stat().st_size / max(len(packed), 1)
    return int(float(f"{rows:.2g}")), round(marks / max(lines, 1)) + 1
