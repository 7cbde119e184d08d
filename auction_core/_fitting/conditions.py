"""Looks in a finished auction's residuals for the two conditions that the test cannot survive."""

import warnings

import numpy as np

from auction_core._api.errors import AuctionWarning
from auction_core._api.response import Response
from auction_core._arrays import dense
from auction_core._distributed.whole import WholeEvaluator
from auction_core._fitting.fit import Fit
from auction_core._formats.problems import quote

_MOST_ROWS = 20_000
_LEAST_CORRELATION = 0.25


def warn_of_unmet_conditions(fit: Fit, response: Response) -> None:
    """Only a model that has accepted something can hold a false discovery."""
    if fit.rows is not None or all(term.expert is None for term in fit.terms):
        return
    residuals, apart = fit.regression.residuals[:, 0].astype(float), np.diff(fit.units) != 0
    if isinstance(fit.everywhere, WholeEvaluator):
        rows = fit.everywhere.whole.sample_rows
        residuals, apart = residuals[rows], apart & (np.diff(rows) == 1)
    if not _is_sorted(response) and (correlation := _serial(residuals, np.flatnonzero(apart))):
        _warn(
            f"the residuals of neighbouring rows have a correlation of {correlation:.2f}",
            "name clusters that are long beside that dependence in data.cluster",
        )
    if fit.family.quadratic and (name := _opposite_skew(fit, residuals)):
        _warn(
            f"where {quote(name)} is extreme, the noise is larger and is skewed the other way",
            "transform the response, or choose a family that suits it",
        )


def _warn(finding: str, remedy: str) -> None:
    message = f"{finding}, so false discoveries may exceed alpha; {remedy}"
    warnings.warn(message, AuctionWarning, stacklevel=3)


def _is_sorted(response: Response) -> bool:
    """Rows in the order of their response have neighbours like them, dependent or not."""
    steps = np.diff(response.values)
    if response.labels:
        return int(np.count_nonzero(steps)) < 2 * len(response.labels)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _serial(residuals: np.ndarray, edges: np.ndarray) -> float:
    """The correlation of the rows `edges` with those after them, if it is clear, and else 0."""
    before, after = residuals[edges], residuals[edges + 1]
    products = before * after
    if products.sum() <= 4 * np.linalg.norm(products):
        return 0.0
    # Beside all the residuals: those at the edges of sentences are alike, but next to nothing.
    correlation = min(float(products.mean() / np.square(residuals).mean()), 1.0)
    return correlation if correlation > _LEAST_CORRELATION else 0.0


def _opposite_skew(fit: Fit, residuals: np.ndarray) -> str | None:
    """A term whose outer tenth of rows leans against the rest."""
    rows = np.arange(0, len(residuals), len(residuals) // _MOST_ROWS + 1)
    for feature in (item for item in fit.accepted if item.width == 1 and not item.uses_fit):
        values = dense(fit.evaluator.rows(feature, rows))
        distance = np.abs(values - np.median(values))
        outer = distance > np.quantile(distance, 0.9)
        if outer.sum() >= 30:
            far, near = residuals[rows][outer], residuals[rows][~outer]
            leans = _lean(far), _lean(near)
            if leans[0] * leans[1] < 0 and min(map(abs, leans)) > 3 and far.std() > near.std():
                return feature.name
    return None


def _lean(values: np.ndarray) -> float:
    """How many standard errors more than half of the values lie below their mean."""
    return float(np.sign(values.mean() - values).sum() / np.sqrt(len(values)))
