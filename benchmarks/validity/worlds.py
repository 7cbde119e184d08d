"""Generated data in which the null candidates are known.

Given the locked columns, a null candidate says nothing about the mean of the response. So it adds
nothing to any model that the auction can reach, and accepting it is a false discovery.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from scipy import signal, special

from auction_core import Response

SIGNALS = 5
Draw = Callable[[], np.ndarray]
Nulls = Callable[[int], np.ndarray]


@dataclass(frozen=True)
class World:
    """Fixed predictors, from which responses and null candidates are drawn afresh."""

    family: str
    columns: np.ndarray
    """Shape (n, q). The last `SIGNALS` columns are for the auction to find; the rest are locked."""
    response: Callable[[], np.ndarray | Response]
    nulls: Nulls
    """Draws so many candidates, as the rows of an array."""
    clusters: np.ndarray | None = None
    weights: np.ndarray | None = None
    crossed: np.ndarray | None = None
    searched: bool = False
    """Look for dependence first, as a fit to a table does, with a few nulls among its columns."""


def normal(rng: Generator) -> World:
    x = _predictors(rng)
    return _linear(x, lambda: rng.normal(size=len(x)), _white(rng, len(x)))


def heteroscedastic(rng: Generator) -> World:
    x = _predictors(rng)
    white = _white(rng, len(x))
    return _linear(x, lambda: x[:, 0] * rng.normal(size=len(x)), lambda m: x[:, 0] * white(m))


def skewed(rng: Generator) -> World:
    x = _predictors(rng)
    return _linear(x, lambda: _lognormal(rng, len(x)), _indicators(rng, len(x), 30))


def heavy_tailed(rng: Generator) -> World:
    x = _predictors(rng)
    return _linear(
        x, lambda: rng.standard_t(3, len(x)) / 2, lambda m: rng.standard_t(3, (m, len(x)))
    )


def outlier(rng: Generator) -> World:
    """One row lies far out in the response, and in every candidate."""
    x = _predictors(rng)
    spread, white = np.r_[30, np.ones(len(x) - 1)], _white(rng, len(x))
    return _linear(x, lambda: spread * rng.normal(size=len(x)), lambda m: spread * white(m))


def skewed_and_heteroscedastic(rng: Generator) -> World:
    """Each candidate marks about half of the tenth of the rows where the noise is largest."""
    x = _predictors(rng)
    noisy, marks = np.abs(x[:, 0]) > 1.645, _indicators(rng, len(x), len(x) / 2)
    spread = np.where(noisy, 2.5, 0.5)
    return _linear(x, lambda: spread * _lognormal(rng, len(x)), lambda m: noisy * marks(m))


def skew_along_a_column(rng: Generator, rows: int = 1000) -> World:
    """The spread of lognormal noise follows a column. Candidates are it, on half of the rows."""
    x, along, marks = (
        _predictors(rng, rows),
        rng.normal(size=rows),
        _indicators(rng, rows, rows / 2),
    )
    return _linear(x, lambda: np.exp(along - 1) * _lognormal(rng, rows), lambda m: along * marks(m))


def opposite_skews(rng: Generator, rows: int = 1000) -> World:
    """The noise leans right on the rows that candidates mark, and left on all the others."""
    x = _predictors(rng, rows)
    noisy, marks = np.abs(x[:, 0]) > 1.645, _indicators(rng, len(x), len(x) / 2)
    spread = np.where(noisy, 1.6, -0.9)
    return _linear(x, lambda: spread * _lognormal(rng, len(x)), lambda m: noisy * marks(m))


def weighted(rng: Generator) -> World:
    world = heteroscedastic(rng)
    return replace(world, weights=rng.lognormal(0, 0.7, len(world.columns)))


def correlated_nulls(rng: Generator) -> World:
    """Any two candidates of a set of twenty have correlation 0.9."""
    world = normal(rng)

    def nulls(count: int) -> np.ndarray:
        shared = world.nulls(count // 20 + 1)[np.arange(count) // 20]
        return 3 * shared + world.nulls(count)

    return replace(world, nulls=nulls)


def equal_clusters(rng: Generator) -> World:
    return _clustered(rng, np.arange(1000) // 10)


def unequal_clusters(rng: Generator) -> World:
    return _clustered(rng, _unequal(rng, 1000, 100))


def skewed_clusters(rng: Generator) -> World:
    """Lognormal cluster effects; each candidate marks about a third of the clusters."""
    x, clusters, marks = _predictors(rng), np.arange(1000) // 10, _indicators(rng, 100, 30)

    def noise() -> np.ndarray:
        return _lognormal(rng, 100)[clusters] + rng.normal(0, 0.3, len(x))

    return replace(_linear(x, noise, lambda m: marks(m)[:, clusters]), clusters=clusters)


def serial(
    rng: Generator, rows: int = 1000, run: int | None = 10, correlation: float = 0.8
) -> World:
    """Noise and candidates are AR(1), and the clusters that are named are runs of rows."""
    x = _predictors(rng, rows)
    white = _white(rng, len(x))

    def wander(count: int) -> np.ndarray:
        step = np.sqrt(1 - correlation**2) or rows**-0.5
        return signal.lfilter([step], [1, -correlation], white(count))

    clusters = None if run is None else np.arange(rows) // run
    return replace(_linear(x, lambda: wander(1)[0], wander), clusters=clusters, searched=True)


def serial_in_long_runs(rng: Generator) -> World:
    """As `serial`, on more rows, with clusters that are long beside the dependence."""
    return serial(rng, rows=4000, run=50)


def panel(rng: Generator) -> World:
    """50 units by 40 periods. Noise and candidates each have a part for the unit and the period."""
    x, (unit, period) = _predictors(rng, 2000), np.divmod(np.arange(2000), 40)
    by_unit, by_period, by_row = _white(rng, 50), _white(rng, 40), _white(rng, len(x))

    def shocks(count: int) -> np.ndarray:
        return (by_unit(count)[:, unit] + by_period(count)[:, period] + by_row(count)) / 3**0.5

    return replace(_linear(x, lambda: shocks(1)[0], shocks), clusters=unit, crossed=period)


def few_rows(rng: Generator, rows: int, noise: str = "normal") -> World:
    """Each signal is a quarter of the one before, so that they can be found in turn."""
    x, white = rng.normal(size=(rows, 1 + SIGNALS)), _white(rng, rows)
    mean, spread = (
        x[:, 1:] @ (4.0 ** np.arange(SIGNALS, 0, -1)),
        x[:, 0] if noise == "uneven" else 1,
    )
    draw = (lambda: _lognormal(rng, rows)) if noise == "skewed" else lambda: white(1)[0]
    nulls = _indicators(rng, rows, rows / 5) if noise == "skewed" else lambda m: spread * white(m)
    return World("gaussian", x, lambda: mean + spread * draw(), nulls)


def many_columns(rng: Generator) -> World:
    """As many columns as `calibration` allows: the square root of the rows."""
    x = rng.normal(size=(1000, 30))
    return _linear(x, lambda: rng.normal(size=len(x)), _white(rng, len(x)))


def rare_events(rng: Generator) -> World:
    x = _predictors(rng, 2000)
    chance = special.expit(x[:, -SIGNALS:].sum(axis=1) * 0.8 - 5)
    marks = _indicators(rng, len(x), 10)
    return World("binomial", x, lambda: (rng.random(len(x)) < chance).astype(int), marks)


def unbalanced_classes(rng: Generator) -> World:
    """Nine classes, the rarest with about one row in a hundred."""
    x = _predictors(rng, 2000)
    scores = x[:, -SIGNALS:] @ rng.normal(0, 0.4, (SIGNALS, 9)) - np.r_[0, np.linspace(2, 4.5, 8)]
    return World("multinomial", x, _classes(rng, lambda: scores), _indicators(rng, len(x), 20))


def many_classes(rng: Generator) -> World:
    """Twelve classes of one size, whose scores for a normal candidate are all close to normal."""
    x = _predictors(rng)
    scores = x[:, -SIGNALS:] @ rng.normal(0, 0.5, (SIGNALS, 12))
    return World("multinomial", x, _classes(rng, lambda: scores), _white(rng, len(x)))


def rare_classes(rng: Generator) -> World:
    """Twenty classes, the rarest with a few rows, and lognormal candidates."""
    x = _predictors(rng)
    scores = x[:, -SIGNALS:] @ rng.normal(0, 0.5, (SIGNALS, 20)) - np.linspace(0, 3.5, 20)
    return World(
        "multinomial", x, _classes(rng, lambda: scores), lambda m: rng.lognormal(size=(m, len(x)))
    )


def documents(rng: Generator, vocabulary: int = 0) -> World:
    """Like tagged text: five unbalanced classes, and 200 unequal documents that each lean to some
    classes. Candidates are constant within a document. A word all but settles its rows' class."""
    rows, classes = 4000, 5
    clusters = _unequal(rng, rows, 200, spread=0.6)
    dense = rng.normal(size=(rows, 10 + SIGNALS))
    words = (rng.integers(200, size=rows)[:, None] == np.arange(vocabulary)).astype(float)
    scores = dense @ rng.normal(0, 0.5, (dense.shape[1], classes)) - np.r_[0, 3, 3.5, 4, 4.5]
    scores += 8 * words @ np.eye(classes)[rng.integers(1, classes, words.shape[1])]
    response = _classes(rng, lambda: scores + rng.normal(0, 0.7, (200, classes))[clusters])
    white = _white(rng, 200)
    columns = np.column_stack([words, dense])
    return World("multinomial", columns, response, lambda m: white(m)[:, clusters], clusters)


def near_copies(rng: Generator) -> World:
    """`documents` with 15 rare words. A candidate is a locked column plus some noise."""
    world = documents(rng, vocabulary=15)
    return replace(world, nulls=_near(rng, world.columns[:, :-SIGNALS]))


def near_copies_of_the_fit(rng: Generator) -> World:
    """Two classes and 40 rare, telling words. A candidate is the words' true score plus noise:
    the direction in which a ridge leaves the most unexplained."""
    x = _predictors(rng, 2000)
    words = (rng.integers(150, size=len(x))[:, None] == np.arange(40)).astype(float)
    told = 6 * words.sum(axis=1)
    chance = special.expit(told + x[:, -SIGNALS:].sum(axis=1) * 0.6 - 3)
    return World(
        "binomial",
        np.column_stack([words, x]),
        lambda: (rng.random(len(x)) < chance).astype(int),
        _near(rng, told[:, None]),
    )


def _predictors(rng: Generator, rows: int = 1000) -> np.ndarray:
    return rng.normal(size=(rows, 4 + SIGNALS))


def _linear(x: np.ndarray, noise: Draw, nulls: Nulls) -> World:
    mean = 0.4 * x.sum(axis=1)
    return World("gaussian", x, lambda: mean + noise(), nulls)


def _clustered(rng: Generator, clusters: np.ndarray) -> World:
    """Half of the noise is shared within a cluster, and candidates are constant within one."""
    x, white = _predictors(rng), _white(rng, 100)

    def noise() -> np.ndarray:
        return (white(1)[0, clusters] + rng.normal(size=len(x))) / 2**0.5

    return replace(_linear(x, noise, lambda m: white(m)[:, clusters]), clusters=clusters)


def _unequal(rng: Generator, rows: int, count: int, spread: float = 1.0) -> np.ndarray:
    """Cluster ids whose sizes are about lognormal."""
    shares = rng.lognormal(0, spread, count)
    return np.sort(rng.choice(count, rows, p=shares / shares.sum()))


def _classes(rng: Generator, scores: Draw) -> Draw:
    def draw() -> np.ndarray:
        utility = scores()
        chosen = (utility + rng.gumbel(size=utility.shape)).argmax(axis=1)
        return np.unique(chosen, return_inverse=True)[1]

    return draw


def _lognormal(rng: Generator, rows: int) -> np.ndarray:
    """With mean 0 and variance 1."""
    return (rng.lognormal(size=rows) - np.e**0.5) / (np.e**2 - np.e) ** 0.5


def _white(rng: Generator, rows: int) -> Nulls:
    return lambda count: rng.standard_normal((count, rows), np.float32)


def _indicators(rng: Generator, rows: int, ones: float) -> Nulls:
    return lambda count: (rng.random((count, rows), np.float32) < ones / rows).astype(np.float32)


def _near(rng: Generator, columns: np.ndarray) -> Nulls:
    """One of the columns, plus noise of 1% to 300% of its own size."""
    white = _white(rng, len(columns))

    def nulls(count: int) -> np.ndarray:
        copies = columns.T[rng.integers(columns.shape[1], size=count)]
        sizes = copies.std(axis=1) * 10 ** rng.uniform(-2, 0.5, count)
        return copies + sizes[:, None] * white(count)

    return nulls
