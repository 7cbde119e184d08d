"""The final fit of texts, which blends classifiers' scores with the other terms."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from auction_core._api.feature import Feature, Pick
from auction_core._api.final import Coefficients, FinalFit, Selection
from auction_core._api.linear import HeldOut
from auction_core._api.term import Term
from auction_core._fitting.final.layout import Layout
from auction_core._stats.blend import fit_blend
from auction_core._stats.designs import Stored


class Blend(FinalFit):
    """Refits the terms, with one weight for each classifier and a ridge on the rest.

    The auction's own fit gives a classifier a weight for each pair of classes, which overfits.
    """

    kind = "blend"
    ridge: float
    shift: bool
    locked: tuple[str, ...]

    def fit(self, selection: Selection) -> Coefficients:
        family, response = selection.family, selection.response
        locked = [feature for name in self.locked for feature in selection._groups[name]]
        terms = _with_whole_scores(selection.terms, locked)
        features = [term.feature for term in terms]
        voters = [item for item in features if isinstance(item.transform, HeldOut)]
        others = [item for item in features if item not in voters]
        opinions = [selection.values(feature) for feature in voters]
        layout, rows = Layout(selection._evaluator, others), len(response.values)
        tables = [table[codes] for table, codes in layout.design.blocks]
        columns = np.hstack([np.empty((rows, 0), np.float32), *tables])
        blend = fit_blend(
            family,
            family.encode(response, float),
            response.shares,
            opinions,
            [Stored(columns), Stored(layout.design.indicators)],
            ridge=self.ridge,
            shift=self.shift,
        )
        weights, intercept = layout.unpack(blend.weights[0], blend.weights[1], blend.intercept)
        shares = [share * np.eye(len(intercept)) for share in blend.shares]
        found = dict(zip([*voters, *others], [*shares, *weights], strict=True))
        return Coefficients(
            intercept=intercept, weights=[found[feature] for feature in features], terms=terms
        )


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
