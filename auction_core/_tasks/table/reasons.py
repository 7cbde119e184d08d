"""What each column adds to each row's score, in numbers and in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from auction_core._formats.tables.cells import as_text
from auction_core._model.predictor import Predictor
from auction_core._model.record import Record
from auction_core._model.shares import shares_of
from auction_core._recipes.table import Table

BASELINE, OFFSET = "(baseline)", "(offset)"


@dataclass(frozen=True)
class Reasons:
    record: Record
    table: Table
    baseline: np.ndarray
    columns: dict[str, np.ndarray]
    """The contributions, by the name of the column."""
    offset: np.ndarray | None
    ranks: np.ndarray | None
    """Where each class has a score, the likeliest two of each row."""

    @classmethod
    def of(
        cls, record: Record, predictor: Predictor, table: Table, offset: np.ndarray | None
    ) -> "Reasons":
        contrast, ranks = np.ones((table.rows, len(record.intercept))), None
        scores = predictor.scores(table)  # It also refuses rows that cannot be predicted.
        if contrast.shape[1] > 1:
            ranks = np.argsort(-scores, axis=1, kind="stable")[:, :2]
            picks = np.eye(contrast.shape[1])[ranks]
            contrast = picks[:, 0] - picks[:, 1]
        shares = shares_of(record, table, contrast)
        return cls(record, table, shares.baseline, shares.columns, offset, ranks)

    def parts(self) -> dict[str, np.ndarray]:
        """All that adds up to the score."""
        offset = {} if self.offset is None else {OFFSET: self.offset}
        return {BASELINE: self.baseline, **offset, **self.columns}

    def in_words(self, count: int) -> list[list[str]]:
        """For each row, a sentence on each of the columns that move its score most."""
        names = list(self.columns)
        effects = np.array(list(self.columns.values())).reshape(len(names), self.table.rows).T
        largest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :count].tolist()
        return [
            [
                f"{self._fact(names[at], row)} {self._effect(effects[row, at], row)}"
                for at in best
                if effects[row, at]
            ]
            for row, best in enumerate(largest)
        ]

    def written(self, count: int) -> dict[str, Any]:
        """What `auction explain` writes after the predictions."""
        words, labels = self.in_words(count), self.record.labels
        rivals = {} if self.ranks is None else {"rival": [labels[k] for k in self.ranks[:, 1]]}
        return {
            **{
                f"reason_{at + 1}": [w[at] if at < len(w) else None for w in words]
                for at in range(count)
            },
            **rivals,
            "score": sum(self.parts().values()),
            "baseline": self.baseline,
            **({} if self.offset is None else {"offset": self.offset}),
            **{f"contribution({name})": share for name, share in self.columns.items()},
        }

    def _fact(self, name: str, row: int) -> str:
        assert self.record.census
        values = self.table[name]
        typical: Any = self.record.census.typical.get(name)
        if values.dtype.kind == "M" and typical is not None:
            typical = np.datetime64(int(typical), "s")
        value, usual = _shown(values[row]), _shown(typical)
        fact = f"{name} = {value}" if value else f"{name} missing"
        return f"{fact} (typical: {usual or 'missing'})"

    def _effect(self, effect: float, row: int) -> str:
        assert self.record.schema
        labels, size = tuple(map(as_text, self.record.labels)), f"{abs(effect):.3g}"
        if abs(effect) >= 999.5:
            size = f"{abs(effect):,.0f}"
        if self.ranks is None:
            what = self.record.family.describe(target := self.record.schema.target, labels)
            what = what if what == target else what[0].lower() + what[1:]
        else:
            what = "the log-odds of {} against {}".format(*(labels[k] for k in self.ranks[row]))
        return f"{'raises' if effect > 0 else 'lowers'} {what} by {size}"


def _shown(value: Any) -> str:
    if isinstance(value, np.datetime64):
        return as_text(value.astype("datetime64[s]").item())
    if isinstance(value, float) and not value.is_integer():
        return as_text(float(f"{value:.6g}"))
    return as_text(value)
