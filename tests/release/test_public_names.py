"""The public names are documented, and cheap to import."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"
MODULES = ["auction_core", "featurizers"]
MODULES += [f"auction_core.{name}" for name in ("files", "sequential", "testing", "text", "tools")]
MODULES += ["auction_core.transforms"]


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from auction_core._cli.main import build_app; build_app(); "
        "print(*{'numpy', 'scipy', 'pandas', 'pydantic', 'numba', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


@pytest.mark.parametrize("name", MODULES)
def test_completion_shows_every_public_name_and_the_manual_has_it(name):
    module = import_module(name)
    manual = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    assert set(module.__all__) <= set(dir(module))
    assert [public for public in module.__all__ if not re.search(rf"\b{public}\b", manual)] == []
