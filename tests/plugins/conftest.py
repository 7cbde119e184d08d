import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """Builds a package with pip, offline, into a new folder. The environment is left as it is."""

    def build(source):
        target = tmp_path_factory.mktemp("installed")
        offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
        pip = [sys.executable, "-m", "pip", "install", "--quiet", *offline]
        subprocess.run([*pip, "--target", target, source], check=True)
        return target

    return build


@pytest.fixture(scope="session")
def run():
    """Runs `auction` or `pytest` in a new process that can see a folder of packages."""
    programs = {
        "auction": ["-c", "from auction_core._cli.main import main; main()"],
        "pytest": ["-m", "pytest"],
    }

    def output_of(program, *arguments, site, cwd):
        done = subprocess.run(
            [sys.executable, *programs[program], *map(str, arguments)],
            cwd=cwd,
            env={**os.environ, "PYTHONPATH": str(site), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return output_of


@pytest.fixture
def plant(tmp_path, monkeypatch):
    """Makes one module look installed as a plugin, in this process, until the test ends."""
    modules = []

    def make(name, source):
        module, site = name.replace("-", "_"), tmp_path / f"site-{name}"
        info = site / f"{module}-1.2.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.2\n")
        (info / "entry_points.txt").write_text(f"[auction_core]\n{module} = {module}\n")
        (site / f"{module}.py").write_text(textwrap.dedent(source))
        monkeypatch.syspath_prepend(site)
        modules.append(module)

    yield make
    for module in modules:
        sys.modules.pop(module, None)
