"""The round loop: collect bids, test the winner's candidate, settle, tell the experts."""

import time
from collections.abc import Callable, Sequence

from auction_core._api.feature import Feature
from auction_core._api.learner import is_proposal
from auction_core._api.progress import progress
from auction_core._api.view import Verdict, View
from auction_core._engine.interrupt import deferred_interrupt
from auction_core._engine.rules import Entrant, Rules
from auction_core._engine.ruling import Judge, Ruling
from auction_core._engine.seat import Seat
from auction_core._engine.transcript import Transcript
from auction_core._engine.treasury import Lot, Treasury
from auction_core._ledger import INTERRUPTED, NO_MEMORY, Ledger, Outcome

_BATCH_COLUMNS = 256  # the most that bundles may add to a batch, which bounds its memory
_STREAK = 500  # the most refusals between two looks for Ctrl-C
_ACCEPTED, _SPANNED = Outcome.ACCEPTED, Outcome.SPANNED


class Run:
    """One auction. `view_for(name)` makes the View that an expert keeps for the whole run."""

    def __init__(
        self,
        judge: Judge,
        locked: Sequence[Feature],
        entrants: Sequence[Entrant],
        rules: Rules,
        view_for: Callable[[str], View],
        transcript: Transcript | None = None,
    ) -> None:
        self._judge, self._rules, self._view_for = judge, rules, view_for
        self._transcript = transcript or Transcript()
        self._seen = {feature._digest for feature in locked}
        self._experts = [Seat(item, view_for(item.name), self._seen) for item in entrants]
        self._listeners = [seat for seat in self._experts if seat.listens]
        self._heeding = [seat for seat in self._listeners if seat.entrant.expert.heeds_refusals]
        self._treasury = Treasury(self._experts, rules)
        self._pass, self._accepted, self._roomy_version = 1, 0, -1
        self._counted = 0
        """The acceptances that count towards `max_terms`."""
        self._newborn: list[list[Seat]] = []
        self._leader: tuple[Seat, float] | None = None
        """The last winner and the best of the other bids, while no other account has changed."""
        self._started = time.monotonic()
        self.ledger = Ledger([entrant.name for entrant in entrants])

    @property
    def accepted(self) -> int:
        return self._accepted

    def run(self) -> str:
        """Hold rounds until a stopping rule applies, and return which."""
        with deferred_interrupt() as interrupted, progress("Auction") as advance:
            self._begin_pass()
            shown = 0
            while not (reason := INTERRUPTED if interrupted() else self._limit_reached()):
                if lots := self._leader_again() or self._collect_bids():
                    rulings = self._test(lots)
                    verdicts = list(filter(None, map(self._settle, lots, rulings)))
                    if verdicts or lots[0].tax or self._rules.batch > 1:
                        self._leader = None
                    self._tell_experts(verdicts)
                    if len(lots) > 1 or rulings[0].outcome or len(self.ledger) >= shown + 100:
                        shown = len(self.ledger)
                        advance(note=f"round {shown:,}, {self._accepted:,} accepted")
                elif not self._free_idle_wealth() and not self._next_pass():
                    broke = any(seat.has_candidate() for seat in self._treasury.seats)
                    return "no wealth" if broke else "no candidates"
            return reason

    def _leader_again(self) -> list[Lot]:
        """The next round, if its winner is plain without asking the others. Most rounds are so.

        Rounds before it that the screen refuses are settled on the way, if no expert is to hear
        of them and no clock is to be read.
        """
        if self._leader:
            (seat, rival), rules, judge = self._leader, self._rules, self._judge
            queue, treasury, version = seat.queue, self._treasury, judge.version
            ceiling, least = rules.passes[self._pass - 1], rules.min_bid
            watched = self._heeding or rules.max_seconds is not None
            quiet = not watched and self._transcript.is_behind(self.ledger)
            room = min(_STREAK, rules.max_rounds - len(self.ledger) - 1) * quiet
            while queue.is_ready and not seat.is_unbounded:
                bid = treasury.affordable(seat)
                if bid <= rival or bid < least:
                    break
                lot = treasury.hold(seat, bid if bid < ceiling else ceiling, version)
                if not (room and (ruling := judge.refusal(lot))):
                    return [lot]
                self._settle(lot, ruling)
                room -= 1
        self._leader = None
        return []

    def _collect_bids(self) -> list[Lot]:
        """Sell a batch of rounds. Every bid is made before any verdict of the batch is known."""
        rules, columns = self._rules, 0
        lots: list[Lot] = []
        if donors := self._idle(listening=False):
            self._treasury.bequeath(donors)
        room = min(rules.batch, len(self.ledger) + 1, rules.max_rounds - len(self.ledger))
        if rules.max_terms is not None:
            room = min(room, rules.max_terms - self._counted)
        while len(lots) < room and columns < _BATCH_COLUMNS and (winner := self._highest_bidder()):
            seat, bid = winner
            learned = is_proposal(seat.queue.front.feature)
            if learned and lots:
                break
            ceiling = rules.passes[self._pass - 1]
            lots.append(self._treasury.hold(seat, min(bid, ceiling), self._judge.version))
            columns += _BATCH_COLUMNS if learned else lots[-1].offer.feature.width - 1
        return lots

    def _highest_bidder(self) -> tuple[Seat, float] | None:
        """Ties go to the expert that comes first in the config."""
        treasury = self._treasury
        while True:
            winner, highest, second = None, 0.0, 0.0
            for seat in treasury.seats:
                if seat.from_pass > self._pass or not seat.queue.streams:
                    continue
                if seat.is_unbounded and self._early and self._rules.revisit:
                    continue
                if (bid := treasury.affordable(seat)) > highest:
                    winner, highest, second = seat, bid, highest
                elif bid > second:
                    second = bid
            if winner is None or highest < self._rules.min_bid:
                return None
            if winner.has_candidate():
                self._leader = winner, second
                return winner, min(highest, treasury.affordable(winner))
            if not (winner.listens or winner.refused or winner.unsettled):
                treasury.bequeath([winner])

    @property
    def _early(self) -> bool:
        return self._pass < len(self._rules.passes)

    def _test(self, lots: Sequence[Lot]) -> list[Ruling]:
        self._judge.prepare(lots)
        if rulings := self._transcript.recall(len(self.ledger), lots):
            self._judge.dismiss(lots)
            return rulings
        return self._judge.rule(lots, first_round=len(self.ledger) + 1)

    def _settle(self, lot: Lot, ruling: Ruling) -> Verdict | None:
        """Returns the verdict, if any expert is to hear of it."""
        seat, offer, treasury = lot.seat, lot.offer, self._treasury
        accepted, tested = ruling.outcome is _ACCEPTED, ruling.outcome is not _SPANNED
        (treasury.charge if tested else treasury.refund)(lot)
        verdict = None
        if ruling.aside:
            self._leader = None
        elif accepted or (tested and self._heeding):
            verdict = Verdict(
                accepted=accepted,
                features=offer.members if ruling.term is None else (ruling.term,),
                expert=seat.name,
                group=offer.feature.inputs if is_proposal(offer.feature) else (),
            )
        seat.note(ruling.outcome)
        if accepted:
            self._accepted += 1
            self._counted += seat.entrant.counted
            copies = [] if ruling.aside else self._spawn()
            self._newborn += [copies] * (not ruling.aside)
            treasury.pay_out(seat, copies)
        elif tested and self._pass < len(self._rules.passes):
            offer.level, offer.version = lot.level, lot.version
            seat.keep_for_revisit(offer)
        self.ledger.record(
            in_pass=self._pass,
            expert=seat.name,
            candidate=offer.feature,
            outcome=ruling.outcome,
            bid=lot.bid if tested else 0.0,
            level=lot.level if tested else 0.0,
            p_value=ruling.p_value,
            p_bound=ruling.p_bound,
            payout=treasury.payout * accepted,
            loss=self._judge.loss,
            wealth=treasury.wealth(),
        )
        return verdict

    def _spawn(self) -> list[Seat]:
        return [
            Seat(seat.entrant, self._view_for(f"{seat.name}/{self._accepted}"), self._seen)
            for seat in self._experts
            if seat.seating.spawn
        ]

    def _tell_experts(self, verdicts: Sequence[Verdict]) -> None:
        """A spawned copy hears only of the acceptance that made it.

        A refused learned candidate has no values to build on, so only its own expert hears of it.
        """
        for verdict in verdicts:
            told = self._listeners + self._newborn.pop(0) if verdict.accepted else self._heeding
            for seat in told:
                if verdict.accepted or not verdict.group or seat.name == verdict.expert:
                    seat.tell(verdict)
        self._transcript.note(self.ledger)

    def _free_idle_wealth(self) -> bool:
        """When nobody can bid, experts that wait for verdicts give up their wealth too."""
        seats = self._treasury.seats
        if not any(seat.queue and seat.from_pass <= self._pass for seat in seats):
            return False
        return self._treasury.bequeath(self._idle())

    def _idle(self, *, listening: bool = True) -> list[Seat]:
        """The seats that hold wealth, have started, and have nothing to offer."""
        return [
            seat
            for seat in self._treasury.seats
            if seat.wealth
            and (listening or not seat.listens)
            and seat.from_pass <= self._pass
            and not (seat.refused or seat.queue.streams)
        ]

    def _next_pass(self) -> bool:
        if self._pass == len(self._rules.passes):
            return False
        self._pass += 1
        self._begin_pass()
        return True

    def _begin_pass(self) -> None:
        for seat in self._treasury.seats:
            seat.begin_pass(refused_first=self._rules.revisit and seat.is_unbounded)
        for seat in self._experts:
            if seat.from_pass == self._pass and not seat.seating.spawn:
                seat.start()

    def _limit_reached(self) -> str | None:
        rules = self._rules
        if len(self.ledger) >= rules.max_rounds:
            return "max_rounds"
        if rules.max_terms is not None and self._counted >= rules.max_terms:
            return "max_terms"
        if rules.max_seconds is not None and time.monotonic() - self._started >= rules.max_seconds:
            return "max_seconds"
        if self._roomy_version != self._judge.version:
            if not self._judge.has_room():
                return NO_MEMORY
            self._roomy_version = self._judge.version
        return None
