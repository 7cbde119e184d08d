"""Scores a table's model on data of any size. What needs a second look is kept on disk."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from auction_core._api.family import Family
from auction_core._api.metrics import log_losses
from auction_core._api.response import Response
from auction_core._distributed.context import ComputeContext
from auction_core._distributed.partition import INDEX
from auction_core._distributed.tasks import Call
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.cells import as_text
from auction_core._formats.tables.reading import convert_as_learnt
from auction_core._runtime.notices import Notice, held_back, warn_once
from auction_core._tasks.rows import labels, mistakes, roles
from auction_core._tasks.rows.model import RowModel
from auction_core._tasks.rows.response import warn_of_new_labels
from auction_core._tasks.scores import Scores
from auction_core._tasks.table.parts.coverage import check_family
from auction_core._tasks.table.parts.kept import Kept
from auction_core._tasks.table.parts.predicting import applied, pieces_for

_RANGE_ROWS, _STEP = 2_000_000, 1_000
Scored = tuple[np.ndarray, Response]
"""A piece's scores, and its response with any labels as the data has them."""


def evaluate(model: RowModel, data: Any, options: GridOptions, context: ComputeContext) -> Scores:
    check_family(family := model._record.family, context)
    scored = _scored(model, data, options, context)
    if model.labels:
        return _of_classes(family, model.labels, scored, context.folder())
    parts, first = list[Call](), 0
    for scores, truth in scored:
        arrays = {key: own for key, own in vars(truth).items() if isinstance(own, np.ndarray)}
        rows = np.arange(first, first := first + len(scores))
        parts.append((dict, context.tasks.put({INDEX: rows, "scores": scores[:, 0], **arrays})))
    pool = context.pool(parts)
    columns: Any = {key: pool.column(key) for key in arrays}
    return Scores(family.metrics(pool.column("scores")[:, None], replace(truth, **columns)))


def _scored(
    model: RowModel, data: Any, options: GridOptions, context: ComputeContext
) -> Iterator[Scored]:
    pieces, schema = pieces_for(model, data, options, context), model._schema
    kept, said, seen = Kept(schema.target, None, pieces.name), list[str | Notice](), 0
    for grid, scores in applied(model, "_scores", pieces, options, context):
        with held_back() as notices:
            columns = convert_as_learnt(grid, options, model._rows._learnt)
            values = model._rows.truth(columns)
            kept.weight = schema.weight if schema.weight in columns else None
            rows = kept.rows(columns, labels.turned_down(columns, schema.target), weightless=True)
        said += notices
        seen += len(grid.lines)
        if len(rows):
            with held_back():  # The scores have read these columns too.
                fields = roles.fields_of(columns, schema.roles, rows)
            weights = columns[kept.weight][rows] if kept.weight else None
            truth = Response(values=values[rows], name=schema.target, weights=weights, **fields)
            roles.check_values(columns, rows, model._record.family, truth)
            yield scores[rows], truth
    warn_once(said, seen)
    kept.conclude()


def _of_classes(
    family: Family, known: tuple[Any, ...], scored: Iterable[Scored], folder: Path
) -> Scores:
    index = {as_text(label): at for at, label in enumerate(known)}
    right, called, given, support = (Counter[int]() for _ in range(4))
    loss, lightest, files = 0.0, np.inf, list[Path]()
    for scores, truth in scored:
        written = truth.values.tolist()
        places = {v: index.setdefault(as_text(v), len(index)) for v in dict.fromkeys(written)}
        codes, chances = np.array([places[v] for v in written]), family.predict(scores)
        weights = np.ones(len(codes)) if truth.weights is None else truth.weights
        best = chances.argmax(axis=1)
        for tally, side, worth in (
            (right, codes, weights * (codes == best)),
            (called, best, weights),
            (given, codes, weights),
            (support, codes, None),
        ):
            tally.update(dict(enumerate(np.bincount(side, worth).tolist())))
        loss += weights @ log_losses(np.where(codes < len(known), codes, -1), chances)
        lightest = weights[weights > 0].min(initial=lightest)
        if len(known) == 2:
            files.append(folder / f"{len(files)}.npy")
            np.save(files[-1], _ranked(chances[:, 1], codes == 1, weights))
    overall = {"accuracy": right.total() / given.total(), "log_loss": float(loss / given.total())}
    if len(known) == 2 and 0 < given[1] < given.total():
        overall["auc"] = _pairs_in_order(files) / (given[1] * (given.total() - given[1]))
    unseen = sorted(list(index)[len(known) :])
    warn_of_new_labels(sum(support[index[name]] for name in unseen), unseen)
    order = [*range(len(known)), *(index[name] for name in unseen)]
    tallies = (np.array([own[at] for at in order]) / lightest for own in (right, called, given))
    rows = np.array([support[at] for at in order])
    return Scores(overall, labels=mistakes.by_label([*known, *unseen], *tallies, support=rows))


def _ranked(chances: np.ndarray, events: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Three rows: the distinct chances, and the weights of their events and of their others."""
    distinct, places = np.unique(chances, return_inverse=True)
    yes, no = (np.bincount(places, weights * side) for side in (events, ~events))
    return np.stack([distinct, yes, no])


def _pairs_in_order(files: list[Path]) -> float:
    """The weight of the pairs whose event has the higher chance, with a tie as a half.

    The sorted parts are merged one range of chances at a time.
    """

    def parts() -> Iterator[np.ndarray]:
        return (np.load(file, mmap_mode="r") for file in files)

    marks = np.sort(np.concatenate([part[0, ::_STEP].copy() for part in parts()]))
    total = below = 0.0
    for ends in pairwise([-np.inf, *np.unique(marks[:: _RANGE_ROWS // _STEP]), np.inf]):
        found = []
        for part in parts():
            low, high = np.searchsorted(part[0], ends)
            found.append(np.array(part[:, low:high]))
        chances, *sides = np.hstack(found)
        places = np.unique(chances, return_inverse=True)[1]
        yes, no = (np.bincount(places, side) for side in sides)
        total += float(yes @ (below + np.cumsum(no) - no / 2))
        below += no.sum()
    return total
