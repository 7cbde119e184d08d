"""Reading and writing files as the built-in commands do, for plugins."""

from auction_core._formats.archive import read_archive, write_archive
from auction_core._formats.opening import open_binary, read_lines
from auction_core._formats.output import atomic_write, check_output

__all__ = [
    "atomic_write",
    "check_output",
    "open_binary",
    "read_archive",
    "read_lines",
    "write_archive",
]
