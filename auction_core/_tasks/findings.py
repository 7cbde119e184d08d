"""A model's findings as a data frame and as a file."""

import json
import os
from pathlib import Path
from typing import TYPE_CHECKING

from auction_core._api.errors import AuctionError
from auction_core._formats.output import atomic_write
from auction_core._formats.tables.writing import write_columns
from auction_core._model.findings import FIELDS, Findings
from auction_core._model.findings_text import ABSENT, CHANGED
from auction_core._model.record import Record

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = [*FIELDS, "contrast", "sentence", "kind", "example"]
_TYPES = dict.fromkeys(("effect", "low", "high", "p_value", "q_value"), float) | {"forced": bool}


def findings_of(record: Record) -> Findings:
    if record.findings is None:
        changed = any(event.action != "fitted" for event in record.history.events[-1:])
        raise AuctionError(CHANGED if changed else ABSENT)
    return record.findings


def as_frame(found: Findings) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame([finding.row() for finding in found.listed], columns=_COLUMNS)
    labels = pd.Series([finding.label for finding in found.listed], dtype=object)
    return frame.astype(_TYPES).assign(label=labels)


def write(found: Findings, path: str | os.PathLike[str], *, as_json: bool) -> None:
    rows = [finding.row() for finding in found.listed]
    if as_json or Path(path).suffix.lower() == ".json":
        with atomic_write(path) as out:
            out.write(json.dumps(rows, indent=1).encode() + b"\n")
        return
    rows = [row | {"columns": ", ".join(row["columns"])} for row in rows]
    write_columns({key: [row[key] for row in rows] for key in _COLUMNS}, path)
