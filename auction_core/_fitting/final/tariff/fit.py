"""Prunes the accepted terms, merges the cells that cannot be told apart, and values the rest."""

import math
from collections.abc import Sequence

import numpy as np

from auction_core._api.feature import Feature
from auction_core._api.final import Coefficients, FinalFit, Selection
from auction_core._fitting.final.tariff.drafts import Draft
from auction_core._fitting.final.tariff.estimation import Estimation, Experience
from auction_core._fitting.final.tariff.tabulation import drafts_of
from auction_core._model.tariff import BASE, Cell, RateTable, Tariff, multiplies

_DISTINCT = 2.0  # the square of the t-statistic that a cell must have against its neighbour
_PLACES = 4  # the digits kept of a score's usual range


class Tabulated(FinalFit):
    """Makes a tariff of the accepted terms."""

    kind = "tabulated"
    shrink: bool = True
    prune: bool = True
    ridge: float = 0.1
    max_cells: int = 400
    exposure: str | None = None
    """The name of its column."""
    inherited: tuple[RateTable, ...] = ()
    """Another tariff's tables, which keep their cells."""
    stand_ins: tuple[Feature, ...] = ()
    """The locked terms that stood for those tables in the auction."""

    def fit(self, selection: Selection) -> Coefficients:
        family, response, evaluator = selection.family, selection.response, selection._evaluator
        data = Experience(evaluator, family, response, self.exposure, self.shrink, self.ridge)
        terms = [term for term in selection.terms if term.feature not in self.stand_ins]
        drafts = drafts_of(terms, evaluator.table, [BASE, *(t.name for t in self.inherited)])
        drafts = self._merged(self._pruned(drafts, data), data)
        tariff = self._estimation(drafts, data).tariff(rebase=True)
        tables = list(tariff.terms())
        weights = [np.ones((1, 1))] * len(tables)
        intercept = tariff.scores([tariff.base])
        return Coefficients(intercept=intercept, weights=weights, terms=tables, _tariff=tariff)

    def _estimation(
        self, drafts: Sequence[Draft], data: Experience, *, prune: bool = False
    ) -> Estimation:
        family = data.family
        spread = float(data.response.values.std()) if family.quadratic else 1.0
        tariff = Tariff(
            multiplies=multiplies(family),
            base=Cell(),
            tables=(*(draft.table() for draft in drafts), *self.inherited),
            places=_PLACES - math.floor(math.log10(spread or 1.0)),
        )
        locked = [term.expert is None for draft in drafts for term in draft.terms]
        estimation = Estimation(tariff, data, locked=locked)
        estimation.converge([at for at, held in enumerate(locked) if prune and not held])
        return estimation

    def _pruned(self, drafts: list[Draft], data: Experience) -> list[Draft]:
        """Without redundant terms, and without the weakest while there are too many cells."""
        estimation = self._estimation(drafts, data, prune=self.prune)
        terms = [term for draft in drafts for term in draft.terms]
        kept, evidence = estimation.coefficients != 0, estimation.evidence()[: len(terms)]

        def left() -> list[Draft]:
            pairs = zip(drafts, estimation.sheets, strict=False)
            return [draft.keeping(kept[own.terms]) for draft, own in pairs if kept[own.terms].any()]

        room = self.max_cells - 1 - sum(len(table.cells) for table in self.inherited)
        for weakest in np.argsort(evidence, kind="stable"):
            if kept[weakest] and terms[weakest].expert:
                if sum(draft.loadings[..., 0].size for draft in left()) <= room:
                    break
                kept[weakest] = False
        return left()

    def _merged(self, drafts: list[Draft], data: Experience) -> list[Draft]:
        estimation = self._estimation(drafts, data)
        coefficients, information = estimation.coefficients, estimation.information()
        merged = [
            draft.merged(own.loadings @ coefficients[own.terms], own.sum(information), _DISTINCT)
            for draft, own in zip(drafts, estimation.sheets, strict=False)
            if coefficients[own.terms].any()
        ]
        return [draft for draft in merged if draft.terms]
