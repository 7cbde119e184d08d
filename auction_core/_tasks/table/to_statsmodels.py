"""Hands the accepted terms to statsmodels, for its diagnostics."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from auction_core._api.family import Family
from auction_core._api.feature import columns_used
from auction_core._api.response import Response
from auction_core._model.record import Record
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.table.coefficients import INTERCEPT, NOT_ADJUSTED, confoundable
from auction_core._tasks.table.confirmation import propensities

_ADJUSTED = (
    "Those of the forced columns are valid: each propensity is what the other columns predict of "
    "one, and no other term that reads one is refitted."
)


@dataclass(frozen=True)
class Forced:
    """What it takes to refit forced columns without the bias of selection."""

    names: list[str]
    training: Training
    kept: list[bool]
    """Marks the columns of the terms that are forced, or read nothing that is."""

    @classmethod
    def of(cls, record: Record, training: Training) -> "Forced | None":
        if not (names := confoundable(record)):
            return None
        kept = [
            term.expert is None or columns_used([term.feature]).isdisjoint(names)
            for term in record.terms
            if not term.is_dense
            for _ in term.feature
        ]
        return cls(names, training, kept)

    def adjusting(self, x: pd.DataFrame) -> pd.DataFrame:
        """The terms that are kept, and the propensities that they do not span."""
        x = x.loc[:, self.kept]
        for name, values in propensities(self.training, self.names).items():
            known = np.column_stack([np.ones(len(x)), (x - x.mean()) / x.std().clip(lower=1e-300)])
            if (values - known @ np.linalg.lstsq(known, values)[0]).var() > 1e-8:
                x = x.assign(**{name: values})
        return x


@dataclass(frozen=True)
class Refit:
    """The training values of the terms, and all else that a second fit of them needs."""

    values: np.ndarray
    names: list[str]
    family: Family
    response: Response
    forced: Forced | None = None

    def results(self) -> Any:
        """The family's statsmodels counterpart, fitted with robust or clustered errors."""
        x = pd.DataFrame(self.values, columns=self.names)
        x = self.forced.adjusting(x) if self.forced else x
        x.insert(0, INTERCEPT, 1.0, allow_duplicates=True)
        results = self.family.to_statsmodels(x, self.response)
        notes = "\n".join([NOT_ADJUSTED, *[_ADJUSTED] * bool(self.forced)])
        results.summary = partial(_marked, results.summary, notes)
        return results


def _marked(summarise: Any, notes: str, *args: Any, **options: Any) -> Any:
    summary = summarise(*args, **options)
    if hasattr(summary, "add_text"):  # statsmodels has two classes of summary.
        summary.add_text(notes)
    else:
        summary.add_extra_txt([*filter(None, [summary.extra_txt]), notes])
    return summary
