"""The arithmetic of the experts' terms, and their names."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from auction_core import Auction
from experts._pieces import roundest

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")


@settings(derandomize=True)
@given(st.floats(-1e200, 1e200), st.floats(0, 1e200))
def test_the_roundest_number_lies_in_its_range(low, width):
    assert low <= roundest(low, low + width) <= low + width


@pytest.mark.parametrize(
    ("low", "high", "number"),
    [(-1, 3, 0), (27.5, 31, 30), (0.1234, 0.1261, 0.125), (-52, -48, -50)],
)
def test_the_roundest_number_is_short(low, high, number):
    assert roundest(low, high) == number


LATE = {"income": "payouts", "from_pass": 3, "bidder": {"use": "finite"}}
FORMULAS = {
    "task": "table",
    "auction": {"passes": [1e-25, 1e-7, 1e-4, 0.01], "revisit": True, "royalty": 0.8},
    "features": {"inputs": {"use": "columns"}, "tamed": {"use": "tamed"}},
    "experts": {
        "raw": {
            "use": "raw",
            "options": {"group": ["inputs", "tamed"]},
            "share": 1,
            "income": "payouts",
        },
        "segments": {"use": "segments", **LATE},
        "products": {"use": "products", **LATE, "from_pass": 4},
    },
}
"""A config whose experts offer formulas and no pictures."""


@pytest.mark.parametrize(
    ("settings", "marks"), [({}, ["max(", "*", "log("]), ({"experts.products": None}, ["["])]
)
def test_a_terms_name_is_the_formula_of_its_values(settings, marks):
    rng = np.random.default_rng(0)
    a, b, c = rng.uniform(10, 50, 2000), rng.normal(-3, 1, 2000), rng.lognormal(0, 1, 2000)
    y = a + np.abs(a - 30) + 9 * (b > -2.5) + (a - 20) * np.log(c) + rng.normal(size=2000)
    data = {"a": a, "b": b, "c": c, "y": y}
    model = Auction(FORMULAS, settings=settings).fit(data)
    scope = data | {"max": np.maximum, "log": np.log}
    formulas = [
        name.translate(str.maketrans({"[": "(", "]": ")", "^": "**"})) for name in model.terms
    ]
    assert all(any(mark in name for name in model.terms) for mark in marks)
    expected = np.column_stack([eval(formula, scope) for formula in formulas])
    np.testing.assert_allclose(model._term_values(data), expected, rtol=1e-6, atol=1e-9)


def test_principal_components_agree_with_an_exact_svd():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(400, 2)) @ rng.normal(size=(2, 6)) + 0.3 * rng.normal(size=(400, 6))
    exact = np.linalg.svd((x - x.mean(axis=0)) / x.std(axis=0), full_matrices=False)[0][:, :2]
    data = {f"x{at}": column for at, column in enumerate(x.T)}
    data["y"] = exact @ [40, 40] + rng.normal(size=400)
    config = {
        "task": "table",
        "features": {"inputs": {"use": "columns"}},
        "experts": {"pca": {"use": "pca", "options": {"group": "inputs", "components": 2}}},
    }
    found = Auction(config).fit(data)._term_values(data)
    np.testing.assert_allclose(np.abs(found.T @ exact) / np.sqrt(399), np.eye(2), atol=1e-8)
