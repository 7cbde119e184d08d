"""Everything that a fitted model consists of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from auction_core._api.family import Family
from auction_core._api.feature import Feature, Transform, in_order
from auction_core._api.term import Term
from auction_core._api.tokenizer import Tokenizer
from auction_core._ledger import Ledger
from auction_core._model.baseline import Baseline
from auction_core._model.findings import Findings
from auction_core._model.history import History, Loading
from auction_core._model.next_word import NextWord
from auction_core._model.parts import Census, Chain, Estimates, Schema, Stability
from auction_core._model.preparation import Clip, on_raw_columns
from auction_core._model.profile import Profile
from auction_core._model.rules import RuleOutcomes
from auction_core._model.tariff import Tariff
from auction_core._plugins.discovery import DISTRIBUTION


@dataclass(frozen=True, kw_only=True)
class Record:
    """The scores are `intercept + sum(feature @ weights)` over the terms and the background."""

    config: dict[str, Any]
    plugins: dict[str, str]
    """The version of each package that took part."""
    providers: dict[str, str]
    """The package that each transform kind, and the family, came from."""
    family: Family
    labels: tuple[Any, ...]
    """The classes, or () for a number."""
    terms: Sequence[Term]
    weights: Sequence[np.ndarray]
    """For each term, shape (width, K)."""
    intercept: np.ndarray
    background: Sequence[tuple[Feature, np.ndarray]] = ()
    """Features that were fitted with a penalty and never tested."""
    ledger: Ledger
    stopped: str
    dependence: str | None = None
    """One line on the dependence between rows that the fit found and allowed for."""
    clip: Clip | None = None
    ceiling: Feature | None = None
    """For each text, the most that a classifier trusts its answer."""
    schema: Schema | None = None
    estimates: Estimates | None = None
    census: Census | None = None
    stability: Stability | None = None
    findings: Findings | None = None
    tariff: Tariff | None = None
    """The tables that the terms and the intercept were made from, if they were."""
    loading: Loading | None = None
    baseline: Baseline | None = None
    history: History = field(default_factory=History)
    chain: Chain | None = None
    next_word: NextWord | None = None
    tokenizer: Tokenizer = field(default_factory=Tokenizer)
    rules: RuleOutcomes | None = None
    profile: Profile = field(default_factory=Profile)

    @property
    def features(self) -> list[Feature]:
        """The terms' Features, then the background's, and then any ceiling."""
        found = [*(term.feature for term in self.terms), *(item for item, _ in self.background)]
        return found if self.ceiling is None else [*found, self.ceiling]

    @property
    def weighted(self) -> list[tuple[Feature, np.ndarray]]:
        """The terms' and the background's Features, each with its weights."""
        terms = zip((term.feature for term in self.terms), self.weights, strict=True)
        return [*terms, *self.background]

    def on_raw_columns(self, steps: Mapping[str, Transform]) -> "Record":
        """The record of a fit to prepared columns, made to read the columns as they come."""
        if not steps:
            return self
        made = iter(on_raw_columns(self.features, steps))
        terms = tuple(replace(term, feature=next(made)) for term in self.terms)
        background = tuple((next(made), weights) for _, weights in self.background)
        providers = {step.kind: DISTRIBUTION for step in steps.values()} | self.providers
        moved = replace(self, terms=terms, background=background, ceiling=next(made, None))
        return replace(moved, providers=providers)

    def with_tariff(self, tariff: Tariff) -> "Record":
        """The record of a model that is these tables, and nothing else."""
        terms = tuple(tariff.terms())
        kinds = (step.transform.kind for step in in_order(term.feature for term in terms))
        return replace(
            self,
            tariff=tariff,
            terms=terms,
            weights=(np.ones((1, 1)),) * len(terms),
            intercept=tariff.scores([tariff.base]),
            providers=self.providers | dict.fromkeys(kinds, DISTRIBUTION),
        )

    def shifted(self, shift: float) -> "Record":
        """The record with its one score raised by the same amount for every row."""
        if self.tariff:
            tariff = self.tariff.shifted(shift)
            return replace(self, tariff=tariff, intercept=tariff.scores([tariff.base]))
        moved = replace(self, intercept=self.intercept + shift)
        clip = self.clip
        return moved.clipped((clip.low + shift, clip.high + shift) if clip else None)

    def clipped(self, bounds: Sequence[float] | None) -> "Record":
        """The record with its scores kept between two bounds, if there are any."""
        if bounds is None:
            return self
        clip = Clip(low=bounds[0], high=bounds[1])
        return replace(self, clip=clip, providers=self.providers | {clip.kind: DISTRIBUTION})
