"""Which classifiers a fit needs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TypeVar

from pydantic import BaseModel

from auction_core._api.errors import ConfigError
from auction_core._config.plan import Plan
from auction_core._fitting.scorer import Scorer
from auction_core._tasks.documents.config import DocumentConfig

C = TypeVar("C", bound=DocumentConfig)


def classifiers_of(plan: Plan[DocumentConfig]) -> list[str]:
    return [name for name, item in plan.featurizers.items() if isinstance(item, Scorer)]


def trimmed(plan: Plan[C]) -> Plan[C]:
    """The plan without the classifiers that nothing names, so that a config can hold spare ones.

    With `model.classifier`, that one is locked, and only the groups that it needs are made. A
    locked classifier has no test to go forward for.
    """
    config, entrants, spare = plan.config, plan.entrants, classifiers_of(plan)
    if (alone := config.model.classifier) is not None:
        if alone not in spare:
            raise ConfigError(f"model.classifier must be one of {', '.join(spare)}, not {alone!r}")
        rules = config.auction.model_copy(update={"locked": (alone,), "fallback": ()})
        config = config.model_copy(update={"auction": rules, "experts": {}})
        entrants, spare = [], list(plan.featurizers)
    wanted = set(plan.featurizers) - set(spare)
    wanted.update(config.auction.locked, config.auction.fallback)
    wanted.update(_strings([config.model, *(entrant.expert for entrant in entrants)]))
    for name, featurizer in reversed(plan.featurizers.items()):
        if name in wanted:
            wanted.update(_strings([featurizer]))
    featurizers = {name: item for name, item in plan.featurizers.items() if name in wanted}
    plan = replace(plan, config=config, featurizers=featurizers, entrants=entrants)
    return _set_forward(plan, set(classifiers_of(plan)) & set(config.auction.locked), False)


def going_forward(plan: Plan[C]) -> Plan[C]:
    """The plan with every classifier a learned candidate, which can serve any response."""
    return _set_forward(plan, classifiers_of(plan), True)


def _set_forward(plan: Plan[C], names: Iterable[str], forward: bool) -> Plan[C]:
    changed = {n: plan.featurizers[n].model_copy(update={"forward": forward}) for n in names}
    return replace(plan, featurizers=plan.featurizers | changed)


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
