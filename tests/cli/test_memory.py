"""What a fit does when memory is short. The free memory is simulated."""

import numpy as np
import pytest

from auction_core import Auction, AuctionWarning, ConfigError, PluginError
from auction_core._fitting.fit import Fit
from auction_core._runtime import memory
from auction_core._tasks.tagging.generated import generated_corpus


@pytest.fixture
def free(monkeypatch):
    monkeypatch.setattr(memory, "_NEGLIGIBLE", 0)
    return lambda size: monkeypatch.setattr(memory, "free_bytes", lambda: size)


def tagging(**options):
    return {
        "task": "tagging",
        "features": {"words": {"use": "indicators"}},
        "experts": {"words": {"use": "raw", "options": {"group": "words", **options}}},
        "model": {"epochs": 1},
    }


def test_free_memory_is_positive_and_bounds_what_fits():
    assert memory.free_bytes() > 0
    assert not memory.fits(1e15)


def test_a_fit_that_cannot_start_names_the_option(free):
    free(1000)
    with pytest.raises(ConfigError, match=r"rows and 4 classes would need .* auction\.sample"):
        Auction(tagging()).fit(generated_corpus(100, seed=0))


def test_a_bundle_that_is_too_wide_names_the_option(free):
    free(5_000_000)
    with pytest.raises(PluginError, match=r"expert 'words'.*would need .*`bundle`"):
        Auction(tagging(bundle="whole")).fit(generated_corpus(100, seed=0))


def test_a_run_that_outgrows_memory_keeps_its_terms(free, monkeypatch):
    free(1e9)
    monkeypatch.setattr(Fit, "bytes_for", lambda fit, columns: 1e12 * (len(fit.terms) >= 2))
    rng = np.random.default_rng(0)
    data = {name: rng.normal(size=500) for name in "abcd"}
    with pytest.warns(AuctionWarning, match="memory ran short"):
        model = Auction("table").fit({**data, "y": sum(data.values()) + rng.normal(size=500)})
    assert (model.stopped, len(model.terms)) == ("no memory", 2)
