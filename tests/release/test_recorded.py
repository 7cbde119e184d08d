"""Saved models and kept presets go on doing what the release did. Only additions are allowed."""

import re
from decimal import Decimal

import numpy as np
import pytest
from release import records
from release.cases import HELD_OUT, PRESETS, RUNS
from ruamel.yaml import YAML

from auction_core import Auction

pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")
NUMBER = re.compile(r"[-+]?\d+\.\d+(e[-+]\d+)?")


def assert_holds(old, new, where=""):
    """Numbers are close and the rest is equal, but a mapping may have gained keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert key in new, f"{where} has lost {key!r}"
            assert_holds(value, new[key], f"{where}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), where
        for at, pair in enumerate(zip(old, new, strict=True)):
            assert_holds(*pair, f"{where}[{at}]")
    elif isinstance(old, float):
        assert new == pytest.approx(old, rel=1e-3, abs=2e-4, nan_ok=True), where
    else:
        assert new == old, where


def same_word(old, new):
    """A printed number may be off by one in its last digit."""
    if NUMBER.fullmatch(old) and NUMBER.fullmatch(new):
        return abs(Decimal(old) - Decimal(new)) <= Decimal(10) ** Decimal(old).as_tuple().exponent
    return old == new


def assert_still_says(old, new):
    """Every old word is there, in order."""
    words, rest = old.split(), iter(new.split())
    for at, word in enumerate(words):
        assert any(same_word(word, other) for other in rest), words[max(at - 8, 0) : at + 1]


@pytest.mark.parametrize("name", records.QUESTIONS)
def test_a_saved_model_shows_explains_fills_and_tokenises_as_it_did(name):
    old, new = records.recorded(records.answers, name), records.answers(name)
    assert_still_says(old.pop("summary"), new["summary"])
    assert_holds(old, new)


@pytest.mark.parametrize("name", records.REPORTED)
def test_a_saved_model_reports_what_it_did(name):
    old, new = records.recorded(records.report, name), records.report(name)
    assert_still_says(old["text"], new["text"])
    for plot, drawn in old["plots"].items():
        assert_still_says(drawn, new["plots"][plot])


@pytest.mark.parametrize("name", RUNS)
def test_a_kept_preset_gives_its_recorded_ledger_and_predictions(name):
    old, new = records.recorded(records.run, name), records.run(name)
    for key, column in sorted(old["ledger"].items(), key=lambda item: item[0] != "candidate"):
        if not (column and isinstance(column[0], float)):
            assert new["ledger"][key] == column, key
        elif key == "p_value":  # Rounding decides which refusals are too plain to need one.
            won = np.array(old["ledger"]["outcome"]) == "accepted"
            logs = (np.log(np.maximum(p, 1e-300))[won] for p in (new["ledger"][key], column))
            close = 1e-3 if RUNS[name][0] == "table" else 0.15
            np.testing.assert_allclose(*logs, rtol=close, err_msg=key)
        else:  # Text is fitted in single precision, and only roughly between rounds.
            close = 0.03 if key == "loss" and RUNS[name][0] != "table" else 1e-3
            np.testing.assert_allclose(new["ledger"][key], column, rtol=close, err_msg=key)
    if isinstance(np.ravel(old["predicted"][0])[0], str):
        # The chain's fit may improve, so its tags need only be no worse, to within 1% of them.
        truth = np.array(RUNS[name][2](HELD_OUT).tags)
        was, now = (np.mean(np.concatenate(run["predicted"]) == truth) for run in (old, new))
        assert now >= was - 0.01
    else:
        np.testing.assert_allclose(new["predicted"], old["predicted"], rtol=2e-3, atol=2e-3)


def test_every_kept_preset_is_run():
    assert {preset for preset, *_ in RUNS.values()} == {path.stem for path in PRESETS}


@pytest.mark.parametrize("path", PRESETS, ids=lambda path: path.stem)
def test_settings_reach_the_groups_and_experts_that_a_preset_had(path):
    """A setting under a name that is gone would make an entry with no `use`, which is refused."""
    kept = YAML(typ="safe").load(path)
    settings = {}
    for section in ("features", "experts"):
        for name, entry in kept[section].items():
            options = {f"options.{key}": v for key, v in entry.pop("options", {}).items()}
            keys = options | {key: value for key, value in entry.items() if key != "use"}
            keys = keys or {"options": {}}
            settings |= {f"{section}.{name}.{key}": value for key, value in keys.items()}
    Auction(path.stem, settings=settings)
    today = YAML(typ="safe").load(records.command("config", path.stem))
    for section in ("features", "experts"):
        assert set(kept[section]) <= set(today[section])
