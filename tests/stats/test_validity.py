"""The validity benchmark runs, and tells the two tests apart."""

import subprocess
import sys
from pathlib import Path


def figures(*arguments):
    """The estimates in the last row that a study prints."""
    command = [sys.executable, "-m", "benchmarks.validity", *arguments]
    printed = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    cells = printed.splitlines()[-1].strip("| ").split(" | ")[2:]
    return [float(cell.split()[0].replace(",", "")) for cell in cells]


def test_the_size_with_every_shortcut():
    sizes = figures("size", "--only", "Documents, every shortcut", "--scale", "0.02")
    assert sizes[0] < 1 < sizes[3]


def test_the_guard_on_counts_that_are_overdispersed_in_patches():
    sizes = figures("size", "--only", "overdispersed in a tenth", "--scale", "0.02")
    assert sizes[0] < 1 < sizes[3]


def test_the_ratio_with_heteroscedastic_noise():
    robust, found, classical, _ = figures("ratio", "--only", "products", "--scale", "0.1")
    assert robust < 0.1 < 0.4 < classical
    assert found > 4
