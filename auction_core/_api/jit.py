"""Compiled loops that also work where nothing can be written."""

from collections.abc import Callable
from typing import Any


def jit(
    *, fastmath: bool | set[str] = False, plain_division: bool = False
) -> Callable[[Callable[..., Any]], Any]:
    """numba's `njit`, with the GIL released and the result cached on disk if any place allows.

    With `plain_division` nothing checks for a zero divisor, so loops that divide are vectorised.
    """
    import numba

    options: dict[str, Any] = {"nogil": True, "fastmath": fastmath}
    options["error_model"] = "numpy" if plain_division else "python"

    def compiled(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # A read-only install with no home folder compiles at each start.
            return numba.njit(**options)(function)

    return compiled
