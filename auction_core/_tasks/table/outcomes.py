"""What happened in each labelled row and what a model expected, in a form that adds up."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from auction_core._api.response import Response
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.reading import Columns
from auction_core._model.record import Record
from auction_core._report.review import Tally
from auction_core._tasks.rows.assessment import predicted

_Z = 1.96


@dataclass(frozen=True)
class Outcomes:
    of: str
    actual: np.ndarray
    expected: np.ndarray
    exposure: np.ndarray
    weights: np.ndarray
    event: int | None = None
    """Of two classes, the one that is counted."""

    @classmethod
    def of_rows(
        cls, record: Record, scores: np.ndarray, truth: Response, columns: Columns, rows: np.ndarray
    ) -> "Outcomes":
        """Of two classes the rarer is counted, and of more, the predictions that are right."""
        assert record.schema
        family, name, event = record.family, truth.name, None
        made, exposure = predicted(family, scores, truth), np.ones(len(rows))
        if truth.events is not None:  # The baseline hazard is that of these rows.
            residuals = family.evaluate(scores, family.encode(truth, float))[1][:, 0]
            name, actual, made = "events", truth.events, truth.events - residuals
        elif len(truth.labels) == 2:
            event = int((truth.values == 1).mean() <= 0.5)
            name = f"{name} = {as_text(truth.labels[event])}"
            actual, made = truth.values == event, made[:, event]
        elif truth.labels:
            name, actual, made = (
                "right predictions",
                made.argmax(axis=1) == truth.values,
                made.max(axis=1),
            )
        else:
            actual = truth.values
            if column := record.schema.roles.get("exposure"):
                exposure = columns[column][rows]
        weights = np.ones(len(rows)) if truth.weights is None else truth.weights
        return cls(name, actual.astype(float), made, exposure, weights, event)

    @property
    def has_ratios(self) -> bool:
        return bool(self.actual.min() >= 0 and self.expected.min() >= 0 and self.expected.any())

    def expecting(self, expected: np.ndarray) -> Self:
        return replace(self, expected=expected)

    def tally(self, label: str, rows: Any) -> Tally:
        """The interval takes the rows to be independent."""
        weights, actual, expected = self.weights[rows], self.actual[rows], self.expected[rows]
        reach = _Z * float(np.linalg.norm(weights * (actual - expected)))
        size, seen, due = (float(weights @ own) for own in (self.exposure[rows], actual, expected))
        return Tally(label, len(weights), size, seen, due, reach)

    def overall(self) -> dict[str, Any]:
        """Totals and their ratio, or means where a ratio has no meaning."""
        own = self.tally("", slice(None))
        if not self.has_ratios:
            means = {"actual": own.actual / own.exposure, "expected": own.expected / own.exposure}
            return {"of": self.of, **means, "ratio": None, "low": None, "high": None}
        ratio, reach = own.actual / own.expected, own.reach / own.expected
        ends = {"low": max(ratio - reach, 0), "high": ratio + reach}
        return {
            "of": self.of,
            "actual": own.actual,
            "expected": own.expected,
            "ratio": ratio,
            **ends,
        }
