"""Fits on real worker processes, some of which are lost or cannot do the work."""

import os
import sys
import time
import types

import numpy as np
import pytest
from distributed_fits.cutting import fit, generated, in_parts, pool_of

from auction_core import AuctionError, ConfigError
from auction_core._distributed import connection
from auction_core._distributed.connection import connect
from auction_core._distributed.context import ComputeContext
from auction_core._distributed.partition import INDEX
from auction_core._distributed.pool import Pool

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


def twelve_rows(context):
    return pool_of(context, ({INDEX: at, "x": 1.0 * at} for at in np.split(np.arange(12), 4)))


@pytest.fixture
def pool(client):
    with ComputeContext(client) as context:
        yield twelve_rows(context)


def test_the_result_is_the_same_when_a_worker_is_killed(client, tmp_path, monkeypatch):
    frame = generated(rows=900).drop(columns=["town", "w", "firm", "d"])
    (preset := tmp_path / "short.yaml").write_text(SHORT)
    with in_parts(3):
        expected = fit(frame, preset)
    answers, killed = Pool.answers, []

    def with_a_loss(pool, nodes):
        if pool.trips == 60:
            address, process = min(client.run(os.getpid).items())
            os.kill(process, 9)
            killed.append(address)
            while address in client.nthreads():
                time.sleep(0.02)
        return answers(pool, nodes)

    monkeypatch.setattr(Pool, "answers", with_a_loss)
    with in_parts(3, scheduler=client):
        found = fit(frame, preset)
    assert killed
    assert found.terms == expected.terms
    assert "curve(c)" in found.terms
    np.testing.assert_array_equal(found.predict(frame), expected.predict(frame))


def test_a_worker_that_dies_at_its_work_is_replaced(pool, tmp_path):
    def die_once(part, values):
        if part[INDEX][0] == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return values.sum()

    doubled = pool.column("x") * 2
    assert doubled.max() == doubled.max() == 22
    assert pool.each(die_once, doubled) == [6, 24, 42, 60]
    assert (tmp_path / "died").exists()


def test_steps_are_tasks_that_the_scheduler_sees_by_name(client, pool):
    def tallied(part):
        return part.rows

    assert pool.each(tallied) == [3] * 4
    prefixes = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.task_prefixes))
    assert {"part", "tallied"} <= set(prefixes)


def test_a_worker_that_lacks_a_plugin_is_named(pool, monkeypatch):
    plugin = types.ModuleType("only_on_the_driver")
    exec("def count(part): return part.rows", vars(plugin))
    monkeypatch.setitem(sys.modules, plugin.__name__, plugin)
    with pytest.raises(AuctionError, match=r"a worker lacks a plugin.*only_on_the_driver"):
        pool.each(plugin.count)
    assert pool.column("x").sum() == 66


def test_a_fault_in_the_work_reaches_the_driver(pool):
    with pytest.raises(ZeroDivisionError):
        pool.each(lambda part: part.rows // 0)


def test_the_only_worker_may_be_lost_and_a_cluster_with_none_is_named(monkeypatch):
    with connect("local:1") as lone, ComputeContext(lone) as context:
        doubled = twelve_rows(context).column("x") * 2
        assert doubled.max() == doubled.max() == 22
        os.kill(*lone.run(os.getpid).values(), 9)
        assert doubled.sum() == 132
        monkeypatch.setattr(connection, "_WORKER_WAIT_SECONDS", 0.5)
        lone.sync(lone.cluster.workers[0].close)
        with pytest.raises(AuctionError, match="the cluster has no worker"):
            doubled.sum()


def test_a_scheduler_that_lacks_the_package_is_named(client, monkeypatch):
    monkeypatch.setattr(connection, "find_spec", lambda name: None)
    with (
        pytest.raises(ConfigError, match=r"scheduler at .* lacks feature-auction"),
        connect(client),
    ):
        pass
