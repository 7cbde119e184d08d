"""Hands the accepted terms to statsmodels, for its diagnostics."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionError
from auction_core._tasks.table.coefficients import INTERCEPT, NOT_ADJUSTED
from auction_core._tasks.table.response import Response


@dataclass(frozen=True)
class Refit:
    """The training values of the terms, and all else that a second fit of them needs."""

    values: np.ndarray
    names: list[str]
    response: Response
    weights: np.ndarray | None
    clusters: np.ndarray | None

    def results(self) -> Any:
        """A fitted OLS, WLS, binomial GLM or MNLogit, with robust or clustered errors."""
        results = self._model().fit(**self._options())
        results.summary = partial(_marked, results.summary)
        return results

    def _model(self) -> Any:
        import pandas as pd
        import statsmodels.api as sm

        y, weights = pd.Series(self.response.values, name="y"), self.weights
        x = pd.DataFrame(self.values, columns=self.names)
        x.insert(0, INTERCEPT, 1.0, allow_duplicates=True)
        if self.response.family == "gaussian":
            return sm.OLS(y, x) if weights is None else sm.WLS(y, x, weights)
        if self.response.family == "binomial":
            return sm.GLM(y, x, sm.families.Binomial(), var_weights=weights)
        if weights is not None:
            raise AuctionError("statsmodels has no multinomial model with case weights")
        return sm.MNLogit(y, x)

    def _options(self) -> dict[str, Any]:
        family = self.response.family
        options: dict[str, Any] = {"disp": False} if family == "multinomial" else {}
        if self.clusters is None:
            return options | {"cov_type": "HC3" if family == "gaussian" else "HC0"}
        groups = np.unique(self.clusters, return_inverse=True)[1]
        return options | {"cov_type": "cluster", "cov_kwds": {"groups": groups}}


def _marked(summarise: Any, *args: Any, **options: Any) -> Any:
    summary = summarise(*args, **options)
    summary.add_extra_txt([*filter(None, [summary.extra_txt]), NOT_ADJUSTED])
    return summary
