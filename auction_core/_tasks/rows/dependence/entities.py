"""A column that names an entity with several rows, such as a customer or a patient."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from auction_core._tasks.rows.dependence.probes import (
    Pairs,
    Probes,
    codes_of,
    likeness,
    shared_noise,
    without,
)

_FEWEST, _LARGEST_SHARE, _FEWEST_EFFECTIVE = 20, 0.15, 18
_LEAST_OF_TEXT, _LEAST_OF_NUMBERS = 0.1, 0.4  # another column's correlation within an entity
_LEAST_EXCESS, _MOST_ROWS, _LAGS = 0.2, 30_000, 6


class Entity(NamedTuple):
    name: str
    codes: np.ndarray


def find_entity(probes: Probes, names: list[str], copies: np.ndarray | None) -> Entity | None:
    """The column whose rows are most alike, in the response and in some other column, as a score's
    variance would show it. Text comes before numbers, which often only stand in for it."""
    for text in (True, False):
        own = [name for name in names if (probes.columns[name].dtype == object) == text]
        excess = {name: _excess(probes, name, copies) for name in own}
        if excess and excess[best := max(excess, key=excess.__getitem__)] >= _LEAST_EXCESS:
            return Entity(best, _entities(probes, best))
    return None


def _entities(probes: Probes, name: str) -> np.ndarray:
    """A row with no value is an entity of its own."""
    codes, missing = probes.codes[name], pd.isna(probes.columns[name])
    if not missing.any():
        return codes
    return codes_of(np.where(missing, -1 - np.arange(len(codes)), codes))


def _excess(probes: Probes, name: str, copies: np.ndarray | None) -> float:
    """Moulton's factor, less 1: the other rows of a row's entity, times both correlations."""
    if not _FEWEST <= probes.codes[name].max() + 1 < probes.rows:
        return 0.0
    codes, key = _entities(probes, name), probes.columns[name]
    sizes = np.bincount(codes)
    shares = sizes / probes.rows
    if shares.max() > _LARGEST_SHARE or 1 / (shares @ shares) < _FEWEST_EFFECTIVE:
        return 0.0
    if key.dtype != object and not _names_entities(key, sizes):
        return 0.0
    # A pile of zeros is no entity, so the largest few count for no more than the rest.
    usual = np.quantile(sizes, 1 - _LARGEST_SHARE, weights=sizes, method="inverted_cdf")
    if (others := shares @ np.minimum(sizes, usual) - 1) < _LEAST_EXCESS:
        return 0.0
    rng = np.random.default_rng(0)
    rows = np.flatnonzero((rng.random(len(shares)) < _MOST_ROWS / probes.rows)[codes])
    if len(shares) * _MOST_ROWS / probes.rows < 10 * _FEWEST:  # Too few entities would be left.
        rows = np.flatnonzero(rng.random(probes.rows) < _MOST_ROWS / probes.rows)
    pairs = [_pairs_within(codes[rows], None if copies is None else copies[rows], rng)]

    def rough(values: np.ndarray) -> np.ndarray:
        """Rows with an equal amount are alike in whatever follows that amount smoothly."""
        values = values[rows] - values[rows].mean(axis=0)
        return values if key.dtype == object else without(values, key[rows], graded=True)

    if not (noise := shared_noise(pairs, rough(probes.noise), np.ones((1, 1)))):
        return 0.0
    if not (rest := [x for other, x in probes.scores.items() if other != name]):
        return 0.0
    least = _LEAST_OF_TEXT if key.dtype == object else _LEAST_OF_NUMBERS
    alike = likeness(pairs, rough(np.column_stack(rest)), least)
    return float(others * noise * alike.max(initial=0))


def _names_entities(key: np.ndarray, sizes: np.ndarray) -> bool:
    """Measurements repeat too. An entity's number seldom stands alone, and an amount of its own,
    such as its income, serves for it only if that has many rows."""
    whole = key.dtype.kind == "f" and not np.any(key % 1 > 0)
    return bool(np.sum(sizes == 1) <= 0.2 * len(key) and sizes.mean() >= (1.5 if whole else 5))


def _pairs_within(codes: np.ndarray, copies: np.ndarray | None, rng: np.random.Generator) -> Pairs:
    """Each row with a few others of its entity, drawn at random, that are no copies of it."""
    order = np.argsort(codes + rng.random(len(codes)) / 2)
    first = np.concatenate([order[:-lag] for lag in range(1, _LAGS + 1)])
    second = np.concatenate([order[lag:] for lag in range(1, _LAGS + 1)])
    kept = codes[first] == codes[second]
    if copies is not None:
        kept &= copies[first] != copies[second]
    return first[kept], second[kept]
