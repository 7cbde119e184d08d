"""A model compiled for answers."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from auction_core._api.errors import DataError
from auction_core._api.feature import SEQUENCE, Column, columns_used, stack
from auction_core._arrays import as_block, dense
from auction_core._model.record import Record
from auction_core._recipes.ceiling import under_ceiling
from auction_core._recipes.evaluator import Evaluator, Step, schedule
from auction_core._recipes.linear import fold
from auction_core._recipes.table import Table

_MANY_ROWS = 1_000
"""On fewer, setting a bound on the threads would be much of a prediction's time."""


class Predictor:
    """Scores Tables. The weights are folded into the recipes once, and nothing changes after."""

    def __init__(self, record: Record) -> None:
        self._record = record
        self.recipe = fold(record.weighted, record.intercept, Column(name=SEQUENCE).of())
        self._steps = schedule(self.recipe)
        # As one recipe, the two share the steps that read the text.
        ceiling = record.ceiling
        self._with_ceiling = None if ceiling is None else schedule(stack([self.recipe, ceiling]))
        self.columns = columns_used([self.recipe])

    def scores(self, table: Table) -> np.ndarray:
        """The linear predictor, shape (n, K), within the model's bounds and under its ceiling."""
        if self._with_ceiling is None or not table.rows:
            return self.bounded(self.sums(table))
        both = _computed(self._with_ceiling, table)
        return under_ceiling(self.bounded(both[:, :-1]), both[:, -1])

    def sums(self, table: Table) -> np.ndarray:
        """The intercept and what all the terms add, shape (n, K)."""
        if not table.rows:
            return np.empty((0, len(self._record.intercept)), self._record.intercept.dtype)
        return _computed(self._steps, table)

    def bounded(self, sums: np.ndarray) -> np.ndarray:
        return sums if self._record.clip is None else self._record.clip.apply(sums)

    def term_values(self, table: Table) -> np.ndarray:
        """The terms' columns side by side, but for the dense terms, which saw the response."""
        evaluator = Evaluator(table)
        terms = (term for term in self._record.terms if not term.is_dense)
        blocks = [dense(evaluator.rows(term.feature)) for term in terms]
        return np.column_stack([np.empty((table.rows, 0)), *blocks])


def _computed(steps: Sequence[Step], table: Table) -> np.ndarray:
    with _bounded_threads() if table.rows >= _MANY_ROWS else nullcontext():
        return finite(as_block(Evaluator(table).run(steps)))


def _bounded_threads() -> AbstractContextManager[None]:
    from auction_core._runtime.threads import library_threads  # It would slow a server's start.

    return library_threads()


def finite(sums: np.ndarray) -> np.ndarray:
    if np.count_nonzero(np.isfinite(sums)) < sums.size:  # Quicker than `all` on a few rows.
        bad = np.flatnonzero(~np.isfinite(sums).all(axis=1))
        where = f"{bad.size:,} rows, the first at row index {bad[0]}"
        raise DataError(f"a term of the model is not finite in {where}")
    return sums
