"""What installed plugins, sound or broken, do to the commands and to a run."""

import json
import sys
import textwrap

import jsonschema
import numpy as np
import pytest
from ruamel.yaml import YAML

from auction_core import Auction, ConfigError, Model, PluginError
from auction_core._config.presets import preset_names, preset_path

CUBES = '''
    from typing import Literal

    from auction_core import Expert, Group, Transform, hookimpl

    class Cube(Transform):
        kind = "acme.cube.v1"

        def apply(self, x):
            return x**3

    class Cubes(Expert):
        """Offer the cube of each feature."""

        kind = "acme.cubes"
        group: Group
        mood: Literal["calm", "keen"] = "calm"
        """How it feels."""

        def start(self, view):
            return [Cube().of(feature) for feature in view.group(self.group)]

    @hookimpl
    def auction_components():
        return [Cubes, Cube]
'''
HOOK = "from auction_core import hookimpl\n@hookimpl\n"
BROKEN = [
    ("import a_missing_library", "No module named 'a_missing_library'"),
    ("def oops(:", "SyntaxError"),
    (HOOK + "def auction_components(): raise OSError('no licence file')", "no licence file"),
    (HOOK + "def auction_components(): return [int]", "is not an Expert"),
    (HOOK + "def auction_componentz(): return []", "auction_componentz"),
]


def config(expert, **options):
    return {
        "task": "table",
        "features": {"inputs": {"use": "columns"}},
        "experts": {"only": {"use": expert, "options": {"group": "inputs", **options}}},
    }


def words(text):
    return " ".join(text.split())


@pytest.fixture
def data():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 300))
    return {"a": a, "b": b, "y": a**3 + noise}


def test_a_component_is_listed_with_its_package_options_and_help(plant, auction):
    plant("acme-cubes", CUBES)
    status, out, _ = auction("plugins")
    assert status == 0
    assert (
        "acme.cubes (acme-cubes 1.2) Offer the cube of each feature. group (required) "
        "mood (default calm; from calm, keen) How it feels."
    ) in words(out)
    assert "acme-cubes: acme.cube.v1" in out
    assert "BROKEN" not in out


@pytest.mark.parametrize(("source", "reason"), BROKEN)
def test_a_broken_plugin_is_listed_and_stops_only_what_needs_it(
    plant, auction, data, source, reason
):
    plant("acme-broken", source)
    status, out, _ = auction("plugins")
    broken = words(out.partition("BROKEN")[2])
    assert (status, broken.split()[0]) == (0, "acme-broken:")
    assert reason in broken
    assert Auction(config("raw")).fit(data).terms == ["a"]
    with pytest.raises(ConfigError, match="acme-broken failed to load") as caught:
        Auction(config("acme.cubes"))
    assert reason in str(caught.value)


def test_two_plugins_with_one_kind_is_an_error_that_names_both(plant, auction, data):
    plant("acme-cubes", CUBES)
    plant("rival-cubes", CUBES)
    with pytest.raises(ConfigError, match=r"acme-cubes .* and rival-cubes"):
        Auction(config("acme.cubes"))
    assert "both acme-cubes (Cubes) and rival-cubes" in words(auction("plugins")[1])
    assert Auction(config("raw")).fit(data).terms == ["a"]


def test_installing_a_plugin_never_changes_a_run(plant, data):
    before = Auction("table").fit(data)
    plant("acme-cubes", CUBES)
    plant("acme-broken", "raise RuntimeError")
    after = Auction("table").fit(data)
    assert len(before.ledger) > 10
    assert after.ledger.equals(before.ledger)
    assert after.summary() == before.summary()


def test_a_model_names_the_plugin_that_it_needs(plant, data, tmp_path, monkeypatch):
    plant("acme-cubes", CUBES)
    Auction(config("acme.cubes")).fit(data).save(path := tmp_path / "cubes.model")
    assert Model.load(path).terms == ["cube(a)"]
    monkeypatch.undo()
    with pytest.raises(PluginError, match="install or upgrade acme-cubes"):
        Model.load(path)


def validator_from(auction):
    status, out, _ = auction("schema")
    assert status == 0
    jsonschema.Draft7Validator.check_schema(schema := json.loads(out))
    return jsonschema.Draft7Validator(schema)


def test_the_schema_accepts_every_preset(auction):
    validator = validator_from(auction)
    for name in preset_names():
        validator.validate(YAML(typ="safe", pure=True).load(preset_path(name)))


def test_the_schema_and_a_fit_agree_on_what_is_wrong(plant, auction):
    plant("acme-cubes", CUBES)
    validator = validator_from(auction)
    assert validator.schema["definitions"]["Cubes"]["properties"]["mood"]["description"] == (
        "How it feels."
    )

    def with_expert(**entry):
        return config("raw") | {"experts": {"only": config("raw")["experts"]["only"] | entry}}

    right = [
        config("acme.cubes", mood="keen"),
        config("raw", group=["inputs"], bundle="whole"),
        config("raw") | {"data": {"exclude": "id", "target": 2}},
        with_expert(bidder={"use": "geometric", "options": {"rate": 0.5}}),
    ]
    wrong = [
        config("acme.cubes", mood="cross"),
        config("acme.cubes", moood="keen"),
        config("acme.tubes"),
        config("columns"),
        config("raw") | {"task": "chairs"},
        config("raw") | {"auction": {"alpha": 2}},
        config("raw") | {"model": {"lowercase": True}},
        config("raw") | {"experts": {"only": {"use": "acme.cubes"}}},
        with_expert(bidder={"use": "geometric", "options": {"rate": 5}}),
    ]
    for document in right:
        validator.validate(document)
        Auction(document)
    for document in wrong:
        assert not validator.is_valid(document), document
        with pytest.raises(ConfigError):
            Auction(document)


ON_DEMAND = """
    from auction_core import hookimpl

    asked = []

    @hookimpl
    def auction_components(role, kind):
        asked.append((role, kind))
        if role is None or kind == "acme.cube.v1":
            import acme_cubes

            return [acme_cubes]
        return []
"""


def test_loading_a_model_asks_a_plugin_only_for_what_the_model_holds(plant, tmp_path, monkeypatch):
    (tmp_path / "acme_cubes.py").write_text(textwrap.dedent(CUBES))
    monkeypatch.syspath_prepend(tmp_path)
    plant("acme-patient", ON_DEMAND)
    x = np.linspace(-2, 2, 200)
    Auction(config("acme.cubes")).fit({"x": x, "y": x**3 + np.sin(99 * x)}).save(tmp_path / "m")
    asked = sys.modules["acme_patient"].asked
    asked.clear()
    assert Model.load(tmp_path / "m").predict({"x": [2.0]}) == pytest.approx([8], abs=0.5)
    assert ("transform", "acme.cube.v1") in asked
    assert (None, None) not in asked
    del sys.modules["acme_cubes"]
