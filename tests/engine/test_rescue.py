"""Whatever follows the rounds, they are kept, and the run resumes to the same ledger."""

import errno
import os
import re
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from auction_core import Auction, AuctionWarning, Model
from auction_core._cli.main import main
from auction_core._tasks.tagging.generated import generated_corpus

CONFIG = {
    "task": "table",
    "features": {"inputs": {"use": "columns"}},
    "experts": {"raw": {"use": "raw", "options": {"group": "inputs"}}},
}
FINAL_FIT = "auction_core._fitting.rescue.coefficients_of"
AFTER_IT = "auction_core._tasks.table.training.schema_of"


def ctrl_c(*_, **__):
    signal.raise_signal(signal.SIGINT)


def no_memory(*_, **__):
    raise MemoryError


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 5)), columns=list("abcde"))
    return frame.assign(y=frame.a + frame.c + rng.normal(size=200))


@pytest.fixture(scope="module")
def whole(frame):
    return Auction(CONFIG).fit(frame)


@pytest.fixture
def resumes(frame, whole, caplog, monkeypatch):
    """Follow the advice that the failed fit gave."""

    def resumes():
        monkeypatch.undo()
        path = re.search(r"--checkpoint (\S+)", caplog.text)[1]
        with caplog.at_level("INFO", "auction"):
            again = Auction(CONFIG).fit(frame, checkpoint=path)
        assert "resuming" in caplog.text
        assert_frame_equal(again.ledger, whole.ledger)
        assert np.array_equal(again.predict(frame), whole.predict(frame))

    return resumes


@pytest.mark.parametrize(("fault", "stopped"), [(ctrl_c, "interrupted"), (no_memory, "no memory")])
def test_a_final_fit_that_is_given_up(frame, whole, monkeypatch, resumes, fault, stopped):
    monkeypatch.setattr(FINAL_FIT, fault)
    with pytest.warns(AuctionWarning, match="the auction's own coefficients"):
        model = Auction(CONFIG).fit(frame)
    assert (model.stopped, model.terms) == (stopped, ["a", "c"])
    assert model.evaluate(frame)["r2"] >= whole.evaluate(frame)["r2"]
    resumes()


def test_a_tagger_without_its_final_fit_still_tags(monkeypatch, tmp_path):
    monkeypatch.setattr(FINAL_FIT, ctrl_c)
    config = CONFIG | {"task": "tagging", "features": {"inputs": {"use": "indicators"}}}
    with pytest.warns(AuctionWarning, match="the auction's own coefficients"):
        Auction(config).fit(corpus := generated_corpus(200, seed=0)).save(tmp_path / "model")
    assert Model.load(tmp_path / "model").evaluate(corpus)["f1"] > 0.2


def test_ctrl_c_waits_for_the_last_steps(frame, whole, monkeypatch):
    from auction_core._tasks.rows.schema import schema_of

    monkeypatch.setattr(AFTER_IT, lambda *args: ctrl_c() or schema_of(*args))
    assert np.array_equal(Auction(CONFIG).fit(frame).predict(frame), whole.predict(frame))


@pytest.mark.parametrize("fault", [no_memory, lambda *_: ctrl_c() or ctrl_c()])
def test_a_fault_after_the_final_fit(frame, monkeypatch, resumes, fault):
    monkeypatch.setattr(AFTER_IT, fault)
    with pytest.raises((MemoryError, KeyboardInterrupt)):
        Auction(CONFIG).fit(frame)
    resumes()


def test_memory_that_runs_out_between_acceptances(frame, whole, monkeypatch, tmp_path):
    from auction_core._fitting.judge import RowJudge

    rule = RowJudge.rule
    monkeypatch.setattr(
        RowJudge, "rule", lambda *a, **k: (no_memory if a[0].version else rule)(*a, **k)
    )
    with pytest.warns(AuctionWarning, match="memory ran short"):
        assert Auction(CONFIG).fit(frame, checkpoint=tmp_path / "run").terms == ["a"]
    monkeypatch.undo()
    assert_frame_equal(Auction(CONFIG).fit(frame, checkpoint=tmp_path / "run").ledger, whole.ledger)


def fill_the_disk(monkeypatch, folder):
    """Files can be made in the folder, but what is written to them does not fit."""
    sync = os.fsync

    def full(handle):
        if any(os.path.samestat(os.fstat(handle), path.stat()) for path in folder.iterdir()):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        sync(handle)

    folder.mkdir()
    monkeypatch.setattr(os, "fsync", full)


def test_a_checkpoint_that_cannot_be_written(frame, whole, monkeypatch, tmp_path, resumes):
    fill_the_disk(monkeypatch, tmp_path / "full")
    with pytest.warns(AuctionWarning, match="No space left on device; the run goes on"):
        model = Auction(CONFIG).fit(frame, checkpoint=tmp_path / "full" / "run")
    assert_frame_equal(model.ledger, whole.ledger)
    monkeypatch.setattr(AFTER_IT, no_memory)
    with pytest.warns(AuctionWarning), pytest.raises(MemoryError):
        Auction(CONFIG).fit(frame, checkpoint=tmp_path / "full" / "run")
    resumes()


@pytest.fixture
def fit_command(frame, tmp_path):
    frame.to_json(tmp_path / "a.jsonl", orient="records", lines=True, double_precision=15)
    (tmp_path / "a.yaml").write_text(str(CONFIG))
    return ["fit", str(tmp_path / "a.jsonl"), "--config", str(tmp_path / "a.yaml"), "-o"]


def test_a_model_that_cannot_be_written(whole, monkeypatch, tmp_path, fit_command):
    fill_the_disk(monkeypatch, tmp_path / "full")
    with pytest.raises(SystemExit, match="No space left on device") as stop:
        main([*fit_command, str(tmp_path / "full" / "model")])
    spare = Model.load(re.search(r"saved in (\S+) instead", str(stop.value))[1])
    assert_frame_equal(spare.ledger, whole.ledger)


def command(*arguments, **streams):
    script = "from auction_core._cli.main import main; main()"
    return subprocess.run([sys.executable, "-c", script, *arguments], check=False, **streams)


def test_a_fit_outlives_the_reader_of_its_notes(whole, tmp_path, fit_command):
    reader, writer = os.pipe()
    os.close(reader)
    assert command(*fit_command, tmp_path / "model", stderr=writer).returncode == 0
    os.close(writer)
    assert_frame_equal(Model.load(tmp_path / "model").ledger, whole.ledger)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_results_that_have_nowhere_to_go():
    reader, writer = os.pipe()
    os.close(reader)
    full = os.open("/dev/full", os.O_WRONLY)
    said = {writer: b"", full: b"error: cannot write the output: No space left on device\n"}
    for output, message in said.items():
        child = command("config", "table", stdout=output, stderr=subprocess.PIPE)
        os.close(output)
        assert (child.returncode, child.stderr) == (1, message)
