"""How rules are seated in an auction: in passes of their own, before any other expert."""

from collections.abc import Sequence
from dataclasses import replace

from auction_core._api.feature import Feature
from auction_core._api.plugin import Account, Bidder, Expert
from auction_core._api.view import View
from auction_core._engine.rules import Entrant, Seating

EXPERTS = SINGLY, POOLED = "rules", "rules.pooled"
"""The names of the two experts."""
SINGLES, POOLS = "<single rules>", "<pooled rules>"
"""The groups that they offer."""
TESTED = "<rules>"
"""The group with a Feature for each rule that is tested."""
OPENING = (1e-30, 1e-15, 1e-8, 1e-4, 0.02, 0.02)
"""The ceilings of their passes. They rise so that a strong rule enters before its echoes, and its
payout then raises the bids on the weak ones. The last pass is the pools'."""


class _Offers(Expert):
    kind = "rules"
    group: str

    def start(self, view: View) -> Sequence[Feature]:
        return view.group(self.group)


class _Even(Bidder):
    """The same bid for every rule, so that the last in the file is heard as well as the first."""

    kind = "even"

    def bid(self, account: Account) -> float:
        return min(account.wealth / (account.remaining or 1), OPENING[-1])


def with_rules_first(entrants: Sequence[Entrant]) -> list[Entrant]:
    """The rules start with a third of the wealth. Those that are refused are offered again in later
    passes, with what the others won and with a part of any royalty that the config pays."""
    share = (sum(entrant.seating.starting_share for entrant in entrants) or 1.0) / 2
    paid = any(entrant.seating.income == "payouts" for entrant in entrants)
    singly = Seating(share=0.6 * share, income="payouts" if paid else None, revisit=True)
    pooled = Seating(share=0.4 * share, from_pass=len(OPENING))
    return [
        Entrant(SINGLY, _Offers(group=SINGLES), _Even(), singly, counted=False),
        Entrant(POOLED, _Offers(group=POOLS), _Even(), pooled, counted=False),
        *(replace(entrant, seating=_later(entrant.seating)) for entrant in entrants),
    ]


def _later(seating: Seating) -> Seating:
    return seating.model_copy(update={"from_pass": seating.from_pass + len(OPENING)})
