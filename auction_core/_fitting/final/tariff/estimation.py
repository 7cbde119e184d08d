"""Values for the cells of given tables. A fit ends with this, and a refit is nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._model.tariff import Cell, RateTable, Tariff
from auction_core._recipes.evaluator import Evaluator
from auction_core._stats.additive.formulas import FormulaBlock, beside_ones
from auction_core._stats.additive.joint import Additive
from auction_core._stats.additive.loss import Loss
from auction_core._stats.covariance import covariance_of

_FEWEST_SWEEPS, _MOST_SWEEPS, _STEPS, _LAST_STEPS = 2, 30, 6, 100
_SETTLED = 0.05  # the change in penalised log-likelihood at which penalties are left alone
_Z = 1.96


@dataclass(frozen=True)
class Experience:
    """The rows that a tariff is fitted to, and how."""

    evaluator: Evaluator
    family: Family
    response: Response
    exposure: str | None
    """The name of its column."""
    shrink: bool
    ridge: float

    @cached_property
    def sizes(self) -> np.ndarray:
        """What each row adds to the exposure of its cells."""
        weights = self.response.weights
        sizes = np.ones(len(self.response.values)) if weights is None else weights
        return sizes * self.evaluator.table[self.exposure] if self.exposure else sizes

    @cached_property
    def loss(self) -> Loss:
        return Loss(self.family, self.family.encode(self.response, float), self.response.shares)


class _Sheet:
    """A table on the rows. A cell's score is `fixed + loadings @ coefficients`."""

    def __init__(self, table: RateTable, tariff: Tariff, data: Experience, first: int) -> None:
        places = tuple(data.evaluator.rows(axis).astype(np.intp) for axis in table.axes)
        self.table, self.cells = table, table.owners[places]
        self.exposure = self.sum(data.sizes)
        width = max(len(cell.loadings) for cell in table.cells)
        self.terms = np.arange(first, first + width)
        self.loadings, self.fixed = np.zeros((len(table.cells), width)), np.zeros(len(table.cells))
        for at, cell in enumerate(table.cells):
            if cell.held:
                self.fixed[at] = tariff.scores([cell])[0]
            else:
                self.loadings[at] = cell.loadings
        self.signs = [data.evaluator.table.monotone.get(name, 0) for name in table.columns]

    def sum(self, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(self.cells, amounts, len(self.table.cells))

    def contrary(self, coefficients: np.ndarray) -> list[int]:
        """The terms that anywhere run against a column's direction. A gap has no direction."""
        added, wrong = (
            (self.loadings * coefficients)[self.table.owners],
            np.zeros(len(self.terms), bool),
        )
        free = np.array([not cell.held for cell in self.table.cells])[self.table.owners]
        added[~free] = np.nan
        for at, sign in enumerate(self.signs):
            rises = sign * np.diff(np.moveaxis(added, at, 0)[:-1], axis=0)
            wrong |= (rises < -1e-12 * np.abs(coefficients)).any(axis=tuple(range(len(self.signs))))
        return self.terms[wrong].tolist()


class Estimation:
    """A penalised regression on the terms of a tariff's tables."""

    def __init__(self, tariff: Tariff, data: Experience, *, locked: Sequence[bool] = ()) -> None:
        """`locked` marks the terms that are neither shrunk nor pruned."""
        self._tariff, self._data, self.sheets, count = tariff, data, [], 0
        for table in tariff.tables:
            self.sheets.append(_Sheet(table, tariff, data, count))
            count += len(self.sheets[-1].terms)
        loss, locked = data.loss, [*locked, *[False] * (count - len(locked))]
        columns = [own[sheet.cells, None] for sheet in self.sheets for own in sheet.loadings.T]
        shrunk = [data.shrink and not held for held in locked]
        block = FormulaBlock(columns, shrunk, loss.y, 1, data.ridge * (not data.family.quadratic))
        del columns
        self._fit: Additive[int] = Additive(loss, block, {})
        fixed = sum((sheet.fixed[sheet.cells] for sheet in self.sheets), np.zeros(len(loss.y)))
        self._fit.point = loss.at(fixed[:, None])
        self._fit.shift(np.ravel(data.family.start(loss.y, loss.shares)) - fixed.mean())
        self._count = count

    def converge(self, prunable: Sequence[int] = ()) -> None:
        fit, before = self._fit, np.inf
        for sweep in range(_MOST_SWEEPS):
            fit.sweep(tune=sweep >= _FEWEST_SWEEPS)
            fit.descend(_STEPS)
            dropped = sweep > 0 and (self._drop_contrary() or fit.prune_formulas(prunable))
            settled = abs(before - fit.objective) < _SETTLED * fit.dispersion
            if sweep >= _FEWEST_SWEEPS and settled and not dropped:
                break
            before = fit.objective
        fit.descend(_LAST_STEPS)
        while self._drop_contrary():
            fit.descend(_LAST_STEPS)

    @property
    def coefficients(self) -> np.ndarray:
        """One for each term, in the order of the tables. That of a dropped term is 0."""
        found = np.zeros(self._count)
        for term, weights in self._fit.formulas.in_own_units()[1].items():
            found[term] = weights.item()
        return found

    def evidence(self) -> np.ndarray:
        """For each term, twice the log-likelihood that dropping it would lose."""
        found, terms = np.zeros(self._count), self._fit.formulas.terms
        found[terms] = self._fit.formulas.rises(terms) / self._fit.dispersion
        return found

    def information(self) -> np.ndarray:
        """What each row adds to one over the variance of its cell's score."""
        return self._fit.loss.weights(self._fit.point.scores)[:, 0] / self._fit.dispersion

    def tariff(self, *, rebase: bool) -> Tariff:
        """With `rebase`, the cell with the most exposure in each table gets a score of 0."""
        tariff, coefficients, tables = self._tariff, self.coefficients, []
        base = self._fit.formulas.in_own_units()[0].item()
        for sheet in self.sheets:
            if rebase and not any(cell.held for cell in sheet.table.cells):
                origin = sheet.loadings[sheet.exposure.argmax()].copy()
                sheet.loadings -= origin
                base += origin @ coefficients[sheet.terms]
        covariance = self._covariance(coefficients != 0)
        for sheet in self.sheets:
            scores = sheet.loadings @ coefficients[sheet.terms]
            own = covariance[np.ix_(sheet.terms + 1, sheet.terms + 1)]
            variances = np.einsum("ij,jk,ik->i", sheet.loadings, own, sheet.loadings)
            found = zip(scores, variances, sheet.exposure, sheet.loadings, strict=True)
            cells = (
                self._valued(cell, *own) for cell, own in zip(sheet.table.cells, found, strict=True)
            )
            tables.append(sheet.table.with_cells(list(cells)))
        variance = 0.0 if self._data.family.joint else covariance[0, 0]
        cell = self._valued(tariff.base, base, variance, self._data.sizes.sum(), np.empty(0))
        return tariff.model_copy(update={"base": cell, "tables": tuple(tables)})

    def _valued(
        self, cell: Cell, score: float, variance: float, exposure: float, loadings: np.ndarray
    ) -> Cell:
        new: dict[str, object] = {"exposure": float(f"{exposure:.8g}")}
        if not cell.held:
            value, reach = self._tariff.value, _Z * np.sqrt(max(variance, 0))
            interval = (value(score - reach), value(score + reach))
            new |= {
                "value": value(score),
                "interval": interval,
                "loadings": tuple(loadings.tolist()),
            }
        return cell.model_copy(update=new)

    def _covariance(self, used: np.ndarray) -> np.ndarray:
        """Of the base and the coefficients. It is robust, and takes no account of shrinkage."""
        data, loss = self._data, self._data.loss
        pairs = [(sheet, own) for sheet in self.sheets for own in sheet.loadings.T]
        scales = np.array([1.0, *(np.abs(own).max() or 1.0 for _, own in pairs)])
        kept = np.flatnonzero(np.r_[True, used])
        blocks = [(pairs[at - 1][1] / scales[at])[pairs[at - 1][0].cells, None] for at in kept[1:]]
        found, ways = np.zeros((len(scales),) * 2), (data.response.clusters, data.response.crossed)
        found[np.ix_(kept, kept)] = covariance_of(
            data.family,
            beside_ones(blocks, loss.y),
            self._fit.point.scores,
            loss.y,
            loss.shares,
            *ways,
        )
        return found / np.outer(scales, scales)

    def _drop_contrary(self) -> bool:
        """The best coefficient that a direction allows such a term is zero."""
        dropped = False
        while True:
            coefficients = self.coefficients
            sheets = (sheet for sheet in self.sheets if any(sheet.signs))
            wrong = [term for sheet in sheets for term in sheet.contrary(coefficients[sheet.terms])]
            if not wrong:
                return dropped
            self._fit.drop_formula(wrong[self._fit.formulas.rises(wrong).argmax()])
            dropped = True
