"""A loaded model serves threads and forks, and an install that cannot be written to."""

import json
import multiprocessing
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest
from release.saved_files import SAVED, outputs

import auction_core
from auction_core import Model
from auction_core._runtime.notices import held_back

TAGGER = "2-tagging-compact"
NAMES = ["2-table-boosted", "1-table-panel", "1-tagging", TAGGER, "1-documents", "1-cloze"]
ROOT, PACKAGES = Path(auction_core.__file__).parents[1], ("auction_core", "experts", "featurizers")
SERVER = """
import json, pathlib, sys, auction_core
from release.saved_files import outputs
found = {}
for path in map(pathlib.Path, sys.argv[1:]):
    data = json.loads(path.with_suffix(".json").read_text())["data"]
    found[path.stem] = outputs(auction_core.Model.load(path), data)
print(json.dumps([found, "numba" in sys.modules, auction_core.COMPILED, auction_core.__file__]))
"""
pytestmark = pytest.mark.filterwarnings("ignore::auction_core.AuctionWarning")


def saved(name):
    data = json.loads((SAVED / f"{name}.json").read_text())["data"]
    return Model.load(SAVED / f"{name}.model"), data


def backwards(data):
    return {k: v[::-1] for k, v in data.items()} if isinstance(data, dict) else data[::-1]


@pytest.mark.parametrize("name", NAMES)
def test_threads_share_a_model_from_its_first_call(name, monkeypatch):
    if auction_core.COMPILED:  # A tagger forgets words while others use them.
        monkeypatch.setattr("auction_core._model.tokens.memory._MOST_WORDS", 12)
    (alone, data), (shared, _), start = saved(name), saved(name), Barrier(4)
    asked = [data, backwards(data)] * 2

    def serve(own):
        start.wait()
        return [outputs(shared, own) for _ in range(5)]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            found = list(pool.map(serve, asked))
    finally:
        sys.setswitchinterval(interval)
    for own, answers in zip(asked, found, strict=True):
        labels, numbers = outputs(alone, own)
        assert answers == [(labels, pytest.approx(numbers, rel=1e-5))] * 5


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("name", NAMES)
def test_a_fork_uses_its_parents_model(name):
    model, data = saved(name)
    labels, numbers = outputs(model, data)
    context = multiprocessing.get_context("fork")
    here, there = context.Pipe()
    child = context.Process(target=lambda: there.send(outputs(model, data)), daemon=True)
    child.start()
    try:
        assert here.poll(120), "the fork hangs"
        assert here.recv() == (labels, pytest.approx(numbers, rel=1e-5))
    finally:
        child.kill()


def test_warnings_that_one_thread_holds_back_do_not_silence_another():
    model, data = saved("1-table")
    with held_back() as held, ThreadPoolExecutor(1) as pool:
        model.predict(data | {"kind": ["mine"] * 3})
        with pytest.warns(auction_core.AuctionWarning, match="theirs"):
            pool.submit(model.predict, data | {"kind": ["theirs"] * 3}).result()
    assert len(held) == 1 and "mine" in str(held[0])


def test_a_loop_compiles_where_no_cache_can_be_written(tmp_path):
    """Files stand where the folders would go, which stops even root."""
    for name in ("__pycache__", "home"):
        (tmp_path / name).touch()
    (script := tmp_path / "loop.py").write_text(
        "from auction_core import jit\n@jit()\ndef twice(x):\n    return 2 * x\nprint(twice(21))"
    )
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("NUMBA", "XDG"))}
    kept["HOME"] = str(tmp_path / "home")
    assert subprocess.check_output([sys.executable, script], env=kept, text=True) == "42\n"


def served(folder, **env):
    """Every saved model predicts in a new process, as it did when it was saved, without numba.

    Returns whether that process had the compiled kernels, and where it ran from.
    """
    paths = [path for path in SAVED.glob("*.model") if "encoder" not in path.stem]
    command = [sys.executable, "-W", "ignore", "-c", SERVER, *paths]
    env = os.environ | {"PYTHONPATH": str(SAVED.parents[1])} | env
    said = subprocess.check_output(command, cwd=folder, env=env, text=True)
    found, has_numba, compiled, source = json.loads(said)
    for path in paths:
        expected, (labels, numbers) = (
            json.loads(path.with_suffix(".json").read_text()),
            found[path.stem],
        )
        assert labels == expected["labels"]
        assert numbers == pytest.approx(expected["numbers"], rel=1e-4, abs=1e-5)
    assert not has_numba
    return compiled, Path(source)


def test_no_task_imports_numba_to_predict():
    assert served(ROOT)[0] == auction_core.COMPILED


def test_an_install_with_no_compiler_predicts_the_same_and_need_not_be_writable(tmp_path):
    unbuilt = shutil.ignore_patterns("__pycache__", "*.so", "*.pyd")
    for name in PACKAGES:
        shutil.copytree(ROOT / name, tmp_path / name, ignore=unbuilt)
    for source in list(tmp_path.rglob("*.py")):
        source.with_name("__pycache__").touch()
    (home := tmp_path / "home").touch()
    compiled, source = served(tmp_path, HOME=str(home))
    assert not compiled and source.is_relative_to(tmp_path.resolve())


def test_no_module_asks_numba_for_a_cache_itself():
    files = [path for top in PACKAGES for path in ROOT.glob(f"{top}/**/*.py")]
    assert [path.name for path in files if "cache=True" in path.read_text("utf-8")] == ["jit.py"]
