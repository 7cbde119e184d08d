"""An expert that offers ratios, such as debt to income."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from auction_core import Expert, Feature, Transform, Verdict, View


class Ratio(Transform):
    """a / b, or NaN where that is undefined."""

    kind = "example.ratio.v1"
    rowwise = True

    def apply(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.where(b == 0, np.nan, a / b)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"{inputs[0].name} / {inputs[1].name}"


class Rank(Transform):
    """From 0 to 1 along `quantiles`, and one half for NaN. It tames the long tails of a ratio."""

    kind = "example.rank.v1"
    rowwise = True
    quantiles: np.ndarray

    def apply(self, x: np.ndarray) -> np.ndarray:
        ranks = np.interp(x, self.quantiles, np.linspace(0, 1, len(self.quantiles)))
        return np.nan_to_num(ranks, nan=0.5)


class Ratios(Expert):
    """When the model takes up a numeric column, offer its ratios to other columns."""

    kind = "example.ratios"
    partners: Literal["accepted", "all"] = "accepted"
    """Divide by the columns that the model already uses, or by every numeric column."""

    def react(self, view: View, verdict: Verdict) -> Iterator[Feature]:
        if not verdict.accepted:
            return
        known: list[Feature] = view.state.setdefault("columns", [])
        pairs = []
        for column in (column for term in verdict.features for column in _columns(view, term)):
            if column not in known:
                pairs += [
                    (column, other) for other in self._partners(view, known) if other != column
                ]
                known.append(column)
        for pair in pairs:
            values = view.values(ratio := Ratio().of(*pair))
            if len(defined := values[np.isfinite(values)]) > view.rows / 2:
                quantiles = np.unique(np.quantile(defined, np.linspace(0, 1, 33)))
                yield Rank(quantiles=quantiles).of(ratio)

    def _partners(self, view: View, known: list[Feature]) -> list[Feature]:
        if self.partners == "accepted":
            return known
        return [column for name in view.columns for column in _columns(view, view.column(name))]


def _columns(view: View, feature: Feature) -> Iterator[Feature]:
    """The numeric columns of the data that a recipe starts from."""
    if feature.uses_fit:
        return
    if not feature.inputs and feature.width == 1 and view.values(feature).dtype.kind == "f":
        yield feature
    for part in feature.inputs:
        yield from _columns(view, part)
