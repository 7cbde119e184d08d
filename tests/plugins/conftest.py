import os
import subprocess
import sys
import textwrap

import pytest


@pytest.fixture(scope="session")
def install(tmp_path_factory):
    """Builds a package with pip into a folder of its own, and gives a Python that can see it."""

    def build(source):
        target = tmp_path_factory.mktemp("installed")
        offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
        pip = [sys.executable, "-m", "pip", "install", "--quiet", *offline]
        subprocess.run([*pip, "--target", target, source], check=True)

        def python(*arguments, cwd=target):
            done = subprocess.run(
                [sys.executable, *map(str, arguments)],
                cwd=cwd,
                env={**os.environ, "PYTHONPATH": str(target)},
                capture_output=True,
                encoding="utf-8",
            )
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        return python

    return build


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
