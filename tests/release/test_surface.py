import re
import subprocess
import sys
from importlib import import_module

import pytest
from release.surface import MODULES, PINNED, surface


def test_the_public_surface_is_the_pinned_one():
    pinned, present = set(PINNED.read_text().splitlines()), surface()
    # What was required may become optional, which breaks no program.
    eased = {f"{line} required" for line in present}
    assert sorted(pinned - present - eased) == [], "programs may use these, so they must stay"
    assert sorted(present - pinned) == [], "make these private, or pin them: see surface.py"


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from auction_core._cli.main import build_app; build_app(); "
        "print(*{'numpy', 'scipy', 'pandas', 'pydantic', 'numba', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


@pytest.mark.parametrize("name", MODULES)
def test_completion_shows_every_public_name_and_the_manual_has_it(name):
    module = import_module(name)
    manual = "".join(page.read_text("utf-8") for page in (PINNED.parents[2] / "docs").glob("*.md"))
    assert set(module.__all__) <= set(dir(module))
    assert [public for public in module.__all__ if not re.search(rf"\b{public}\b", manual)] == []
