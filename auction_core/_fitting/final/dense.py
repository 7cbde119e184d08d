"""Blends dense models, accepted or refused, into a table's fit, as far as held-out rows ask."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from auction_core._api.feature import Feature, Pick
from auction_core._api.final import Coefficients, FinalFit, Selection
from auction_core._api.term import Term
from auction_core._arrays import as_block, dense
from auction_core._distributed.rowwise import filled
from auction_core._fitting.final.stacking import HeldOutFit, Weighing, weighed
from auction_core._recipes.evaluator import picked_columns
from auction_core._recipes.linear import Combine, HeldOut, by_block
from auction_core._stats.additive.loss import Loss

_LEAST_SHARE = 0.2  # of their weights that the accepted terms keep, so that none goes unseen
# The held-out log-likelihood that a change to the model has to earn: more, as the rows grow.
_LEAST_GAIN, _GAIN_A_ROW, _MOST_GAIN = 0.5, 0.0025, 6.0
_OPTIMISM, _CLEAR = 4.0, 4.0


class DenseModel(NamedTuple):
    """A term to be, and the cross-fitted models that it is to be a weighted sum of."""

    term: Term
    members: Sequence[Feature]


class WithDense(FinalFit):
    """Another final fit, with its accepted terms scaled by one share, and with the dense models
    that help. Locked terms keep their weights."""

    kind = "with_dense"
    first: FinalFit
    models: Any
    """DenseModels, with the refused ones last. Those are summed in one term."""

    def fit(self, selection: Selection) -> Coefficients:
        fitted = self.first.fit(selection)
        fitted = replace(fitted, terms=selection.terms) if fitted.terms is None else fitted
        return _blended(selection, fitted, self.models)


def _blended(
    selection: Selection, fitted: Coefficients, models: Sequence[DenseModel]
) -> Coefficients:
    terms = list(fitted.terms or ())
    held = fitted._held_out() if fitted._held_out else _in_sample(selection, fitted)
    locked = [(t, w) for t, w in zip(terms, fitted.weights, strict=True) if t.expert is None]
    offset = sum((selection._dense(t.feature)[held.rows] @ w for t, w in locked), 0.0)
    tested = [term for term in terms if term.expert is not None]
    charge = _optimism(tested) + sum(t.feature.width for t in tested if not fitted._held_out)
    scores = {m: selection._dense(m)[held.rows] for model in models for m in model.members}
    noise = min(held.loss.dispersion(own, 0, 1) for own in (held.scores, *scores.values()))
    held = held._replace(dispersion=noise)

    def weighing(chosen: Sequence[DenseModel], least: float, most: float | None) -> Weighing:
        own = [scores[member] for model in chosen for member in model.members]
        columns, first = np.stack([held.scores - offset, *own]), (least, most)
        return weighed(held, columns, first=first, charge=charge, stiffness=1, offset=offset)

    # With no accepted terms, the first column holds only the folds' noise.
    bounds = (_LEAST_SHARE, None) if tested else (0.0, 0.0)
    needed = min(_LEAST_GAIN + _GAIN_A_ROW * len(held.scores), _MOST_GAIN)
    kept, best = list(models), weighing(models, *bounds)
    while kept:
        trials = [weighing(kept[:at] + kept[at + 1 :], *bounds) for at in range(len(kept))]
        at = min(range(len(kept)), key=lambda at: trials[at].cost)
        if trials[at].cost > best.cost + needed:
            break
        kept, best = kept[:at] + kept[at + 1 :], trials[at]
    if not kept and not (tested and weighing([], 1, 1).cost > best.cost + needed):
        return fitted
    share, shares = best.weights[0], iter(best.weights[1:].tolist())
    pairs = zip(terms, fitted.weights, strict=True)
    weights = [own * (1 if term.expert is None else share) for term, own in pairs]
    intercept = best.intercept + share * fitted.intercept
    for _, group in groupby(kept, lambda model: model.term.round):
        alike = list(group)
        members = [(member, next(shares)) for model in alike for member in model.members]
        feature, constant = _summed(selection, alike[0].term, members, terms, weights)
        terms, intercept = [*terms, replace(alike[0].term, feature=feature)], intercept + constant
        weights.append(np.eye(len(intercept)))
    return replace(fitted, intercept=intercept, weights=weights, terms=terms)


def _optimism(tested: Sequence[Term]) -> float:
    """The log-likelihood by which terms flatter themselves, since the held-out rows helped to pick
    them. That is the winner's curse, which fades once a term is well clear of any bid."""
    deviates = -special.ndtri(np.array([term.p_value or 0.0 for term in tested]) / 2)
    return _OPTIMISM * float(np.exp(-np.square((deviates - _CLEAR).clip(0)) / 2).sum())


def _in_sample(selection: Selection, fitted: Coefficients) -> HeldOutFit:
    """For a final fit that holds no rows out. Each of its columns is then charged for."""
    family, response = selection.family, selection.response
    scores = filled(response.values, 0, width=len(fitted.intercept)) + fitted.intercept
    for term, weights in zip(fitted.terms or (), fitted.weights, strict=True):
        scores = scores + selection._dense(term.feature) @ weights
    loss = Loss(family, family.encode(response, float), response.shares)
    return HeldOutFit(filled(response.values, True, bool), scores, loss, 1.0)


def _summed(
    selection: Selection,
    term: Term,
    members: Sequence[tuple[Feature, float]],
    terms: Sequence[Term],
    weights: list[np.ndarray],
) -> tuple[Feature, np.ndarray]:
    """One Feature for a weighted sum of models, and the constant that it leaves out.

    A slope on a column that is a term already goes into that term's `weights`, so that the
    coefficient which users read is the one that predicts.
    """
    sample, same = selection._evaluator.sample, np.eye(members[0][0].width)
    parts, constant = list[tuple[Feature, np.ndarray]](), 0 * same[0]
    for member, share in members:
        whole = member.inputs[0]
        if isinstance(inner := whole.transform, Combine):
            pairs = zip(whole.inputs, inner.weights, strict=True)
            parts += [(item, share * (same if own is None else own)) for item, own in pairs]
            constant = constant + share * inner.intercept
        else:
            parts.append((whole, share * same))
    blocks = by_block(parts, np.dtype(float))
    held_out = sum(share * as_block(sample.rows(member)) for member, share in members) - constant
    for at, own in enumerate(item.feature for item in terms):
        picked = isinstance(own.transform, Pick)
        block, columns = (own.inputs[0], [*picked_columns(own)]) if picked else (own, slice(None))
        if block in blocks and terms[at].expert is not None:
            weights[at] = weights[at] + blocks[block][columns]
            held_out = held_out - as_block(dense(sample.rows(own))) @ blocks[block][columns]
            blocks[block][columns] = 0
    blocks = {block: own for block, own in blocks.items() if own.any()} or blocks
    total = Combine(weights=tuple(blocks.values()), intercept=0 * constant).of(*blocks)
    labels = tuple(map(str, selection.response.labels)) if total.width > 1 else ()
    feature = HeldOut(name=term.feature.name, labels=labels).of(total)
    sample.table.held_out[feature] = dense(held_out)
    return feature, constant
