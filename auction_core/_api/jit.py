"""Compiled loops that also work where nothing can be written."""

from collections.abc import Callable
from typing import Any


def jit(*, fastmath: bool | set[str] = False) -> Callable[[Callable[..., Any]], Any]:
    """numba's `njit`, with the GIL released and the result cached on disk if any place allows."""
    import numba

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, nogil=True, fastmath=fastmath)(function)
        except RuntimeError:  # A read-only install with no home folder compiles at each start.
            return numba.njit(nogil=True, fastmath=fastmath)(function)

    return compiled
