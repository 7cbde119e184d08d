"""The last step of a table's fit: robust errors, shrinkage, and a check for separation."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionWarning
from auction_core._api.feature import Feature
from auction_core._api.values import as_block, dense
from auction_core._fitting.fit import Fit
from auction_core._formats.problems import quote_all
from auction_core._stats.covariance import gram_root, robust_covariance
from auction_core._stats.shrinkage import shrink, shrinkage_factors

# Only so that R can be inverted when the rows that carry weight are too few to fix every term.
_RIDGE = 1e-12


@dataclass(frozen=True)
class Fitted:
    """What a final fit gives to the Record."""

    weights: Sequence[np.ndarray]
    intercept: np.ndarray
    background: Sequence[tuple[Feature, np.ndarray]] = ()
    extras: dict[str, Any] = field(default_factory=dict)


def finish(fit: Fit, *, shrinkage: bool) -> Fitted:
    """The extras hold the unshrunk `estimates` and their `errors`, with the intercept first.

    For a number they also hold the `bounds` of a prediction: one training range beyond each end.
    """
    regression, (intercept, weights) = fit.regression, fit.coefficients()
    blocks = [as_block(dense(fit.evaluator.rows(term, fit.rows))) for term in fit.accepted]
    if fit.family.link:
        _warn_of_separation(fit, blocks)
    columns, to_units = _standardised(blocks, len(regression.y))
    estimates = np.vstack([intercept, *weights])
    variances = fit.family.variance(regression.mean) * regression.weights[:, None]
    root = gram_root(columns, variances.sum(axis=1), _RIDGE)
    extras = {"estimates": estimates}
    if estimates.shape[1] == 1:
        residuals = (regression.y - regression.mean)[:, 0] * regression.weights
        clusters = regression.sample.clusters
        covariance = robust_covariance(columns, root, residuals, variances[:, 0], clusters)
        extras["errors"] = np.sqrt(np.maximum(np.diag(to_units @ covariance @ to_units.T), 0))
    if not fit.family.link:
        low, high = regression.y.min(), regression.y.max()
        extras["bounds"] = np.array([low - (high - low), high + (high - low)])
    widths = [1, *(term.feature.width for term in fit.terms)]
    if shrinkage:
        p_values = np.array([0.0, *(term.p_value or 0.0 for term in fit.terms)])
        factors = np.repeat(shrinkage_factors(p_values), widths)
        estimates = to_units @ shrink(root, np.linalg.solve(to_units, estimates), factors)
    return Fitted(np.split(estimates, np.cumsum(widths))[1:-1], estimates[0], extras=extras)


def _standardised(blocks: Sequence[np.ndarray], rows: int) -> tuple[np.ndarray, np.ndarray]:
    """An intercept and standardised columns, and the matrix that turns their coefficients back."""
    columns = np.hstack([np.ones((rows, 1)), *blocks])
    centre, scale = columns.mean(axis=0), columns.std(axis=0)
    centre[0], scale[scale == 0] = 0, 1
    to_units = np.diag(1 / scale)
    to_units[0] -= centre / scale
    return (columns - centre) / scale, to_units


def _warn_of_separation(fit: Fit, blocks: Sequence[np.ndarray]) -> None:
    """Look for a column on which a class does not overlap the rest, and then at the whole fit."""
    y, scores = fit.regression.y.astype(bool), fit.regression.scores
    pairs = zip(fit.accepted, blocks, strict=True)
    names = [term.name for term, block in pairs if _separates(block, y)]
    if not names and _separates(scores, y, touching=False):
        names = [term.name for term in fit.accepted]
    if names:
        warnings.warn(
            f"perfect separation by {quote_all(names)}: in training, some values occur with only "
            "one class, so auction.ridge and not the data sets the size of the coefficients",
            AuctionWarning,
            stacklevel=2,
        )


def _separates(block: np.ndarray, y: np.ndarray, *, touching: bool = True) -> bool:
    """Among many classes, most indicators miss one, so there the gap has to be a real one."""
    below = np.less_equal if touching and y.shape[1] == 1 else np.less
    sides = [(block[members], block[~members]) for members in y.T if 0 < members.sum() < len(y)]
    return any(
        (below(a.max(axis=0), b.min(axis=0)) | below(b.max(axis=0), a.min(axis=0))).any()
        for a, b in sides
    )
