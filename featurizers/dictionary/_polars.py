"""polars, with no more threads than the usable cores. It settles their number as it is imported."""

import os
import sys

from auction_core import usable_cores

_THREADS = "POLARS_MAX_THREADS"

if _is_ours := "polars" not in sys.modules and _THREADS not in os.environ:
    os.environ[_THREADS] = str(usable_cores())
try:
    import polars as pl

    pl.thread_pool_size()  # Older releases wait for this.
finally:
    if _is_ours:
        del os.environ[_THREADS]

__all__ = ["pl"]
