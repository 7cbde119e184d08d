"""An auction for each of several responses to one table, all paid for from one purse.

Each is advanced an equal part of what the purse holds. It keeps half of each payout, and the other
half, with whatever it leaves unspent, goes back for those after it. Wealth is only moved, so the
rounds of all of them are one run of alpha-investing, and the promise covers them together.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from auction_core._api.final import Selection
from auction_core._api.progress import progress
from auction_core._config.plan import Plan
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.selection import FeatureCache, Selector
from auction_core._ledger import FAULT, INTERRUPTED, NO_MEMORY, Ledger
from auction_core._recipes.evaluator import Evaluator

_KEPT = 0.5


@dataclass
class Series:
    selector: Selector[Any]
    cache: FeatureCache
    stopped: str = "no candidates"
    _candidates: list[str] = field(default_factory=list)
    _rounds: list[dict[str, np.ndarray]] = field(default_factory=list)

    @classmethod
    def on(cls, evaluator: Evaluator, selector: Selector[Any]) -> "Series":
        return cls(selector, FeatureCache(evaluator, {}))

    @property
    def cut_short(self) -> bool:
        return self.stopped in (INTERRUPTED, NO_MEMORY, FAULT)

    @property
    def ledger(self) -> Ledger:
        """All the rounds. Each expert's wealth includes its part of the purse."""
        experts, parts = [entrant.name for entrant in self.selector.plan.entrants], self._rounds
        if not parts:
            return Ledger(experts)
        columns = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
        return Ledger.restore(experts, self._candidates, columns)

    def selections(self, responses: Mapping[str, Dataset]) -> Iterator[tuple[str, Selection]]:
        """What each response's auction chose, with its terms numbered by the whole's rounds."""
        plan, rules = self.selector.plan, self.selector.plan.config.auction
        purse, payout = rules.alpha, rules.alpha if rules.payout is None else rules.payout
        with progress("Labels", total=len(responses)) as advance:
            for done, (name, data) in enumerate(responses.items()):
                advance(0, note=name)
                purse -= (advanced := purse / (len(responses) - done))
                changes = {"alpha": advanced, "payout": _KEPT * payout}
                own = Selector(_with_rules(plan, changes), cache=self.cache)
                with own.rescue:
                    result = own.select(data)
                self.stopped, self.selector.fault = result.stopped, own.fault
                selection, before = result.selection(), len(self._candidates)
                purse = self._enter(name, result.ledger, purse, advanced)
                terms = [replace(t, round=t.round and t.round + before) for t in selection.terms]
                yield name, replace(selection, terms=terms)
                advance()
                if self.cut_short:
                    return

    def _enter(self, name: str, ledger: Ledger, purse: float, advanced: float) -> float:
        """Add one auction's rounds to the whole's, and return what the purse holds after it."""
        if not len(ledger):
            return purse + advanced
        rounds = ledger.arrays()
        rounds["payout"] = rounds["payout"] / _KEPT
        held = purse + (1 - _KEPT) * np.cumsum(rounds["payout"])
        shares = np.array([item.seating.starting_share for item in self.selector.plan.entrants])
        rounds["wealth"] = rounds["wealth"] + np.outer(held, shares / shares.sum())
        self._rounds.append(rounds)
        self._candidates += [f"{name}: {candidate}" for candidate in ledger.candidates]
        return float(rounds["wealth"][-1].sum())


def _with_rules(plan: Plan[Any], changes: dict[str, Any]) -> Plan[Any]:
    rules = plan.config.auction.model_copy(update=changes)
    return replace(plan, config=plan.config.model_copy(update={"auction": rules}))
