"""The path that every task shares: featurize a Table, and hold the auction on it."""

import hashlib
import logging
import warnings
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic

import numpy as np

from auction_core._api.errors import AuctionError, AuctionWarning, PluginError, plugin_fault
from auction_core._api.evaluator import Evaluator
from auction_core._api.feature import Feature
from auction_core._api.ledger import Ledger
from auction_core._api.memory import require
from auction_core._api.plugin import Featurizer
from auction_core._api.progress import progress
from auction_core._api.table import Table
from auction_core._api.view import View
from auction_core._config.plan import Plan, T
from auction_core._engine.run import INTERRUPTED, NO_MEMORY, Run
from auction_core._engine.transcript import Transcript
from auction_core._fitting.checkpoint import open_checkpoint
from auction_core._fitting.fit import Fit
from auction_core._formats.problems import counted
from auction_core._stats.families import FAMILIES
from auction_core._stats.regression import Sample

FAULT = "plugin error"
_FEW_CLUSTERS = 30
_log = logging.getLogger("auction")


@dataclass(frozen=True)
class Problem:
    """What a task asks of the auction."""

    table: Table
    family: str
    response: np.ndarray
    """Numbers, or class codes 0..K-1 in which every code occurs."""
    weights: np.ndarray | None = None
    clusters: np.ndarray | None = None
    """Ids of any sortable type."""
    dtype: type = np.float64
    labels: Sequence[Any] = ()
    """The classes that the codes stand for."""


class Supervised(Featurizer):
    """A featurizer that is shown the response, and must hold each row out from its own value."""

    def _cross_fit(
        self, name: str, view: View, evaluator: Evaluator, problem: Problem
    ) -> Iterable[Feature]:
        raise NotImplementedError


@dataclass(frozen=True)
class Selection:
    """What the auction gives back."""

    fit: Fit
    groups: dict[str, tuple[Feature, ...]]
    ledger: Ledger
    stopped: str


@dataclass
class Selector(Generic[T]):
    """Holds the auction of one call to `fit`."""

    plan: Plan[T]
    checkpoint: Path | None = None
    fault: PluginError | None = field(default=None, init=False)
    """What stopped the auction, if a plugin did. The task still finishes its model."""

    def select(self, problem: Problem) -> Selection:
        rules = self.plan.config.auction
        _check_memory(problem, rules.sample)
        evaluator, groups = Evaluator(problem.table), dict[str, tuple[Feature, ...]]()
        fit = Fit(evaluator, FAMILIES[problem.family], _sample(problem), rules, problem.dtype)

        def view_for(name: str) -> View:
            # Seeding by name keeps one expert's draws apart from which others take part.
            rng = np.random.default_rng([rules.seed, 1, zlib.crc32(name.encode())])
            return View(evaluator, groups, fit, rng)

        view = view_for("")
        with progress("Features", total=len(self.plan.featurizers)) as advance:
            for name, featurizer in self.plan.featurizers.items():
                advance(0, note=name)
                view.rng = view_for(f"features.{name}").rng
                groups[name] = _features(name, featurizer, view, problem)
                advance()
        view.state.clear()
        fit.lock([item for name in rules.locked for item in groups[name]])
        transcript = self._transcript(problem)
        run = Run(fit, self.plan.entrants, rules, view_for, transcript)
        try:
            stopped = run.run()
        except PluginError as error:
            self.fault, stopped = error, FAULT
        transcript.note(run.ledger, now=True)
        _report(stopped, fit, run.ledger, locked=bool(rules.locked))
        return Selection(fit, groups, run.ledger, stopped)

    def _transcript(self, problem: Problem) -> Transcript:
        if self.checkpoint is None:
            return Transcript()
        return open_checkpoint(self.checkpoint, self.plan.resolved(), _fingerprint(problem))


def _features(
    name: str, featurizer: Featurizer, view: View, problem: Problem
) -> tuple[Feature, ...]:
    where = f"featurizer {name!r} ({featurizer.kind})"
    try:
        if isinstance(featurizer, Supervised):
            features = tuple(featurizer._cross_fit(name, view, view._evaluator, problem))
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


def _check_memory(problem: Problem, sample: int | None) -> None:
    """A fit holds about 16 arrays of rows by classes; with a sample, 6 of them on all the rows."""
    rows = problem.table.rows
    classes = int(problem.response.max()) + 1 if problem.family == "multinomial" else 1
    drawn = min(rows, sample or rows) if problem.family != "gaussian" else rows
    size = classes * (6 * rows + 10 * drawn) * np.dtype(problem.dtype).itemsize
    what = f"a fit to {rows:,} rows" + f" and {classes:,} classes" * (classes > 1)
    require(size, what, "lower auction.sample, or use fewer rows or classes")


def _sample(problem: Problem) -> Sample:
    y = FAMILIES[problem.family].encode(problem.response, problem.dtype)
    weights, clusters = problem.weights, problem.clusters
    if weights is not None:
        weights = (weights / weights.mean()).astype(problem.dtype)
    if clusters is not None:
        _, clusters, sizes = np.unique(clusters, return_inverse=True, return_counts=True)
        _warn_if_few(sizes)
    return Sample(y, weights, clusters)


def _warn_if_few(sizes: np.ndarray) -> None:
    """The statistic cannot exceed about the square root of the number of clusters."""
    share = sizes.max() / sizes.sum()
    if len(sizes) <= _FEW_CLUSTERS:
        cause = f"there are only {len(sizes)} clusters"
    elif share > 0.25:
        cause = f"one cluster holds {share:.0%} of the rows"
    else:
        return
    message = f"{cause}, so the test has little power and few terms or none will be accepted"
    warnings.warn(message, AuctionWarning, stacklevel=2)


def accepted_in(terms: int, rounds: int) -> str:
    return f"{counted(terms, 'term')} accepted in {counted(rounds, 'round')}"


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


def _fingerprint(problem: Problem) -> str:
    """A digest of the training data, so that a checkpoint is never resumed on other data."""
    digest = hashlib.sha256()
    columns = [problem.table[name] for name in problem.table.all_names]
    for values in (problem.response, problem.weights, problem.clusters, *columns):
        if values is None:
            continue
        if not isinstance(values, np.ndarray):
            values = np.concatenate([values.tocsr().data, values.tocsr().indices])
        digest.update(
            ascii(values.tolist()).encode() if values.dtype == object else values.tobytes()
        )
    return digest.hexdigest()
