"""A real scheduler and two worker processes, all on the loopback address."""

import os
import signal
import time
from threading import Timer

import numpy as np
import pytest
from distributed import LocalCluster, get_worker

from auction_core import AuctionError, ConfigError, DataError
from auction_core.text import Tokenizer
from featurizers.dictionary import cluster as cluster_module
from featurizers.dictionary.counting import count
from featurizers.dictionary.resources import Resources
from featurizers.dictionary.settings import resolve

OPTIONS = resolve("syntax", {"vocabulary": 25}), Tokenizer(), Resources()
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    "silence_logs": 50,
}


@pytest.fixture(scope="module")
def address():
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK)
    # A client waits for as long as its scheduler lives, so this makes a stall a failure.
    watchdog = Timer(180, cluster.close)
    with cluster:
        watchdog.start()
        yield cluster.scheduler_address
        watchdog.cancel()


@pytest.fixture
def corpus(tmp_path, sentences):
    folder = tmp_path / "corpus"
    folder.mkdir()
    for part in range(6):
        lines = [" ".join(words) for words in sentences[part::6]]
        (folder / f"{part}.txt").write_text("\n".join(lines), encoding="utf-8")
    (folder / "6.ngrams").write_text("the payment walked\t40\n")
    (folder / "7.txt").touch()
    return folder


def assert_equal(found, expected):
    assert found.words == expected.words
    for name in ("statistics", "cells", "values"):
        assert np.array_equal(getattr(found, name), getattr(expected, name))


def test_cluster_counts_equal_local_counts(address, corpus):
    assert_equal(count(corpus, *OPTIONS, scheduler=address), count(corpus, *OPTIONS))


def test_a_bad_file_on_a_worker_is_named(address, corpus):
    (corpus / "3.txt").write_bytes(b"fine\ncaf\xe9\n")
    with pytest.raises(DataError, match=r"3\.txt, line 2"):
        count(corpus, *OPTIONS, scheduler=address)


def test_counts_are_the_same_when_a_worker_dies_midway(address, corpus, tmp_path, monkeypatch):
    marker = tmp_path / "killed"

    def die_once(file, *arguments):
        result = cluster_module._count_file(file, *arguments)  # On a worker, the real one.
        if file.path.endswith("3.txt") and not marker.exists():
            marker.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return result

    monkeypatch.setattr(cluster_module, "_count_file", die_once)
    found = count(corpus, *OPTIONS, scheduler=address)
    assert int(marker.read_text()) != os.getpid()
    assert_equal(found, count(corpus, *OPTIONS))


def test_workers_need_files(address, sentences):
    for sources in (sentences, "-"):
        with pytest.raises(ConfigError, match="needs files that its workers can read"):
            count(sources, *OPTIONS, scheduler=address)


def test_losing_the_last_worker_is_an_error_and_no_endless_wait(corpus, monkeypatch):
    def leave(*arguments):
        worker = get_worker()
        worker.loop.add_callback(worker.close, executor_wait=False)
        time.sleep(1)

    monkeypatch.setattr(cluster_module, "_tally_file", leave)
    monkeypatch.setattr(cluster_module, "_POLL_SECONDS", 0.2)
    monkeypatch.setattr("auction_core._distributed.connection._WORKER_WAIT_SECONDS", 1)
    options = {
        "n_workers": 1,
        "threads_per_worker": 1,
        "processes": False,
        "protocol": "tcp",
        **LOOPBACK,
    }
    with LocalCluster(**options) as cluster, pytest.raises(AuctionError, match="has no worker"):
        count(corpus, *OPTIONS, scheduler=cluster.scheduler_address)
