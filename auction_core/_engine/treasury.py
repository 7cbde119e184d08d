"""Every movement of wealth. Bids destroy it, payouts create it, and all else only moves it."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import add, attrgetter

from auction_core._engine.pricing import level_bought
from auction_core._engine.queue import Offer
from auction_core._engine.rules import Rules
from auction_core._engine.seat import Seat

_WEALTH = attrgetter("wealth")


@dataclass(slots=True)
class Lot:
    """A round that has been won. Its bid and tax are held until the verdict."""

    seat: Seat
    offer: Offer
    bid: float
    tax: float
    level: float
    version: int
    """The model that it is tested against."""


class Treasury:
    def __init__(self, seats: Sequence[Seat], rules: Rules) -> None:
        self._rules = rules
        self.payout = rules.alpha if rules.payout is None else rules.payout
        self.seats = list(seats)
        """The configured experts, then the spawned copies that are still at work."""
        self._index = {seat.name: index for index, seat in enumerate(seats)}
        self._taxed_for = [seat for seat in seats if seat.seating.income == "taxes"]
        self._tax = rules.tax if self._taxed_for else 0.0
        self._held = [0.0] * len(seats)
        shares = sum(seat.seating.starting_share for seat in seats)
        for seat in seats:
            seat.wealth = rules.alpha * seat.seating.starting_share / shares if shares else 0.0

    def affordable(self, seat: Seat) -> float:
        """The seat's bid, cut to what it can pay along with the tax."""
        return min(seat.bid(), seat.wealth / (1 + self._tax))

    def hold(self, seat: Seat, bid: float, version: int) -> Lot:
        """Take the winner's bid and tax, and its candidate."""
        offer, tax = seat.queue.pop(), bid * self._tax
        seat.wealth = max(seat.wealth - bid - tax, 0.0)
        seat.unsettled += 1
        self._held[self._index[seat.name]] += bid + tax
        # A refusal makes a higher level cheaper, but only on the same model.
        floor = offer.level if offer.version == version else 0.0
        return Lot(seat, offer, bid, tax, level_bought(bid, floor), version)

    def refund(self, lot: Lot) -> None:
        self._release(lot)
        lot.seat.wealth += lot.bid + lot.tax

    def charge(self, lot: Lot) -> None:
        """The winner always pays, whatever the verdict."""
        self._release(lot)
        if lot.tax:
            _share(lot.tax, self._taxed_for)

    def pay_out(self, winner: Seat, spawned: Sequence[Seat]) -> None:
        self.seats += spawned
        heirs = [*spawned]
        heirs += [s for s in self.seats if s.seating.income == "payouts" and not s.seating.spawn]
        royalty = self.payout * self._rules.royalty if heirs else 0.0
        _share(royalty, heirs)
        winner.wealth += self.payout - royalty

    def bequeath(self, donors: Sequence[Seat]) -> bool:
        """Pass the wealth of experts with nothing to offer to those with something."""
        heirs = donors and [seat for seat in self.seats if seat.queue or seat.refused]
        amount = sum(seat.wealth for seat in donors)
        if not heirs:
            return False
        for seat in donors:
            seat.wealth = 0.0
        _share(amount, heirs)
        count = len(self._index)
        self.seats[count:] = [seat for seat in self.seats[count:] if seat not in donors]
        return amount > 0

    def wealth(self) -> list[float]:
        """For each configured expert: its own wealth, its copies', and its bids on hold."""
        if len(self.seats) == len(self._held):  # There are no copies.
            return list(map(add, self._held, map(_WEALTH, self.seats)))
        totals = self._held.copy()
        for seat in self.seats:
            totals[self._index[seat.name]] += seat.wealth
        return totals

    def _release(self, lot: Lot) -> None:
        lot.seat.unsettled -= 1
        index = self._index[lot.seat.name]
        self._held[index] = max(self._held[index] - lot.bid - lot.tax, 0.0)


def _share(amount: float, heirs: Sequence[Seat]) -> None:
    for seat in heirs:
        seat.wealth += amount / len(heirs)
