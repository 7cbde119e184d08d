"""An expert that offers ratios, such as debt to income."""

from collections.abc import Iterator, Sequence

import numpy as np

from auction_core import Expert, Feature, Transform, Verdict, View


class Ratio(Transform):
    """a / b, as a rank from 0 to 1 among the training ratios. Where it is undefined, one half."""

    kind = "example.ratio.v1"
    rowwise = True
    quantiles: np.ndarray

    def apply(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        ranks = np.interp(_divide(a, b), self.quantiles, np.linspace(0, 1, len(self.quantiles)))
        return np.nan_to_num(ranks, nan=0.5)

    def describe(self, inputs: Sequence[Feature]) -> str:
        return f"rank({inputs[0].name} / {inputs[1].name})"


class Ratios(Expert):
    """When a term is accepted, offer the ratios of its columns to those of earlier terms."""

    kind = "example.ratios"

    def react(self, view: View, verdict: Verdict) -> Iterator[Feature]:
        if not verdict.accepted:
            return
        known: list[Feature] = view.state.setdefault("columns", [])
        for column in [column for term in verdict.features for column in _columns(view, term)]:
            if column not in known:
                earlier = known.copy()
                known.append(column)
                yield from (ratio for other in earlier for ratio in _ratio(view, column, other))


def _columns(view: View, feature: Feature) -> Iterator[Feature]:
    """The numeric columns of the data that a recipe starts from."""
    if feature.uses_fit:
        return
    if not feature.inputs and feature.width == 1 and view.values(feature).dtype.kind == "f":
        yield feature
    for part in feature.inputs:
        yield from _columns(view, part)


def _ratio(view: View, a: Feature, b: Feature) -> Iterator[Feature]:
    ratios = _divide(view.values(a), view.values(b))
    if len(defined := ratios[np.isfinite(ratios)]) > view.rows / 2:
        yield Ratio(quantiles=np.unique(np.quantile(defined, np.linspace(0, 1, 33)))).of(a, b)


def _divide(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        return a / b
