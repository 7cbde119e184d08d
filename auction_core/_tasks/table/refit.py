"""Hands the accepted terms to statsmodels, for its diagnostics."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._tasks.table.coefficients import INTERCEPT, NOT_ADJUSTED


@dataclass(frozen=True)
class Refit:
    """The training values of the terms, and all else that a second fit of them needs."""

    values: np.ndarray
    names: list[str]
    family: Family
    response: Response

    def results(self) -> Any:
        """The family's statsmodels counterpart, fitted with robust or clustered errors."""
        import pandas as pd

        x = pd.DataFrame(self.values, columns=self.names)
        x.insert(0, INTERCEPT, 1.0, allow_duplicates=True)
        results = self.family.to_statsmodels(x, self.response)
        results.summary = partial(_marked, results.summary)
        return results


def _marked(summarise: Any, *args: Any, **options: Any) -> Any:
    summary = summarise(*args, **options)
    if hasattr(summary, "add_text"):  # statsmodels has two classes of summary.
        summary.add_text(NOT_ADJUSTED)
    else:
        summary.add_extra_txt([*filter(None, [summary.extra_txt]), NOT_ADJUSTED])
    return summary
