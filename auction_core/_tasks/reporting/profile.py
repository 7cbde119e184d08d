"""The summaries that a model keeps of its training data, so that a report needs no data."""

import warnings
from collections import Counter
from collections.abc import Callable, Container
from dataclasses import replace

import numpy as np

from auction_core._api.errors import AuctionError, AuctionWarning
from auction_core._api.feature import Column, Feature, Shift
from auction_core._arrays import as_block, dense
from auction_core._model.profile import CalibrationCurve, Effect, Shape
from auction_core._model.record import Record
from auction_core._recipes.evaluator import Evaluator
from auction_core._recipes.linear import Combine
from auction_core._recipes.shapes import Grid
from auction_core._tasks.reporting.learned import tree_columns, with_grid
from auction_core._tasks.reporting.shapes import PlotAxis, axes_of, shape_of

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
    effects, sums, counts = [], dict[frozenset[Feature], np.ndarray](), Counter[frozenset]()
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
                counts[axes] += 1
    shapes: list[Shape] = []
    grids = {axes_of(item) for item in record.features if isinstance(item.transform, Grid)}
    for axes in sorted(sums, key=lambda axes: -sums[axes].std(axis=0).max()):
        if len(shapes) >= (_MOST_SHAPES if axes in grids else _SHAPES):
            continue
        values = [_axis(axis, evaluator, rows, words) for axis in axes]
        shape = shape_of(values, sums[axes], labels, counts[axes])
        shape = with_grid(shape, values, sums[axes], labels) if axes in grids else shape
        shapes += [shape] if shape.curves or shape.bars else []
    return tuple(effects), tuple(shapes)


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
