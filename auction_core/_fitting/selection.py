"""The path that every task shares: featurize a Table, and hold the auction on it."""

import logging
import warnings
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Generic, NamedTuple

import numpy as np

from auction_core._api.errors import AuctionError, AuctionWarning, PluginError, plugin_fault
from auction_core._api.feature import Feature
from auction_core._api.final import Coefficients, FinalFit, Selection
from auction_core._api.learner import is_proposal
from auction_core._api.plugin import Featurizer
from auction_core._api.progress import progress
from auction_core._api.term import Term
from auction_core._api.view import View
from auction_core._config.plan import Plan, T
from auction_core._config.rules.bidding import EXPERTS, TESTED
from auction_core._config.schema import Procedure
from auction_core._distributed.context import ComputeContext
from auction_core._distributed.whole import WholeEvaluator
from auction_core._engine.run import Run
from auction_core._engine.transcript import Transcript
from auction_core._fitting.checkpoint import open_checkpoint, save_checkpoint
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.drawn import DrawnFit
from auction_core._fitting.finish import record_of
from auction_core._fitting.fit import Fit
from auction_core._fitting.forward import ForwardFolds
from auction_core._fitting.forward_parts import forward_folds_of
from auction_core._fitting.judge import RowJudge
from auction_core._fitting.rescue import Rescue
from auction_core._fitting.ridge import Ridge
from auction_core._fitting.rules.hearing import Hearing
from auction_core._ledger import FAULT, INTERRUPTED, NO_MEMORY, Ledger
from auction_core._model.record import Record
from auction_core._model.summary import accepted_in
from auction_core._recipes.evaluator import Evaluator

_log = logging.getLogger("auction")
FELL_BACK = (
    "no candidate passed its test, as happens with too little data, so this is an untested "
    "model of the groups in auction.fallback, and nothing is promised of it"
)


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

    def select(self, data: Dataset) -> AuctionResult:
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
        _lock(fit, [item for name in rules.locked for item in groups[name]], folds_for)
        transcript = self._transcript(data)
        rows = len(data.all_responses.values)
        entrants = [e for e in self.plan.entrants if rows <= (e.seating.max_rows or np.inf)]
        run = Run(
            RowJudge(fit, rules.test, folds_for),
            fit.accepted,
            entrants,
            rules,
            view_for,
            transcript,
        )
        config, ledger, locked = self.plan.resolved(), run.ledger, len(fit.terms)

        def save(path: Path) -> None:
            if transcript.is_behind(ledger) or path != self.checkpoint:
                save_checkpoint(path, config, data.fingerprint(), ledger)

        self.rescue.watch(save)
        try:
            stopped = run.run()
        except MemoryError:
            if len(fit.terms) != locked + run.accepted:
                raise  # It struck while a term was entering, so the fit is not whole.
            stopped = NO_MEMORY
        except PluginError as error:
            self.fault, stopped = error, FAULT
        self.rescue.hold_interrupts()
        transcript.note(run.ledger, now=True)
        if rules.fallback and all(term.expert in EXPERTS for term in fit.terms):
            _fall_back(fit, [item for name in rules.fallback for item in groups[name]], folds_for)
        if hearing := Hearing.on(evaluator):
            hearing.note(fit, data, ledger)
        if self.cache is None:
            _report(stopped, fit, run.ledger, locked=bool(rules.locked or data.locked))
        return AuctionResult(data, fit, groups, run.ledger, stopped)

    def finish(self, result: AuctionResult, usual: FinalFit) -> Record:
        """The model that the config's final fit makes of the result, or else the `usual` one."""
        fitted, cut = self.rescue.coefficients(result.selection(), usual, self.plan.final)
        record = record_of(self.plan, result.data, fitted, result.ledger, cut or result.stopped)
        hearing = Hearing.on(result.fit.evaluator)
        return hearing.added_to(record) if hearing else record

    def _transcript(self, data: Dataset) -> Transcript:
        if self.checkpoint is None:
            return Transcript()
        return open_checkpoint(self.checkpoint, self.plan.resolved(), data.fingerprint())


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


def _lock(
    fit: Fit, features: Sequence[Feature], folds_for: Callable[[Feature], ForwardFolds]
) -> None:
    fit.lock([feature for feature in features if not is_proposal(feature)])
    for candidate in filter(is_proposal, features):
        fit.admit_learned(folds_for(candidate).term(Term(candidate)))
        fit.refit()


def _fall_back(
    fit: Fit, features: Sequence[Feature], folds_for: Callable[[Feature], ForwardFolds]
) -> None:
    """Lock the learned candidates among the features, and a ridge on all the others."""
    warnings.warn(FELL_BACK, AuctionWarning, stacklevel=2)
    plain = [feature for feature in features if not feature.uses_fit]
    pooled = [Ridge().of(*plain)] if plain else []
    _lock(fit, [*pooled, *(feature for feature in features if feature.uses_fit)], folds_for)


def _report(stopped: str, fit: Fit, ledger: Ledger, *, locked: bool) -> None:
    accepted = sum(term.expert is not None for term in fit.terms)
    outcome = accepted_in(accepted, len(ledger))
    if stopped == INTERRUPTED:
        message = f"interrupted, with {outcome}; finishing a model from these"
        warnings.warn(message, AuctionWarning, stacklevel=2)
    elif stopped == NO_MEMORY:
        message = f"memory ran short, with {outcome}; lower auction.sample to go further"
        warnings.warn(message, AuctionWarning, stacklevel=2)
    elif not (fit.terms or locked) and stopped != FAULT and ledger.experts:
        message = f"no candidate passed its test in {len(ledger):,} rounds (stopped: {stopped})"
        warnings.warn(f"{message}, so the model has no terms", AuctionWarning, stacklevel=2)
    else:
        _log.info("%s (stopped: %s)", outcome, stopped)
