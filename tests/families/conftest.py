import numpy as np
import pandas as pd
import pytest

from auction_core import Auction

INPUTS = ["a", "b"]


@pytest.fixture(scope="session")
def book():
    """Generated rows with a response of each family. All depend on `a` and `b`, and no more."""
    rng, n = np.random.default_rng(0), 1500
    a, b, noise = rng.normal(size=n), rng.integers(2, size=n), rng.normal(size=n)
    years, score = rng.uniform(0.1, 1, n), 0.5 * a - 0.7 * b
    count = rng.poisson(2 * years * np.exp(score) * rng.gamma(2, 0.5, n))
    site = rng.choice(["north", "south", "west"], n)
    life = rng.exponential(np.exp(-score) * np.where(site == "west", 30, 10))
    end = rng.uniform(0, 40, n)
    return pd.DataFrame(
        {
            **{"a": a, "b": b, "noise": noise, "years": years, "log_years": np.log(years)},
            **{"site": site, "firm": rng.integers(300, size=n), "w": rng.integers(1, 4, n)},
            "count": count,
            "amount": rng.gamma(2, 900 * np.exp(score)),
            "loss": rng.gamma(count, 500),
            "grade": np.digitize(2 * score + rng.logistic(size=n), [-2, 0, 0.5, 2]),
            "time": np.floor(np.minimum(life, end)),
            "died": (life < end).astype(int),
        }
    )


@pytest.fixture(scope="session")
def config():
    """The config of a family, with `a` and `b` forced, or else with a small auction."""

    def make(family, target, *, forced=True, model=None, **data):
        made = {
            "task": "table",
            "data": {"target": target, **data},
            "model": {"family": family, "shrinkage": not forced, **(model or {})},
        }
        if forced:
            return made | {"data": made["data"] | {"force": INPUTS}, "auction": {"ridge": 1e-9}}
        return made | {
            "features": {"inputs": {"use": "columns", "options": {"columns": [*INPUTS, "noise"]}}},
            "experts": {"raw": {"use": "raw", "options": {"group": "inputs"}}},
        }

    return make


@pytest.fixture(scope="session")
def fit(book, config):
    def fitted(family, target, frame=book, **options):
        made = config(family, target, **options)
        # Forced columns are adjusted for any others in the data.
        if "force" in made["data"] and isinstance(frame, pd.DataFrame):
            named = {*INPUTS, *map(str, made["data"].values())}
            frame = frame[[name for name in frame if name in named]]
        return Auction(made).fit(frame)

    return fitted
