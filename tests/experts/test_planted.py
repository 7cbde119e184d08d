"""Each expert finds a planted signal, in generated data, that the raw expert alone does not."""

import numpy as np
import pytest

from auction_core import Auction, Model
from auction_core._plugins.registry import Registry

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")

ROWS = 1500
INPUTS = {"inputs": {"use": "columns"}}


def normals(rng, names):
    return {name: rng.normal(size=2 * ROWS) for name in names}


def bowl(x, y):
    return np.exp(-(x**2 + y**2))


def product(rng):
    d = normals(rng, "abcd")
    return d, d["a"] * d["b"]


def product_of_accepted(rng):
    d = normals(rng, "abcd")
    return d, d["a"] + d["b"] + d["a"] * d["b"]


def product_with_refused(rng):
    d = normals(rng, "abcd")
    return d, d["a"] + d["a"] * d["d"]


def hill(rng):
    d = normals(rng, "ab")
    return d, 4 * bowl(d["a"], d["b"])


def hill_off_centre(rng):
    d = normals(rng, "abc")
    return d, d["a"] + 0.5 * d["a"] * d["b"] + 5 * bowl(2 * d["a"] - 1, 2 * d["b"])


def bend(rng):
    d = normals(rng, "abc")
    return d, d["a"] + 3 * np.maximum(d["a"] - 0.5, 0)


def jump(rng):
    d = normals(rng, "abc")
    return d, 3.0 * (d["a"] > 0.7)


def cubic(rng):
    d = {name: rng.uniform(-2, 2, 2 * ROWS) for name in "abc"}
    return d, d["a"] + d["a"] ** 2 + 0.5 * d["a"] ** 3


def valley(rng):
    d = normals(rng, "abc")
    return d, 2 * np.abs(d["b"])


def wave(rng):
    d = {name: rng.uniform(-5, 5, 2 * ROWS) for name in "abc"}
    return d, np.cos(1.25 * d["b"])


def single_index(rng):
    d = normals(rng, "abcd")
    index = (d["a"] + d["b"] + d["c"] + d["d"]) / 2
    return d, 2 * index + index**2


def two_scores(rng):
    d = normals(rng, "abcd")
    left, right = d["a"] + d["b"], d["c"] - d["d"]
    return d, left + right + 0.5 * left * right


def faint_factor(rng):
    """Each column says too little about the factor to pass alone."""
    factor = rng.normal(size=500)
    d = {f"x{at}": 0.14 * factor + rng.normal(size=500) for at in range(200)}
    return d, factor


def faint_columns(rng):
    d = normals(rng, [f"x{n}" for n in range(300)])
    return d, 0.045 * sum(d.values())


def seasons(rng):
    """A noisy reading of a slow wave, whose smooth says more than the reading does."""
    time = rng.uniform(0, 40, 2 * ROWS)
    return {"time": time, "reading": np.sin(time) + 2 * rng.normal(size=2 * ROWS)}, 2 * np.sin(time)


SIDES = {
    "left": {"use": "columns", "options": {"columns": ["a", "b"]}},
    "right": {"use": "columns", "options": {"columns": ["c", "d"]}},
}
CASES = [
    ("interactions", {"group": "inputs"}, product),
    ("interactions", {"group": "left", "other": "right"}, product_with_refused),
    ("kernel", {"group": "inputs", "centers": 20, "bandwidth": 2}, hill),
    ("pca", {"group": "inputs", "components": 2}, faint_factor),
    ("smooths", {"group": "inputs", "along": "time"}, seasons),
    ("products", {}, product_of_accepted),
    ("products", {"partners": "refused"}, product_with_refused),
    ("products", {"group": "inputs"}, product_with_refused),
    ("pca_scavenger", {}, faint_factor),
    ("kernel_scavenger", {"centers": 20, "bandwidth": 2}, hill),
    ("polynomials", {}, cubic),
    ("polynomials", {"group": "inputs"}, valley),
    ("segments", {"shapes": ["hinge"]}, bend),
    ("segments", {"shapes": ["step"]}, jump),
    ("segments", {"group": "inputs"}, valley),
    ("splines", {"group": "inputs"}, wave),
    ("score_products", {"groups": ["left", "right"]}, two_scores),
    ("calibration", {}, single_index),
    ("curves", {"group": "inputs"}, wave),
    ("pooled_curves", {"group": "inputs"}, wave),
    ("surfaces", {"group": "inputs"}, product),
    ("trees", {"group": "inputs"}, product),
    ("learned", {"group": "inputs"}, faint_factor),
    ("dense_ridge", {"group": "inputs"}, faint_columns),
    ("forest", {"group": "inputs"}, product),
]


SCAVENGERS = {"products", "pca_scavenger", "kernel_scavenger", "polynomials", "segments"}
SCAVENGERS |= {"score_products", "calibration"}


def halves(signal):
    rng = np.random.default_rng(1)
    columns, truth = signal(rng)
    columns["y"] = truth + 0.5 * rng.normal(size=len(truth))
    return [{k: v[first::2] for k, v in columns.items()} for first in (0, 1)]


def fit(data, experts, groups=INPUTS):
    raw = {"raw": {"use": "raw", "bidder": {"use": "finite"}, "options": {"group": "inputs"}}}
    config = {"task": "table", "features": groups, "experts": raw | experts}
    return Auction(config, settings={"data.dependence": False}).fit(data)


def wins(model, expert):
    ledger = model.ledger
    return ((ledger.expert == expert) & (ledger.outcome == "accepted")).sum()


@pytest.mark.parametrize(
    ("kind", "options", "signal"), CASES, ids=[f"{c[0]}-{c[2].__name__}" for c in CASES]
)
def test_it_finds_what_raw_does_not(kind, options, signal, tmp_path):
    train, test = halves(signal)
    groups = INPUTS | (SIDES if "left" in str(options) else {})
    source = kind not in SCAVENGERS or signal is valley
    entry = {"use": kind, "options": options} | ({} if source else {"income": "taxes"})
    model = fit(train, {"tried": entry}, groups)
    assert wins(model, "tried")
    left = 1 - model.evaluate(test)["r2"]
    assert left < 0.7 * (1 - fit(train, {}).evaluate(test)["r2"])
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(Model.load(tmp_path / "model").predict(test), model.predict(test))


def test_bumps_find_a_hill_that_products_do_not():
    train, test = halves(hill_off_centre)
    crosses = {"crosses": {"use": "products", "options": {"group": "inputs", "degree": 2}}}
    model = fit(train, crosses | {"bumps": {"use": "bumps", "income": "payouts"}})
    assert wins(model, "bumps")
    assert 1 - model.evaluate(test)["r2"] < 0.6 * (1 - fit(train, crosses).evaluate(test)["r2"])


def test_raw_finds_the_planted_columns_and_no_others():
    train, _ = halves(lambda rng: (d := normals(rng, "abcdefgh"), d["c"] - d["f"]))
    model = Auction("table", settings={"auction.alpha": 0.001}).fit(train)
    assert sorted(model.terms) == ["c", "f"]


def test_every_built_in_expert_has_a_planted_signal():
    entries = [entry.component for entry in Registry().entries() if entry.role == "expert"]
    built_in = {item.kind for item in entries if item.__module__.startswith("experts.")}
    of_tariffs = {"trends", "edges", "crossings"}  # tests/tariffs plants theirs.
    assert built_in - {"raw", "bumps", "context", *of_tariffs} == {kind for kind, _, _ in CASES}
