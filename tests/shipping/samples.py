"""A generated table with every awkward sort of column, and a model with every sort of term."""

import numpy as np
import pandas as pd

from auction_core import Auction, Featurizer, Ridge
from auction_core._model.preparation import Fill
from auction_core._recipes.linear import InverseLink
from benchmarks.engines import HOSTILE
from experts._pieces import Centred
from experts.bumps import Bump
from experts.calibration import Powers
from experts.kernel import Kernel
from experts.pca import Projection
from experts.segments import Hinge, Step
from experts.smooths import Smooths
from experts.splines import Tents
from featurizers.tables.dates import Seconds
from featurizers.tables.numeric import Log

LEVELS = ["it's", 'say "no"', "'); DROP TABLE data; --", "back\\", "two\nlines", "é", "NA", "%_"]


def table(rows, seed):
    rng = np.random.default_rng(seed)
    x, z, u, noise = rng.normal(size=(4, rows))
    seconds = rng.integers(-3 * 10**9, 5 * 10**9, rows)
    frame = pd.DataFrame(
        {
            "x": x,
            HOSTILE: z.round(1),
            "u": np.exp(u),
            "count": rng.poisson(2, rows),
            "kind": rng.choice(LEVELS, rows),
            "code": rng.choice(["1", "2", "007", "30"], rows),
            "flag": rng.choice(["yes", "no"], rows),
            "when": seconds.astype("datetime64[s]"),
        }
    )
    frame["y"] = x * z + u + (frame.kind == "é") + (frame.code == "007") + noise
    for name in ("x", HOSTILE, "kind", "when"):
        frame[name] = frame[name].mask(rng.random(rows) < 0.1)
    return frame


class Everything(Featurizer):
    """What the experts of tables can offer, whatever its worth."""

    kind = "test.everything"

    def features(self, view):
        x, z, u, count = view.group("numbers")
        bent = Hinge(knot=0.1, end=2).of(x) * Hinge(knot=0.3, end=-2).of(z)
        yield from (bent, bent * Centred(centre=1, low=0, high=4).of(count))
        yield from (Step(knot=0.3).of(z), Log(floor=0.2).of(u), Powers(degree=3).of(x))
        yield Tents(knots=(0.1, 0.5, 1, 3)).of(u) * z
        yield Bump(centres=(1, 1), widths=(1, 0.1)).of(x, z)
        yield InverseLink(link="logit").of(z)
        yield Fill(value=0.5).of(view.column("x")) * u
        yield Fill(value=0).of(Seconds(origin=10**9).of(view.column("when"))) * z
        plain = [item for item in view.group("inputs") if item.width == 1]
        yield Bump(centres=[0] * len(plain), widths=[2000] * 4 + [3] * (len(plain) - 4)).of(*plain)
        yield from Kernel(group="inputs", centers=3).start(view)
        yield Projection(loadings=np.array([[1.0], [-2.0]]), offsets=np.ones(1)).of(u * z, u * u)
        yield from Smooths(group="numbers", along="u", lengths=[50], limit=1).start(view)
        yield Ridge().of(x * count, *view.group("dates")[1:])


FEATURES = {
    "numbers": {"use": "numbers"},
    "inputs": {"use": "columns"},
    "ranks": {"use": "ranks", "options": {"columns": "u"}},
    "dates": {"use": "dates"},
    "spikes": {"use": "spikes", "options": {"columns": "count", "ratio": 0, "min_count": 90}},
    "everything": {"use": Everything.kind},
}


def fitted(classes):
    """The model of a number, or of so many classes."""
    frame = table(500, seed=0)
    if classes:
        frame["y"] = pd.qcut(frame.y, classes, labels=LEVELS[:classes]).astype(str)
    config = {"task": "table", "features": FEATURES, "auction": {"locked": list(FEATURES)}}
    config |= {"data": {"kinds": {"code": "text"}}, "model": {"shrinkage": False}}
    return Auction(config, plugins=[Everything]).fit(frame)


def later(rows=120, seed=1):
    """With unseen levels, empty strings, and values far outside the training range."""
    frame = table(rows, seed).drop(columns="y")
    frame.loc[:3, "kind"] = ["new", "", "  é ", "IT'S"]
    frame.loc[4:7, "code"] = ["9", "7", "2.0", "02"]
    frame.loc[8:10, ["x", HOSTILE]] = [[1e9, 1e9], [-1e9, 1e9], [np.inf, 0.3]]
    days = ["2000-02-29", "1900-03-01", "2100-02-28 23:59:59", "2024-12-31", "1969-12-31 23:00"]
    frame.loc[11:15, "when"] = np.array(days, "datetime64[s]")
    return frame
