"""Values the cells of the accepted terms, merging those that cannot be told apart."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from auction_core._api.feature import Feature
from auction_core._api.final import Coefficients, FinalFit, Selection
from auction_core._fitting.final.tariff.drafts import Draft
from auction_core._fitting.final.tariff.estimation import Estimation, Experience
from auction_core._fitting.final.tariff.tabulation import drafts_of
from auction_core._model.tariff import BASE, Cell, RateTable, Span, Tariff, multiplies

_DISTINCT = 0.25  # the square of the t-statistic that a cell must have against its neighbour
# The penalties are at their largest for a model that explains this much deviance, and fall on
# either side, down to a quarter. A weaker model cannot spare the accuracy, and with more evidence
# two samples agree with less help. An edge that was not won keeps its penalty in a weak model, or
# noise would cut bands.
_AMPLE, _LEAST = 6000.0, 1 / 4
_OF_CORNERS = 10  # A corner costs a row and a column of cells, so it must add so many times more.
_PLACES = 4  # the digits that are kept of a score, beyond its usual size
_MOST_ROUNDS, _STRICTER = 40, 1.25


class Tabulated(FinalFit):
    """Makes a tariff of the accepted terms."""

    kind = "tabulated"
    shrink: bool = True
    """Without it the penalties still choose the cells, and a plain regression values them."""
    ridge: float = 0.1
    max_cells: int = 400
    exposure: str | None = None
    """The name of its column."""
    inherited: tuple[RateTable, ...] = ()
    """Another tariff's tables, which keep their cells."""
    stand_ins: tuple[Feature, ...] = ()
    """The locked terms that stood for those tables in the auction."""

    def fit(self, selection: Selection) -> Coefficients:
        evaluator = selection._evaluator
        data = Experience(
            evaluator, selection.family, selection.response, self.exposure, self.ridge
        )
        terms = [term for term in selection.terms if term.feature not in self.stand_ins]
        drafts = drafts_of(terms, evaluator.table, [BASE, *(t.name for t in self.inherited)])
        room, strict = self.max_cells - 1 - sum(len(t.cells) for t in self.inherited), 1.0
        found = Estimation(self._blank(drafts, data, 1.0, 1.0), data)
        evidence = found.explained / _AMPLE
        of_edges = max(1 / max(evidence, 1), _LEAST)
        of_won = max(min(math.sqrt(evidence), of_edges), _LEAST)
        for _ in range(_MOST_ROUNDS):
            blank = self._blank(drafts, data, strict * of_won, strict * of_edges)
            found = Estimation(blank, data, found.point.scores)
            fewer = list(_simplified(drafts, found, _DISTINCT * strict**2))
            if (cells := sum(draft.size for draft in fewer)) > room:
                strict *= _STRICTER
            elif cells == sum(draft.size for draft in drafts):
                break
            drafts = fewer
        if not self.shrink:
            found = Estimation(self._blank(drafts, data, 0.0, 0.0), data, found.point.scores)
        tariff = found.tariff(rebase=True)
        count = len(tariff.tables) - len(self.inherited)
        own = (_with_new_levels_usual(table, data) for table in tariff.tables[:count])
        tariff = tariff.model_copy(update={"tables": (*own, *tariff.tables[count:])})
        tables = list(tariff.terms())
        weights = [np.ones((1, 1))] * len(tables)
        intercept = tariff.scores([tariff.base])
        return Coefficients(intercept=intercept, weights=weights, terms=tables, _tariff=tariff)

    def _blank(self, drafts: Sequence[Draft], data: Experience, *pulls: float) -> Tariff:
        spread = float(data.response.values.std()) if data.family.quadratic else 1.0
        return Tariff(
            multiplies=multiplies(data.family),
            commoner=int(data.response.values.mean() >= 0.5),
            base=Cell(),
            tables=(*(draft.table(*pulls) for draft in drafts), *self.inherited),
            places=_PLACES - math.floor(math.log10(spread or 1.0)),
        )


def _with_new_levels_usual(table: RateTable, data: Experience) -> RateTable:
    """If training had no unlisted level, nothing is known of one, so it joins the largest group."""
    side = table.sides[0]
    if len(table.columns) > 1 or side[0].band:
        return table
    if (data.evaluator.rows(table.axes[0]) == side.index(Span(other=True))).any():
        return table
    largest = max(table.cells, key=lambda cell: (not cell.spans[0].missing, cell.exposure or 0))
    cells = []
    for cell in table.cells:
        span = cell.spans[0].model_copy(update={"other": cell is largest})
        cells.append(cell.model_copy(update={"spans": (span,)}))
    return table.with_cells(cells)


def _simplified(drafts: Sequence[Draft], found: Estimation, least: float) -> Iterator[Draft]:
    for draft, sheet, weights in zip(drafts, found.sheets, found.information(), strict=False):
        if len(draft.columns) == 1:
            simpler = draft.merged(sheet.scores, weights, least)
        else:
            added = sheet.loadings * sheet.coefficients
            squares = weights @ (added - weights @ added / weights.sum()) ** 2
            simpler = draft.keeping(draft.locked | (squares >= _OF_CORNERS * least))
        if simpler is not None:
            yield simpler
