"""Where work on rows in parts is done: the user's `scheduler` and `memory`, and a folder."""

import errno
import re
import tempfile
from contextlib import ExitStack
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, Self

from auction_core._api.errors import AuctionError, ConfigError
from auction_core._distributed.connection import check_scheduler, connect, local_workers, started
from auction_core._distributed.pool import Pool
from auction_core._distributed.scratch import scratch
from auction_core._distributed.tasks import Call, Tasks
from auction_core._runtime.cores import usable_cores
from auction_core._runtime.memory import free_bytes
from auction_core._runtime.memory_cap import capped

# What is needed apart from held values: by the driver with its sample, by a task for one part's
# temporaries, and by a worker's own process for its libraries.
_DRIVER_BYTES, _TASK_BYTES, _PROCESS_BYTES = 1.7e9, 0.6e9, 0.45e9
_LEAST_HELD_BYTES = 32e6
_LEAST_BYTES = 1e9
_SIZE = re.compile(r"(\d+\.?\d*|\.\d+) *(?:([kmgt])(i?)b?)?", re.IGNORECASE)


class ComputeContext(ExitStack):
    """Spans one call. Nothing is started until it is asked for, so a refusal costs no wait."""

    def __init__(
        self, scheduler: Any = None, memory: str | float | None = None, source: str = "data"
    ) -> None:
        super().__init__()
        self.memory = None if memory is None else bytes_in(memory)
        """The bytes that all the processes may use together."""
        unscheduled = f"reading {source}" if memory is None else "--memory"
        self.option = unscheduled if scheduler is None else "--scheduler"
        """How messages name the request."""
        if scheduler is not None:
            check_scheduler(scheduler)
        self._scheduler, self.scheduled = scheduler, scheduler is not None
        self._watch = ExitStack()

    def __enter__(self) -> Self:
        if self.memory is not None:
            self._watch.enter_context(capped(self.memory))
        return self

    @cached_property
    def tasks(self) -> Tasks:
        """Without a scheduler, they run on threads of this process."""
        room = (self.memory or float("inf")) - _DRIVER_BYTES
        each = _TASK_BYTES + _PROCESS_BYTES * self.scheduled
        usual = int(max(min(usable_cores(), room / each), 1))
        if not (workers := local_workers(self._scheduler or "local", usual)):
            return Tasks(self.enter_context(connect(self._scheduler)))
        spare = room - workers * each if self.memory else free_bytes() / 3
        budget, folder = max(spare, _LEAST_HELD_BYTES), self.folder()
        client = started(workers, folder, budget, processes=self.scheduled)
        return Tasks(self.enter_context(client), folder)

    @cached_property
    def workers(self) -> int:
        """How many parts are worked on at once."""
        return max(sum(self.tasks.client.nthreads().values()), 1)

    def folder(self) -> Path:
        """A new folder, which is deleted at the end."""
        return Path(tempfile.mkdtemp(dir=self._scratch))

    @cached_property
    def _scratch(self) -> Path:
        return self.enter_context(scratch())

    def pool(self, parts: list[Call]) -> Pool:
        """It is closed at the end."""
        return self.enter_context(Pool(self.tasks, parts))

    def release(self) -> None:
        """Let go of the parts, and stop any workers that were started. The cap still holds."""
        super().__exit__(None, None, None)

    def refuse(self, what: str) -> ConfigError:
        return ConfigError(f"{self.option} does not cover {what}")

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
        try:
            self._watch.__exit__(kind, error, trace)  # First, so that it cannot stop the tidying.
        finally:
            super().__exit__(kind, error, trace)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise AuctionError(
                f"the disk has no room for the rows that are kept in "
                f"{tempfile.gettempdir()}; set TMPDIR to a folder that has"
            ) from error


def bytes_in(memory: str | float) -> float:
    """A bare number is of gigabytes, as it is for a dictionary."""
    if isinstance(memory, Real):
        size = float(memory) * 1e9
    elif match := _SIZE.fullmatch(str(memory).strip()):
        power = "kmgt".index((match[2] or "g").lower()) + 1
        size = float(match[1]) * (1024 if match[3] else 1000) ** power
    else:
        raise ConfigError(f"memory must be a size such as 4GB or 1500MB, not {memory!r}")
    if not _LEAST_BYTES <= size < float("inf"):
        raise ConfigError(f"memory must be at least {_LEAST_BYTES / 1e9:g}GB, not {memory}")
    return size
