"""Which classifiers a fit needs, and the final fit that blends their scores with other terms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from auction_core._api.errors import ConfigError
from auction_core._api.feature import Feature, Pick
from auction_core._api.linear import HeldOut
from auction_core._api.values import as_block
from auction_core._config.plan import Plan
from auction_core._fitting.final.layout import Layout
from auction_core._fitting.fit import Term
from auction_core._fitting.scorer import Scorer
from auction_core._fitting.selection import Problem, Selection
from auction_core._stats.blend import fit_blend
from auction_core._tasks.documents.config import DocumentConfig
from auction_core._tasks.table.final import Fitted


def classifiers_of(plan: Plan[DocumentConfig]) -> list[str]:
    return [name for name, item in plan.featurizers.items() if isinstance(item, Scorer)]


def trimmed(plan: Plan[DocumentConfig]) -> Plan[DocumentConfig]:
    """The plan without the classifiers that nothing names, so that a config can hold spare ones.

    With `model.classifier`, that one is locked, and only the groups that it needs are made.
    """
    config, entrants, spare = plan.config, plan.entrants, classifiers_of(plan)
    if (alone := config.model.classifier) is not None:
        if alone not in spare:
            raise ConfigError(f"model.classifier must be one of {', '.join(spare)}, not {alone!r}")
        rules = config.auction.model_copy(update={"locked": (alone,)})
        config = config.model_copy(update={"auction": rules, "experts": {}})
        entrants, spare = [], list(plan.featurizers)
    wanted = set(plan.featurizers) - set(spare)
    wanted.update(_strings([config.auction.locked, config.model, *(e.expert for e in entrants)]))
    for name, featurizer in reversed(plan.featurizers.items()):
        if name in wanted:
            wanted.update(_strings([featurizer]))
    featurizers = {name: item for name, item in plan.featurizers.items() if name in wanted}
    return replace(plan, config=config, featurizers=featurizers, entrants=entrants)


def _strings(values: Iterable[object]) -> Iterator[str]:
    """Every string among the options, since a plugin need not mark those that name groups."""
    for value in values:
        if isinstance(value, str):
            yield value
        elif isinstance(value, BaseModel):
            yield from _strings(dict(value).values())
        elif isinstance(value, dict):
            yield from _strings([*value, *value.values()])
        elif isinstance(value, tuple | list):
            yield from _strings(value)


def blended(selection: Selection, problem: Problem, config: DocumentConfig) -> Fitted:
    """Refit the terms, with one weight for each classifier and a ridge on the rest.

    The auction's own fit gives a classifier a weight for each pair of classes, which overfits.
    """
    fit = selection.fit
    fit.release()
    locked = [feature for name in config.auction.locked for feature in selection.groups[name]]
    fit.terms[:] = _with_whole_scores(fit.terms, locked)
    voters = [item for item in fit.accepted if isinstance(item.transform, HeldOut)]
    others = [item for item in fit.accepted if item not in voters]
    opinions = [as_block(fit.evaluator.rows(feature)) for feature in voters]
    layout, rows = Layout(fit.evaluator, others), problem.table.rows
    tables = [table[codes] for table, codes in layout.design.blocks]
    blend = fit_blend(
        fit.family,
        fit.family.encode(problem.response),
        np.ones(rows) if problem.weights is None else problem.weights / problem.weights.mean(),
        opinions,
        [np.hstack([np.empty((rows, 0), np.float32), *tables]), layout.design.indicators],
        ridge=config.model.ridge,
        shift=config.model.classifier is None or fit.family.link is None,
    )
    weights, intercept = layout.unpack(blend.weights[0], blend.weights[1], blend.intercept)
    shares = [share * np.eye(len(intercept)) for share in blend.shares]
    found = dict(zip([*voters, *others], [*shares, *weights], strict=True))
    return Fitted([found[feature] for feature in fit.accepted], intercept)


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
