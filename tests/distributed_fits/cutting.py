"""Generated tables, and a way to fit them in parts of the test's own choosing."""

from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest

from auction_core import Auction
from auction_core._distributed.context import ComputeContext
from auction_core._distributed.partition import INDEX, UNIT
from auction_core._distributed.whole import Whole
from auction_core._fitting.dataset import Dataset
from auction_core._recipes.table import Table
from auction_core._tasks.table import training


def generated(family="gaussian", rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 4))
    town = rng.integers(40, size=rows)
    score = 0.7 * x[:, 0] + 0.5 * x[:, 0] * x[:, 1] + np.sin(2 * x[:, 2]) * 0.7
    score += rng.normal(size=40)[town] * 0.5
    mean = np.exp(score / 2)
    y = {
        "gaussian": lambda: score + rng.normal(size=rows),
        "binomial": lambda: np.where(2 * score + rng.logistic(size=rows) > 0, "yes", "no"),
        "multinomial": lambda: np.array(list("abc"))[
            np.digitize(2 * score + rng.logistic(size=rows), [-1, 1])
        ],
        "poisson": lambda: rng.poisson(2 * mean),
        "gamma": lambda: rng.gamma(3, mean),
        "tweedie": lambda: rng.gamma(2 * rng.poisson(2 * mean) + 1e-300, 1).round(6),
    }[family]()
    frame = pd.DataFrame(x, columns=list("abcd")).assign(town=[f"t{at}" for at in town], y=y)
    return frame.assign(w=rng.uniform(0.5, 2, rows), firm=rng.integers(rows // 5, size=rows))


def fit(frame, preset="table", **settings):
    settings = {"data.target": "y"} | {k.replace("__", "."): v for k, v in settings.items()}
    return Auction(preset, settings=settings).fit(frame)


def pool_of(context, parts):
    return context.pool([(partial(dict, columns),) for columns in parts])


@contextmanager
def in_parts(count=3, *, every=1, scheduler=None):
    """Table fits within it lie in `count` parts, with every so many rows as their sample."""

    def dataset(table, family, response, **rest):
        arrays = {k: v for k, v in vars(response).items() if isinstance(v, np.ndarray)}
        columns = {name: table[name] for name in table.all_names}
        stored = columns | {f"<{k}>": v for k, v in arrays.items()} | {INDEX: np.arange(table.rows)}
        units = np.unique(arrays.get("clusters", stored[INDEX]), return_inverse=True)[1]
        masks = (units % count == part for part in range(count))
        parts = ({k: v[own] for k, v in (stored | {UNIT: units}).items()} for own in masks)
        pool = pool_of(stack.enter_context(ComputeContext(scheduler)), parts)
        spread = {k: pool.column(UNIT if k == "clusters" else f"<{k}>") for k in arrays}
        rows = np.arange(0, table.rows, every)
        whole = Whole(pool, replace(response, **spread), rows)
        sample = {name: values[rows] for name, values in columns.items()}
        hidden = set(table.all_names) - set(table.names)
        table = Table(sample, hidden=hidden, monotone=table.monotone)
        return Dataset(table, family, response.take(rows), whole=whole, **rest)

    with pytest.MonkeyPatch.context() as patch, ExitStack() as stack:
        patch.setattr(training, "Dataset", dataset)
        if every > 1:  # The caller's response is still that of all the rows.
            patch.setattr(training, "profiled", lambda record, *_: record)
        yield
