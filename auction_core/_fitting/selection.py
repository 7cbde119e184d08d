"""The path that every task shares: featurize a Table, and hold the auction on it."""

import logging
import warnings
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Generic, NamedTuple

import numpy as np

from auction_core._api.errors import AuctionError, AuctionWarning, PluginError, plugin_fault
from auction_core._api.feature import Feature
from auction_core._api.final import Coefficients, FinalFit, Selection
from auction_core._api.plugin import Featurizer
from auction_core._api.progress import progress
from auction_core._api.term import Term
from auction_core._api.view import View
from auction_core._config.plan import Plan, T
from auction_core._config.rules.bidding import TESTED
from auction_core._config.schema import Procedure
from auction_core._distributed.context import ComputeContext
from auction_core._distributed.whole import WholeEvaluator
from auction_core._engine.run import Run
from auction_core._engine.transcript import Transcript
from auction_core._fitting import remainder
from auction_core._fitting.checkpoint import open_checkpoint, save_checkpoint
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.drawn import DrawnFit
from auction_core._fitting.final.dense import DenseModel, WithDense
from auction_core._fitting.finish import record_of
from auction_core._fitting.fit import Fit
from auction_core._fitting.forward_parts import forward_folds_of
from auction_core._fitting.judge import RowJudge
from auction_core._fitting.rescue import Rescue
from auction_core._fitting.rules.hearing import Hearing
from auction_core._ledger import FAULT, INTERRUPTED, NO_MEMORY, Ledger
from auction_core._model.record import Record
from auction_core._model.summary import accepted_in
from auction_core._recipes.evaluator import Evaluator

_log = logging.getLogger("auction")


class Supervised(Featurizer):
    """A featurizer that is shown the response, and must hold each row out from its own value."""

    def _cross_fit(
        self, name: str, view: View, evaluator: Evaluator, data: Dataset
    ) -> Iterable[Feature]:
        raise NotImplementedError


class FeatureCache(NamedTuple):
    """The Features that several auctions on one Table share. The first of them makes the groups."""

    evaluator: Evaluator
    groups: dict[str, tuple[Feature, ...]]


@dataclass(frozen=True)
class AuctionResult:
    """What the auction gives back."""

    data: Dataset
    fit: Fit
    groups: dict[str, tuple[Feature, ...]]
    ledger: Ledger
    stopped: str
    dense: Sequence[DenseModel] = ()
    """What a table's final fit is to blend in."""

    @property
    def rules(self) -> tuple[Feature, ...]:
        """A Feature for each rule that was tested, under the rule's name."""
        return self.groups.get(TESTED, ())

    def selection(self) -> Selection:
        """What a final fit starts from. The auction's regression is let go, to make room."""
        fit, (intercept, weights) = self.fit, self.fit.coefficients()
        inflation = fit.regression.sample.inflation
        fit.release()
        return Selection(
            family=fit.family,
            response=self.data.all_responses,
            terms=tuple(fit.terms),
            start=Coefficients(intercept=intercept, weights=weights),
            _evaluator=fit.everywhere,
            _groups=self.groups,
            _drawn=None if fit.rows is None or inflation is None else (fit.rows, inflation),
        )


@dataclass
class Selector(Generic[T]):
    """Holds the auction of one call to `fit`."""

    plan: Plan[T]
    checkpoint: Path | None = None
    stability: int = 0
    """How many more auctions a table's task is to hold, on halves of the data."""
    cache: FeatureCache | None = None
    """With this, the auction is one of several, and the caller says how they went."""
    context: ComputeContext | None = None
    """With this, the task is to put the rows in parts."""
    fault: PluginError | None = field(default=None, init=False)
    """What stopped the auction, if a plugin did. The task still finishes its model."""

    @cached_property
    def rescue(self) -> Rescue:
        return Rescue(self.checkpoint)

    def confirms(self, record: Record) -> bool:
        """Whether the fit is to end with findings. One that was cut short does no more work."""
        cut_short = record.stopped in (FAULT, INTERRUPTED, NO_MEMORY)
        return self.plan.config.auction.confirm and not cut_short

    def select(self, data: Dataset, *, blend: bool = False) -> AuctionResult:
        """With `blend`, dense candidates and the remainder are set aside for the final fit."""
        rules = self.plan.procedure
        data.check_memory(rules.sample)
        evaluator, groups = self.cache or FeatureCache(Evaluator(data.table), {})
        fit = _fit_to(data, evaluator, rules)

        def view_for(name: str) -> View:
            # Seeding by name keeps one expert's draws apart from which others take part.
            rng = np.random.default_rng([rules.seed, 1, zlib.crc32(name.encode())])
            return View(evaluator, groups, fit, rng)

        view = view_for("")
        with progress("Features", total=len(self.plan.featurizers)) as advance:
            for name, featurizer in self.plan.featurizers.items():
                advance(0, note=name)
                view.rng = view_for(f"features.{name}").rng
                if name not in groups:
                    groups[name] = _features(name, featurizer, view, data)
                advance()
        if self.plan.rules and Hearing.on(evaluator) is None:
            evaluator.facts[Hearing] = begun = Hearing(self.plan, view, data)
            groups.update(begun.rules.groups())
        view.state.clear()
        if isinstance(fit, DrawnFit):
            evaluator.clear()  # The stretches have values of their own.
        folds_for = partial(forward_folds_of, fit=fit, response=data.response, seed=rules.seed)
        fit.lock(data.locked)
        remainder.lock(fit, [item for name in rules.locked for item in groups[name]], folds_for)
        transcript = self._transcript(data)
        rows = len(data.all_responses.values)
        entrants = [e for e in self.plan.entrants if rows <= (e.seating.max_rows or np.inf)]
        judge = RowJudge(fit, rules.test, folds_for, blend=blend)
        run = Run(judge, fit.accepted, entrants, rules, view_for, transcript)
        config, ledger, locked = self.plan.resolved(), run.ledger, len(fit.terms)

        def save(path: Path) -> None:
            if transcript.is_behind(ledger) or path != self.checkpoint:
                save_checkpoint(path, config, data.fingerprint(), ledger)

        self.rescue.watch(save)
        try:
            stopped = run.run()
        except MemoryError:
            if len(fit.terms) + sum(map(bool, judge.aside.values())) != locked + run.accepted:
                raise  # It struck while a term was entering, so the fit is not whole.
            stopped = NO_MEMORY
        except PluginError as error:
            self.fault, stopped = error, FAULT
        self.rescue.hold_interrupts()
        transcript.note(run.ledger, now=True)
        wanted = rules.remainder and stopped != "max_terms"
        due = wanted and remainder.is_due(fit, data, alone=self.cache is None)
        offered = [item for name in rules.fallback for item in groups[name]] if due else []
        left = remainder.left_over(offered, fit.terms)
        dense: list[DenseModel] = []
        if not blend:
            remainder.admit(fit, left, folds_for, data)
        elif stopped not in (INTERRUPTED, NO_MEMORY, FAULT):
            verdicts = dict.fromkeys(remainder.candidates_of(left, view))
            verdicts |= {item: won for item, won in judge.aside.items() if won or due}
            dense += remainder.dense_models(verdicts, fit, view, folds_for)
        if hearing := Hearing.on(evaluator):
            hearing.note(fit, data, ledger)
        if self.cache is None:
            _report(stopped, run)
        return AuctionResult(data, fit, groups, run.ledger, stopped, dense)

    def finish(self, result: AuctionResult, usual: FinalFit) -> Record:
        """The model that the config's final fit makes of the result, or else the `usual` one."""
        usual = WithDense(first=usual, models=result.dense) if result.dense else usual
        fitted, cut = self.rescue.coefficients(result.selection(), usual, self.plan.final)
        if self.cache is None and result.stopped not in (INTERRUPTED, NO_MEMORY, FAULT):
            locked = bool(self.plan.config.auction.locked or result.data.locked)
            warn_if_nothing_passed(fitted.terms or (), result.ledger, result.stopped, locked=locked)
        record = record_of(self.plan, result.data, fitted, result.ledger, cut or result.stopped)
        hearing = Hearing.on(result.fit.evaluator)
        return hearing.added_to(record) if hearing else record

    def _transcript(self, data: Dataset) -> Transcript:
        if self.checkpoint is None:
            return Transcript()
        return open_checkpoint(self.checkpoint, self.plan.resolved(), data.fingerprint())


def without_findings(plan: Plan[T]) -> Plan[T]:
    """For a fit that is only scored or counted."""
    rules = plan.config.auction.model_copy(update={"confirm": False})
    return replace(plan, config=plan.config.model_copy(update={"auction": rules}))


def _fit_to(data: Dataset, evaluator: Evaluator, rules: Procedure) -> Fit:
    if data.is_drawn_from_stretches(rules.sample):
        return DrawnFit(evaluator, data, rules)
    everywhere = WholeEvaluator(evaluator, data.whole) if data.whole else evaluator
    return Fit(everywhere, data.family, data.sample(), rules, data.dtype)


def _features(name: str, featurizer: Featurizer, view: View, data: Dataset) -> tuple[Feature, ...]:
    where = f"featurizer {name!r} ({featurizer.kind})"
    try:
        if isinstance(featurizer, Supervised):
            features = tuple(featurizer._cross_fit(name, view, view._evaluator, data))
        else:
            features = tuple(featurizer.features(view))
    except MemoryError:
        raise
    except AuctionError as error:
        raise type(error)(f"{where}: {error}") from error
    except Exception as error:
        raise PluginError(f"{where}: {plugin_fault(error)}") from error
    if not all(isinstance(feature, Feature) for feature in features):
        raise PluginError(f"{where}: it must give Features; use Transform.of to make them")
    return features


def warn_if_nothing_passed(
    terms: Sequence[Term], ledger: Ledger, stopped: str, *, locked: bool = False
) -> None:
    if any(expert["accepted"] for expert in ledger.by_expert()):
        return
    message = f"no candidate passed its test in {len(ledger):,} rounds (stopped: {stopped})"
    if any(term.is_remainder for term in terms):
        result = "so this is an untested model, the remainder, and nothing is promised of it"
        warnings.warn(f"{message}, {result}", AuctionWarning, stacklevel=2)
    elif ledger.experts and not (terms or locked):
        warnings.warn(f"{message}, so the model has no terms", AuctionWarning, stacklevel=2)


def _report(stopped: str, run: Run) -> None:
    outcome = accepted_in(run.accepted, len(run.ledger))
    if stopped == INTERRUPTED:
        message = f"interrupted, with {outcome}; finishing a model from these"
        warnings.warn(message, AuctionWarning, stacklevel=2)
    elif stopped == NO_MEMORY:
        message = f"memory ran short, with {outcome}; lower auction.sample to go further"
        warnings.warn(message, AuctionWarning, stacklevel=2)
    else:
        _log.info("%s (stopped: %s)", outcome, stopped)
