"""The memory and threads that a build may use."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event
from typing import TypeVar

from auction_core import ConfigError
from featurizers.dictionary.settings import MEMORY_GB

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Resources:
    """Turns a budget in gigabytes into the size of each buffer. Only `cells` affects a result."""

    memory: float = MEMORY_GB
    threads: int | None = None

    def __post_init__(self) -> None:
        if not 0 < self.memory < float("inf"):
            raise ConfigError(f"memory must be a positive number of gigabytes, not {self.memory}")
        if self.threads is not None and self.threads < 1:
            raise ConfigError(f"threads must be at least 1, not {self.threads}")

    @property
    def workers(self) -> int:
        if hasattr(os, "sched_getaffinity"):
            return self.threads or len(os.sched_getaffinity(0))
        return self.threads or os.cpu_count() or 1

    @property
    def strings(self) -> int:
        """Distinct strings held at once."""
        return self._share(500)

    @property
    def pairs(self) -> int:
        """Pairs of words that one thread sorts at once."""
        return self._share(250 * self.workers)

    @property
    def cells(self) -> int:
        """Non-zero counts in the finished table."""
        return self._share(40)

    def _share(self, bytes_each: int) -> int:
        return max(int(self.memory * 1e9 / bytes_each), 1)

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item], *, stop: Event | None = None
    ) -> Iterator[Result]:
        """Like `map`, on threads that stay only a little ahead of the consumer.

        `stop` is set on an error or an interrupt, so that long work can return early.
        """
        with ThreadPoolExecutor(self.workers) as pool:
            pending: deque[Future[Result]] = deque()
            try:
                for item in items:
                    pending.append(pool.submit(work, item))
                    if len(pending) >= 2 * self.workers:
                        yield pending.popleft().result()
                while pending:
                    yield pending.popleft().result()
            finally:
                if stop is not None:
                    stop.set()
                pool.shutdown(cancel_futures=True)
