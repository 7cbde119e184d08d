"""Deals a training text into the stretches that its chain is fitted to, one after another."""

from collections.abc import Iterator

import numpy as np

from auction_core._api.table import DOCUMENT, SEQUENCE, Table
from auction_core._fitting.final.chain_parts import Stretch
from auction_core._stats.batches import rows_of

STRETCH_TOKENS = 1 << 16


def dealt(order: np.ndarray, sizes: np.ndarray) -> list[np.ndarray]:
    """The documents in `order`, cut into even runs of about STRETCH_TOKENS or fewer."""
    ends = np.cumsum(sizes[order])
    marks = np.linspace(0, total := sizes[order].sum(), -(-total // STRETCH_TOKENS) + 1)[1:-1]
    return [np.sort(run) for run in np.split(order, np.searchsorted(ends, marks)) if len(run)]


def shuffled(whole: Stretch, rng: np.random.Generator) -> Iterator[Stretch]:
    """Stretches of documents drawn at random. They depend on nothing but the text and `rng`."""
    table = whole.table
    bounds = np.append(np.flatnonzero(np.diff(table[DOCUMENT], prepend=-1)), table.rows)
    for documents in dealt(rng.permutation(len(bounds) - 1), np.diff(bounds)):
        rows = rows_of(bounds, documents)[0]
        own = Table(
            {name: table[name][rows] for name in table.all_names},
            sequences=table[SEQUENCE][rows],
            documents=table[DOCUMENT][rows],
        )
        own.held_out = {feature: values[rows] for feature, values in table.held_out.items()}
        yield Stretch(own, whole.states[rows], whole.held_out[rows])
