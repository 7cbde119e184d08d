"""Generated tables and texts whose rows depend on each other, and whose columns mean nothing."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import signal

Kind: TypeAlias = Literal["A number", "Two classes", "Counts"]
Rows: TypeAlias = Callable[[Generator, Kind], pd.DataFrame]
ROWS, NULLS, TEXTS = 500, 8, 600
_WORDS = np.array(
    [f"{a}{b}{c}{d}" for a in "bdfgklmnprst" for b in "aeiou" for c in "dklmnrst" for d in "aeiou"]
)


def response(rng: Generator, score: np.ndarray, kind: Kind) -> Any:
    """From a score with about unit variance."""
    if kind == "Two classes":
        return np.where(score + 0.5 * rng.normal(size=len(score)) > np.median(score), "yes", "no")
    return rng.poisson(np.exp(1 + 0.6 * score)) if kind == "Counts" else score


def table(rng: Generator, draws: np.ndarray, kind: Kind, **others: Any) -> pd.DataFrame:
    """The first of the draws (n, 1 + NULLS) makes the response, and the rest are null columns."""
    draws = (draws - draws.mean(axis=0)) / draws.std(axis=0)
    nulls = {f"null{at}": x for at, x in enumerate(draws.T[1:])}
    return pd.DataFrame(others | nulls | {"target": response(rng, draws[:, 0], kind)})


def wandering(rng: Generator, correlation: float, shape: tuple[int, ...]) -> np.ndarray:
    """AR(1) down the rows, with unit variance unless it is a random walk."""
    shocks = rng.normal(size=shape)
    shocks[1:] *= np.sqrt(1 - correlation**2) or 1
    return np.asarray(signal.lfilter([1], [1, -correlation], shocks, axis=0))


def series(rng: Generator, kind: Kind, correlation: float) -> pd.DataFrame:
    return table(rng, wandering(rng, correlation, (ROWS, 1 + NULLS)), kind)


def dated(rng: Generator, kind: Kind) -> pd.DataFrame:
    days = pd.date_range("2020-01-01", periods=ROWS)
    return _shuffled(rng, table(rng, wandering(rng, 0.9, (ROWS, 1 + NULLS)), kind, when=days))


def doubled(rng: Generator, kind: Kind, jitter: float = 0.0) -> pd.DataFrame:
    once = table(rng, rng.normal(size=(ROWS // 2, 1 + NULLS)), kind)
    twice = _shuffled(rng, pd.concat([once, once]))
    twice.iloc[:, :NULLS] += jitter * rng.normal(size=(ROWS, NULLS))
    twice.insert(0, "key", [f"k{at}" for at in range(ROWS)])
    return twice


def oversampled(rng: Generator, kind: Kind) -> pd.DataFrame:
    """A fifth of the rows, of one class if there are classes, drawn again and again."""
    once = table(rng, rng.normal(size=(300, 1 + NULLS)), kind)
    rare = once[once["target"] == "yes"] if kind == "Two classes" else once
    return pd.concat([once, rare[:60].sample(ROWS - 300, replace=True, random_state=rng)])


def customers(rng: Generator, kind: Kind, numbered: bool = False) -> pd.DataFrame:
    """Half of the null columns belong to the customer, and the others vary about its own level."""
    who = rng.permutation(ROWS) // 12
    own = np.r_[1, np.zeros(NULLS // 2), np.ones(NULLS // 2)]
    draws = rng.normal(size=(who.max() + 1, 1 + NULLS))[who] + own * rng.normal(
        size=(ROWS, 1 + NULLS)
    )
    return table(rng, draws, kind, customer=who if numbered else [f"c{at}" for at in who])


def panel(rng: Generator, kind: Kind) -> pd.DataFrame:
    """Each column has a part for the firm, and one for the year that wanders."""
    firm, year = np.divmod(np.arange(40 * 25), 25)
    draws = rng.normal(size=(40, 1 + NULLS))[firm] + wandering(rng, 0.5, (25, 1 + NULLS))[year]
    draws += rng.normal(size=draws.shape)
    return table(rng, draws, kind, firm=[f"f{at}" for at in firm], year=2000 + year)


def stores(rng: Generator, kind: Kind, shared: float = 0.0) -> pd.DataFrame:
    """Too few stores to count as entities, each with weekly series of its own."""
    draws = np.vstack([wandering(rng, 0.9, (50, 1 + NULLS)) for _ in range(10)])
    store, week = np.divmod(np.arange(ROWS), 50)
    draws += shared * wandering(rng, 0.7, (50, 1 + NULLS))[week]
    when = pd.date_range("2020-01-05", periods=50, freq="W")[week]
    return _shuffled(rng, table(rng, draws, kind, store=[f"s{at}" for at in store], week=when))


def field(rng: Generator, kind: Kind) -> pd.DataFrame:
    """Each column is a smooth surface of its own, a sum of random waves, plus noise."""
    places = rng.random((ROWS, 2))
    waves = rng.normal(0, 7, (1 + NULLS, 2, 40))
    draws = np.cos(places @ waves + rng.uniform(0, 7, (1 + NULLS, 1, 40))).sum(axis=2).T / 20**0.5
    draws += 0.5 * rng.normal(size=draws.shape)
    return table(rng, draws, kind, lat=40 + places[:, 0], lon=places[:, 1] - 100)


def near_copies(rng: Generator, kind: Kind, share: float) -> pd.DataFrame:
    """Texts of twenty words. A near copy has its original's label, and all but two of its words."""
    chances = 1 / np.arange(10, len(_WORDS) + 10)
    words = rng.choice(_WORDS, (TEXTS, 20), p=chances / chances.sum())
    labels, copies = response(rng, rng.normal(size=TEXTS), kind), round(share * TEXTS)
    originals = rng.integers(copies, copies + copies // 2, copies)
    words[:copies, 2:], labels[:copies] = words[originals, 2:], labels[originals]
    return _shuffled(rng, pd.DataFrame({"text": list(map(" ".join, words)), "label": labels}))


def _shuffled(rng: Generator, frame: pd.DataFrame) -> pd.DataFrame:
    return frame.sample(frac=1, random_state=rng).reset_index(drop=True)


CASES: dict[str, Rows] = {
    "Independent rows": partial(series, correlation=0),
    "Autocorrelation 0.5": partial(series, correlation=0.5),
    "Autocorrelation 0.8": partial(series, correlation=0.8),
    "Autocorrelation 0.95": partial(series, correlation=0.95),
    "Random walks": partial(series, correlation=1),
    "Autocorrelation 0.9, dated and shuffled": dated,
    "Each row twice, with a key": doubled,
    "Each row twice, jittered": partial(doubled, jitter=0.1),
    "Oversampled": oversampled,
    "Customers, 12 rows each": customers,
    "Customers with numbers": partial(customers, numbered=True),
    "Firms by year": panel,
    "Ten stores by week, shuffled": stores,
    "Ten stores that also move together": partial(stores, shared=0.7),
    "Ten stores that move together a little": partial(stores, shared=0.35),
    "A smooth field on a map": field,
    "Texts, 5% near copies": partial(near_copies, share=0.05),
    "Texts, 15% near copies": partial(near_copies, share=0.15),
}
