"""What the auction made of each rule."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from auction_core._api.feature import Feature, in_order
from auction_core._api.term import Term
from auction_core._api.view import View
from auction_core._config.plan import Plan
from auction_core._config.rules.bidding import EXPERTS
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.fit import Fit
from auction_core._fitting.rules.features import RuleFeature, RuleFeatures
from auction_core._fitting.rules.hard import with_hard_labels
from auction_core._fitting.rules.held_out import HeldOutLoss
from auction_core._ledger import Ledger, Outcome
from auction_core._model import rules as verdicts
from auction_core._model.record import Record
from auction_core._model.rules import RuleOutcome, RuleOutcomes
from auction_core._recipes.evaluator import Evaluator

_MOST_PARTS = 100
_BEST_FIRST = (
    verdicts.ACCEPTED,
    verdicts.POOLED,
    verdicts.REFUSED,
    verdicts.REDUNDANT,
    verdicts.UNHEARD,
)


@dataclass(frozen=True)
class _Result:
    """Of one rule in one auction."""

    verdict: str
    p_value: float | None = None
    losses: tuple[float, float] = (0.0, 0.0)
    """Held out: with the rule, and without it."""


class Hearing:
    """The rules on one Table, through its auction or through one auction for each label."""

    def __init__(self, plan: Plan[Any], view: View, data: Dataset) -> None:
        self.rules = RuleFeatures(plan, view, data)
        self._results: dict[str, list[_Result]] = {rule.name: [] for rule in plan.rules}

    @staticmethod
    def on(evaluator: Evaluator) -> "Hearing | None":
        """The one that an auction on these rows has begun, if it has rules."""
        return evaluator.facts.get(Hearing)

    def note(self, fit: Fit, data: Dataset, ledger: Ledger) -> None:
        """Take in an auction that has ended."""
        found = dict(self._verdicts(fit, ledger))
        if varied := [own for own in self.rules.tested if own.pooled]:
            inside = {name for name, own in found.items() if own.verdict in _BEST_FIRST[:2]}
            for name, losses in HeldOutLoss(fit, data, varied).losses(inside).items():
                result = found.get(name, _Result(verdicts.UNHEARD))
                self._results[name].append(replace(result, losses=losses))

    def added_to(self, record: Record) -> Record:
        """The record with the rules' outcomes, and with a classifier's hard rules."""
        steps = set(in_order(term.feature for term in record.terms if not term.is_remainder))
        outcomes = tuple(self._outcome(own, steps) for own in self.rules.all)
        unit = "matches" if record.chain else "rows"
        terms = tuple(_under_its_name(term, record.ledger) for term in record.terms)
        record = replace(record, terms=terms, rules=RuleOutcomes(unit=unit, outcomes=outcomes))
        if record.chain or len(self.rules.tested) == len(outcomes):
            return record
        return with_hard_labels(record, self.rules, exclusive=record.config["task"] != "multilabel")

    def _verdicts(self, fit: Fit, ledger: Ledger) -> Iterator[tuple[str, _Result]]:
        """Of the rules that were offered."""
        rounds, names = ledger.arrays(), np.array(ledger.candidates, object)
        ours = np.isin(ledger.experts, EXPERTS)[rounds["expert"].astype(int)]
        pooled = {item for term in fit.terms if term.expert in EXPERTS for item in term.group}
        for own in self.rules.tested:
            titles = [feature.name for feature in (own.feature, own.tamed) if feature]
            if not len(mine := np.flatnonzero(ours & np.isin(names, titles))):
                continue
            outcomes = rounds["outcome"][mine]
            tested, won = mine[outcomes != Outcome.SPANNED], mine[outcomes == Outcome.ACCEPTED]
            verdict = verdicts.REFUSED if len(tested) else verdicts.REDUNDANT
            verdict = verdicts.POOLED if pooled.intersection(own.pooled) else verdict
            p_value = rounds["p_value"][won[0] if len(won) else mine[-1]]
            known = None if np.isnan(p_value) else float(p_value)
            yield own.rule.name, _Result(verdicts.ACCEPTED if len(won) else verdict, known)

    def _outcome(self, own: RuleFeature, steps: set[Feature]) -> RuleOutcome:
        """Among several labels, a rule has its best verdict and the sum of its losses."""
        results = self._results[own.rule.name]
        best = min(results, key=_rank, default=_Result(verdicts.UNHEARD))
        with_it, without = (sum(result.losses[at] for result in results) for at in (0, 1))
        verdict = best.verdict
        if own.rule.options.hard:
            verdict = verdicts.HARD
        elif not own.pooled:
            verdict = verdicts.CONSTANT if own.fires else verdicts.SILENT
        elif verdict in _BEST_FIRST[:2] and steps.isdisjoint(own.forms):
            verdict = verdicts.PRUNED
        return RuleOutcome(
            name=own.rule.name,
            fires=own.fires,
            verdict=verdict,
            p_value=best.p_value,
            loss_change=(with_it - without) / abs(without) if without else None,
            parts=tuple(part.name for part in own.feature[:_MOST_PARTS] if own.feature.width > 1),
        )


def _under_its_name(term: Term, ledger: Ledger) -> Term:
    """A rule's block that lost some spanned columns as it entered is still that rule."""
    if term.expert in EXPERTS and term.round and not term.learner and term.feature.width > 1:
        return replace(term, feature=term.feature.named(ledger.candidates[term.round - 1]))
    return term


def _rank(result: _Result) -> tuple[int, float]:
    return _BEST_FIRST.index(result.verdict), 1.0 if result.p_value is None else result.p_value
