"""Experts that offer learned candidates and candidates built from the fit, with known nulls."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from auction_core import Expert, Feature, Learner, Lesson, Ridge, Transform, View
from featurizers import Smooth

_GROUPS, _WIDTH, _LEVELS = 9, 8, 100


class Levels(Transform):
    """A factor that says nothing its input does not: the input's third and fourth decimals."""

    kind = "validity.levels.v1"

    def apply(self, x: np.ndarray) -> sparse.csr_array:
        codes = (np.abs(x) * 1e4).astype(int) % _LEVELS
        return sparse.csr_array((np.ones(len(x)), codes, np.arange(len(x) + 1)), (len(x), _LEVELS))

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return _LEVELS


class Whole(Learner):
    """A ridge that learns the whole working response, and so learns the model again too."""

    kind = "validity.whole"

    def fit(self, lesson: Lesson) -> Transform:
        target = lesson.scores + lesson.residuals
        return Ridge().fit(Lesson(**vars(lesson) | {"residuals": target}))


class Pooling(Expert):
    """Each signal through a learner; then null groups through learners; then ordinary nulls."""

    kind = "validity.pooling"

    def start(self, view: View) -> list[Feature]:
        nulls, signals = view.column("nulls"), view.column("signals")
        offers = [Ridge().of(column).named("signal") for column in signals]
        for at in range(_GROUPS):
            group = nulls[at * _WIDTH : (at + 1) * _WIDTH]
            forms = (
                Ridge().of(group),
                Ridge().of(Levels().of(group[0])),
                Whole().of(group, view.column("locked")),
            )
            offers.append(forms[at % 3].named("nulls, learned"))
        return [*offers, *nulls[-_GROUPS:]]


class Signals(Expert):
    kind = "validity.signals"

    def start(self, view: View) -> list[Feature]:
        return list(view.column("signals"))


class Bending(Expert):
    """Powers, products and smooths of a fit that already has the right form."""

    kind = "validity.bending"

    def start(self, view: View) -> list[Feature]:
        return [feature.named("nulls of the fit") for feature in self._offers(view)]

    def _offers(self, view: View) -> Iterator[Feature]:
        fit, mean = view.fitted, view.fitted_mean
        yield from (fit * fit, fit * fit * fit, mean * mean)
        for column in [*view.column("locked")[:4], *view.column("nulls")[:4]]:
            yield mean * column
        everything = Zero().of(view.sequences)
        for length in (2, 10):
            yield Smooth(length=length, side="left").of(mean, everything)


class Zero(Transform):
    """One id for all the rows."""

    kind = "validity.zero.v1"

    def apply(self, x: np.ndarray) -> np.ndarray:
        return np.zeros(len(x))


PLUGINS = (Levels, Whole, Pooling, Signals, Bending, Zero)
EXPERTS: dict[str, dict[str, Any]] = {
    "learned": {"all": {"use": Pooling.kind}},
    "fit": {"all": {"use": Signals.kind}, "late": {"use": Bending.kind, "from_pass": 2}},
}
