"""Says, before a table is read, that its fit is not going to fit in memory."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.extent import extent_of
from auction_core._runtime import memory
from auction_core._tasks.table.wide import WIDE

_LEAST_BYTES, _USUAL_BYTES = 24, 60
"""For each cell: what reading it takes, and the peak of the preset `table` on 40 columns."""
_SMALL_FILE = 100_000


def check_room(data: Any, options: GridOptions) -> None:
    """Refuse what cannot even be read, and warn of what the usual fit would outgrow."""
    rows, width = _shape(data, options)
    if width > WIDE or memory.fits(usual := rows * width * _USUAL_BYTES):
        return
    free = memory.free_bytes()
    cap = f"{max(int(0.75 * free / 1e9), 1)}GB"
    message = (
        f"a fit to about {rows:,} rows of {width:,} columns would need about {usual / 1e9:.1f} GB "
        f"of memory, and {free / 1e9:.1f} GB is free; keep the rows on disk with --memory {cap}"
    )
    if isinstance(data, Path) and not memory.fits(rows * width * _LEAST_BYTES):
        raise DataError(message)
    warnings.warn(message, AuctionWarning, stacklevel=2)


def _shape(data: Any, options: GridOptions) -> tuple[int, int]:
    """No rows, if it cannot be told cheaply. Faults are left for the reader to report."""
    if isinstance(data, Path):
        with suppress(DataError, OSError):
            if data.is_dir() or (data.is_file() and data.stat().st_size >= _SMALL_FILE):
                return extent_of(data, options)
    elif hasattr(data, "columns") and isinstance(rows := getattr(data, "shape", [None])[0], int):
        return rows, len(data.columns)
    return 0, 0
