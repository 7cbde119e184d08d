"""Generated counts, amounts, grades and times, with the noise that troubles each family."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.random import Generator

from auction_core import Response

from .cases import Case
from .worlds import SIGNALS, World, _indicators, _predictors

_ROWS, _CLUSTERS = 2000, 100
Outcome = Callable[[Generator, np.ndarray], Response]
"""Draws a response from each row's true score."""


def counts(rng: Generator, score: np.ndarray, *, rate: float, spread: float = 0) -> Response:
    """On exposures from a few days to a year, with a lognormal risk that no column shows."""
    years = rng.uniform(0.01, 1, len(score))
    mean = rate * years * np.exp(score + spread * rng.normal(size=len(score)))
    return Response(values=rng.poisson(mean).astype(float), offset=np.log(years))


def lognormal_amounts(rng: Generator, score: np.ndarray) -> Response:
    return Response(values=1000 * rng.lognormal(score, 1.0))


def pareto_amounts(rng: Generator, score: np.ndarray) -> Response:
    """Their variance is infinite."""
    return Response(values=1000 * np.exp(score) * (1 + rng.pareto(1.8, len(score))))


def losses(rng: Generator, score: np.ndarray, *, rate: float) -> Response:
    """A number of claims, most often none, times a lognormal amount."""
    claims = counts(rng, score, rate=rate)
    return replace(claims, values=claims.values * rng.lognormal(7, 1, len(score)))


def grades(rng: Generator, score: np.ndarray, *, cuts: list[float], fan: float = 0) -> Response:
    """With a `fan`, the noise grows with the score, so the odds are not proportional."""
    latent = 1.5 * score + np.exp(fan * score) * rng.logistic(size=len(score))
    return Response(values=np.unique(np.digitize(latent, cuts), return_inverse=True)[1])


def times(rng: Generator, score: np.ndarray, *, followed: float) -> Response:
    life, end = rng.exponential(np.exp(-score)), rng.uniform(0, followed, len(score))
    return Response(values=np.minimum(life, end), events=1.0 * (life < end))


def tied_times(rng: Generator, score: np.ndarray) -> Response:
    """About ten distinct times, in 20 strata with their own baselines, and an unseen frailty."""
    strata = np.arange(len(score)) % 20
    drawn = times(rng, score + strata / 10 + rng.normal(size=len(score)), followed=1)
    return replace(drawn, values=np.floor(10 * drawn.values), strata=strata.astype(str))


def in_rows(rng: Generator, family: str, outcome: Outcome, ones: int, top: bool) -> World:
    """A candidate marks so many rows, anywhere or else within a `top` tenth whose risk is high."""
    x = _predictors(rng, _ROWS)
    score = 0.4 * x[:, -SIGNALS:].sum(axis=1)
    if not top:
        return World(family, x, lambda: outcome(rng, score), _indicators(rng, _ROWS, ones))
    # The tenth is read off a locked column, so that marking it says nothing of the signals.
    score += 0.6 * x[:, 0]
    high, marks = x[:, 0] > 1.28, _indicators(rng, _ROWS, 10 * ones)
    x[:, 1] = high
    return World(family, x, lambda: outcome(rng, score), lambda m: high * marks(m))


def in_patches(rng: Generator, family: str, outcome: Outcome) -> World:
    """In a tenth of the rows the mean is multiplied by a noise of variance 5, which one dispersion
    for all the rows misses. Each candidate marks about half of those."""
    x = _predictors(rng, _ROWS)
    score, noisy = 0.4 * x[:, -SIGNALS:].sum(axis=1), np.abs(x[:, 0]) > 1.645
    marks = _indicators(rng, _ROWS, _ROWS / 2)

    def response() -> Response:
        return outcome(rng, score + noisy * np.log(rng.gamma(0.2, 5, _ROWS) + 1e-12))

    return World(family, x, response, lambda m: noisy * marks(m))


def in_clusters(rng: Generator, family: str, outcome: Outcome) -> World:
    """Each cluster has a risk of its own, and a candidate marks about a third of the clusters."""
    x, clusters = _predictors(rng, _ROWS), np.arange(_ROWS) % _CLUSTERS
    score, marks = 0.4 * x[:, -SIGNALS:].sum(axis=1), _indicators(rng, _CLUSTERS, 30)

    def response() -> Response:
        return outcome(rng, score + rng.normal(0, 0.7, _CLUSTERS)[clusters])

    return World(family, x, response, lambda m: marks(m)[:, clusters], clusters)


def _case(name: str, outcome: Outcome, ones: int = 0, *, top: bool = False) -> Case:
    family = name.split(",")[0].lower()
    if not ones:
        world = partial(in_clusters, family=family, outcome=outcome)
        return Case(f"{name}, {_CLUSTERS} clusters", world, effort=0.4)
    world = partial(in_rows, family=family, outcome=outcome, ones=ones, top=top)
    return Case(f"{name}, {ones} ones" + " at high risk" * top, world, effort=0.4)


FAMILY_CASES = (
    _case("Poisson, overdispersed", partial(counts, rate=2, spread=1), 30),
    _case("Poisson, overdispersed", partial(counts, rate=2, spread=1), 30, top=True),
    Case(
        "Poisson, overdispersed in a tenth",
        partial(in_patches, family="poisson", outcome=partial(counts, rate=3)),
        effort=0.4,
    ),
    _case("Poisson, rare claims", partial(counts, rate=0.06), 10),
    _case("Poisson, rare claims", partial(counts, rate=0.06), 300),
    _case("Poisson", partial(counts, rate=1)),
    _case("Gamma, lognormal", lognormal_amounts, 30),
    _case("Gamma, Pareto", pareto_amounts, 100),
    Case(
        "Gamma, heavier tails in a tenth",
        partial(in_patches, family="gamma", outcome=lognormal_amounts),
        effort=0.4,
    ),
    _case("Gamma, lognormal", lognormal_amounts),
    _case("Tweedie, 87% zeros", partial(losses, rate=0.2), 100),
    _case("Tweedie, 87% zeros", partial(losses, rate=0.2)),
    _case("Ordinal, rare grades", partial(grades, cuts=[4, 5, 6]), 10),
    _case("Ordinal, unequal odds", partial(grades, cuts=[-2, 0, 1, 3], fan=0.7), 30, top=True),
    _case("Ordinal", partial(grades, cuts=[-2, 0, 1, 3])),
    _case("Cox, 95% censored", partial(times, followed=0.07), 30),
    _case("Cox, hardly censored", partial(times, followed=100), 15),
    _case("Cox, ties, strata, frailty", tied_times, 30, top=True),
    _case("Cox, half censored", partial(times, followed=1.5)),
)

LEARNED_FAMILY_CASES = tuple(
    replace(case, name=f"{case.name}, learned", offers="learned", effort=0.2)
    for case in (
        _case("Poisson, overdispersed", partial(counts, rate=2, spread=1), 300),
        _case("Gamma, lognormal", lognormal_amounts, 300),
        _case("Tweedie, 87% zeros", partial(losses, rate=0.2), 300),
        _case("Ordinal", partial(grades, cuts=[-2, 0, 1, 3])),
        _case("Cox, ties, strata, frailty", tied_times, 300),
    )
)
