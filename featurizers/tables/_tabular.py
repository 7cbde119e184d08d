"""What the featurizers of tables share: which columns are worth using."""

import hashlib
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import BeforeValidator

from auction_core import Feature, Featurizer, View

NUMBERS, TEXT, DATES = "biuf", "O", "M"
"""The numpy kinds of each sort of column."""

_ID_NAME = re.compile(r"(?i:^(index|key|row|unnamed: 0|column_1)$|(^|[\W_])id$)|[a-z]I[dD]$")
_MOST_NAMED = 10


Names: TypeAlias = Annotated[
    tuple[str, ...], BeforeValidator(lambda names: (names,) if isinstance(names, str) else names)
]


class OfColumns(Featurizer):
    """A featurizer that works on each column that suits it."""

    columns: Names | None = None
    """The columns to use. By default, all but ids, constants and duplicates."""
    exclude: Names = ()
    """Columns to leave out."""

    def _chosen(self, view: View, kinds: str) -> Iterator[tuple[Feature, Any]]:
        """Each chosen column whose numpy kind is among `kinds`, with its training values."""
        excluded = {view.column(name) for name in self.exclude}
        names = self.columns
        for column in _usable(view) if names is None else map(view.column, names):
            values = view.values(column, sparse=True)
            if column not in excluded and values.dtype.kind in kinds:
                yield column, values


def is_missing(values: np.ndarray) -> np.ndarray:
    if values.dtype == object:
        return np.fromiter((value is None for value in values), bool, len(values))
    return np.isnan(values)


def _usable(view: View) -> list[Feature]:
    """Featurizers share `view.state`, so the columns that are passed over are named once."""
    if "usable columns" not in view.state:
        usable, ignored, seen = [], defaultdict(list), set[bytes]()
        for column in map(view.column, view.columns):
            values = view.values(column, sparse=column.width > 1)
            if values.dtype == object and list in set(map(type, values)):
                continue  # Lists of tokens belong to the featurizers of text.
            if column.width == 1 and (flaw := _flaw(column.name, values, seen)):
                ignored[flaw].append(column.name)
            else:
                usable.append(column)
        for flaw, names in ignored.items():
            shown, more = ", ".join(names[:_MOST_NAMED]), len(names) - _MOST_NAMED
            rest = f" and {more:,} more" if more > 0 else ""
            logging.getLogger("auction").info("ignored as %s: %s%s", flaw, shown, rest)
        view.state["usable columns"] = usable
    return view.state["usable columns"]


def _flaw(name: str, values: np.ndarray, seen: set[bytes]) -> str | None:
    text = values.dtype == object
    keys = np.fromiter(map(hash, values), np.int64) if text else values
    distinct = len(np.unique(keys))
    if distinct == 1:
        return "constant"
    if distinct == len(values) and text:
        return "an id or free text"
    # Distinct whole numbers may well be a year or an amount, so the name has to agree.
    whole = values.dtype.kind in NUMBERS and np.array_equal(values, np.round(values))
    if distinct == len(values) and whole and _ID_NAME.search(name):
        return "an id"
    digest = hashlib.sha256(keys.tobytes()).digest()
    if digest in seen:
        return "a duplicate"
    seen.add(digest)
    return None
