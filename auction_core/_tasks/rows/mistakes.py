"""The scores of each label, and the rows that a model gets wrong."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from auction_core._api.response import Response
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.grid import object_array
from auction_core._formats.tables.reading import Columns
from auction_core._tasks.rows.readers import Rows
from auction_core._tasks.scores import rates


def counts_of(truth: Response) -> np.ndarray:
    """What each row counts for, with the lightest at 1."""
    weights = np.ones(len(truth.values)) if truth.weights is None else truth.weights
    return weights / weights[weights > 0].min()


def by_label(
    labels: Sequence[Any],
    right: np.ndarray,
    called: np.ndarray,
    given: np.ndarray,
    *,
    support: np.ndarray,
) -> dict[Any, dict[str, float]]:
    """The `labels` of Scores, for those that are given or predicted."""
    tallies = (tally.tolist() for tally in (support, right, called, given))
    return {
        label: rates(*counts) | {"support": rows}
        for label, rows, *counts in zip(labels, *tallies, strict=True)
        if any(counts)
    }


def of_classes(
    chances: np.ndarray, truth: Response, written: np.ndarray
) -> tuple[dict[Any, dict[str, float]], np.ndarray, dict[str, Any]]:
    """Each label's scores, the positions of the mistakes, and what there is to say of each.

    `written` is the response as the data has it, with any label that training never saw.
    """
    codes, called, counts = truth.values.copy(), chances.argmax(axis=1), counts_of(truth)
    unseen, places = np.unique(list(map(as_text, written[codes < 0].tolist())), return_inverse=True)
    codes[codes < 0] = len(truth.labels) + places
    labels = object_array([*truth.labels, *unseen.tolist()])
    sides = (codes, counts * (codes == called)), (called, counts), (codes, counts), (codes, None)
    *tallies, support = (np.bincount(side, worth, len(labels)) for side, worth in sides)
    wrong = np.flatnonzero(codes != called)
    found = {
        "gold": labels[codes[wrong]],
        "predicted": labels[called[wrong]],
        "probability": chances[wrong, called[wrong]].round(4),
    }
    return by_label(labels.tolist(), *tallies, support=support), wrong, found


def of_numbers(predicted: np.ndarray, truth: Response) -> tuple[np.ndarray, dict[str, Any]]:
    """The position of every row, the furthest off first, and what there is to say of each."""
    errors = predicted - truth.values
    order = np.argsort(-np.abs(errors), kind="stable")
    return order, {
        "gold": truth.values[order],
        "predicted": predicted[order],
        "error": errors[order],
    }


def in_context(
    found: Mapping[str, Any], reader: Rows, columns: Columns, rows: np.ndarray
) -> dict[str, Any]:
    """The mistakes, each with the number of its row from 1, and then that row's own cells."""
    table = {"row": rows + 1, **found}
    for name, cells in reader.shown(columns, rows).items():
        while name in table:
            name += "_"
        table[name] = cells
    return table
