"""Summaries of learned terms for the report: surfaces, pooled factors and trees."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from auction_core._api.feature import in_order
from auction_core._model.profile import Shape, Surface
from auction_core._model.record import Record
from auction_core._recipes.trees import Trees
from auction_core._tasks.reporting.shapes import FEWEST_ROWS, Paired, PlotAxis

_MOST_CELLS, _MOST_LEVELS = 32, 12  # along one side


def with_grid(
    shape: Shape,
    axes: Sequence[PlotAxis],
    added: np.ndarray,
    labels: Sequence[str],
    paired: Paired | None,
) -> Shape:
    """The shape with a fuller picture, as a learned term needs. `added` has shape (n, K)."""
    top = int(added.std(axis=0).argmax())
    if len(axes) == 2:
        if paired is None:
            return shape
        across, down = sorted(axes, key=lambda axis: (axis.is_text, axis.name))
        surface = _surface(across, down, paired, len(added), top, labels[top] if labels else "")
        return shape.model_copy(update={"surface": surface})
    if not axes[0].is_text or labels:
        return shape
    effects = np.sort(added[np.unique(axes[0].values, return_index=True)[1], 0])
    many = len(effects) > 2 * len(shape.bars)
    return shape.model_copy(update={"levels": tuple(effects.tolist())}) if many else shape


def tree_columns(record: Record) -> tuple[tuple[str, float], ...]:
    """Of boosted trees. Each term's gains count by the term's weight in the model."""
    shares = Counter[str]()
    for term, weights in zip(record.terms, record.weights, strict=True):
        for step in () if term.is_dense else in_order([term.feature]):
            if isinstance(trees := step.transform, Trees) and trees.gains.any():
                for item, gain in zip(step.inputs, trees.gains.tolist(), strict=True):
                    shares[item.name] += gain * np.abs(weights).max()
    return tuple((name, float(gain / shares.total())) for name, gain in (+shares).most_common())


def _surface(
    across: PlotAxis, down: PlotAxis, paired: Paired, count: int, top: int, label: str
) -> Surface:
    """The `top` score at the values that name the cells, wherever any of the `count` rows fall."""
    count = int(np.clip(np.sqrt(count / 8), 4, _MOST_CELLS))
    (x, first, columns), (y, second, rows) = _cells(across, count), _cells(down, count)
    shown, size = (x >= 0) & (y >= 0), len(rows) * len(columns)
    filled = np.bincount((y * len(columns) + x)[shown], None, size) > 0
    heights = paired(across, np.tile(first, len(rows)), second.repeat(len(columns)))[:, top]
    cells = np.where(filled, heights, np.array(None))
    return Surface(
        across=across.name,
        down=down.name,
        columns=columns,
        rows=rows,
        heights=tuple(map(tuple, cells.reshape(len(rows), len(columns)).tolist())),
        label=label,
    )


def _cells(axis: PlotAxis, count: int) -> tuple[np.ndarray, np.ndarray, tuple[str, ...]]:
    """Each row's cell along an axis, or -1 if it has none; and for each cell, a row that has its
    value, and its label."""
    x = axis.values
    if axis.is_text:
        common = Counter(x.tolist()).most_common(_MOST_LEVELS)
        names = sorted(level for level, rows in common if rows >= FEWEST_ROWS)
        cells = np.array([names.index(v) if v in names else -1 for v in x.tolist()])
        return cells, (cells == np.arange(len(names))[:, None]).argmax(axis=1), tuple(names)
    known = np.isfinite(x)
    middles = seen = np.unique(x[known])
    if len(seen) > count:
        low, first, third, high = np.quantile(x[known], [0, 0.25, 0.75, 1])
        shares = (np.arange(count) + 0.5) / count
        even = third - first > (high - low) / 6  # Otherwise even cells would be mostly empty.
        middles = low + shares * (high - low) if even else np.unique(np.quantile(x[known], shares))
        middles = np.unique(seen[np.searchsorted(seen, middles).clip(max=len(seen) - 1)])
    cells = np.searchsorted((middles[1:] + middles[:-1]) / 2, x)
    labels = tuple(f"{float(f'{value:.4g}'):g}" for value in middles)
    return np.where(known, cells, -1), (x == middles[:, None]).argmax(axis=1), labels
