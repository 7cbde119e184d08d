"""A damaged or full cache of compiled loops only costs time."""

import importlib
import sys

import pytest
from numba.core.caching import IndexDataCacheFile

SOURCE = "from auction_core import jit\n@jit()\ndef twice(x):\n    return 2 * x\n"


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Imports a module with one loop anew, as another process would."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    (tmp_path / "loops.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(tmp_path)

    def load():
        return importlib.reload(importlib.import_module("loops")).twice

    yield load
    del sys.modules["loops"]


@pytest.mark.parametrize(("suffix", "kept"), [("nbi", 0), ("nbi", 40), ("nbc", 0), ("nbc", 300)])
def test_a_cut_file_is_made_again(fresh, tmp_path, suffix, kept):
    assert fresh()(2) == 4
    (path,) = tmp_path.rglob(f"*.{suffix}")
    path.write_bytes(path.read_bytes()[:kept])
    assert fresh()(3) == 6
    mended = fresh()
    assert mended(4) == 8 and sum(mended.stats.cache_hits.values()) == 1


def test_a_full_disk_stops_nothing(fresh, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    assert fresh()(2) == 4
