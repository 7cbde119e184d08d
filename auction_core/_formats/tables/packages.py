"""The files of statistical packages, each read by its library: Stata, SPSS, SAS and Weka."""

import io
import re
import warnings
from collections.abc import Mapping
from typing import Any

from auction_core._api.errors import AuctionWarning, DataError
from auction_core._api.installing import install_command
from auction_core._formats.problems import Problems, quote, quote_all
from auction_core._formats.source import DataFile
from auction_core._formats.tables.frames import frame_grid
from auction_core._formats.tables.grid import CellGrid
from auction_core._lazy import pa

_TRANSPORT_RECORD = 80
_ARFF_TYPE = re.compile(
    r"""(\s*@attribute\s+(?:'(?:[^'\\]|\\.)*'|"[^"]*"|[^\s{]+))\s*(.*)""", re.IGNORECASE
)


def read_stata(source: DataFile) -> CellGrid:
    import pandas as pd

    with pd.read_stata(io.BytesIO(source.contents()), iterator=True) as reader:
        frame, labels = reader.read(convert_categoricals=False), reader.value_labels()
        sets = zip(frame.columns, reader._lbllist, strict=True)  # Columns may share their labels.
    return _labelled(frame, {column: labels.get(name) for column, name in sets}, source)


def read_with_readstat(source: DataFile, function: str) -> CellGrid:
    try:
        import pyreadstat
    except ImportError:
        raise DataError(
            f"{source.name}: SPSS and SAS files need {install_command('readstat')}; "
            "or export the data as CSV"
        ) from None
    options = {"encoding": source.options.encoding} if source.options.encoding else {}
    data = source.contents()
    if function == "read_xport" and len(data) % _TRANSPORT_RECORD:  # It states no number of rows.
        raise DataError(f"{source.name} is not a SAS transport file, or is truncated")
    frame, about = getattr(pyreadstat, function)(io.BytesIO(data), **options)
    return _labelled(frame, about.variable_value_labels, source)


def _labelled(
    frame: Any, labels: Mapping[str, Mapping[Any, str] | None], source: DataFile
) -> CellGrid:
    """A column whose every code has a label is a factor of those labels."""
    for name, known in labels.items():
        codes = set(frame[name].dropna()) - {""}
        if not known or not (named := sorted(codes & set(known))):
            continue
        if len(named) == len(codes):
            frame[name] = frame[name].map(known).astype("category")
        else:
            shown = quote_all((f"{code}: {known[code]}" for code in named), 4)
            warnings.warn(
                f"{source.name}: the column {quote(name)} keeps its codes, as only some have "
                f"labels ({shown}); if those mean no answer, list them in data.missing",
                AuctionWarning,
                stacklevel=2,
            )
    return frame_grid(frame, Problems(source.name, "row"), first=1)


def read_arff(source: DataFile) -> CellGrid:
    """Every attribute is read as a string, so that numbers keep their digits and dates are read."""
    import arff

    lines = list(source.lines())
    for index, line in enumerate(lines):
        if line.strip().lower().startswith("@data"):
            break
        if match := _ARFF_TYPE.fullmatch(line):
            plain = match[2].lower().startswith(("numeric", "real", "integer", "date"))
            line = f"{match[1]} {'string' if plain else match[2]}"
        lines[index] = re.sub(r"^\s*(@\w+)\s+", r"\1 ", line)
    try:
        found = arff.load(iter(lines))
    except arff.ArffException as error:
        cause = str(error.message).replace("%d", str(error.line))
        raise DataError(f"{source.name}, line {error.line}: not ARFF: {cause[:200]}") from None
    names = [name for name, _ in found["attributes"]]
    rows = [["" if cell is None else str(cell) for cell in row] for row in found["data"]]
    columns = (pa.array([row[at] for row in rows], pa.large_string()) for at in range(len(names)))
    grid = frame_grid(dict.fromkeys(names, ()), source.problems, first=1)
    grid.cells = dict(zip(grid.cells, columns, strict=True))
    body = enumerate(lines[index + 1 :], index + 2)
    grid.lines = [number for number, line in body if line.strip()[:1] not in ("", "%")]
    declared = zip(grid.cells, found["attributes"], strict=True)
    grid.factors = {name for name, (_, kind) in declared if isinstance(kind, list)}
    return grid
