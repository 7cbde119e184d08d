"""Null candidates with the structure of documents, planted in the real `ner` run on CoNLL-2003."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from auction_core import Auction, Expert, Feature, Transform, Verdict, View
from auction_core._api.feature import DOCUMENT
from auction_core._fitting.dataset import Dataset
from auction_core._fitting.fit import Fit
from auction_core._fitting.selection import AuctionResult, Selector
from auction_core._ledger import Outcome
from auction_core._recipes.linear import HeldOut
from auction_core._stats.score_test import Method
from auction_core._tasks.tagging import training

from .product import METHODS, count_rejections
from .tables import SIZE_HEADER, print_table, size_cells

Form = Literal[
    "One normal value for each document",
    "A random 2% of the documents",
    "A model column times a value for each document",
    "A model column plus a value for each document",
]
_FORMS: tuple[Form, ...] = get_args(Form)
_BLOCKS, _BLOCK = 20, 100  # of candidates of each form, for the size
_PLANTED_FOR_EACH_TERM = 4
_RUN_HEADER = ["Test", "Accepted", "Nulls tested", "Sum of their bids", "Nulls accepted", "Ratio"]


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
    """Offer a few nulls for each term that another expert has had accepted."""

    kind = "validity.planter"

    def react(self, view: View, verdict: Verdict) -> list[Feature]:
        if not verdict.accepted or verdict.expert == "planted":
            return []
        nulls = _nulls(view.accepted, view.documents, view.rng)
        return list(itertools.islice(nulls, _PLANTED_FOR_EACH_TERM))


class _Held(Exception):
    """Carries a finished auction out of the tagger, whose final fit is not needed here."""


class _AuctionOnly(Selector[Any]):
    def select(self, data: Dataset) -> AuctionResult:
        raise _Held(super().select(data))


def report(train: Path, dictionary: Path | None, scale: float) -> None:
    rows = []
    for method in METHODS:
        selection = _auction(train, dictionary, method)
        rows.append(_run_row(method, selection))
        if method == "robust":
            fit, blocks = selection.fit, max(2, round(_BLOCKS * scale))
            title = "Actual over nominal size, against {:,} columns on {:,} drawn rows"
            title = title.format(*fit.regression.basis.vectors.shape[::-1])
            print_table(title, SIZE_HEADER, (_size_row(fit, form, blocks) for form in _FORMS))
            del fit
        del selection
    print_table("One auction with each test", _RUN_HEADER, rows)


def _auction(train: Path, dictionary: Path | None, method: Method) -> AuctionResult:
    """The preset with one more expert, which lives on the royalties and bids only on nulls."""
    planted = {"use": Planter.kind, "income": "payouts", "bidder": {"use": "finite"}}
    settings = {"auction.test": method, "experts.planted": planted}
    plan = Auction("ner", dictionary=dictionary, settings=settings, plugins=[Planter, Null])._plan
    try:
        training.train(train, _AuctionOnly(plan))
    except _Held as held:
        return held.args[0]
    raise AssertionError("the tagger held no auction")


def _run_row(method: Method, selection: AuctionResult) -> list[str]:
    rounds = selection.ledger.arrays()
    null = rounds["expert"] == selection.ledger.experts.index("planted")
    accepted, tested = rounds["outcome"] == Outcome.ACCEPTED, rounds["outcome"] != Outcome.SPANNED
    false = np.sum(null & accepted)
    return [
        method.title(),
        f"{accepted.sum():,}",
        f"{np.sum(null & tested):,}",
        f"{rounds['bid'][null].sum():.1f}",
        f"{false:,}",
        f"{false / (accepted.sum() + 1):.3f}",
    ]


def _size_row(fit: Fit, form: Form, blocks: int) -> list[str]:
    """The labels are fixed, so the randomness is the candidates' alone."""
    documents = fit.evaluator.table.feature(DOCUMENT)
    ids = fit.evaluator.rows(documents, fit.rows)
    rng, counts = np.random.default_rng(_FORMS.index(form)), []
    for _ in range(blocks):
        parent = _any_column(fit.accepted, form, rng)
        column = fit.scaled(parent).raw[:, 0]
        seeds = rng.integers(2**62, size=_BLOCK).tolist()
        nulls = np.array([Null(form=form, seed=seed).apply(column, ids) for seed in seeds])
        counts.append([count_rejections(fit, nulls, method) for method in METHODS])
    return [form, *size_cells(np.array(counts))]


def _nulls(
    terms: tuple[Feature, ...], documents: Feature, rng: np.random.Generator
) -> Iterator[Feature]:
    for form in itertools.cycle(_FORMS):
        null = Null(form=form, seed=int(rng.integers(2**62)))
        if _usable(terms, form):
            yield null.of(_any_column(terms, form, rng), documents)


def _usable(terms: Any, form: Form) -> list[Feature]:
    """A learned term has one weight for all its columns, so the model spans none of them, and a
    near copy of one is no null."""
    return [t for t in terms if form != _FORMS[3] or not isinstance(t.transform, HeldOut)]


def _any_column(terms: Any, form: Form, rng: np.random.Generator) -> Feature:
    terms = _usable(terms, form)
    term = terms[rng.integers(len(terms))]
    return term[int(rng.integers(term.width))]
