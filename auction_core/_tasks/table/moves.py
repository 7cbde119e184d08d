"""What a refit changed, in words."""

from collections.abc import Iterator

import numpy as np

from auction_core._api.response import Response
from auction_core._arrays import as_block
from auction_core._fitting.final.refit import is_kept
from auction_core._formats.problems import counted
from auction_core._model.predictor import Predictor
from auction_core._model.record import Record
from auction_core._model.tariff import BASE, Tariff, multiplies
from auction_core._recipes.evaluator import Evaluator
from auction_core._tasks.rows.assessment import predicted

_SIZES = (0.01, 0.05, 0.1, 0.2)
_MOST_LISTED = 20


def moves(old: Record, new: Record, evaluator: Evaluator, rows: Response) -> Iterator[str]:
    yield from _of_predictions(old, new, evaluator, rows)
    if old.tariff and new.tariff:
        found, noun = list(_of_cells(old.tariff, new.tariff)), "cell"
    else:
        found, noun = list(_of_terms(old, new, evaluator)), "term"
    found.sort(key=lambda pair: -pair[0])
    yield from (line for _, line in found[:_MOST_LISTED])
    if len(found) > _MOST_LISTED:
        yield f"{counted(len(found) - _MOST_LISTED, f'other {noun}')} moved less"
    if new.tariff:
        cells = [new.tariff.base, *(cell for table in new.tariff.tables for cell in table.cells)]
        if edits := sum(cell.mark == "edited" for cell in cells):
            yield f"{counted(edits, 'edited value')} stayed"
    yield from (f"{term.feature.name} stayed as it was" for term in new.terms if is_kept(term))


def _of_predictions(
    old: Record, new: Record, evaluator: Evaluator, rows: Response
) -> Iterator[str]:
    before, after = (
        predicted(own.family, Predictor(own).scores(evaluator.table), rows) for own in (old, new)
    )
    if old.labels:
        sizes, names = np.abs(after - before).max(axis=1), [f"{x:g} in probability" for x in _SIZES]
    elif multiplies(old.family):
        sizes, names = np.abs(after / before - 1), [f"{x:.0%}" for x in _SIZES]
    else:
        spread = float(rows.values.std()) or 1.0
        sizes, names = np.abs(after - before) / spread, [f"{x * spread:.2g}" for x in _SIZES]
    if not old.labels:
        yield f"The mean prediction went from {before.mean():.5g} to {after.mean():.5g}"
    for size, name in zip(_SIZES, names, strict=True):
        count = int((sizes > size).sum())
        share = f"{count:,} of {len(sizes):,} predictions ({count / len(sizes):.1%})"
        yield f"{share} moved by over {name}"


def _of_cells(old: Tariff, new: Tariff) -> Iterator[tuple[float, str]]:
    """Each with how much it matters: its move, by the square root of its exposure."""
    if old.base.value != new.base.value:
        yield np.inf, f"{BASE}: {old.base.value:.6g} to {new.base.value:.6g}"
    for was, table in zip(old.tables, new.tables, strict=True):
        shifts = np.abs(new.scores(table.cells) - old.scores(was.cells))
        for before, cell, shift in zip(was.cells, table.cells, shifts, strict=True):
            if shift:
                line = f"{table.label(cell.spans)}: {before.value:.6g} to {cell.value:.6g}"
                yield shift * (cell.exposure or 0) ** 0.5, line


def _of_terms(old: Record, new: Record, evaluator: Evaluator) -> Iterator[tuple[float, str]]:
    """Each with the standard deviation of the change in what it adds."""
    if old.intercept.size == 1:
        yield np.inf, f"(intercept): {old.intercept.item():+.5g} to {new.intercept.item():+.5g}"
    for term, (was, before), (now, after) in zip(
        new.terms, old.weighted, new.weighted, strict=False
    ):
        if not is_kept(term):
            change = as_block(evaluator.rows(now)) @ after - as_block(evaluator.rows(was)) @ before
            size = float(change.std(axis=0).max())
            if was == now and after.size == 1:
                yield size, f"{now.name}: {before.item():+.5g} to {after.item():+.5g}"
            else:
                yield size, f"{now.name}: what it adds moved by {size:.3g} in a typical row"
