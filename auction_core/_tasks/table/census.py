"""Notes, at the end of a fit, what `explain` and `why` need to know of the training columns."""

from collections import Counter
from dataclasses import replace
from itertools import compress, repeat
from typing import Any

import numpy as np

from auction_core._api.errors import AuctionError
from auction_core._model.parts import Census
from auction_core._model.record import Record
from auction_core._model.stand_ins import stand_ins
from auction_core._recipes.evaluator import Evaluator
from auction_core._tasks.rows.identifiers import identifiers_in
from auction_core._tasks.rows.inputs import Training
from auction_core._tasks.table.wide import WIDE


def with_census(record: Record, training: Training, evaluator: Evaluator) -> Record:
    """A wide table's columns are too many to measure them all."""
    assert record.schema
    table = evaluator.table
    single = {name: x for name, x in training.columns.items() if x.ndim == 1}
    # A trace names a level, which must not be an address that the model had no use for.
    private = identifiers_in({name: x for name, x in single.items() if x.dtype == object})
    measured = {name: x for name, x in single.items() if name not in private}
    try:
        found = stand_ins(record, evaluator, measured) if len(single) <= WIDE else {}
    except AuctionError:  # The profile has warned of the faulty term.
        found = {}
    typical = {name: _typical(table[name]) for name in record.schema.kinds if table[name].ndim == 1}
    census = Census(
        typical=typical,
        stand_ins={name: own.terms for name, own in found.items()},
        traces={name: own.trace for name, own in found.items() if own.trace},
        columns=tuple(name for name in single if name not in training.hidden),
        withheld=tuple(sorted(training.hidden)),
    )
    return replace(record, census=census)


def _typical(values: np.ndarray) -> Any:
    """A value that some row has, so that a 0 or a 1 is never a half."""
    if values.dtype == object:
        items = values.tolist()
        counts = Counter(compress(items, map(isinstance, items, repeat(str))))
        return min(counts, key=lambda text: (-counts[text], text), default=None)
    known = values[~np.isnan(values)]
    known = known.astype("datetime64[s]") if known.dtype.kind == "M" else known
    return float(np.quantile(known.astype(float), 0.5, method="lower")) if len(known) else None
