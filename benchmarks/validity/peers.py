"""Other ways to list the columns that matter, for a number. Each gives the names that it lists."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats
from sklearn.linear_model import LassoCV

_RATE = 0.05


def full_regression(x: pd.DataFrame, y: np.ndarray) -> set[str] | None:
    """Benjamini-Hochberg on the t tests of least squares, if there are rows enough."""
    if x.shape[1] >= len(x) - 1:
        return None
    p_values = np.nan_to_num(sm.OLS(y, sm.add_constant(x.to_numpy())).fit().pvalues[1:], nan=1)
    return set(x.columns[stats.false_discovery_control(p_values) <= _RATE])


def lasso(x: pd.DataFrame, y: np.ndarray) -> set[str] | None:
    return set(x.columns[LassoCV(cv=5, alphas=30, eps=0.01).fit(x.to_numpy(), y).coef_ != 0])


def knockoffs(x: pd.DataFrame, y: np.ndarray) -> set[str] | None:
    """hidimstat's model-X knockoffs, if it is installed. At this rate they list 20 or none."""
    try:
        from hidimstat import ModelXKnockoff
    except ImportError:
        return None
    if x.shape[1] > len(x):  # Their covariance alone would take minutes.
        return None
    method = ModelXKnockoff(random_state=0)
    method.fit_importance(x.to_numpy(), y)
    return set(x.columns[method.fdr_selection(_RATE)])


PEERS: dict[str, Callable[[pd.DataFrame, np.ndarray], set[str] | None]] = {
    "Full regression": full_regression,
    "Lasso": lasso,
    "Knockoffs": knockoffs,
}
