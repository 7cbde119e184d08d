"""Holds the auction again on random halves of the data, and counts the uses of each column."""

import logging
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionError, AuctionWarning
from auction_core._api.feature import columns_used
from auction_core._api.progress import progress
from auction_core._api.response import Response
from auction_core._config.plan import Plan
from auction_core._fitting.selection import Selector, without_findings
from auction_core._fitting.units import folds_of, unit_name
from auction_core._ledger import INTERRUPTED
from auction_core._model.parts import Stability
from auction_core._model.record import Record
from auction_core._tasks.rows.inputs import Training

Train = Callable[[Training, Selector[Any]], Record]


def with_stability(train: Train, training: Training, selector: Selector[Any]) -> Record:
    """The model is that of all the data. Whatever stops the further runs does not cost it."""
    record, runs = train(training, selector), selector.stability
    if not runs or selector.fault or record.stopped == INTERRUPTED:
        return record
    selector.rescue.close()  # The model is whole, so Ctrl-C need wait no longer.
    used: list[set[str]] = []
    try:
        with _quietly(), progress("Stability", total=runs) as advance:
            for rows in islice(halves(training.response, selector.plan.config.auction.seed), runs):
                used.append(_used_on(train, rows, training, selector.plan))
                advance()
    except (AuctionError, KeyboardInterrupt) as error:
        message = f"stability stopped after {len(used)} of {runs} runs: {str(error) or INTERRUPTED}"
        warnings.warn(message, AuctionWarning, stacklevel=2)
    if not used:
        return record
    counts = Counter(name for names in used for name in sorted(names))
    unit = unit_name(training.response)
    return replace(record, stability=Stability(runs=len(used), unit=unit, counts=counts))


def halves(response: Response, seed: int) -> Iterator[np.ndarray]:
    """The two sides of one random split after another. No row is drawn twice, since its copy
    would count as fresh evidence. Clusters stay whole, and each class is split evenly."""
    rng = np.random.default_rng([seed, 9])
    while True:
        sides = folds_of(response, 2, int(rng.integers(1 << 62)))
        yield from (np.flatnonzero(sides == side) for side in (0, 1))


def _used_on(train: Train, rows: np.ndarray, training: Training, plan: Plan[Any]) -> set[str]:
    columns = {name: values[rows] for name, values in training.columns.items()}
    part = replace(training, columns=columns, response=training.response.take(rows))
    with (selector := Selector(without_findings(plan))).rescue:
        record = train(part, selector)
    if selector.fault:
        raise selector.fault
    if record.stopped == INTERRUPTED:
        raise KeyboardInterrupt
    return columns_used(term.feature for term in record.terms if not term.is_dense)


@contextmanager
def _quietly() -> Iterator[None]:
    """The fit to all the data has said what there is to say about it."""
    logger = logging.getLogger("auction")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=AuctionWarning):
            yield
    finally:
        logger.setLevel(level)
