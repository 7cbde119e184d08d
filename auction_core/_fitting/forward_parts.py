"""A learned candidate where the rows lie in parts: trained on the sample, tested on them all."""

from functools import cached_property
from typing import Any

import numpy as np

from auction_core._api.feature import Feature
from auction_core._api.response import Response
from auction_core._distributed.rowwise import filled
from auction_core._distributed.whole import WholeEvaluator
from auction_core._fitting.drawn import DrawnFit, DrawnForwardFolds
from auction_core._fitting.fit import Fit
from auction_core._fitting.forward import ForwardFolds
from auction_core._recipes.shapes import Grid


def forward_folds_of(candidate: Feature, fit: Fit, response: Response, seed: int) -> ForwardFolds:
    if isinstance(fit, DrawnFit):
        return DrawnForwardFolds(candidate, fit, response, seed)
    kind = _ForwardFoldsInParts if isinstance(fit.everywhere, WholeEvaluator) else ForwardFolds
    return kind(candidate, fit, response, seed)


class _ForwardFoldsInParts(ForwardFolds):
    """A row of the sample has the same fold here as in its part, so it never teaches for itself."""

    @property
    def _everywhere(self) -> WholeEvaluator:
        assert isinstance(self._fit.everywhere, WholeEvaluator)
        return self._fit.everywhere

    @property
    def _tests_what_it_teaches(self) -> bool:
        return False

    @cached_property
    def _unit_count(self) -> int:
        return self._everywhere.whole.unit_count

    def _forward_folds(self) -> tuple[np.ndarray, np.ndarray]:
        dealer = self._dealer(self._learner.folds, 0)
        return dealer.folds(self._everywhere.whole.units), dealer.folds(self._fit.units)

    def _enter(self, scores: Any, own: Any, fitted: Feature) -> None:
        scores.become(self._everywhere.entered(scores, own, _lean(fitted), self._candidate))

    def _hold_out(self, feature: Feature, fits: dict[int, Feature], folds: Any) -> None:
        super()._hold_out(feature, fits, folds)
        all_folds = self._cross_dealer.folds(self._everywhere.whole.units)
        scores: Any = filled(all_folds, 0, self._fit.dtype, feature.width)
        for fold, fitted in fits.items():
            self._enter(scores, all_folds == fold, fitted)
        self._everywhere.held_out[feature] = scores[:, 0] if feature.width == 1 else scores


def _lean(fitted: Feature) -> Feature:
    """A Grid without the inputs that it ignores, which every part would otherwise compute."""
    if not isinstance(grid := fitted.transform, Grid):
        return fitted
    used = sorted({at for part in grid.parts for at in part})
    parts = tuple(tuple(map(used.index, part)) for part in grid.parts)
    return Grid(parts=parts, values=grid.values).of(*(fitted.inputs[at] for at in used))
