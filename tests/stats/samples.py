"""Small generated regressions, and the product's test applied to them."""

import numpy as np

from auction_core import Response
from auction_core._stats.families.gaussian import Gaussian
from auction_core._stats.families.logistic import Binomial, Multinomial
from auction_core._stats.regression import Regression, Sample
from auction_core._stats.score_test import ScoreTest

FAMILIES = {family.kind: family for family in (Gaussian(), Binomial(), Multinomial())}
CLASSES = {"binomial": 2, "multinomial": 3}


def draw(family, seed=0, rows=300, width=4):
    """Columns with an intercept first, and a response that depends on them."""
    rng = np.random.default_rng(seed)
    x = np.column_stack([np.ones(rows), rng.normal(size=(rows, width - 1))])
    if family == "gaussian":
        return x, x @ rng.normal(size=width) + rng.lognormal(0, 0.7, rows)
    scores = x @ rng.normal(0, 0.6, (width, CLASSES[family]))
    return x, (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)


def unequal_clusters(rows, count, seed=0):
    """Unsorted ids, with clusters both smaller and larger than a model is wide."""
    rng = np.random.default_rng(seed)
    shares = rng.lognormal(size=count)
    return np.unique(rng.choice(count, rows, p=shares / shares.sum()), return_inverse=True)[1]


def fitted(family, x, response, *, ridge=0.0, dtype=float, **sample):
    y = FAMILIES[family].encode(response_of(family, response), float)
    return Regression(
        FAMILIES[family], Sample(y, **sample, width=y.shape[1]), x.astype(dtype), ridge=ridge
    )


def p_value(fit, z, method="robust"):
    block = z.reshape(len(z), -1).astype(fit.y.dtype)
    return ScoreTest(fit, method).p_value(fit.basis.remove(block).values, block.T)


def response_of(family, values, **more):
    labels = tuple(range(values.max() + 1)) if FAMILIES[family].classes else ()
    return Response(values=values, labels=labels, **more)
