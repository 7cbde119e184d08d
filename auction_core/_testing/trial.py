"""Puts a featurizer or an expert through its paces, and keeps every Feature that it gives."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from auction_core._api.errors import PluginError
from auction_core._api.feature import Feature, stack
from auction_core._api.learner import Learner, is_proposal
from auction_core._api.plugin import Candidate, Expert, Featurizer
from auction_core._api.response import Response
from auction_core._api.term import Term
from auction_core._api.view import Verdict, View
from auction_core._config.plan import Plan
from auction_core._config.schema import Use
from auction_core._engine.queue import _as_offer
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.forward import ForwardFolds
from auction_core._fitting.selection import AuctionResult, Selector
from auction_core._recipes.table import Table
from auction_core._stats.families.gaussian import Gaussian
from auction_core._stats.families.logistic import Binomial, Multinomial
from auction_core._tasks.auction import Auction

_NAME = "checked"
_MOST_FEATURES, _FROM_EACH_CALL = 200, 30
_ACCEPTED, _REFUSED = 4, 30


@dataclass(frozen=True)
class Trial:
    component: Featurizer | Expert | Learner
    table: Table
    plan: Plan[Any]
    result: AuctionResult
    features: list[Feature]

    @classmethod
    def of(
        cls,
        component: Featurizer | Expert | Learner,
        table: Table,
        plan: Plan[Any],
        classes: int = 2,
    ) -> "Trial":
        """Classes drawn at random, or a number if there are none, stand in for the response."""
        own = {_NAME: component} if isinstance(component, Featurizer) else {}
        named = plan.config.features | {name: Use(use=item.kind) for name, item in own.items()}
        config = plan.config.model_copy(update={"features": named})
        selector = Selector(replace(plan, config=config, featurizers=plan.featurizers | own))
        drawn = np.random.default_rng(0).permutation(table.rows)
        values = drawn % classes if classes else drawn / table.rows
        family = {0: Gaussian, 2: Binomial}.get(classes, Multinomial)()
        response = Response(values=values, labels=tuple(range(classes)))
        with warnings.catch_warnings(action="ignore"), selector.rescue:
            result = selector.select(Dataset(table, family, response))
        if isinstance(component, Featurizer):
            given = list(result.groups[_NAME])
        elif isinstance(component, Learner):
            given = [component.of(*(item for group in result.groups.values() for item in group))]
        else:
            given = list(dict.fromkeys(_Rehearsal(component, result).offers()))
        step = -(-len(given) // _MOST_FEATURES) or 1
        return cls(
            component, table, plan, result, [_trained(item, result) for item in given[::step]]
        )


def _trained(feature: Feature, result: AuctionResult) -> Feature:
    """A learned candidate is checked through the Transform that its learner fits."""
    if not is_proposal(feature):
        return feature
    folds = ForwardFolds(feature, result.fit, result.data.response, seed=0)
    return folds.term(Term(feature)).feature.inputs[0]


def plan_of(features: Mapping[str, Any], plugins: Iterable[type]) -> Plan[Any]:
    return Auction({"task": "table", "features": features}, plugins=plugins)._plan


class _Rehearsal:
    """Tells an expert of every sort of verdict that a real run could bring."""

    def __init__(self, expert: Expert, result: AuctionResult) -> None:
        self._expert, self._fit, self._groups = expert, result.fit, result.groups
        rng = np.random.default_rng(0)
        self._view = View(self._fit.evaluator, self._groups, self._fit, rng)

    def offers(self) -> Iterator[Feature]:
        blocks = [feature for group in self._groups.values() for feature in group]
        columns = [
            column for block in blocks if not is_proposal(block) for column in block[:_REFUSED]
        ]
        # The model is not empty at the start, as for an expert with a late `from_pass`.
        self._admit(columns[:1])
        own = _drawn(self._expert.start(self._view))
        for at, column in enumerate(columns[: _ACCEPTED + _REFUSED]):
            own += self._tell((column,), accepted=at < _ACCEPTED)
        fit = self._view.fitted
        others: list[tuple[Feature, ...]] = [(fit * fit,)]
        if len(columns) > 1:
            others += [(columns[0] * columns[1],), tuple(columns[-2:])]
        others += [(block[:_ACCEPTED],) for block in blocks if block.width > 1][:1]
        for members in [*others, *own[:2]]:
            own += self._tell(members, accepted=False) + self._tell(members, accepted=True)
        return map(stack, own)

    def _tell(self, members: tuple[Feature, ...], *, accepted: bool) -> list[tuple[Feature, ...]]:
        if accepted and not self._admit([stack(members)]):
            return []
        verdict = Verdict(accepted=accepted, features=members, expert=_NAME)
        return _drawn(self._expert.react(self._view, verdict))

    def _admit(self, features: list[Feature]) -> bool:
        """What cannot enter a model is left for the checks to explain."""
        with suppress(PluginError):
            self._fit.lock(features)
            return True
        return False


def _drawn(candidates: Iterable[Candidate] | None) -> list[tuple[Feature, ...]]:
    return [_as_offer(item).members for item in islice(candidates or (), _FROM_EACH_CALL)]
