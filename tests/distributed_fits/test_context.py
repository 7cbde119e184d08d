"""The options `scheduler` and `memory`, apart from any fit."""

import errno
import shutil
import socket
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

from auction_core import Auction, AuctionError, ConfigError, connect
from auction_core._distributed import connection
from auction_core._distributed.context import ComputeContext, bytes_in


@pytest.mark.parametrize(
    ("written", "size"),
    [("4GB", 4e9), ("4", 4e9), (2.5, 2.5e9), ("1500 mb", 1.5e9), ("2GiB", 2**31), ("1T", 1e12)],
)
def test_sizes(written, size):
    assert bytes_in(written) == size


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"memory": "lots"}, "a size such as 4GB"),
        ({"memory": "10MB"}, "at least"),
        ({"memory": float("nan")}, "at least"),
        ({"scheduler": "local:0"}, "a number of workers"),
        ({"scheduler": "local:two"}, "a number of workers"),
        ({"scheduler": 8786}, "an address, local or a Client"),
    ],
)
def test_bad_options_are_refused_before_the_data_is_read(options, cause):
    with pytest.raises(ConfigError, match=cause):
        Auction("table").fit("absent.csv", **options)


def test_another_task_is_refused_by_name():
    with pytest.raises(ConfigError, match="--memory does not cover the task documents"):
        Auction({"task": "documents"}).fit("absent.csv", memory="4GB")


def test_without_a_scheduler_nothing_listens_beyond_this_machine_or_takes_work():
    def listening():
        found = psutil.Process().net_connections()
        return {own.laddr for own in found if own.status == psutil.CONN_LISTEN}

    before = listening()
    with ComputeContext(memory="4GB") as context:
        client = context.tasks.client
        addresses = [client.scheduler.address, *client.nthreads()]
        assert all(address.startswith("inproc://") for address in addresses)
        assert {own.ip for own in listening() - before} <= {"127.0.0.1"}
    assert listening() == before


@pytest.mark.parametrize("scheduler", [None, "local:1"])
def test_work_that_passes_the_cap_is_stopped(scheduler):
    def hoard():
        held = []
        for _ in range(200):
            held.append(np.ones(1 << 20))
            time.sleep(0.02)

    with (
        pytest.raises(AuctionError, match="needs more than --memory 1GB"),
        ComputeContext(scheduler, "1GB") as context,
    ):
        context.tasks.run("hoard", [(hoard,)]) if scheduler else hoard()


def test_what_the_caller_already_holds_is_not_counted_against_the_cap():
    own = np.ones(140_000_000)
    with ComputeContext(memory="1GB"):
        time.sleep(0.2)
        assert own.sum() == len(own)


def test_an_unreachable_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # The port is ours, and nothing listens on it.
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(ConfigError, match=f"reach a Dask scheduler at {address}"):
            connect(address).__enter__()


def test_a_full_disk_is_named_and_the_folder_is_deleted():
    with pytest.raises(AuctionError, match="set TMPDIR"), ComputeContext(memory=4) as context:
        folder = context.folder()
        raise OSError(errno.ENOSPC, "No space left on device")
    assert not folder.exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such locks")
def test_the_folder_of_a_killed_run_is_deleted_and_that_of_a_live_one_is_not(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with ComputeContext(memory=4) as live:
        folder = live.folder()
        abandoned = shutil.copytree(folder.parent, f"{folder.parent}-abandoned")
        with ComputeContext(memory=4) as later:
            later.folder()
        assert folder.exists()
        assert not Path(abandoned).exists()
