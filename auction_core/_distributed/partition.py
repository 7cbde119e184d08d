"""One part of the rows of a fit."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from auction_core._arrays import Coded, factorize
from auction_core._distributed.parcel import Parcel

INDEX = "<index>"
"""Each row's number in the whole data. It rises within a part."""
UNIT = "<unit>"
"""The place of each row's cluster among the sorted clusters of the whole data."""


class Partition:
    """Columns, INDEX among them. Each is unpacked only when a task asks for it."""

    def __init__(self, columns: Mapping[str, Any]) -> None:
        self.rows = len(columns[INDEX])
        self._columns = {name: Parcel.of(coded(values)) for name, values in columns.items()}
        self.notes: dict[Any, Any] = {}
        """For what the steps of one task would each have to work out."""

    @property
    def names(self) -> list[str]:
        return list(self._columns)

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def __getitem__(self, name: str) -> Any:
        """A column as it was given, but that text is Coded."""
        if name not in self.notes:
            self.notes[name] = self._columns[name].opened()
        return self.notes[name]

    def examples(self) -> dict[str, np.ndarray]:
        """For each dense column, an array of its type with no rows."""
        found = ((name, getattr(self[name], "levels", self[name])) for name in self._columns)
        return {name: own[:0].copy() for name, own in found if isinstance(own, np.ndarray)}

    def checksum(self) -> int:
        total = 0
        for name in sorted(self._columns):
            values = self[name]
            for own in (values.codes, values.levels) if isinstance(values, Coded) else (values,):
                if own.dtype == object:
                    total = zlib.crc32(ascii(own.tolist()).encode(), total)
                else:
                    total = zlib.crc32(own.ravel().view(np.uint8).data, total)
        return total


def coded(values: Any) -> Any:
    """Text as codes, which are quick to pickle. Anything else as it is."""
    is_text = isinstance(values, np.ndarray) and values.dtype == object
    return factorize(values) if is_text else values
