"""Threads whose number never changes a result.

BLAS cuts a sum into as many pieces as it has threads, and each cut rounds in its own way. Here it
gets one thread, the work is cut in the same places whatever their number, and pieces join in order.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from auction_core._runtime.cores import usable_cores

T = TypeVar("T")
R = TypeVar("R")

_RUN = 16_384
"""The most rows in a run. Less work than this is not worth handing to another thread."""

_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


class _Blas:
    """Its limit is the whole process's, so the first fit to come sets it and the last lifts it."""

    def __init__(self) -> None:
        self._lock, self._fits, self._usual = threading.Lock(), 0, 1
        self._limit: Any = None

    @contextmanager
    def on_one_thread(self) -> Iterator[int]:
        """Gives the number of threads that it had."""
        import scipy.linalg  # noqa: F401  It brings a BLAS of its own.

        with self._lock:
            if not self._fits:
                blas = ThreadpoolController().select(user_api="blas")
                self._usual = max((each["num_threads"] for each in blas.info()), default=1)
                self._limit = blas.limit(limits=1)
            self._fits += 1
        try:
            yield self._usual
        finally:
            with self._lock:
                self._fits -= 1
                if not self._fits:
                    self._limit.restore_original_limits()


_BLAS = _Blas()


@contextmanager
def own_threads(count: int | None) -> Iterator[None]:
    """Within it, `each` has `count` threads, or else as many as BLAS had and the cores allow."""
    with (
        _BLAS.on_one_thread() as usual,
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
