"""The final fit of texts, which blends classifiers' scores with the other terms."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from auction_core._api.feature import Feature, Pick
from auction_core._api.final import Coefficients, FinalFit, Selection
from auction_core._api.term import Term
from auction_core._fitting.final.layout import Layout
from auction_core._recipes.linear import HeldOut
from auction_core._stats import blend
from auction_core._stats.columns import Scaling
from auction_core._stats.designs import Stored


class Blend(FinalFit):
    """Refits the terms, with one weight for each classifier and a ridge on each of the rest.

    A classifier's weight is fitted to the scores that it gave while each row was held out.
    """

    kind = "blend"
    ridge: float | Literal["auto"]
    shift: bool
    locked: tuple[str, ...]
    usual: float | None = None
    """The log odds of an event that may be rare, before anything is known of the row."""

    def fit(self, selection: Selection) -> Coefficients:
        family, response = selection.family, selection.response
        locked = [feature for name in self.locked for feature in selection._groups[name]]
        terms = _with_whole_scores(selection.terms, locked)
        features = [term.feature for term in terms]
        voters = [item for item in features if isinstance(item.transform, HeldOut)]
        others = [item for item in features if item not in voters]
        opinions = [selection.values(feature) for feature in voters]
        layout = Layout(selection._evaluator, others)
        columns = layout.columns(selection._evaluator)
        scaling = layout.scaling(columns.each)
        designs = list(map(Stored, scaling.applied(columns)))
        del columns
        fitted = blend.fit_blend(
            family,
            family.encode(response, float),
            response.shares,
            opinions,
            designs,
            ridge=layout.owners if self.ridge == "auto" else self.ridge,
            shift=self.shift,
            usual=self.usual,
            start=_start(selection, voters, others, layout, scaling),
        )
        weights, intercept = scaling.unpack(np.vstack(fitted.weights), fitted.intercept)
        shares = [share * np.eye(len(intercept)) for share in fitted.shares]
        found = dict(zip([*voters, *others], [*shares, *layout.split(weights)], strict=True))
        return Coefficients(
            intercept=intercept, weights=[found[feature] for feature in features], terms=terms
        )


def _start(
    selection: Selection,
    voters: list[Feature],
    others: list[Feature],
    layout: Layout,
    scaling: Scaling,
) -> blend.BlendWeights | None:
    """The auction's fit, unless it held only some columns of a classifier's scores."""
    features = (term.feature for term in selection.terms)
    weights = dict(zip(features, selection.start.weights, strict=True))
    if not weights.keys() >= set(voters):
        return None
    intercept = selection.start.intercept
    stacked = layout.stacked([weights[item] for item in others], len(intercept))
    packed, intercept = scaling.pack(stacked, intercept)
    shares = np.array([np.diag(weights[item]).mean() for item in voters])
    return blend.BlendWeights(shares, np.split(packed, [scaling.width]), intercept)


def _with_whole_scores(terms: Sequence[Term], locked: Sequence[Feature]) -> list[Term]:
    """Restore the scores' columns that the model spanned, since one weight has to cover them all.

    Scores that sum to a constant lose one as they enter. On a handful of rows, any may be lost.
    """
    voters = [feature for feature in locked if isinstance(feature.transform, HeldOut)]
    restored = [Term(feature) for feature in voters]
    for term in terms:
        feature = term.feature
        block = feature.inputs[0] if isinstance(feature.transform, Pick) else feature
        if block not in voters:
            whole = isinstance(block.transform, HeldOut) and 2 * feature.width > block.width
            restored.append(replace(term, feature=block) if whole else term)
    return restored
