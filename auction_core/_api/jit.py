"""Compiled loops that also work where nothing can be written."""

from collections.abc import Callable
from typing import Any


def jit(*, fastmath: bool | set[str] = False) -> Callable[[Callable[..., Any]], Any]:
    """numba's `njit`, with the GIL released and the result cached on disk if any place allows."""
    return jit_with(fastmath=fastmath)


def jit_with(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`jit` with any of numba's options."""
    import numba

    options["nogil"] = True

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # A read-only install with no home folder compiles at each start.
            return numba.njit(**options)(function)

    return compiled
