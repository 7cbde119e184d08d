"""Which rows of each piece count, with what there is to say of the others said once."""

from dataclasses import dataclass

import numpy as np

from auction_core._formats.tables.cells import is_missing
from auction_core._formats.tables.columns import Columns
from auction_core._tasks.rows import inputs

REFUSED = ("refused",)


@dataclass
class Kept:
    target: str
    weight: str | None
    source: str
    _rows: int = 0
    _refused: int = 0
    _missing: int = 0
    _weighs: bool = False

    def rows(
        self, columns: Columns, refused: np.ndarray, *, weightless: bool = False
    ) -> np.ndarray:
        """Those with a response and, unless `weightless` ones are wanted too, a weight above 0."""
        missing = is_missing(columns[self.target]) & ~refused
        self._rows += len(missing)
        self._refused += int(refused.sum())
        self._missing += int(missing.sum())
        rows = np.flatnonzero(~missing & ~refused)
        if not self.weight:
            return rows
        weights = inputs.checked_weights(columns, self.weight, rows)
        self._weighs |= bool(weights.any())
        return rows if weightless else rows[weights > 0]

    def add(self, other: "Kept") -> None:
        self._rows, self._refused = self._rows + other._rows, self._refused + other._refused
        self._missing, self._weighs = self._missing + other._missing, self._weighs or other._weighs

    def conclude(self) -> None:
        inputs.report_unlabelled(self.source, self.target, self._rows, self._refused, self._missing)
        if self.weight and not self._weighs:
            raise inputs.no_weight(self.weight)
