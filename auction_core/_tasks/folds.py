"""Cuts any task's labelled data into folds, so that no document lies on both sides."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from auction_core._api.errors import ConfigError, DataError
from auction_core._config.plan import Plan
from auction_core._tasks.catalog import cutter

Cut = tuple[np.ndarray, Callable[[np.ndarray], Any], str]
"""The fold of each item, a function from items' positions to data, and what a fold is made of."""


def splits(
    data: Any, plan: Plan[Any], count: int, forward: str | None = None
) -> Iterator[tuple[Any, Any]]:
    """For each fold, the rest of the data and the fold. With a column of times in `forward`, the
    rest is only what came before."""
    if not isinstance(count, int) or count < 2:
        raise ConfigError(f"there must be at least 2 folds, not {count}")
    if forward is not None:
        if (periods := cutter(plan.config.task, "periods")) is None:
            raise ConfigError(f"forward folds need a table, which {plan.config.task} does not read")
        order, take, _ = periods(data, plan, count + 1, forward)
        pairs = ((order < period, order == period) for period in range(1, count + 1))
        return ((take(np.flatnonzero(past)), take(np.flatnonzero(own))) for past, own in pairs)
    folds, take, units = cutter(plan.config.task)(data, plan, count)
    if (filled := len(np.unique(folds))) < count:
        raise DataError(f"{count} folds need as many {units}, and the data has {filled}")
    sides = ((folds != fold, folds == fold) for fold in range(count))
    return ((take(np.flatnonzero(rest)), take(np.flatnonzero(own))) for rest, own in sides)


def runs(items: int, count: int) -> np.ndarray:
    """Neighbours may come from one document, so each fold is one unbroken run."""
    return np.arange(items) * count // max(items, 1)
