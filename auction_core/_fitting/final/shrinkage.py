"""The last step of a table's fit: robust errors, shrinkage, and a check for separation."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import linalg

from auction_core._api.errors import AuctionWarning
from auction_core._api.feature import Feature
from auction_core._api.final import Coefficients, FinalFit, Selection
from auction_core._arrays import as_block, dense
from auction_core._distributed.rowwise import filled
from auction_core._formats.problems import quote_all
from auction_core._stats.additive.formulas import FormulaBlock, beside_ones, sizes_of
from auction_core._stats.additive.joint import Additive
from auction_core._stats.additive.loss import Loss
from auction_core._stats.covariance import LEAST_RIDGE, covariance_of, gram_root
from auction_core._stats.dependence import of_likeness
from auction_core._stats.shrinkage import clear_factors, shrink, shrinkage_factors

_NEWTON_STEPS = 5
_CONVERGED = 1e-6  # After a Newton step that gains so little, the error is about its square.
_FIRST_ROWS = 300


class Shrinkage(FinalFit):
    """The auction's own coefficients, each pulled towards zero by its t-statistic."""

    kind = "shrinkage"
    enabled: bool = True

    def fit(self, selection: Selection) -> Coefficients:
        family, terms = selection.family, selection.terms
        rows, inflation = selection._drawn or (None, 1.0)
        response = selection.response if rows is None else selection.response.take(rows)
        y, features = family.encode(response, float), [term.feature for term in terms]
        weights = inflation * response.shares
        blocks = [as_block(dense(selection._evaluator.rows(item, rows))) for item in features]
        columns, to_units = _standardised(blocks, y)
        estimates = unshrunk = np.vstack([selection.start.intercept, *selection.start.weights])
        standard = np.linalg.solve(to_units, unshrunk)
        scores, errors = columns @ standard, None
        if response.labels and not family.joint:
            members = response.values[:, None] == np.arange(len(response.labels))
            _warn_of_separation(features, blocks, members[:, -scores.shape[1] :], scores)
        information = family.information(scores, y) * weights[:, None]
        root = gram_root(columns, information.sum(axis=1), LEAST_RIDGE)
        if scores.shape[1] == 1:
            covariance = covariance_of(
                family, columns, scores, y, weights, response.clusters, response.crossed
            )
            errors = np.sqrt(np.maximum(np.diag(to_units @ covariance @ to_units.T), 0))
            if response.dependence:
                pulls = columns @ linalg.cho_solve((root, False), to_units.T)
                residuals = family.evaluate(scores, y)[1][:, 0] * weights
                errors = np.sqrt(errors**2 + np.diag(of_likeness(response, pulls, residuals)))
        widths = [1, *(feature.width for feature in features)]
        if self.enabled:
            p_values = np.array([0.0, *(term.p_value or 0.0 for term in terms)])
            factors = np.repeat(shrinkage_factors(p_values), widths)
            freedom = max(len(y) - len(standard), 1)
            if dispersion := family.dispersion(scores, y, weights, freedom):
                factors = np.maximum(factors, clear_factors(root @ standard, dispersion))
            estimates = to_units @ shrink(root, standard, factors)
        parts = np.split(estimates, np.cumsum(widths))[1:-1]
        return Coefficients(intercept=estimates[0], weights=parts, unshrunk=unshrunk, errors=errors)


def refitted(selection: Selection, fitted: Coefficients, ridge: float) -> Coefficients:
    """Another final fit's coefficients, with the plain refit of its terms that `show` puts beside
    them. A shape is one column of that refit. With several scores, there is only the warning."""
    family, response, terms = selection.family, selection.response, fitted.terms or ()
    blocks = [selection._dense(term.feature) for term in terms]
    if len(fitted.intercept) > 1:
        scores = sum(map(np.matmul, blocks, fitted.weights), filled(response.values, 0, width=1))
        members = response.values[:, None] == np.arange(len(response.labels))
        _warn_of_separation(
            [term.feature for term in terms], blocks, members, scores + fitted.intercept
        )
        return fitted
    loss = Loss(family, family.encode(response, float), response.shares)
    block = FormulaBlock(blocks, [False] * len(terms), loss.y, 1, ridge * (not family.quadratic))
    block.set_in_own_units(np.vstack([fitted.intercept, *fitted.weights]))
    plain: Additive[int] = Additive(loss, block, {})
    for _ in range(1 if family.quadratic else _NEWTON_STEPS):
        before = plain.objective
        plain.sweep(tune=False)
        if before - plain.objective < _CONVERGED:
            break
    intercept, weights = block.in_own_units()
    start = Coefficients(intercept=intercept, weights=list(weights.values()))
    found = Shrinkage(enabled=False).fit(replace(selection, terms=terms, start=start, _drawn=None))
    return replace(fitted, unshrunk=found.unshrunk, errors=found.errors)


def _standardised(blocks: Sequence[np.ndarray], like: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An intercept and standardised columns, and the matrix that turns their coefficients back."""
    columns = beside_ones(blocks, like)
    centre = np.append(0.0, columns[:, 1:].mean(axis=0))
    columns -= centre
    scale = np.sqrt(sizes_of(columns)[1] / len(like))
    scale[scale == 0] = 1
    to_units = np.diag(1 / scale)
    to_units[0] -= centre / scale
    columns /= scale
    return columns, to_units


def _warn_of_separation(
    features: Sequence[Feature], blocks: Sequence[np.ndarray], y: np.ndarray, scores: np.ndarray
) -> None:
    """Look for a column on which a class does not overlap the rest, and then at the whole fit."""
    pairs = zip(features, blocks, strict=True)
    names = [term.name for term, block in pairs if _separates(block, y)]
    if not names and _separates(scores, y, touching=False):
        names = [term.name for term in features]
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

    def on(rows: np.ndarray, members: np.ndarray) -> bool:
        a, b = rows[members], rows[~members]
        apart = below(a.max(axis=0), b.min(axis=0)) | below(b.max(axis=0), a.min(axis=0))
        return bool(apart.any())

    def may(members: np.ndarray) -> bool:
        """The first rows nearly always show an overlap."""
        if not isinstance(block, np.ndarray):
            return True
        some = members[:_FIRST_ROWS]
        return bool(some.all() or not some.any() or on(block[:_FIRST_ROWS], some))

    return any(may(own) and 0 < own.sum() < len(y) and on(block, own) for own in y.T)
