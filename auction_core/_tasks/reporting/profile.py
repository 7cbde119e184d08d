"""The summaries that a model keeps of its training data, so that a report needs no data."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from dataclasses import replace

import numpy as np

from auction_core._api.errors import AuctionError, AuctionWarning
from auction_core._api.feature import Column, Feature, Shift, columns_used
from auction_core._arrays import as_block, dense, take
from auction_core._model.profile import CalibrationCurve, Effect, Shape
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.linear import Combine
from auction_core._recipes.shapes import Grid
from auction_core._recipes.table import Table
from auction_core._tasks.reporting.learned import tree_columns, with_grid
from auction_core._tasks.reporting.shapes import Paired, PlotAxis, axes_of, shape_of

SAMPLE_ROWS = 10_000
_SHAPES, _MOST_SHAPES = 12, 120  # A curve or a surface says nothing without its picture.
_OTHER = "(other)"


def with_profile(
    record: Record,
    evaluator: Evaluator,
    rows: np.ndarray | None,
    calibration: Callable[[], CalibrationCurve],
    words: Container[str] | None = None,
) -> Record:
    """The record with a profile on the given rows, or on all. A faulty term never costs the fit.

    Its plots name only `words`, if they are given.
    """
    try:
        effects, shapes = _of_terms(record, evaluator, rows, words)
        found = {"effects": effects, "shapes": shapes, "calibration": calibration()}
        found["tree_columns"] = tree_columns(record)
    except AuctionError as error:
        message = f"the model fails on a sample of its own training data: {error}"
        warnings.warn(message, AuctionWarning, stacklevel=2)
        return record
    return replace(record, profile=record.profile.model_copy(update=found))


def _of_terms(
    record: Record, evaluator: Evaluator, rows: np.ndarray | None, words: Container[str] | None
) -> tuple[tuple[Effect, ...], tuple[Shape, ...]]:
    labels = tuple(map(str, record.labels)) if len(record.intercept) > 1 else ()
    effects, sums = [], dict[frozenset[Feature], np.ndarray]()
    pieces = defaultdict[frozenset[Feature], list[tuple[Feature, np.ndarray]]](list)
    for term, weights in zip(record.terms, record.weights, strict=True):
        added = _added(as_block(evaluator.rows(term.feature, rows)), weights)
        sizes = np.sqrt(np.einsum("ij,ij->j", added, added) / len(added))
        effects.append(Effect(size=sizes.max(), label=labels[sizes.argmax()] if labels else ""))
        for piece, own in _pieces(term.feature, weights):
            axes = axes_of(piece)
            opaque = term.learner and axes == {term.feature}  # Against itself it is a line.
            if len(axes) in (1, 2) and all(axis.width == 1 for axis in axes) and not opaque:
                whole = piece is term.feature
                part = added if whole else _added(as_block(evaluator.rows(piece, rows)), own)
                sums[axes] = sums.get(axes, 0) + part
                pieces[axes].append((piece, own))
    shapes: list[Shape] = []
    grids = {axes_of(item) for item in record.features if isinstance(item.transform, Grid)}
    for axes in sorted(sums, key=lambda axes: -sums[axes].std(axis=0).max()):
        if len(shapes) >= (_MOST_SHAPES if axes in grids else _SHAPES):
            continue
        values = [_axis(axis, evaluator, rows, words) for axis in axes]
        paired = _paired(axes, pieces[axes], sums[axes], evaluator, rows)
        shape = shape_of(values, sums[axes], labels, len(pieces[axes]), paired)
        shape = with_grid(shape, values, sums[axes], labels, paired) if axes in grids else shape
        shapes += [shape] if shape.curves or shape.bars else []
    return tuple(effects), tuple(shapes)


def _paired(
    axes: frozenset[Feature],
    pieces: Sequence[tuple[Feature, np.ndarray]],
    added: np.ndarray,
    evaluator: Evaluator,
    rows: np.ndarray | None,
) -> Paired | None:
    """If the axes are two columns: their terms at any pair of the values that the rows have."""
    if len(axes) != 2 or not all(isinstance(axis.transform, Column) for axis in axes):
        return None
    columns = {name: take(evaluator.table[name], rows) for name in columns_used(axes)}

    def paired(first: PlotAxis, own: np.ndarray, other: np.ndarray) -> np.ndarray:
        # A row of the data goes first, to give the level that `added` is centred at.
        table = {n: x[np.r_[0, own if n == first.name else other]] for n, x in columns.items()}
        made = Evaluator(Table(table))
        found = sum(_added(as_block(made.rows(piece, None)), w) for piece, w in pieces)
        return np.asarray(found)[1:] - np.asarray(found)[0] + added[0]

    return paired


def _pieces(feature: Feature, weights: np.ndarray) -> list[tuple[Feature, np.ndarray]]:
    """A term that is a plain sum over a group is drawn input by input, where these read columns."""
    if not isinstance(feature.transform, Combine):
        return [(feature, weights)]
    pairs = zip(feature.inputs, feature.transform.weights, strict=True)
    return [
        (item, weights if own is None else own @ weights)
        for item, own in pairs
        if all(map(_is_a_column, axes_of(item)))
    ]


def _is_a_column(axis: Feature) -> bool:
    inner = axis.inputs[0] if isinstance(axis.transform, Shift) else axis
    return isinstance(inner.transform, Column)


def _added(block: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Centred over the rows, and over the classes, since a softmax ignores their mean."""
    if np.count_nonzero(weights.any(axis=0)) > 1:
        weights = weights - weights.mean(axis=1, keepdims=True)
    added = block @ weights
    return added - added.mean(axis=0)


def _axis(
    axis: Feature, evaluator: Evaluator, rows: np.ndarray | None, words: Container[str] | None
) -> PlotAxis:
    """A whole text is never named."""
    values = dense(evaluator.rows(axis, rows))
    if values.dtype == object and (words is not None or evaluator.table.originals is not None):
        named = (
            not value or (isinstance(value, str) and (words is None or value in words))
            for value in values.tolist()
        )
        values = np.where(np.fromiter(named, bool), values, _OTHER)
    return PlotAxis.of(axis.name, values)
