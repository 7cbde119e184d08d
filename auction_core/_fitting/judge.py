"""Decides rounds: screens their candidates, tests those that survive, and grows the model."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import filterfalse

import numpy as np
from scipy import special

from auction_core._api.errors import AuctionError
from auction_core._api.feature import Feature
from auction_core._api.learner import is_proposal
from auction_core._api.term import Term
from auction_core._engine.ruling import Ruling
from auction_core._engine.treasury import Lot
from auction_core._fitting.fit import Fit, Scaled
from auction_core._fitting.forward import ForwardFolds
from auction_core._fitting.learners.dense import dense_learner
from auction_core._fitting.screen import Block, ScreenResult, block_limit
from auction_core._fitting.serial import score_test_of
from auction_core._ledger import Outcome
from auction_core._stats.basis import Remainder
from auction_core._stats.methods import Method
from auction_core._stats.score_test import ScoreTest

_FIRST_LOOK = 4
_MOST_KEPT = 200_000
_LATE_BLOOM = 1.5  # A learner's t is trusted to end below twice its value halfway, plus this.
_ROWS_TO_GIVE_UP = 300
_REFUSED, _SPANNED = Outcome.REFUSED, Ruling(Outcome.SPANNED)


class RowJudge:
    """A refusal leaves the model as it was, so candidates can be screened ahead of their rounds.

    What the screen finds is read only for lots that have been paid for.
    """

    def __init__(
        self,
        fit: Fit,
        method: Method,
        folds_for: Callable[[Feature], ForwardFolds],
        *,
        blend: bool = False,
    ) -> None:
        self._fit, self._method, self._folds_for = fit, method, folds_for
        self._blend = blend
        self.aside: dict[Feature, Term | None] = {}
        """With `blend`, the dense candidates that were offered, and the term that each has won."""
        self._start_afresh()

    @property
    def version(self) -> int:
        return self._fit.version

    @property
    def loss(self) -> float:
        return self._fit.regression.mean_loss

    def has_room(self) -> bool:
        return self._fit.has_room()

    def prepare(self, lots: Sequence[Lot]) -> None:
        """Put the lots' candidates in a block; a single lot brings its expert's next ones along."""
        if len(lots) == 1 and lots[0].offer.feature._digest in self._waiting:
            return
        features = [lot.offer.feature for lot in lots]
        features = [feature for feature in features if feature._digest not in self._waiting]
        if features and self._is_aside(features[0]):
            self.aside.setdefault(features[0])
        if not features or is_proposal(features[0]):
            return
        if len(lots) == 1:
            seat = lots[0].seat
            count = self._looks.get(seat.name, _FIRST_LOOK)
            self._looks[seat.name] = min(2 * count, block_limit(self._fit.regression.y))
            ahead = seat.queue.upcoming(count // features[0].width)
            unseen = (item.feature for item in ahead if item.feature._digest not in self._waiting)
            features += filterfalse(is_proposal, unseen)
        block = Block(self._fit, self._test, features)
        self._waiting.update((item._digest, (block, at)) for at, item in enumerate(features))

    def dismiss(self, lots: Sequence[Lot]) -> None:
        """Forget prepared lots whose rulings are already known."""
        for lot in lots:
            self._waiting.pop(lot.offer.feature._digest, None)

    def refusal(self, lot: Lot) -> Ruling | None:
        """What `rule` would say of a lot that was screened ahead, if the screen refuses it."""
        if (place := self._waiting.get(digest := lot.offer.feature._digest)) is None:
            return None
        hope, _, spanned, _ = self._glance(lot)
        if hope > lot.level and not spanned:
            return Ruling(_REFUSED, math.nan, None, hope if hope < 1 else 1.0)
        self._waiting[digest] = place  # `rule` is still to read it.
        return None

    def rule(self, lots: Sequence[Lot], first_round: int) -> list[Ruling]:
        """Test prepared lots against the same model, admit the accepted, and refit once."""
        if is_proposal(lots[0].offer.feature):
            return [self._rule_learned(lots[0], first_round)]
        rulings, hopeful = [], {}
        for at, lot in enumerate(lots):
            if (glance := self._glance(lot)).spanned:
                rulings.append(_SPANNED)
                continue
            rulings.append(Ruling(_REFUSED, math.nan, None, min(glance.hope, 1.0)))
            if glance.hope <= lot.level:
                hopeful[at] = lot.offer.feature[np.flatnonzero(glance.useful).tolist()]
        if not hopeful:
            return rulings
        basis = self._fit.regression.basis
        before, edge = basis.width, 0
        values = [self._scaled(feature, lots[at]) for at, feature in hopeful.items()]
        remainders = basis.remove(np.concatenate([scaled.values for scaled in values], axis=1))
        for (at, feature), scaled in zip(hopeful.items(), values, strict=True):
            remainder = remainders.part(slice(edge, edge := edge + feature.width))
            term = Term(feature, lots[at].seat.name, first_round + at)
            rulings[at] = self._decide(term, lots[at].level, scaled, remainder, before)
        if basis.width > before:
            del basis, remainders, remainder, values, self._test, self._waiting
            self._fit.refit()
            self._start_afresh()
        return rulings

    def _rule_learned(self, lot: Lot, round_: int) -> Ruling:
        candidate = lot.offer.feature
        try:
            folds = self._folds_for(candidate)
            if not (p_value := self._forward_p_value(folds, candidate, lot.level)) <= lot.level:
                return Ruling(Outcome.REFUSED, p_value, p_bound=self._given_up_below(candidate))
            won = Term(candidate, lot.seat.name, round_, p_value)
            if self._is_aside(candidate):
                self.aside[candidate] = won
                return Ruling(Outcome.ACCEPTED, p_value, aside=True)
            term = folds.term(won)
            if not self._fit.admit_learned(term):
                return Ruling(Outcome.REFUSED, p_value)
        except AuctionError as fault:
            raise lot.seat.fault(fault) from fault
        del folds, self._test, self._waiting
        self._fit.refit()
        self._start_afresh()
        return Ruling(Outcome.ACCEPTED, p_value, term=term.feature)

    def _is_aside(self, candidate: Feature) -> bool:
        return self._blend and dense_learner(candidate) is not None

    def _forward_p_value(self, folds: ForwardFolds, candidate: Feature, level: float) -> float:
        """NaN if it is given up halfway, which costs a third as much and can only refuse."""
        hopeless = special.ndtr((special.ndtri(level) + _LATE_BLOOM) / 2)
        found = self._learned.setdefault(candidate, [])
        if len(found) == 2 or (found and found[0] > hopeless):
            return found[1] if found[0] <= hopeless else math.nan
        found.clear()
        test = self._test
        if sample := folds.sample:
            test = ScoreTest(self._fit.regression, self._method, sample)
        for done, predictions, known in folds.forward():
            if done == 1:
                found += [0.0] * (not found) + [test.learned_p_value(predictions, known)]
            elif done > 0.5 and not found and known.sum() > _ROWS_TO_GIVE_UP:
                found.append(test.learned_p_value(predictions, known))
                if found[0] > hopeless:
                    break
        return found[1] if len(found) == 2 else math.nan

    def _given_up_below(self, candidate: Feature) -> float:
        """The least level at which it would have been trained to the end, if it has not been."""
        halfway, *end = self._learned[candidate] or [math.nan]
        return math.nan if end else float(special.ndtr(2 * special.ndtri(halfway) - _LATE_BLOOM))

    def _decide(
        self, term: Term, level: float, scaled: Scaled, remainder: Remainder, before: int
    ) -> Ruling:
        basis = self._fit.regression.basis
        p_value = self._test.p_value(remainder.values, scaled.raw.T)
        if p_value <= level and basis.width > before:
            # It must also add to the terms accepted earlier in this batch. That can only refuse.
            remainder = basis.remove_again(remainder, before)
            fresh = np.square(remainder.values) @ basis.weights > 0.5 * remainder.size
            counted = scaled.raw.T * fresh[:, None]
            p_value = max(p_value, self._test.p_value(remainder.values, counted))
        accepted = p_value <= level and self._fit.admit(
            replace(term, p_value=p_value), scaled, remainder
        )
        return Ruling(Outcome.ACCEPTED if accepted else Outcome.REFUSED, p_value)

    def _scaled(self, feature: Feature, lot: Lot) -> Scaled:
        try:
            return self._fit.scaled(feature)
        except AuctionError as fault:
            raise lot.seat.fault(fault) from fault

    def _glance(self, lot: Lot) -> ScreenResult:
        """It is kept if a later pass may offer the candidate to this same model."""
        block, at = self._waiting[digest := lot.offer.feature._digest]
        if not lot.seat.seating.revisit or len(self._waiting) > _MOST_KEPT:
            del self._waiting[digest]
        glance = block.glances[at]
        if glance.fault:
            raise lot.seat.fault(glance.fault) from glance.fault
        return glance

    def _start_afresh(self) -> None:
        self._test = score_test_of(self._fit.regression, self._method)
        self._waiting: dict[bytes, tuple[Block, int]] = {}
        self._looks: dict[str, int] = {}
        self._learned: dict[Feature, list[float]] = {}
        """A learned candidate's p-values against this model: halfway, and at the end."""
