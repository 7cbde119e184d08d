"""Work on a whole column of strings, which is an Arrow array or a list, by Arrow's own kernels."""

from contextlib import suppress
from typing import Any

import numpy as np

from auction_core._formats.tables.cells import MISSING
from auction_core._formats.tables.settling import Spellings
from auction_core._lazy import pa, pc

HEAD = 100
"""How many of the first cells are looked at before all of them are."""
_GAPS = ["", "NaN", *MISSING, *map(str.upper, MISSING)]


def listed(cells: Any) -> list[str]:
    return cells if isinstance(cells, list) else cells.tolist()


def distinct(cells: Any) -> Spellings:
    if isinstance(cells, list):
        places = {text: at for at, text in enumerate(dict.fromkeys(cells))}
        return Spellings([*places], np.fromiter(map(places.__getitem__, cells), int, len(cells)))
    coded = cells.dictionary_encode()
    return Spellings(coded.dictionary.tolist(), coded.indices.to_numpy())


def as_type(cells: Any, kind: Any) -> np.ndarray | None:
    """None if a cell is neither of the Arrow type nor missing, or if all are missing."""
    for prepared in (_as_arrow, _without_gaps):
        with suppress(ValueError):
            if len(cells) > HEAD:  # Arrow goes on through a column that fails, and slowly.
                prepared(cells[:HEAD]).cast(kind)
            values = prepared(cells).cast(kind).to_numpy(zero_copy_only=False, writable=True)
            return None if np.isnan(values).all() else values
    return None


def _as_arrow(cells: Any) -> Any:
    return pa.array(cells, pa.large_string()) if isinstance(cells, list) else cells


def _without_gaps(cells: Any) -> Any:
    texts = pc.ascii_trim_whitespace(_as_arrow(cells))
    return pc.if_else(pc.is_in(texts, pa.array(_GAPS)), None, texts)


def any_match(matches: Any, cells: Any, pattern: str) -> bool:
    with suppress(UnicodeError):
        return bool(pc.any(matches(_as_arrow(cells), pattern)).as_py())
    return False
