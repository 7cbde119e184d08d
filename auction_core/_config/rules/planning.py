"""Adds a config's rules to its plan."""

import warnings
from dataclasses import replace

from auction_core._api.errors import AuctionWarning
from auction_core._api.feature import Transform
from auction_core._api.plugin import Featurizer
from auction_core._config.document import Document, Keys
from auction_core._config.plan import Plan, PlanBuilder, T
from auction_core._config.rule_options import group_of
from auction_core._config.rules import bidding
from auction_core._config.rules.reading import read_rules
from auction_core._config.schema import Use


def with_rules(plan: Plan[T], document: Document) -> Plan[T]:
    """The plan as it is, if the config has no rules."""
    config, registry, featurizers = plan.config, plan.registry, dict(plan.featurizers)
    shared = {"dictionary": config.dictionary, "unlabelled": config.unlabelled}

    def build(name: str, use: Use, source: Document, keys: Keys) -> Transform | None:
        builder = PlanBuilder(source, registry, shared)
        if registry.has(Transform, use.use):
            return builder.build(Transform, use, keys, ())
        featurizers[group_of(name)] = builder.build(Featurizer, use, keys, plan.featurizers)
        return None

    if not (rules := read_rules(config, document, build)):
        return plan
    plan = replace(plan, rules=rules, featurizers=featurizers)
    if all(rule.options.hard for rule in rules):
        return plan
    if getattr(getattr(config, "model", None), "tables", False):
        message = (
            "a tariff's tables are of the data's own columns, so the rules are confirmed but do "
            "not enter it; to rate by a formula, add it to the data as a column"
        )
        warnings.warn(message, AuctionWarning, stacklevel=2)
        return plan
    if taken := {bidding.SINGLY, bidding.POOLED} & config.experts.keys():
        raise document.error(("experts", taken.pop()), "the rules bid under this name; rename it")
    return replace(plan, entrants=bidding.with_rules_first(plan.entrants), opening=bidding.OPENING)
