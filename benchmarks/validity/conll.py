"""Null candidates with the structure of documents, planted in the real `ner` run on CoNLL-2003."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, get_args
from unittest import mock

import numpy as np

from auction_core import Auction, Expert, Feature, Ridge, Transform, Verdict, View
from auction_core._api.feature import DOCUMENT
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.fit import Fit
from auction_core._fitting.forward import ForwardFolds
from auction_core._fitting.judge import RowJudge
from auction_core._fitting.selection import AuctionResult, Selector
from auction_core._ledger import Outcome
from auction_core._recipes.linear import HeldOut
from auction_core._stats.score_test import ScoreTest
from auction_core._tasks.tagging import training

from .product import METHODS
from .tables import print_table

Form = Literal[
    "One normal value for each document",
    "A random 2% of the documents",
    "A model column times a value for each document",
    "A model column plus a value for each document",
    "Learned: a ridge on four values for each document",
    "Learned: a ridge on four of the model's columns, each times such a value",
]
_FORMS: tuple[Form, ...] = get_args(Form)
_POOLED = {_FORMS[4]: _FORMS[0], _FORMS[5]: _FORMS[2]}
_SIDE_BIDS, _LEARNED_SIDE_BIDS, _SIDE_LEVEL = 20, 10, 0.05  # of each form, on each model
_RUN_HEADER = ["Accepted", "Nulls tested", "Sum of their bids", "Nulls accepted", "Ratio"]
_SIDE_HEADER = ["Null", "Tests", "An exact test would accept", "Robust", "Classical"]


class Null(Transform):
    """Noise that is drawn for each document, alone or mixed with a column of the model."""

    kind = "validity.null.v1"
    form: Form
    seed: int

    def apply(self, column: np.ndarray, documents: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng(self.seed)
        noise = rng.standard_normal(documents.max() + 1, np.float32)[documents]
        match _FORMS.index(self.form):
            case 0:
                return noise
            case 1:
                return (noise > 2.054).astype(np.float32)
            case 2:
                return column * noise
        return column + np.float32(column.std() * 10 ** rng.uniform(-1.5, 0)) * noise


class Planter(Expert):
    """Offer a null of each form for each term that another expert has had accepted."""

    kind = "validity.planter"

    def react(self, view: View, verdict: Verdict) -> list[Feature]:
        if not verdict.accepted or verdict.expert == "planted":
            return []
        forms = (form for form in _FORMS if _usable(view.accepted, form))
        return [_null(form, view.accepted, view.documents, view.rng) for form in forms]


class _Held(Exception):
    """Carries a finished auction out of the tagger, whose final fit is not needed here."""


class _AuctionOnly(Selector[Any]):
    def select(self, data: Dataset, *, blend: bool = False) -> AuctionResult:
        raise _Held(super().select(data, blend=blend))


class _SideBids:
    """The wealth of an auction buys under one false discovery, too few to show a test's size. So
    each model that it passes through also tests nulls that pay nothing and never join."""

    def __init__(self, scale: float) -> None:
        self._scale, self._rng = scale, np.random.default_rng(0)
        self.counts = {form: np.zeros(1 + len(METHODS), int) for form in _FORMS}
        """The tests, and how many each method accepts."""

    def place(self, fit: Fit, folds_for: Callable[[Feature], ForwardFolds]) -> None:
        documents = fit.evaluator.table.feature(DOCUMENT)
        tests = [ScoreTest(fit.regression, method) for method in METHODS]
        for form in (form for form in _FORMS if _usable(fit.accepted, form)):
            count = _LEARNED_SIDE_BIDS if form in _POOLED else _SIDE_BIDS
            for _ in range(max(1, round(count * self._scale))):
                null = _null(form, fit.accepted, documents, self._rng)
                if form in _POOLED:
                    *_, (_, predictions, known) = folds_for(null).forward()
                    found = [test.learned_p_value(predictions, known) for test in tests]
                else:
                    scaled = fit.scaled(null)
                    new = fit.regression.basis.remove(scaled.values).values
                    found = [test.p_value(new, scaled.raw.T) for test in tests]
                self.counts[form] += [1, *(p_value <= _SIDE_LEVEL for p_value in found)]

    def rows(self) -> Iterator[list[str]]:
        total = np.sum(list(self.counts.values()), axis=0)
        for name, (tests, *accepted) in [*self.counts.items(), ("All", total)]:
            yield [name, f"{tests:,}", f"{tests * _SIDE_LEVEL:.1f}", *map(str, accepted)]


def report(train: Path, dictionary: Path | None, scale: float) -> None:
    side, renew = _SideBids(scale), RowJudge._start_afresh

    def with_side_bids(judge: RowJudge) -> None:
        renew(judge)
        side.place(judge._fit, judge._folds_for)

    with mock.patch.object(RowJudge, "_start_afresh", with_side_bids):
        print_table("The auction", _RUN_HEADER, [_run_row(_auction(train, dictionary))])
    print_table(f"Side bids at the level {_SIDE_LEVEL}", _SIDE_HEADER, side.rows())


def _auction(train: Path, dictionary: Path | None) -> AuctionResult:
    """The preset with one more expert, which lives on the royalties and bids only on nulls."""
    planted = {"use": Planter.kind, "income": "payouts", "bidder": {"use": "finite"}}
    settings = {"experts.planted": planted}
    plan = Auction("ner", dictionary=dictionary, settings=settings, plugins=[Planter, Null])._plan
    try:
        training.train(train, _AuctionOnly(plan))
    except _Held as held:
        return held.args[0]
    raise AssertionError("the tagger held no auction")


def _run_row(selection: AuctionResult) -> list[str]:
    rounds = selection.ledger.arrays()
    null = rounds["expert"] == selection.ledger.experts.index("planted")
    accepted, tested = rounds["outcome"] == Outcome.ACCEPTED, rounds["outcome"] != Outcome.SPANNED
    false = np.sum(null & accepted)
    return [
        f"{accepted.sum():,}",
        f"{np.sum(null & tested):,}",
        f"{rounds['bid'][null].sum():.1f}",
        f"{false:,}",
        f"{false / (accepted.sum() + 1):.3f}",
    ]


def _null(form: Form, terms: Any, documents: Feature, rng: np.random.Generator) -> Feature:
    if form in _POOLED:
        return Ridge().of(*(_null(_POOLED[form], terms, documents, rng) for _ in range(4)))
    null = Null(form=form, seed=int(rng.integers(2**62)))
    return null.of(_any_column(terms, form, rng), documents)


def _usable(terms: Any, form: Form) -> list[Feature]:
    """A learned term has one weight for all its columns, so the model spans none of them, and a
    near copy of one is no null."""
    return [t for t in terms if form != _FORMS[3] or not isinstance(t.transform, HeldOut)]


def _any_column(terms: Any, form: Form, rng: np.random.Generator) -> Feature:
    terms = _usable(terms, form)
    term = terms[rng.integers(len(terms))]
    return term[int(rng.integers(term.width))]
