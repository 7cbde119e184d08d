"""What terms add to the score, as a function of the one or two inputs that they read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from auction_core._api.feature import Feature, Shift, _Private
from auction_core._arrays import Coded, factorize
from auction_core._model.profile import Curve, Shape

_POINTS, _STRATUM_POINTS, _CURVES, _BARS = 40, 8, 3, 10
FEWEST_ROWS = 3  # in a level, which also keeps ids and free text out of the model's file
_SECONDS_IN_YEAR = 365.2425 * 24 * 3600


class PlotAxis(NamedTuple):
    name: str
    values: np.ndarray
    """Floats with NaN, or text."""

    @classmethod
    def of(cls, name: str, values: np.ndarray) -> "PlotAxis":
        """Dates become years, and anything but numbers becomes text."""
        if values.dtype.kind == "M":
            seconds = (values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
            return cls(name, 1970 + seconds / _SECONDS_IN_YEAR)
        if values.dtype != object:
            return cls(name, values.astype(float))
        levels = [str(value) if value else "(none)" for value in values.tolist()]
        return cls(name, np.array(levels, object))

    @property
    def is_text(self) -> bool:
        return self.values.dtype == object


def axes_of(feature: Feature) -> frozenset[Feature]:
    """The nearest ancestors whose value in a row decides the Feature's: columns of the data,
    those of a neighbouring row, the fit, or else whatever looks along the rows."""
    transform = feature.transform
    if isinstance(transform, Shift):
        inner, ids = feature.inputs
        return frozenset(transform.of(axis, ids) for axis in axes_of(inner))
    if isinstance(transform, _Private) or not (transform.rowwise and feature.inputs):
        return frozenset([feature])
    return frozenset().union(*map(axes_of, feature.inputs))


def shape_of(
    axes: Sequence[PlotAxis], added: np.ndarray, labels: Sequence[str], terms: int
) -> Shape:
    """`added` is centred, of shape (n, K). `labels` names its columns if there are several."""
    first, *others = sorted(axes, key=lambda axis: (axis.is_text, -_variety(axis), axis.name))
    title = " × ".join(axis.name for axis in (first, *others))
    if first.is_text:
        levels = first.values + " & " + others[0].values if others else first.values
        return Shape(title=title, terms=terms, bars=_bars(levels, added, labels))
    classes = np.argsort(-added.std(axis=0), kind="stable").tolist()
    names = labels or [""]
    if others:
        heights, prefix = added[:, classes[0]], f"{names[classes[0]]}: " * bool(labels)
        lines = [
            (prefix + name, first.values[rows], heights[rows])
            for name, rows in _strata(others[0], heights)
        ]
    else:
        lines = [(names[at], first.values, added[:, at]) for at in classes[:_CURVES]]
    # The second input varies within a stratum, so its curve needs wider bins to be smooth.
    curves = [_curve(*line, _STRATUM_POINTS if others else _POINTS) for line in lines]
    return Shape(title=title, terms=terms, curves=tuple(c for c in curves if c.points))


def _tallied(text: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `np.unique` with the inverse and the counts, but sorting only the distinct values."""
    coded = factorize(text)
    assert isinstance(coded, Coded)
    levels, places = np.unique(coded.levels, return_inverse=True)
    return levels, places[coded.codes], np.bincount(places[coded.codes])


def _variety(axis: PlotAxis) -> int:
    return len(set(axis.values) if axis.is_text else np.unique(axis.values))


def _curve(label: str, x: np.ndarray, y: np.ndarray, bins: int) -> Curve:
    """Medians in bins that hold equal numbers of distinct values, so that neither a long tail
    of x nor a much-repeated value flattens the picture."""
    known = np.isfinite(x)
    missing = None if known.all() else float(np.median(y[~known]))
    order = np.argsort(x[known])
    x, y = x[known][order], y[known][order]
    starts = np.flatnonzero(np.diff(x, prepend=-np.inf))
    if len(starts) > bins:
        starts = starts[np.arange(bins) * len(starts) // bins]
    ends = np.append(starts[1:], len(x))[: len(starts)]
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        y[start:end].sort()
    below, above = (starts + ends - 1) // 2, (starts + ends) // 2
    medians = (((own[below] + own[above]) / 2).tolist() for own in (x, y))
    points = tuple(zip(*medians, strict=True))
    return Curve(label=label, points=points, missing=missing)


def _strata(axis: PlotAxis, heights: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The rows of the levels that matter most, or of each third of a number, with their names."""
    values = axis.values
    if axis.is_text:
        levels, codes, counts = _tallied(values)
        order = np.argsort(-np.bincount(codes, np.square(heights)), kind="stable")
        for at in order[counts[order] >= FEWEST_ROWS][:_CURVES]:
            yield levels[at], codes == at
    elif (known := np.isfinite(values)).any():
        thirds = np.searchsorted(np.quantile(values[known], [1 / 3, 2 / 3]), values)
        for third in np.unique(thirds[known]):
            rows = known & (thirds == third)
            yield f"{axis.name} ≈ {np.median(values[rows]):.4g}", rows


def _bars(
    values: np.ndarray, added: np.ndarray, labels: Sequence[str]
) -> tuple[tuple[str, float], ...]:
    """The levels that add most; among many classes, a few for each class that they favour."""
    levels, codes, counts = _tallied(values)
    means = np.column_stack([np.bincount(codes, column) for column in added.T]) / counts[:, None]
    heights, classes = means.max(axis=1), means.argmax(axis=1)
    order = np.lexsort((-counts, -np.abs(heights).round(4)))
    order = order[counts[order] >= FEWEST_ROWS]
    each = max(_BARS // added.shape[1], 2)
    leaders = np.concatenate([order[classes[order] == at][:each] for at in range(added.shape[1])])
    chosen = order[np.isin(order, leaders)][:_BARS]
    return tuple(
        (f"{levels[at]} → {labels[classes[at]]}" if labels else levels[at], float(heights[at]))
        for at in chosen[np.argsort(-heights[chosen], kind="stable")]
    )
