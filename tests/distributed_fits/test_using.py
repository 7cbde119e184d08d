"""Predictions and scores piece by piece, and the commands on a real local cluster."""

import json
import sys
import types
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from distributed_fits.cutting import generated
from distributed_fits.test_intake import auction as made
from distributed_fits.test_intake import with_warnings
from formats.test_tables import in_batches_of

from auction_core import AuctionError, ConfigError, DataError, Model, connect, tools
from auction_core._tasks.table.parts import scoring


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    in_batches_of(2000, monkeypatch)
    monkeypatch.setattr(scoring, "_RANGE_ROWS", 50)
    monkeypatch.setattr(scoring, "_STEP", 10)


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("gaussian", {}),
        ("binomial", {"data__weight": "w"}),
        ("multinomial", {}),
        ("poisson", {"data__exposure": "w"}),
        ("tweedie", {"data__weight": "w"}),
    ],
)
def test_scores_are_those_of_the_whole(family, settings):
    model = made(model__family=family, **settings).fit(generated(family, 600))
    later = generated(family, seed=1).round(1)  # So that chances tie.
    later.loc[200:520, "y"] = None
    if model.labels:
        later.loc[[3, 900, 901], "y"] = ["new", "another", "new"]
    found, said = with_warnings(model.evaluate, later, memory="3GB")
    expected, due = with_warnings(model.evaluate, later)
    assert list(found) == list(expected)
    assert found == pytest.approx(expected, rel=1e-9)
    assert said == due


@pytest.fixture(scope="module")
def model():
    return made().fit(generated("binomial"))


@pytest.mark.parametrize(
    ("source", "output"), [("csv", "csv"), ("parquet", "parquet"), ("parquet", "tsv")]
)
def test_many_files_are_written_back_as_one_would_be(model, tmp_path, source, output):
    frame = generated("binomial")
    for name, rows in {"all": frame, "part-1": frame[:700], "part-2": frame[700:]}.items():
        getattr(rows, f"to_{source}")(tmp_path / f"{name}.{source}", index=False)
    found, expected = (tmp_path / f"{name}.{output}" for name in ("found", "expected"))
    model.predict_file(tmp_path / "part-*", found, memory="3GB")
    model.predict_file(tmp_path / f"all.{source}", expected)
    read = pd.read_parquet if output == "parquet" else lambda path: pd.read_csv(path, sep=None)
    with warnings.catch_warnings(action="ignore"):
        pd.testing.assert_frame_equal(read(found), read(expected))
    with pytest.raises(DataError, match="one of the inputs"):
        model.predict_file(tmp_path / "part-*", tmp_path / f"part-2.{source}", memory="3GB")
    with pytest.raises(ConfigError, match=r"does not cover writing .* as xlsx"):
        model.predict_file(tmp_path / "part-*", tmp_path / "out.xlsx", memory="3GB")


@pytest.mark.parametrize("name", ["", "part-*"])
def test_several_files_need_no_option(model, tmp_path, name):
    frame = generated("binomial")
    frame[:700].to_csv(tmp_path / "part-1.csv", index=False)
    frame[700:].to_csv(tmp_path / "part-2.csv.gz", index=False)
    assert made().fit(tmp_path / name).terms == model.terms
    np.testing.assert_allclose(model.predict_proba(tmp_path / name), model.predict_proba(frame))
    assert model.evaluate(tmp_path / name) == pytest.approx(model.evaluate(frame))
    with pytest.raises(ConfigError, match="reading several files does not cover --stability"):
        made().fit(tmp_path / name, stability=2)
    with pytest.raises(DataError, match="check one at a time"):
        tools.check_file(tmp_path / name)


def test_the_commands_on_a_local_cluster(auction, tmp_path, monkeypatch):
    dd = pytest.importorskip("dask.dataframe")
    frame, saved = generated("binomial", 900), tmp_path / "y.model"
    frame.to_parquet(data := tmp_path / "rows.parquet")
    config = tmp_path / "plain.yaml"
    config.write_text(json.dumps(made()._document.data))
    options = ("--scheduler", "local:2", "--memory", "4GB")
    assert auction("fit", data, "--config", config, "-o", saved, *options)[0] == 0
    model, local = Model.load(saved), made().fit(data)
    assert model.terms == local.terms != []
    chances = local.predict_proba(frame)
    with connect("local:1") as client:
        options = ("--scheduler", client.scheduler.address)
        assert auction("predict", saved, data, "-o", tmp_path / "out.csv", *options)[0] == 0
        np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")["p(yes)"], chances[:, 1], 1e-4)
        scores = json.loads(auction("evaluate", saved, data, "--json", *options)[1])
        assert scores == pytest.approx(local.evaluate(data), abs=1e-4)
        spread = dd.from_pandas(frame, npartitions=3)
        np.testing.assert_allclose(local.predict_proba(spread, scheduler=client), chances)

        bad = frame.astype({"a": object})
        bad.loc[800, "a"] = "oops"
        with pytest.raises(DataError, match="row index 800: 'oops'"):
            local.predict(bad, scheduler=client)

        plugin = types.ModuleType("only_on_the_driver")
        monkeypatch.setitem(sys.modules, plugin.__name__, plugin)
        plugin.Own = type("Own", (type(local),), {"__module__": plugin.__name__})
        with pytest.raises(AuctionError, match=r"lacks a plugin.*only_on_the_driver"):
            plugin.Own(replace(local._record)).predict(frame, scheduler=client)
