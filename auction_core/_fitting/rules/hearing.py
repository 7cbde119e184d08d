"""What an auction made of each rule: its verdict, and its effect on the held-out loss."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from auction_core._api.feature import Feature, in_order
from auction_core._api.term import Term
from auction_core._arrays import as_block, dense
from auction_core._config.rules import bidding
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.fit import Fit
from auction_core._fitting.rules.features import RuleFeature, RuleFeatures
from auction_core._fitting.units import assign_folds
from auction_core._ledger import Ledger, Outcome
from auction_core._model import rules as verdicts
from auction_core._model.rules import RuleOutcome, RuleOutcomes
from auction_core._stats.regression import Regression, Sample

_FOLDS = 5
_RIDGE = 0.1
_MOST_ROWS = 20_000
_BEST_FIRST = (verdicts.ACCEPTED, verdicts.POOLED, verdicts.REFUSED, verdicts.REDUNDANT)


@dataclass(frozen=True)
class Hearing:
    """One rule in one auction."""

    verdict: str
    p_value: float | None = None
    losses: tuple[float, float] | None = None
    """Held out: with the rule, and without it."""


def hearings(rules: RuleFeatures, fit: Fit, data: Dataset, ledger: Ledger) -> dict[str, Hearing]:
    """Of the rules that were offered."""
    rounds, names = ledger.arrays(), np.array(ledger.candidates, object)
    ours = np.isin(
        rounds["expert"], [at for at, name in enumerate(ledger.experts) if _is_ours(name)]
    )
    pooled = {item for term in fit.terms if _is_ours(term.expert) for item in term.group}
    found = {}
    for own in rules.tested:
        titles = [feature.name for feature in (own.feature, own.tamed) if feature]
        if not len(mine := np.flatnonzero(ours & np.isin(names, titles))):
            continue
        outcomes = rounds["outcome"][mine]
        tested, won = mine[outcomes != Outcome.SPANNED], mine[outcomes == Outcome.ACCEPTED]
        verdict = verdicts.REFUSED if len(tested) else verdicts.REDUNDANT
        verdict = verdicts.POOLED if pooled.intersection(own.pooled) else verdict
        p_value = rounds["p_value"][[*tested[-1:], *won[:1]][-1]] if len(tested) else np.nan
        known = None if np.isnan(p_value) else float(p_value)
        found[own.rule.name] = Hearing(verdicts.ACCEPTED if len(won) else verdict, known)
    varied = [own for own in rules.tested if own.pooled and own.rule.name in found]
    inside = {name for name, own in found.items() if own.verdict in _BEST_FIRST[:2]}
    losses = _HeldOut(fit, data, varied).losses(inside) if varied else {}
    return {name: replace(own, losses=losses.get(name)) for name, own in found.items()}


def outcomes(
    rules: RuleFeatures, heard: Sequence[Mapping[str, Hearing]], kept: Iterable[Feature], unit: str
) -> RuleOutcomes:
    """`heard` is of one auction, or of one for each label. `kept` are the final model's terms."""
    steps, found = set(in_order(kept)), []
    for own in rules.all:
        each = [by_name[own.rule.name] for by_name in heard if own.rule.name in by_name]
        best = min(each, key=_rank, default=Hearing(verdicts.UNHEARD))
        losses = np.sum([hearing.losses or (0, 0) for hearing in each] or [(0, 0)], axis=0)
        verdict = best.verdict
        if own.rule.options.hard:
            verdict = verdicts.HARD
        elif not own.pooled:
            verdict = verdicts.CONSTANT if own.fires else verdicts.SILENT
        elif verdict == verdicts.ACCEPTED and steps.isdisjoint(_forms(own)):
            verdict = verdicts.PRUNED
        change = float((losses[0] - losses[1]) / abs(losses[1])) if losses[1] else None
        found.append(
            RuleOutcome(
                name=own.rule.name,
                fires=own.fires,
                verdict=verdict,
                p_value=best.p_value,
                loss_change=change,
            )
        )
    return RuleOutcomes(unit=unit, outcomes=tuple(found))


def _rank(hearing: Hearing) -> tuple[int, float]:
    return _BEST_FIRST.index(hearing.verdict), 1.0 if hearing.p_value is None else hearing.p_value


def _is_ours(expert: str | None) -> bool:
    return expert in (bidding.SINGLY, bidding.POOLED)


def _forms(own: RuleFeature) -> set[Feature]:
    """A term that has any of these among its steps reads the rule."""
    return {own.feature, *own.pooled, *(own.feature.inputs if own.rule.options.use else ())}


class _HeldOut:
    """Refits the auction's model on folds, with and without each rule.

    Each other term keeps its own form and gets a new weight. Learned terms have held-out values.
    """

    def __init__(self, fit: Fit, data: Dataset, rules: Sequence[RuleFeature]) -> None:
        self._family, sample = fit.family, fit.regression.sample
        evaluator, rows = fit.everywhere, fit.rows
        if data.whole:  # The rows lie in parts, and a sample of them is at hand.
            evaluator, sample = fit.evaluator, replace(data, whole=None).sample()
        step = -(-len(sample.y) // _MOST_ROWS) if rows is None else 1
        self._sample = _some(sample, slice(None, None, step))

        def values(feature: Feature) -> np.ndarray:
            return as_block(dense(evaluator.rows(feature, rows)))[::step].astype(fit.dtype)

        self._rules = {}
        for own in rules:
            x = values(own.tamed if own.tamed in fit.accepted and own.tamed else own.feature)
            x = x - x.mean(axis=0)
            self._rules[own.rule.name] = x / np.maximum(np.abs(x).max(axis=0), 1e-30)
        self._terms = [
            (values(term.feature) @ weights.astype(fit.dtype), _rules_in(term, rules))
            for term, weights in zip(fit.terms, fit.coefficients()[1], strict=True)
            # A term that is built from the fit would hold every rule within it.
            if not _is_ours(term.expert) and (term.learner or not term.feature.uses_fit)
        ]
        self._folds = assign_folds(None, self._sample.clusters, len(self._sample.y), _FOLDS)
        self._ones = np.full((len(self._folds), 1), 100, fit.dtype)  # It all but escapes the ridge.
        self._starts: dict[int, dict[str, np.ndarray]] = {}

    def losses(self, inside: Collection[str]) -> dict[str, tuple[float, float]]:
        """For each rule the loss with it and without it, beside the rules `inside` the model."""
        held = [name for name in self._rules if name in inside]
        whole, found = self._loss(held), {}
        for name in self._rules:
            if name in held:
                found[name] = whole, self._loss([other for other in held if other != name], name)
            else:
                found[name] = self._loss([*held, name]), whole
        return found

    def _loss(self, names: Sequence[str], without: str | None = None) -> float:
        scores = [own - own.mean(axis=0) for own, read in self._terms if without not in read]
        blocks = {"": self._ones} | {name: self._rules[name] for name in names}
        opinions = []
        if self._sample.width == 1:
            blocks |= {f"<term {at}>": own for at, own in enumerate(scores)}
        elif scores:
            opinions = [np.sum(scores, axis=0)]
        return sum(self._of_fold(fold, blocks, opinions) for fold in np.unique(self._folds))

    def _of_fold(
        self, fold: int, blocks: dict[str, np.ndarray], opinions: list[np.ndarray]
    ) -> float:
        held, family = self._folds == fold, self._family
        if held.all():
            return 0.0
        x, rest, own = (
            np.hstack([*blocks.values()]),
            _some(self._sample, ~held),
            _some(self._sample, held),
        )
        known = self._starts.setdefault(fold, {})  # The first fit gives the others a warm start.
        start = [known.get(k, np.zeros((b.shape[1], rest.width))) for k, b in blocks.items()]
        if not known:
            start[0] += family.start(rest.y, _weights(rest)) / blocks[""][0]
        given = [(scores[~held], 1.0) for scores in opinions]
        fitted = Regression(
            family, rest, x[~held], ridge=_RIDGE, start=np.vstack(start), opinions=given
        )
        if not known:
            edges = np.cumsum([block.shape[1] for block in blocks.values()])[:-1]
            known.update(zip(blocks, np.split(fitted.coefficients, edges), strict=True))
        scores = x[held] @ fitted.coefficients
        for share, opinion in zip(fitted.shares, opinions, strict=True):
            scores += share * opinion[held]
        losses = family.evaluate(np.asfortranarray(scores, x.dtype), np.asfortranarray(own.y))[0]
        return float(losses @ _weights(own))


def _rules_in(term: Term, rules: Sequence[RuleFeature]) -> set[str]:
    steps = set(in_order([term.feature]))
    return {own.rule.name for own in rules if not steps.isdisjoint(_forms(own))}


def _some(sample: Sample, rows: np.ndarray | slice) -> Sample:
    parts = {name: x[rows] for name, x in vars(sample).items() if isinstance(x, np.ndarray)}
    return replace(sample, **parts)  # type: ignore[arg-type]


def _weights(sample: Sample) -> np.ndarray:
    factors = [own for own in (sample.weights, sample.inflation) if own is not None]
    return np.prod([np.ones(len(sample.y)), *factors], axis=0)
