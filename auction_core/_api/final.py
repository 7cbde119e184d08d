"""The last step of a fit: coefficients for the terms that the auction chose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from auction_core._api.component import Component
from auction_core._api.family import Family
from auction_core._api.feature import Feature
from auction_core._api.response import Response
from auction_core._api.term import Term
from auction_core._arrays import as_block, dense, read_only

if TYPE_CHECKING:
    from auction_core._recipes.evaluator import Evaluator


@dataclass(frozen=True, kw_only=True)
class Coefficients:
    """The scores are `intercept + sum(term @ weights)`."""

    intercept: np.ndarray
    """Shape (K,)."""
    weights: Sequence[np.ndarray]
    """For each term, shape (width, K), in the data's own units."""
    terms: Sequence[Term] | None = None
    """The terms that `weights` belong to, if they are not the Selection's."""
    background: Sequence[tuple[Feature, np.ndarray]] = ()
    """Features that were never tested, with their weights. The model counts them as such."""
    unshrunk: np.ndarray | None = None
    """The intercept and the weights before any shrinkage, stacked, for the table of `show`."""
    errors: np.ndarray | None = None
    """The robust error of each row of `unshrunk`, when K is 1."""
    _chain: Any = None
    """How a tagger joins the scores of its tokens."""
    _tariff: Any = None
    """The tables that the terms were made from, if they were."""
    _bounds: tuple[float, float] | None = None
    """The range that the scores were fitted to be clipped to."""
    _losses: tuple[float, float, float] | None = None
    """With trees, the held-out loss of a constant, of the other terms alone, and of them all."""
    _held_out: Any = None
    """A function that gives a HeldOutFit of the whole, if the final fit can hold rows out."""


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What an auction chose, with the data that it was held on."""

    family: Family
    response: Response
    terms: Sequence[Term]
    """Each has its `feature`, and the `expert`, `round` and `p_value` that won it."""
    start: Coefficients
    """The auction's own fit, which is not shrunk."""
    _evaluator: "Evaluator"
    _groups: Mapping[str, tuple[Feature, ...]]
    _drawn: tuple[np.ndarray, np.ndarray] | None = None
    """With `auction.sample`, the rows of that fit and one over each one's chance."""

    def values(self, feature: Feature) -> Any:
        """A Feature's read-only training values, dense or sparse, of shape (n, width).

        One that was fitted to the response has the values that it got while held out.
        """
        return read_only(as_block(self._evaluator.rows(feature)))

    def _dense(self, feature: Feature) -> np.ndarray:
        return as_block(dense(self._evaluator.rows(feature)))


class FinalFit(Component):
    """Gives the accepted terms the coefficients that the model will predict with."""

    def fit(self, selection: Selection) -> Coefficients:
        """The coefficients, for which `selection.start` is a place to begin."""
        raise NotImplementedError("a FinalFit must define fit")

    def _unfitted(self, selection: Selection) -> Coefficients:
        """What makes a whole model at once, when the fit has to be given up."""
        return replace(selection.start, terms=selection.terms)
