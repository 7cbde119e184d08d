"""One seed decides a run: again, in another process, however far it looks ahead, and resumed."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from distributed_fits.cutting import fit as fit_table
from distributed_fits.cutting import generated
from engine.arena import WIDTH, Crosser, auctions, examples, hold, ledger, listed, problem
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from auction_core import DataError
from auction_core._engine import run
from auction_core._engine.run import Run
from auction_core._fitting import judge

EXPERTS = {
    "all": listed(*range(WIDTH), revisit=True),
    "cross": {"use": Crosser.kind, "options": {"random": True}, "income": "payouts", "spawn": True},
}


def seeded_run(seed):
    data = problem("multinomial", rows=1500, clustered=True)
    return ledger(EXPERTS, data, seed=seed, sample=1000, passes=[1e-4, 0.1]).to_csv()


@examples(10)
@given(auctions())
def test_a_run_repeats_exactly(auction):
    assert_frame_equal(ledger(**auction), ledger(**auction), check_exact=True)


def test_the_seed_alone_fixes_the_ledger_in_another_process():
    script = "from engine.test_repeatability import seeded_run; print(seeded_run(1), end='')"
    environment = {
        **os.environ,
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "PYTHONHASHSEED": "7",
    }
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.splitlines() == seeded_run(1).splitlines() != seeded_run(2).splitlines()


@examples(20)
@given(auctions(random_experts=False))
def test_looking_ahead_changes_nothing(auction):
    with mock.patch.multiple(judge, _FIRST_LOOK=0, block_limit=lambda rows: 0):
        blind = ledger(**auction)
    with mock.patch.object(judge, "_FIRST_LOOK", 64):
        assert_frame_equal(ledger(**auction), blind, rtol=1e-9, atol=0)


@examples(15)
@given(auctions(), st.integers(1, 30))
def test_a_checkpoint_resumes_to_the_same_ledger(auction, seconds):
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = Path(folder, "run.checkpoint")
        with mock.patch.object(run, "time", mock.Mock(**{"monotonic.side_effect": range(99)})):
            hold(**auction, checkpoint=checkpoint, max_seconds=seconds)
        resumed = ledger(**auction, checkpoint=checkpoint)
    assert_frame_equal(resumed, ledger(**auction), check_exact=True)


def test_resuming_tests_only_the_accepted_again(tmp_path):
    first = ledger(EXPERTS, checkpoint=tmp_path / "run")
    with mock.patch.object(
        judge.RowJudge, "rule", autospec=True, side_effect=judge.RowJudge.rule
    ) as rule:
        assert_frame_equal(ledger(EXPERTS, checkpoint=tmp_path / "run"), first)
    assert rule.call_count == (first.outcome == "accepted").sum() < len(first)


@pytest.mark.parametrize(
    ("change", "part"), [({"data": problem(seed=1)}, "data"), ({"alpha": 0.1}, "config")]
)
def test_a_checkpoint_of_another_run_is_refused(tmp_path, change, part):
    hold(EXPERTS, checkpoint=tmp_path / "run")
    with pytest.raises(DataError, match=f"other {part}"):
        hold(EXPERTS, checkpoint=tmp_path / "run", **change)


@pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
@pytest.mark.parametrize("rounds", [150, 10_000])
def test_sparing_the_other_bidders_a_round_changes_no_ledger(monkeypatch, rounds):
    frame = generated(rows=400)
    with mock.patch.object(Run, "_test", autospec=True, side_effect=Run._test) as the_long_way:
        ledger = fit_table(frame, auction__max_rounds=rounds).ledger
    assert the_long_way.call_count < len(ledger) / 2 <= rounds / 2
    monkeypatch.setattr(Run, "_leader_again", lambda _: [])
    assert fit_table(frame, auction__max_rounds=rounds).ledger.equals(ledger)
