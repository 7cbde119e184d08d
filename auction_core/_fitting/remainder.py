"""The remainder: what the auction refused, kept as one shrunken term that claims no discovery.

A refusal is no evidence that an effect is zero, least of all on few rows. This module gathers what
is left over, and the task's final fit gives it a weight.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from auction_core._api.feature import Feature, Pick, columns_used
from auction_core._api.final import Coefficients
from auction_core._api.learner import is_proposal
from auction_core._api.term import REMAINDER, Term
from auction_core._api.view import View
from auction_core._arrays import as_block
from auction_core._config.rules.bidding import EXPERTS
from auction_core._distributed.rowwise import filled
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.final.dense import DenseModel
from auction_core._fitting.fit import Fit
from auction_core._fitting.forward import ForwardFolds
from auction_core._fitting.learners.dense import DenseRidge, columns_of, dense_learner
from auction_core._fitting.ridge import Ridge
from auction_core._recipes.linear import Combine
from auction_core._stats.score_test import ScoreTest

FoldsFor = Callable[[Feature], ForwardFolds]

_MOST_ROWS, _MOST_TOKENS = 5_000, 60_000
_DOUBT = 0.05


def is_due(fit: Fit, data: Dataset, *, alone: bool) -> bool:
    """On much data the test has the power, so a refusal stands, unless no more than rules have
    passed in an auction that is `alone`, and not one of a series."""
    most = _MOST_TOKENS if data.stretched else _MOST_ROWS
    return len(data.all_responses.values) <= most or (alone and _nothing_passed(fit))


def left_over(features: Sequence[Feature], terms: Sequence[Term]) -> list[Feature]:
    """The features that no term holds, whole or as the input of a ridge."""
    held = {term.feature for term in terms}
    held |= {item.inputs[0] for item in held if isinstance(item.transform, Pick) and item.uses_fit}
    held |= {item for term in terms if term.penalty is not None for item in term.group}
    learnt = {(term.feature.name, term.group) for term in terms}
    return [
        f for f in dict.fromkeys(features) if f not in held and (f.name, f.inputs) not in learnt
    ]


def lock(fit: Fit, features: Sequence[Feature], folds_for: FoldsFor) -> None:
    """Put features in the model with no test, training those that are learned candidates."""
    fit.lock([feature for feature in features if not is_proposal(feature)])
    for candidate in filter(is_proposal, features):
        fit.admit_learned(folds_for(candidate).term(Term(candidate)))
        fit.refit()


def admit(fit: Fit, features: Sequence[Feature], folds_for: FoldsFor, data: Dataset) -> None:
    """Add the classifiers among the features to the model, and a ridge on all the others.

    Each has to show on held-out rows that it helps, unless the model has nothing else to go on.
    A tagger's chain decides that for itself, as it needs more than each token's label.
    """
    plain = [item for item in features if not item.uses_fit]
    anyway = bool(data.stretched) or _nothing_passed(fit)
    pooled = [Ridge().of(*plain)] if plain else []
    for feature in (*pooled, *(item for item in features if item.uses_fit)):
        term = folds_for(feature).term(Term(feature)) if is_proposal(feature) else Term(feature)
        if anyway or _helps(fit, term.feature):
            before = len(fit.terms)
            if is_proposal(feature):
                fit.admit_learned(term)
                fit.refit()
            else:
                fit.lock([feature])
            fit.terms[before:] = [replace(own, learner=REMAINDER) for own in fit.terms[before:]]


def _helps(fit: Fit, feature: Feature) -> bool:
    """Whether cross-fitted scores lean clearly with what the model leaves. It is no test."""
    if feature.width != fit.regression.sample.width:
        return False
    scores = as_block(fit.everywhere.rows(feature, fit.rows)).astype(fit.dtype)
    test = ScoreTest(fit.regression, "classical")
    return test.learned_p_value(scores, filled(scores, True, bool)) < _DOUBT


def _nothing_passed(fit: Fit) -> bool:
    return all(term.expert in (None, *EXPERTS) for term in fit.terms)


def candidates_of(features: Sequence[Feature], view: View) -> list[Feature]:
    """For a table: the classifiers among the features, and a dense ridge on all the others."""
    ridge = DenseRidge().on(view, features)
    return [item for item in (ridge, *filter(is_proposal, features)) if item is not None]


def dense_models(
    verdicts: Mapping[Feature, Term | None], fit: Fit, view: View, folds_for: FoldsFor
) -> Iterator[DenseModel]:
    """Trains a table's dense candidates. Each has the term that it won, or None if it was refused.

    They leave the locked columns alone, so that each of those keeps its whole effect in one term.
    """
    locked = columns_used(term.feature for term in fit.terms if term.expert is None)
    widest = max((sum(item.width for item in own.inputs) for own in verdicts), default=0)
    for candidate, won in sorted(verdicts.items(), key=lambda pair: pair[1] is None):
        forms: list[Feature | None] = [candidate]
        if learner := dense_learner(candidate):
            free = [item for item in columns_of(candidate) if not columns_used([item]) & locked]
            forms = [form.on(view, free) for form in learner._forms()]
        if trained := [folds_for(form).term(Term(form)) for form in forms if form is not None]:
            term = Term(candidate.named(REMAINDER), learner=REMAINDER, pooled=widest)
            if won:
                term = replace(won, learner=trained[0].learner, pooled=trained[0].pooled)
            yield DenseModel(term, [own.feature for own in trained])


def as_one_term(fitted: Coefficients) -> Coefficients:
    """The fit with all its parts of the remainder summed, and placed last."""
    pairs = list(zip(fitted.terms or (), fitted.weights, strict=True))
    parts = [pair for pair in pairs if pair[0].is_remainder]
    if not parts:
        return fitted
    term, weights = parts[0]
    if len(parts) > 1:
        total = Combine(weights=tuple(own for _, own in parts), intercept=0 * fitted.intercept)
        pooled = sum({t.group: t.pooled or t.feature.width for t, _ in parts}.values())
        term = Term(total.of(*(t.feature for t, _ in parts)), learner=REMAINDER, pooled=pooled)
        weights = np.eye(len(fitted.intercept))
    pairs = [pair for pair in pairs if not pair[0].is_remainder]
    pairs.append((replace(term, feature=term.feature.named(REMAINDER)), weights))
    return replace(fitted, terms=[t for t, _ in pairs], weights=[own for _, own in pairs])
