"""What terms add to the score, as a function of the one or two inputs that they read."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from auction_core._api.feature import Feature, Shift, _Private
from auction_core._arrays import Coded, factorize
from auction_core._formats.tables.dates import YEAR_SECONDS
from auction_core._model.profile import Curve, Shape

_RUNS, _CURVES, _BARS = 25, 3, 10
FEWEST_ROWS = 3  # in a level, which also keeps ids and free text out of the model's file


class PlotAxis(NamedTuple):
    name: str
    values: np.ndarray
    """Floats with NaN, or text."""

    @classmethod
    def of(cls, name: str, values: np.ndarray) -> "PlotAxis":
        """Dates become years, and anything but numbers becomes text."""
        if values.dtype.kind == "M":
            seconds = (values - np.datetime64(0, "s")) / np.timedelta64(1, "s")
            return cls(name, 1970 + seconds / YEAR_SECONDS)
        if values.dtype != object:
            return cls(name, values.astype(float))
        levels = [str(value) if value else "(none)" for value in values.tolist()]
        return cls(name, np.array(levels, object))

    @property
    def is_text(self) -> bool:
        return self.values.dtype == object


Paired = Callable[[PlotAxis, np.ndarray, np.ndarray], np.ndarray]
"""What the terms of two inputs add (m, K), where the given one is as in the first rows (m,) and
the other as in the second."""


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
    axes: Sequence[PlotAxis],
    added: np.ndarray,
    labels: Sequence[str],
    terms: int,
    paired: Paired | None,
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
        prefix = f"{names[classes[0]]}: " * bool(labels)
        lines = _lines(first, others[0], added, classes[0], paired)
        curves = [_curve(prefix + name, x, heights) for name, x, heights in lines]
    else:
        rows = _distinct(first.values, np.arange(len(added)))
        curves = [
            _curve(names[at], first.values[rows], added[rows, at]) for at in classes[:_CURVES]
        ]
    return Shape(title=title, terms=terms, curves=tuple(c for c in curves if c.points))


def _tallied(text: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `np.unique` with the inverse and the counts, but sorting only the distinct values."""
    coded = factorize(text)
    assert isinstance(coded, Coded)
    levels, places = np.unique(coded.levels, return_inverse=True)
    return levels, places[coded.codes], np.bincount(places[coded.codes])


def _variety(axis: PlotAxis) -> int:
    return len(set(axis.values) if axis.is_text else np.unique(axis.values))


def _curve(label: str, x: np.ndarray, heights: np.ndarray) -> Curve:
    """For rows with distinct values of x, rising, and then perhaps a missing one. Of many, each run
    keeps its ends, its lowest and its highest, so that no spike or step is lost."""
    known = np.isfinite(x)
    missing = None if known.all() else float(heights[~known][0])
    x, heights = x[known], heights[known]
    kept = np.arange(len(x))
    if len(x) > 3 * _RUNS:
        runs = np.array_split(kept, _RUNS)
        ends = np.array(
            [run[[0, -1, heights[run].argmin(), heights[run].argmax()]] for run in runs]
        )
        # A spike's neighbours keep it narrow.
        inner = np.setdiff1d(ends[:, 2:], ends[:, :2])
        kept = np.unique(np.r_[ends.ravel(), inner - 1, inner + 1, 1, len(x) - 2])
    points = tuple(zip(x[kept].tolist(), heights[kept].tolist(), strict=True))
    return Curve(label=label, points=points, missing=missing)


def _distinct(x: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """One of the rows for each value of x, in its order."""
    return np.asarray(rows[np.unique(x[rows], return_index=True)[1]])


def _lines(
    first: PlotAxis, second: PlotAxis, added: np.ndarray, top: int, paired: Paired | None
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """The curve of the `top` score at the levels of the second input that matter most, or at a
    low, a middle and a high value of it, each with its name."""
    x, values, heights = first.values, second.values, added[:, top]
    if second.is_text:
        levels, codes, counts = _tallied(values)
        order = np.argsort(-np.bincount(codes, np.square(heights)), kind="stable")
        for at in order[counts[order] >= FEWEST_ROWS][:_CURVES]:
            rows = _distinct(x, np.flatnonzero(codes == at))
            yield levels[at], x[rows], heights[rows]
    elif paired and len(known := np.flatnonzero(np.isfinite(values))):
        rows, known = _distinct(x, np.arange(len(x))), known[np.argsort(values[known])]
        fixed = known[(np.array([1, 3, 5]) * len(known)) // 6]
        # An effect at one value alone, which these three would miss, takes the middle one's place.
        curves = {row: paired(first, rows, np.full(len(rows), row))[:, top] for row in fixed}
        if np.abs(heights).max() > 4 * max(np.abs(own).max() for own in curves.values()):
            fixed[1] = row = known[np.abs(heights[known]).argmax()]
            curves[row] = paired(first, rows, np.full(len(rows), row))[:, top]
        for row in _distinct(values, fixed):
            yield f"{second.name} = {values[row]:.4g}", x[rows], curves[row]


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
