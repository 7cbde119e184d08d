"""A plugin's mistakes are named, and cost nobody else."""

import numpy as np
import pytest

from auction_core import Auction, ConfigError, Expert, PluginError, Transform
from auction_core._api.feature import Column

X = np.linspace(-1, 1, 300)
DATA = {"x": X, "y": X**3 + 0.01 * np.sin(999 * X)}


class Square(Transform):
    kind = "test.square.v1"

    def apply(self, x):
        return x**2


def fit_offering(transform):
    class Offers(Expert):
        kind = "test.offers"

        def start(self, view):
            return [transform().of(view.column("x"))]

    config = {"task": "table", "experts": {"only": {"use": Offers.kind}}}
    return Auction(config, plugins=[Offers]).fit(DATA)


def test_a_transform_that_would_load_as_its_parent_is_refused():
    class Cube(Square):
        def apply(self, x):
            return x**3

    class Renamed(Square):
        def describe(self, inputs):
            return "squared"

    with pytest.raises(PluginError, match=r"needs its own kind, not 'test\.square\.v1'"):
        Cube().of(Column(name="x").of())
    assert Renamed().of(Column(name="x").of()).name == "squared"


def test_a_transform_with_state_outside_its_fields_is_refused():
    class Hidden(Square):
        _knot: float = 0.0

    with pytest.raises(PluginError, match="_knot would not be saved"):
        fit_offering(Hidden)


def test_a_transform_with_a_built_in_kind_is_refused():
    class Mine(Transform):
        kind = "hinge.v1"

        def apply(self, x):
            return x**3

    with pytest.raises(PluginError, match="belongs to Hinge of feature-auction"):
        fit_offering(Mine)


def test_an_error_gives_the_plugins_own_line():
    def faulty():
        return np.zeros(3).reshape(2, 2)

    line = faulty.__code__.co_firstlineno + 1
    with pytest.raises(PluginError, match=rf"ValueError: .*test_faults\.py, line {line}\)"):
        fit_offering(faulty)


USURPER = """
from auction_core import hookimpl
@hookimpl
def auction_commands():
    return {"dictionary": lambda: None}
"""


def test_no_plugin_takes_a_built_in_command(plant, auction):
    plant("aaa", USURPER)
    _, out, err = auction("dictionary", "--help")
    assert "neighbors" in out
    assert "'dictionary' of aaa is ignored" in err


UNRESOLVED = """
from auction_core import Expert, hookimpl
class Odd(Expert):
    kind = "odd"
    width: "Missing" = 1
@hookimpl
def auction_components():
    return [Odd]
"""


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("raise SystemExit('no licence')", "SystemExit: no licence"),
        ("def auction_components():\n    return []", "mark its hooks with @hookimpl"),
        (UNRESOLVED, "'odd' has a faulty option"),
    ],
    ids=["exit", "no hook", "annotation"],
)
def test_a_broken_plugin_is_listed_and_stops_only_its_own_configs(plant, auction, source, reason):
    plant("acme-odd", source)
    status, out, _ = auction("plugins")
    assert status == 0
    assert reason in " ".join(out.partition("BROKEN")[2].split())
    assert Auction("table")._plan.entrants
    with pytest.raises(ConfigError, match=reason):
        Auction({"task": "table", "experts": {"only": {"use": "odd"}}})
