"""The memory and threads that a build may use."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from threading import Event
from typing import TypeVar

from auction_core import ConfigError, usable_cores
from featurizers.dictionary.settings import MEMORY_GB

Item = TypeVar("Item")
Result = TypeVar("Result")


_LEAST_GB = 0.8
_PROCESS_BYTES = 600e6  # Python, the libraries, compiled code, and what the allocators hold on to
_WORD_BYTES = 500
_CELL_BYTES, _FACTORED_CELL_BYTES = 26, 18  # as counts become a matrix, and from then on
_THREAD_BYTES = 60e6  # the batches of text in one thread's hands


@dataclass(frozen=True)
class Resources:
    """Shares out a budget for the whole process, in gigabytes. Only `cells` affects a result."""

    memory: float = MEMORY_GB
    threads: int | None = None

    def __post_init__(self) -> None:
        if not _LEAST_GB <= self.memory < float("inf"):
            raise ConfigError(f"memory must be at least {_LEAST_GB} gigabytes, not {self.memory}")
        if self.threads is not None and self.threads < 1:
            raise ConfigError(f"threads must be at least 1, not {self.threads}")

    @property
    def workers(self) -> int:
        return self.threads or usable_cores()

    @property
    def readers(self) -> int:
        """Files that are read at once: one more than the cores, since readers wait their turn."""
        return min(self.workers + (self.workers > 1), max(self._share(4 * _THREAD_BYTES), 2))

    @property
    def strings(self) -> int:
        """Distinct strings held at once."""
        return self._share(300)

    @property
    def pairs(self) -> int:
        """Pairs of words that one thread sorts at once."""
        return self._share(250 * self.workers)

    def cells(self, words: int, svd: float) -> int:
        """Non-zero counts in the finished table. It yields up to half its room to `svd` bytes."""
        free = max(self._free - _WORD_BYTES * words, self._free / 2)
        return int(min(free / _CELL_BYTES, max(free - svd, free / 2) / _FACTORED_CELL_BYTES))

    def peak(self, words: int, svd: float, cells: int) -> float:
        """About the gigabytes in use while a table is factored."""
        return (_PROCESS_BYTES + _WORD_BYTES * words + svd + _FACTORED_CELL_BYTES * cells) / 1e9

    @property
    def _free(self) -> float:
        return self.memory * 1e9 - _PROCESS_BYTES

    def _share(self, bytes_each: float) -> int:
        return max(int(self._free / bytes_each), 1)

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
