"""Threads whose number never changes a result.

BLAS cuts a sum into as many pieces as it has threads, and each cut rounds in its own way. Here it
gets one thread, the work is cut in the same places whatever their number, and pieces join in order.
"""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from auction_core._runtime.cores import cores_held_to, usable_cores

T = TypeVar("T")
R = TypeVar("R")

_RUN = 16_384
"""The most rows in a run. Less work than this is not worth handing to another thread."""

_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


def _libraries(api: str) -> list[Any]:
    """The loaded libraries of "blas" or "openmp"."""
    return [own for own in _loaded(len(sys.modules)).lib_controllers if own.user_api == api]


@lru_cache(maxsize=1)
def _loaded(modules: int) -> ThreadpoolController:
    """The search takes milliseconds, and only an import brings a new library."""
    return ThreadpoolController()


class _Blas:
    """Its limit is the whole process's, so the lowest one holds, and the last to leave lifts it."""

    def __init__(self) -> None:
        self._lock, self._limits = threading.Lock(), list[int]()
        self._usual: dict[str, tuple[Any, int]] = {}

    @contextmanager
    def held_to(self, count: int) -> Iterator[int]:
        """Gives the number of threads that it had."""
        with self._lock:
            for library in _libraries("blas"):
                self._usual.setdefault(library.filepath, (library, library.num_threads or 1))
            had = max((usual for _, usual in self._usual.values()), default=1)
            self._limits.append(count)
            self._enforce()
        try:
            yield had
        finally:
            with self._lock:
                self._limits.remove(count)
                self._enforce()
                if not self._limits:
                    self._usual.clear()

    def _enforce(self) -> None:
        for library, usual in self._usual.values():
            if library.num_threads != (count := min([usual, *self._limits])):
                library.set_num_threads(count)


_BLAS = _Blas()


@contextmanager
def library_threads(count: int | None = None) -> Iterator[None]:
    """Within it, BLAS and OpenMP have at most `count` threads, or else the usable cores.

    They read `OMP_NUM_THREADS` only as they load, and know nothing of a container's quota.
    """
    with cores_held_to(count), _BLAS.held_to(most := count or usable_cores()), ExitStack() as stack:
        for library in _libraries("openmp"):  # Its limit is the calling thread's alone.
            if (usual := library.num_threads) > most:
                stack.callback(library.set_num_threads, usual)
                library.set_num_threads(most)
        yield


@contextmanager
def own_threads(count: int | None) -> Iterator[None]:
    """Within it, `each` has `count` threads, or else as many as BLAS had and the cores allow."""
    with (
        _BLAS.held_to(1) as usual,
        ThreadPoolExecutor(
            count := count or min(usual, usable_cores()), initializer=_pool.set, initargs=(None,)
        ) as pool,
    ):
        token = _pool.set(pool if count > 1 else None)
        try:
            yield
        finally:
            _pool.reset(token)


def each(function: Callable[[T], R], items: Sequence[T], *, rows: int) -> Iterator[R]:
    """`map`, on threads if the work is on many rows. A call from one of them stays on it."""
    pool = _pool.get() if rows > _RUN else None
    return map(function, items) if pool is None else pool.map(function, items)


def ahead(items: Iterator[R], *, rows: int) -> Iterator[R]:
    """The items, each made on another thread while the one before it is in use. None is no item."""
    if (pool := _pool.get() if rows > _RUN else None) is None:
        yield from items
        return
    following = partial(next, items, None)
    coming = pool.submit(following)
    while (item := coming.result()) is not None:
        coming = pool.submit(following)
        yield item


def by_runs(function: Callable[[slice], R], rows: int) -> Iterator[R]:
    """`each` for even runs of so many rows. There is always one."""
    count = -(-rows // _RUN) or 1
    runs = [slice(at * rows // count, (at + 1) * rows // count) for at in range(count)]
    return each(function, runs, rows=rows)
