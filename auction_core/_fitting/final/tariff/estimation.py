"""Values for the cells of given tables. A fit repeats this as it merges, and a refit is only this.

It is a lasso on each table's terms. A term for each edge makes that a fused lasso: a band's value
is pulled towards its neighbours', and equals theirs unless the data says otherwise. Keeping or
dropping whole terms would predict as well, but far more prices would differ between two samples.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np
from scipy import linalg, optimize, sparse

from auction_core._api.family import Family
from auction_core._api.response import Response
from auction_core._distributed.rowwise import numbered
from auction_core._model.tariff import Cell, RateTable, Tariff
from auction_core._recipes.evaluator import Evaluator
from auction_core._stats.additive.loss import Loss

_MOST_STEPS, _HALVINGS = 60, 20
_SETTLED = 0.01  # the squared length of a step, in standard errors, that ends the fit
_JITTER = 1e-7
_Z = 1.96


@dataclass(frozen=True)
class Experience:
    """The rows that a tariff is fitted to."""

    evaluator: Evaluator
    family: Family
    response: Response
    exposure: str | None
    """The name of its column."""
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

    @cached_property
    def start(self) -> np.ndarray:
        """The scores of a model with no terms, shape (n, 1)."""
        y, shares = self.loss.y, self.loss.shares
        level = shares @ y[:, 0] / len(y) if self.family.quadratic else self.family.start(y, shares)
        return np.full((len(y), 1), level, float)


class Sheet:
    """A table on the rows. A cell's score is `fixed + loadings @ coefficients`."""

    def __init__(self, table: RateTable, tariff: Tariff, data: Experience) -> None:
        places = tuple(data.evaluator.rows(axis).astype(np.intp) for axis in table.axes)
        self.table, self.cells = table, table.owners[places]
        self.exposure = self.sum(data.sizes)
        none = np.zeros(len(table.penalties))
        given = np.array([not cell.loadings for cell in table.cells])
        self.loadings = np.array([cell.loadings or none for cell in table.cells])
        self.fixed = np.zeros(len(given))
        self.fixed[given] = tariff.scores([cell for cell in table.cells if not cell.loadings])
        self.coefficients = none
        self.allowed = np.ones((2, len(none)), bool)
        """Whether each coefficient may be above zero, and whether below."""
        grid = np.where(given[:, None], np.nan, self.loadings)[table.owners]
        for at, name in enumerate(table.columns):
            if sign := data.evaluator.table.monotone.get(name):
                rises = sign * np.diff(np.moveaxis(grid, at, 0)[:-1], axis=0)  # A gap has no order.
                ends = tuple(range(len(table.columns)))
                self.allowed &= ~np.array([(rises < -1e-9).any(ends), (rises > 1e-9).any(ends)])

    @property
    def scores(self) -> np.ndarray:
        return self.fixed + self.loadings @ self.coefficients

    def rebase(self) -> float:
        """Make the cell with the most exposure score 0, and return what the base has to gain."""
        if any(cell.held for cell in self.table.cells):
            return 0.0
        origin, gap = self.loadings[self.exposure.argmax()].copy(), self.table.owners.flat[-1]
        if len(self.table.columns) == 1 and not self.exposure[gap]:
            self.loadings[gap, :-1] = origin[:-1]  # No row had a gap, so it is neutral.
        self.loadings -= origin
        return float(origin @ self.coefficients)

    def sum(self, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(self.cells, amounts, len(self.table.cells))


class Estimation:
    """Proximal Newton steps. All sums over rows are sums by cell, so no design matrix is made."""

    def __init__(self, tariff: Tariff, data: Experience, start: np.ndarray | None = None) -> None:
        """`start` has the scores of a like model, if there is one."""
        self._tariff, self._data = tariff, data
        self.sheets = [Sheet(table, tariff, data) for table in tariff.tables]
        self._edges = np.cumsum([0, *(len(table.penalties) for table in tariff.tables)])
        self._base, self.dispersion = 0.0, 1.0
        self.point = data.loss.at(data.start if start is None else start)
        self._converge()

    @property
    def explained(self) -> float:
        """The deviance that the tables remove, in units of the dispersion."""
        null = self._data.loss.at(self._data.start).loss
        return 2 * max(null - self.point.loss, 0) / self.dispersion

    def information(self) -> list[np.ndarray]:
        """For each table, one over the variance of each cell's score. No score is known more
        closely than its value is rounded, however exact the data."""
        rows = self._data.loss.weights(self.point.scores)[:, 0] / self.dispersion
        return [sheet.sum(rows).clip(max=100.0**self._tariff.places) for sheet in self.sheets]

    def tariff(self, *, rebase: bool) -> Tariff:
        """With `rebase`, the cell with the most exposure in each table gets a score of 0.

        The cells were estimated as if no value had been overruled, so that none makes up for an
        edit. The edited values are put back here, and the base is balanced for them.
        """
        base = self._base + sum(sheet.rebase() for sheet in self.sheets if rebase)
        of_base, *variances = self._variances()
        tables = []
        for sheet, own in zip(self.sheets, variances, strict=True):
            found = zip(sheet.scores, own, sheet.exposure, sheet.loadings, strict=True)
            cells = zip(sheet.table.cells, found, strict=True)
            tables.append(sheet.table.with_cells([self._valued(c, *at, rebase) for c, at in cells]))
        tariff = self._tariff.model_copy(update={"tables": tuple(tables)})
        if any(cell.held and cell.loadings for table in tables for cell in table.cells):
            bare = ([cell.model_copy(update={"loadings": ()}) for cell in t.cells] for t in tables)
            given = tuple(map(RateTable.with_cells, tables, bare))
            base = Estimation(tariff.model_copy(update={"tables": given}), self._data)._base
        cell = self._valued(tariff.base, base, of_base.item(), self._data.sizes.sum(), np.empty(0))
        return tariff.model_copy(update={"base": cell})

    def _converge(self) -> None:
        data, loss = self._data, self._data.loss
        fixed = self._by_row([sheet.fixed for sheet in self.sheets])
        pulls = np.array([pull for sheet in self.sheets for pull in sheet.table.penalties])
        ranges = np.array([np.ptp(own) for sheet in self.sheets for own in sheet.loadings.T])
        allowed = np.hstack([np.empty((2, 0), bool), *(sheet.allowed for sheet in self.sheets)])
        ridges = data.ridge * (not data.family.quadratic) * ranges**2
        values: np.ndarray | None = None
        for _ in range(_MOST_STEPS):
            scores, weights = self.point.scores[:, 0], loss.weights(self.point.scores)[:, 0]
            self.dispersion = loss.dispersion(self.point.scores, 0.0, 1)
            gram = self._gram(weights)
            right = self._sums(weights * (scores - fixed) + self.point.residuals[:, 0])
            means = gram[0, 1:] / gram[0, 0]
            centred = gram[1:, 1:] - np.outer(means, gram[0, 1:])
            varies = np.diag(centred) > 1e-10 * gram[0, 0] * ranges**2 + 1e-12 * np.diag(gram)[1:]
            penalties = pulls * np.sqrt(np.diag(centred).clip(0) * self.dispersion)
            slopes = right[1:] - means * right[0]
            aim = _lasso(centred + np.diag(ridges), slopes, penalties, allowed & varies)
            aim = np.r_[right[0] / gram[0, 0] - means @ aim, aim]

            def cost(own: np.ndarray, at: float, penalties: np.ndarray = penalties) -> float:
                return at + penalties @ np.abs(own[1:]) + ridges @ own[1:] ** 2 / 2

            before = np.inf if values is None else cost(values, self.point.loss)
            if values is None and self.point.scores is data.start:  # A first step may overshoot.
                values = np.r_[data.start[0, 0] - fixed.mean(), 0 * pulls]
                before = loss.at(self._take(values, fixed)).loss
            for length in 0.5 ** np.arange(_HALVINGS):
                trial = aim if values is None else values + length * (aim - values)
                self.point = loss.at(self._take(trial, fixed))
                if cost(trial, self.point.loss) <= before + 1e-9 * abs(before):
                    break
            values, moves = trial, self.point.scores[:, 0] - scores
            if weights @ moves**2 < _SETTLED * self.dispersion:
                break

    def _take(self, values: np.ndarray, fixed: np.ndarray) -> np.ndarray:
        """Set the base and the coefficients, and return the rows' scores."""
        self._base = float(values[0])
        for sheet, own in zip(self.sheets, np.split(values[1:], self._edges[1:]), strict=False):
            sheet.coefficients = own
        added = self._by_row([sheet.loadings @ sheet.coefficients for sheet in self.sheets])
        return (self._base + fixed + added)[:, None]

    def _by_row(self, scores: list[np.ndarray]) -> np.ndarray:
        parts = (own[sheet.cells] for sheet, own in zip(self.sheets, scores, strict=True))
        return sum(parts, np.zeros(len(self._data.sizes)))

    def _sums(self, amounts: np.ndarray) -> np.ndarray:
        """X'amounts, where X has a column of ones and then the terms."""
        return np.hstack([amounts.sum(), *(s.sum(amounts) @ s.loadings for s in self.sheets)])

    def _gram(self, weights: np.ndarray) -> np.ndarray:
        """X'WX, from the table of weights of each pair of tables."""
        gram = np.zeros((self._edges[-1] + 1,) * 2)
        gram[0] = gram[:, 0] = self._sums(weights)
        blocks = zip(self.sheets, map(slice, self._edges + 1, self._edges[1:] + 1), strict=True)
        for (first, down), (second, across) in combinations_with_replacement(blocks, 2):
            shape = len(first.loadings), len(second.loadings)
            both = np.bincount(first.cells * shape[1] + second.cells, weights, shape[0] * shape[1])
            gram[down, across] = first.loadings.T @ both.reshape(shape) @ second.loadings
            gram[across, down] = gram[down, across].T
        return gram

    def _variances(self) -> list[np.ndarray]:
        """Of the base and of each table's cells, were nothing shrunk or selected: the larger of
        the model's own variance and the sandwich, by cluster if there are clusters."""
        data, residuals = self._data, self.point.residuals[:, 0]
        gram = self._gram(data.loss.weights(self.point.scores)[:, 0])
        scales = np.outer(*[np.sqrt(np.diag(gram)).clip(1e-150)] * 2)
        inverse = linalg.pinvh(gram / scales, rtol=1e-10) / scales
        if data.response.clusters is None:
            filling = self._gram(residuals**2)
        else:
            ids = numbered(data.response.clusters)
            sums = [np.bincount(ids, residuals)]
            for sheet in self.sheets:
                shape = len(sums[0]), len(sheet.loadings)
                sums.append(
                    sparse.coo_array((residuals, (ids, sheet.cells)), shape) @ sheet.loadings
                )
            filling = (stacked := np.column_stack(sums)).T @ stacked
        rows = linalg.block_diag([[not data.family.joint]], *(s.loadings for s in self.sheets))
        both = self.dispersion * inverse, inverse @ filling @ inverse
        variances = np.max([((rows @ each) * rows).sum(axis=1) for each in both], axis=0)
        return np.split(variances, np.cumsum([1, *(len(s.loadings) for s in self.sheets)]))[:-1]

    def _valued(
        self,
        cell: Cell,
        score: float,
        variance: float,
        exposure: float,
        loadings: np.ndarray,
        afresh: bool = True,
    ) -> Cell:
        """In a refit, a group or a gap that has no rows keeps its value. A band has neighbours."""
        new: dict[str, object] = {"exposure": float(f"{exposure:.8g}"), "interval": None}
        if not cell.held and (exposure or afresh or any(span.band for span in cell.spans)):
            value, reach = self._tariff.value, _Z * np.sqrt(max(variance, 0))
            new |= {"value": value(score), "loadings": tuple(loadings.tolist())}
            new |= {"interval": (value(score - reach), value(score + reach))} if exposure else {}
        return cell.model_copy(update=new)


def _lasso(
    gram: np.ndarray, slopes: np.ndarray, penalties: np.ndarray, allowed: np.ndarray
) -> np.ndarray:
    """The b that minimises `b' gram b / 2 - slopes' b + penalties' |b|`.

    With a variable for each sign that `allowed` (2, q) gives a coefficient, it is non-negative
    least squares.
    """
    negative, terms = np.nonzero(allowed)
    if not len(terms):
        return np.zeros(len(slopes))
    units = np.where(negative, -1, 1) / np.sqrt(np.diag(gram)[terms])
    square = gram[np.ix_(terms, terms)] * np.outer(units, units) + _JITTER * np.eye(len(terms))
    root = linalg.cholesky(square)
    right = units * slopes[terms] - np.abs(units) * penalties[terms]
    parts = optimize.nnls(
        root, linalg.solve_triangular(root, right, trans="T"), maxiter=50 * len(terms)
    )[0]
    return np.bincount(terms, parts * units, len(slopes))
