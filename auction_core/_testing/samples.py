"""The tables that components are checked on."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np

from auction_core._api.feature import DOCUMENT, SEQUENCE
from auction_core._formats.options import GridOptions
from auction_core._formats.tables.grid import object_array
from auction_core._formats.text.corpus import Corpus
from auction_core._recipes.table import Table
from auction_core._tasks.rows.inputs import load
from auction_core._tasks.tagging.inputs import WORD, as_table

_DOCUMENTS, _LENGTH = 40, 12
_WORDS = "the a of in bank loan rate rose fell said Paris Tokyo Acme Corp IBM 1998 4.5 café , ."
_UNSEEN = "Zq-9ü"


def table_of(data: Any) -> Table:
    """The user's corpus, or columns with each row standing alone; or else the generated table."""
    if isinstance(data, Corpus):
        return as_table(data, lowercase=False)
    return _generated() if data is None else Table(deepcopy(dict(load(data, GridOptions()))))


def _generated() -> Table:
    """Each document is two sequences, and also one unit of a panel."""
    rng, rows = np.random.default_rng(0), _DOCUMENTS * _LENGTH
    documents, time = np.divmod(np.arange(rows), _LENGTH)
    words = _WORDS.split()
    texts = [rng.choice(words, length).tolist() for length in rng.integers(1, 15, rows)]
    columns = {
        "amount": rng.lognormal(8, 1, rows),
        "balance": rng.normal(size=rows),
        "count": rng.poisson(2, rows).astype(float),
        "debt": rng.exponential(500, rows) * (rng.random(rows) < 0.6),
        "rate": np.where(rng.random(rows) < 0.1, np.nan, rng.random(rows)),
        "grade": rng.choice(np.array(["A", "B", "C", None]), rows),
        "opened": np.datetime64("2020-01-01", "s") + rng.integers(0, 1500, rows).astype("m8[D]"),
        "word": rng.choice(words, rows).astype(object),
        "tokens": object_array(texts),
        "index": np.array([len(text) // 2 for text in texts], float),
        "unit": np.array([f"unit {number}" for number in documents], object),
        "time": time.astype(float),
    }
    sequences = np.arange(rows) // (_LENGTH // 2)
    return Table(
        columns, sequences=sequences, documents=documents, hidden=("index", "unit", "time")
    )


def part_of(table: Table, rows: np.ndarray | slice) -> Table:
    return _changed(table, lambda _, values: values[rows])


def unfamiliar(table: Table) -> Table:
    """As later data may be: with new levels and words, gaps, zeros, and values out of range."""
    later = _changed(table, lambda name, v: _strange(v) if name in table.names else v)
    if WORD in later.names and later[WORD].dtype == object:
        later[WORD][::7] = ""  # A tagger's word is never missing, but is empty past an edge.
    return later


def _changed(table: Table, change: Callable[[str, np.ndarray], np.ndarray]) -> Table:
    return Table(
        {name: change(name, table[name]) for name in table.all_names},
        sequences=change(SEQUENCE, table[SEQUENCE]),
        documents=change(DOCUMENT, table[DOCUMENT]),
        hidden=set(table.all_names) - set(table.names),
    )


def _strange(values: np.ndarray) -> np.ndarray:
    values = values.copy()
    if values.dtype.kind == "M":
        values[0::7], values[1::7] = np.datetime64("NaT", "s"), np.datetime64("2099-12-31")
    elif values.dtype.kind == "f":
        far = 10 * np.nanmax(np.abs(values), initial=1)
        values[0::7], values[1::7], values[2::7], values[3::7] = np.nan, 0, far, -far
    elif any(isinstance(value, list) for value in values):
        values[0::7] = object_array([[_UNSEEN] * len(text or ()) for text in values[0::7]])
    else:
        values[0::7], values[1::7] = None, _UNSEEN
    return values
