import subprocess
import sys

from release.surface import PINNED, surface


def test_the_public_surface_is_the_pinned_one():
    pinned, present = set(PINNED.read_text().splitlines()), surface()
    assert sorted(pinned - present) == [], "programs may use these, so they must stay"
    assert sorted(present - pinned) == [], "make these private, or pin them: see surface.py"


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from auction_core._cli.main import build_app; build_app(); "
        "print(*{'numpy', 'scipy', 'pandas', 'pydantic', 'numba', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
