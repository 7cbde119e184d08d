"""Values the cells of the accepted terms, merging those that cannot be told apart."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from auction_core._api.feature import Feature
from auction_core._api.final import Coefficients, FinalFit, Selection
from auction_core._fitting.final.tariff.drafts import Draft
from auction_core._fitting.final.tariff.estimation import Estimation, Experience
from auction_core._fitting.final.tariff.tabulation import drafts_of
from auction_core._model.tariff import BASE, Cell, RateTable, Tariff, multiplies

_DISTINCT = 2.0  # the square of the t-statistic that a cell must have against its neighbour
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
        room, strength = self.max_cells - 1 - sum(len(t.cells) for t in self.inherited), 1.0
        found = Estimation(self._blank(drafts, data, strength), data)
        for _ in range(_MOST_ROUNDS):
            fewer = list(_simplified(drafts, found, _DISTINCT * strength**2))
            if (cells := sum(draft.size for draft in fewer)) > room:
                strength *= _STRICTER
            elif cells == sum(draft.size for draft in drafts):
                break
            drafts = fewer
            found = Estimation(self._blank(drafts, data, strength), data, found.point.scores)
        if not self.shrink:
            found = Estimation(self._blank(drafts, data, 0.0), data, found.point.scores)
        tariff = found.tariff(rebase=True)
        tables = list(tariff.terms())
        weights = [np.ones((1, 1))] * len(tables)
        intercept = tariff.scores([tariff.base])
        return Coefficients(intercept=intercept, weights=weights, terms=tables, _tariff=tariff)

    def _blank(self, drafts: Sequence[Draft], data: Experience, strength: float) -> Tariff:
        spread = float(data.response.values.std()) if data.family.quadratic else 1.0
        return Tariff(
            multiplies=multiplies(data.family),
            base=Cell(),
            tables=(*(draft.table(strength) for draft in drafts), *self.inherited),
            places=_PLACES - math.floor(math.log10(spread or 1.0)),
        )


def _simplified(drafts: Sequence[Draft], found: Estimation, least: float) -> Iterator[Draft]:
    information = found.information()
    for draft, sheet in zip(drafts, found.sheets, strict=False):
        if len(draft.columns) == 1:
            simpler = draft.merged(sheet.scores, sheet.sum(information), least)
        else:
            simpler = draft.keeping(sheet.coefficients != 0)
        if simpler is not None:
            yield simpler
