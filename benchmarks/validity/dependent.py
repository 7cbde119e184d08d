"""Whole default fits, with no cluster named, on the dependent rows of `rows.py`."""

import zlib
from collections.abc import Iterator
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.random import Generator

from auction_core import Auction, Model

from . import rows
from .tables import ratio_of_sums

HEADER = ["Rows", "Fits", "Found", *get_args(rows.Kind), "A false finding", "Not allowed for"]
POWER_HEADER = ["Rows", "Fits", "Power", "Power, not allowed for"]
_FITS, _POWER_FITS, _UNGUARDED_SHARE = 100, 200, 0.25
_REAL = frozenset(["customer", "firm", "store", "lat", "lon"])
"""The response does differ between entities and between places."""
# The findings and the remainder come after the auction, and change no verdict.
_USUAL = {"auction.confirm": False, "auction.remainder": False}
_OFF = _USUAL | {"data.dependence": False}


def size_rows(scale: float, only: str) -> Iterator[list[str]]:
    fits = max(2, round(_FITS * scale))
    for name in filter(lambda name: only in name, rows.CASES):
        each = [_counts(name, kind, fits, {}) for kind in get_args(rows.Kind)]
        unguarded = _counts(name, "A number", max(2, round(fits * _UNGUARDED_SHARE)), _OFF)
        found, misled = np.hstack(each)[2:].mean(axis=1)
        ratios = map(_ratio, each)
        yield [name, str(fits), f"{found:.0%}", *ratios, f"{misled:.0%}", _ratio(unguarded)]


def _ratio(counts: np.ndarray) -> str:
    ratio, error = ratio_of_sums(counts[0], counts[1] + 1)
    return f"{ratio:.3f} +- {error:.3f}" if ratio else "0"


def _counts(name: str, kind: rows.Kind, fits: int, settings: dict[str, Any]) -> np.ndarray:
    """For each fit: its false acceptances, all of them, whether it found dependence, and whether
    it has a false finding."""
    if "Texts" in name:
        auction = Auction("documents" if kind == "Two classes" else "ratings", settings=settings)
    else:
        family = {"model.family": "poisson"} if kind == "Counts" else {}
        auction = Auction("table", settings=settings | family)
    counts = []
    for rng in _generators(name + kind, fits):
        model = auction.fit(frame := rows.CASES[name](rng, kind))
        real = {column for column in _REAL & {*frame} if frame[column].dtype.kind != "i"}
        read = _accepted(model)
        false = sum(not (own and own <= real) for own in read)
        listed = model.findings()["columns"] if model.has_findings else ()
        misled = any(_REAL.isdisjoint(columns) for columns in listed)
        counts.append([false, len(read), bool(model.dependence), misled])
    return np.array(counts).T


def _accepted(model: Model) -> list[frozenset[str]]:
    """The columns that each accepted candidate reads."""
    won = np.flatnonzero(model.ledger["outcome"] == "accepted")
    ledger = model._record.ledger
    return [ledger.reads[at] for at in ledger.arrays()["reads"][won].astype(int)]


def power_rows(scale: float, only: str) -> Iterator[list[str]]:
    """How often one real column is accepted, among eight nulls."""
    fits = max(2, round(_POWER_FITS * scale))
    for name in filter(lambda name: only in name, _POWER_CASES):
        powers = []
        for auction in (Auction("table", settings=_USUAL), Auction("table", settings=_OFF)):
            tables = (_with_effect(rng, *_POWER_CASES[name]) for rng in _generators("power", fits))
            powers.append(np.mean([{"real"} in _accepted(auction.fit(t)) for t in tables]))
        yield [name, str(fits), *(f"{power:.2f}" for power in powers)]


_POWER_CASES: dict[str, tuple[float, float, str | None]] = {
    "Independent": (0, 0, None),
    "Sorted by the response": (0, 0, "target"),
    "Nearly sorted by the response": (0, 0, "nearly"),
    "Sorted by the real column": (0, 0, "real"),
    "Autocorrelation 0.8, but for the real column": (0.8, 0, None),
    "Autocorrelation 0.8 in every column": (0.8, 0.8, None),
}


def _with_effect(rng: Generator, noise: float, own: float, by: str | None) -> pd.DataFrame:
    frame = rows.series(rng, "A number", noise)
    frame.insert(0, "real", rows.wandering(rng, own, (rows.ROWS,)))
    frame["target"] += 0.2 * frame["real"]
    keys = frame.assign(nearly=frame["target"] + rng.normal(0, 0.2, rows.ROWS))
    return frame if by is None else frame.iloc[keys[by].argsort()]


def _generators(name: str, count: int) -> Iterator[Generator]:
    return (np.random.default_rng([zlib.crc32(name.encode()), at]) for at in range(count))
