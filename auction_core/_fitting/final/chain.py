"""The final fit of a tagger: a linear chain over the terms."""

import numpy as np

from auction_core._api.final import Coefficients, FinalFit, Selection
from auction_core._api.progress import progress
from auction_core._fitting.final.layout import Layout
from auction_core._model.parts import Chain
from auction_core._stats.chain_fit import fit_chain


class ChainFit(FinalFit):
    """Fits the states of whole sentences, where the auction fitted each token's label alone."""

    kind = "chain"
    labels: tuple[str, ...]
    spans: bool
    path: np.ndarray
    """Each token's state."""
    bounds: np.ndarray
    legal: np.ndarray
    background: tuple[str, ...]
    epochs: int
    dropout: float
    ridge: float
    seed: int

    def fit(self, selection: Selection) -> Coefficients:
        terms = [term.feature for term in selection.terms]
        offered = (item for name in self.background for item in selection._groups[name])
        background = [item for item in dict.fromkeys(offered) if item not in terms]
        with progress("Chain", total=1) as advance:
            layout = Layout(selection._evaluator, [*terms, *background])
            fitted = fit_chain(
                layout.design,
                self.path,
                self.bounds,
                self.legal,
                epochs=self.epochs,
                dropout=self.dropout,
                ridge=self.ridge,
                rng=np.random.default_rng([self.seed, 2]),
                advance=advance,
            )
        weights, intercept = layout.unpack(fitted.dense, fitted.sparse, fitted.intercept)
        return Coefficients(
            intercept=intercept,
            weights=weights[: len(terms)],
            background=list(zip(background, weights[len(terms) :], strict=True)),
            _chain=Chain(labels=self.labels, spans=self.spans, transitions=fitted.transitions),
        )
