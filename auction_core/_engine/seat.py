"""One account in the auction: an expert's wealth, its queue and its record."""

import math
from collections.abc import Iterable, Iterator, Sized
from contextlib import suppress
from itertools import chain, islice

from auction_core._api.errors import PluginError, plugin_fault
from auction_core._api.plugin import Candidate, Expert
from auction_core._api.view import Unreadable, Verdict, View
from auction_core._engine.queue import Offer, Queue
from auction_core._engine.rules import Entrant
from auction_core._ledger import Outcome

_MAX_REVISITS = 100_000  # bounds the memory that an endless expert can hold
# Spanned candidates are free, so an endless run of them would keep everyone else from bidding.
_MAX_SPANNED = 1000
_MAX_EARLY_REFUSALS = 1000
_ACCEPTED, _SPANNED = Outcome.ACCEPTED, Outcome.SPANNED


class Seat:
    """All calls into an expert or its bidder pass through here, so that a fault names them."""

    def __init__(self, entrant: Entrant, view: View, seen: set[bytes]) -> None:
        self.entrant, self.view = entrant, view
        self.name, self.seating = entrant.name, entrant.seating
        self.from_pass = entrant.seating.from_pass
        self.queue = Queue(seen)
        self.refused: list[Offer] = []
        self.wealth = 0.0
        self.refusals = 0
        self.unsettled = 0
        """Rounds won whose verdicts are still sealed. The bidder counts them as refusals."""
        self.listens = type(entrant.expert).react is not Expert.react and not self.seating.spawn
        self._spanned = 0
        self._last_bid: tuple[object, float] = (None, 0.0)

    def start(self) -> None:
        try:
            self.queue.add(_many(self.entrant.expert.start(self.view)))
        except Exception as error:
            raise self.fault(error) from error

    def tell(self, verdict: Verdict) -> None:
        try:
            candidates = self._reaction(verdict)
            if not verdict.accepted and not isinstance(candidates, Sized):
                # Refusals are many and most reactions to them are empty, so look now.
                rest = iter(candidates)
                head = list(islice(rest, 1))
                candidates = chain(head, rest) if head else ()
            self.queue.add(candidates, first=self.seating.order == "newest")
        except Exception as error:
            raise self.fault(error) from error

    def _reaction(self, verdict: Verdict) -> Iterable[Candidate]:
        """An expert that reads whatever is accepted passes over a learned term, which it cannot."""
        if not verdict.group:
            return _many(self.entrant.expert.react(self.view, verdict))
        with suppress(Unreadable):
            candidates = _many(self.entrant.expert.react(self.view, verdict))
            return candidates if isinstance(candidates, Sized) else _while_readable(candidates)
        return ()

    def bid(self) -> float:
        state = self.wealth, self.refusals + self.unsettled, self.queue.remaining
        if state != self._last_bid[0]:
            bidder = self.entrant.bidder
            try:
                amount = float(bidder._bid_on(*state))
                if not 0 <= amount < math.inf:
                    raise ValueError(f"it bid {amount}")
            except Exception as error:
                raise self.fault(error, f"bidder {bidder.kind!r} of ") from error
            self._last_bid = state, amount
        return self._last_bid[1]

    def has_candidate(self) -> bool:
        try:
            return self.queue.peek() is not None
        except Exception as error:
            raise self.fault(error) from error

    def note(self, outcome: Outcome) -> None:
        if outcome is not _SPANNED:
            self.refusals, self._spanned = 0 if outcome is _ACCEPTED else self.refusals + 1, 0
            return
        self._spanned += 1
        if self._spanned == _MAX_SPANNED:
            self.queue.abandon()
            self._spanned = 0

    def keep_for_revisit(self, offer: Offer) -> None:
        if self.seating.revisit and len(self.refused) < _MAX_REVISITS:
            self.refused.append(offer)

    @property
    def is_unbounded(self) -> bool:
        """Whether it may never finish a pass: a low ceiling keeps it from running out of wealth."""
        return self.refusals >= _MAX_EARLY_REFUSALS and self.queue.remaining is None

    def begin_pass(self, *, refused_first: bool) -> None:
        self.queue.put_back(self.refused, first=refused_first)
        self.refused, self.refusals = [], 0

    def fault(self, error: Exception, prefix: str = "") -> PluginError:
        cause = plugin_fault(error)
        return PluginError(f"{prefix}expert {self.name!r} ({self.entrant.expert.kind}): {cause}")


def _while_readable(candidates: Iterable[Candidate]) -> Iterator[Candidate]:
    with suppress(Unreadable):
        yield from candidates


def _many(candidates: Iterable[Candidate] | None) -> Iterable[Candidate]:
    """A method that falls off its end without `yield` or `return` has no candidates."""
    return () if candidates is None else candidates
