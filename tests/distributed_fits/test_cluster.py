"""Fits on real worker processes, some of which are lost or cannot do the work."""

import os
import sys
import time
import types

import numpy as np
import pytest
from distributed_fits.cutting import fit, generated, in_parts

from auction_core import AuctionError, ConfigError
from auction_core._distributed import connection, executors
from auction_core._distributed.connection import connect
from auction_core._distributed.pool import Pool
from auction_core._distributed.spool import Spool

pytest.importorskip("distributed")

SHORT = """
task: table
model: {joint: true}
auction: {passes: [1e-6, 0.01]}
features:
  inputs: {use: columns}
experts:
  raw: {use: raw, options: {group: inputs}, bidder: {use: finite}}
  curves: {use: curves, options: {group: inputs}, from_pass: 2, bidder: {use: finite}}
"""


@pytest.fixture(scope="module")
def client():
    with connect("local:2") as found:
        yield found


@pytest.fixture
def spool(tmp_path):
    found = Spool(tmp_path / "spool")
    for values in np.split(np.arange(12.0), 4):
        found.add({"x": values})
    return found


def test_the_result_is_the_same_when_a_worker_is_killed(client, tmp_path, monkeypatch):
    frame = generated(rows=900).drop(columns=["town", "w", "firm", "d"])
    (preset := tmp_path / "short.yaml").write_text(SHORT)
    with in_parts(tmp_path, 3):
        expected = fit(frame, preset)
    answers, killed = Pool.answers, []

    def with_a_loss(pool, nodes):
        if pool.traffic.trips == 60:
            address, process = min(client.run(os.getpid).items())
            os.kill(process, 9)
            killed.append(address)
            while address in client.nthreads():
                time.sleep(0.02)
        return answers(pool, nodes)

    monkeypatch.setattr(Pool, "answers", with_a_loss)
    with in_parts(tmp_path / "again", 3, client=client):
        found = fit(frame, preset)
    assert killed
    assert found.terms == expected.terms
    assert "curve(c)" in found.terms
    np.testing.assert_array_equal(found.predict(frame), expected.predict(frame))


def test_a_worker_that_dies_at_its_work_is_replaced(client, spool, tmp_path):
    def die_once(part, values):
        if part.number == 1 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return values.sum()

    with Pool(spool, client) as pool:
        doubled = pool.column("x") * 2
        assert doubled.max() == doubled.max() == 22
        assert pool.each(die_once, doubled) == [6, 24, 42, 60]
    assert (tmp_path / "died").exists()


def test_workers_that_cannot_see_the_driver_s_disk_are_sent_their_parts(client, spool):
    with Pool(spool, client) as pool:
        (spool.folder / pool._executor._key[1]).unlink()
        assert pool.column("x").sum() == 66
        spool.folder.rename(spool.folder.with_name("gone"))
        assert pool.column("x").max() == 11
    assert not any(client.run(lambda: len(executors._CACHES)).values())


def test_a_worker_that_lacks_a_plugin_is_named(client, spool, monkeypatch):
    plugin = types.ModuleType("only_on_the_driver")
    exec("def count(part): return part.rows", vars(plugin))
    monkeypatch.setitem(sys.modules, plugin.__name__, plugin)
    with Pool(spool, client) as pool:
        with pytest.raises(AuctionError, match=r"worker \S+ lacks a plugin.*only_on_the_driver"):
            pool.each(plugin.count)
        assert pool.column("x").sum() == 66


def test_a_fault_in_the_work_reaches_the_driver(client, spool):
    with Pool(spool, client) as pool, pytest.raises(ZeroDivisionError):
        pool.each(lambda part: part.rows // 0)


def test_the_only_worker_may_be_lost(spool):
    with connect("local:1") as lone, Pool(spool, lone) as pool:
        doubled = pool.column("x") * 2
        assert doubled.max() == doubled.max() == 22
        os.kill(*lone.run(os.getpid).values(), 9)
        assert doubled.sum() == 132


def test_a_scheduler_that_lacks_the_package_is_named(client, monkeypatch):
    monkeypatch.setattr(connection, "find_spec", lambda name: None)
    with (
        pytest.raises(ConfigError, match=r"scheduler at .* lacks feature-auction"),
        connect(client),
    ):
        pass
