"""Compiled loops for training, which also work where nothing can be written."""

from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial, update_wrapper
from typing import Any


def jit(*, fastmath: bool | set[str] = False) -> Callable[[Callable[..., Any]], Any]:
    """numba's `njit`, with the GIL released and the result cached on disk if any place allows."""
    return jit_with(fastmath=fastmath)


def jit_with(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`jit` with any of numba's options."""
    return partial(_Loop, options | {"nogil": True})


class _Loop:
    """Imports numba on first use, since loading a model may import a module that also trains."""

    def __init__(self, options: dict[str, Any], function: Callable[..., Any]) -> None:
        self._options, self._function = options, function
        update_wrapper(self, function)

    @cached_property
    def _compiled(self) -> Any:
        import numba

        try:
            compiled = numba.njit(cache=True, **self._options)(self._function)
        except RuntimeError:  # A read-only install with no home folder compiles at each start.
            return numba.njit(**self._options)(self._function)
        if hasattr(compiled, "_cache"):  # It has none if NUMBA_DISABLE_JIT is set.
            compiled._cache = _Forgiving(compiled._cache)
        return compiled

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self._compiled(*arguments, **named)

    def __getattr__(self, name: str) -> Any:
        """Through its attributes, numba lets one loop call another."""
        if name == "_compiled":
            raise AttributeError(name)
        return getattr(self._compiled, name)

    def __reduce__(self) -> Any:
        return self._compiled.__reduce__()


class _Forgiving:
    """numba's cache of one loop. If it is damaged or full, the loop is compiled again."""

    def __init__(self, cache: Any) -> None:
        self._cache = cache

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return self._cache.load_overload(*arguments)
        except Exception:  # A cut pickle can fail in any way.
            with suppress(OSError):
                self._cache.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            self._cache.save_overload(*arguments)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cache, name)
