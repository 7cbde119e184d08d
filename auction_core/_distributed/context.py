"""Where work on rows in parts is done: the user's `scheduler` and `memory`, and a folder."""

import errno
import re
import tempfile
from contextlib import ExitStack
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any

from auction_core._api.errors import AuctionError, ConfigError
from auction_core._distributed.connection import check_scheduler, connect
from auction_core._distributed.pool import Pool, workers_within
from auction_core._distributed.scratch import scratch
from auction_core._distributed.spool import Spool

_LEAST_BYTES = 1e9
_SIZE = re.compile(r"(\d+\.?\d*|\.\d+) *(?:([kmgt])(i?)b?)?", re.IGNORECASE)


class ComputeContext(ExitStack):
    """Spans one call. Nothing is started until it is asked for, so a refusal costs no wait."""

    def __init__(self, scheduler: Any = None, memory: str | float | None = None) -> None:
        super().__init__()
        self.memory = None if memory is None else bytes_in(memory)
        """The bytes that all the processes may use together."""
        unscheduled = "reading several files" if memory is None else "--memory"
        self.option = unscheduled if scheduler is None else "--scheduler"
        """How messages name the request."""
        if scheduler is not None:
            check_scheduler(scheduler)
        self._scheduler = scheduler

    @cached_property
    def client(self) -> Any:
        """An open Dask client, or None if the work is for threads."""
        if (scheduler := self._scheduler) is None:
            return None
        own = f"local:{workers_within(self.memory)}"
        return self.enter_context(connect(own if scheduler == "local" else scheduler))

    @cached_property
    def workers(self) -> int:
        """How many parts are worked on at once."""
        if self.client is None:
            return workers_within(self.memory)
        return sum(self.client.nthreads().values())

    def folder(self) -> Path:
        """A new folder, which is deleted at the end."""
        return Path(tempfile.mkdtemp(dir=self._scratch))

    @cached_property
    def _scratch(self) -> Path:
        return self.enter_context(scratch())

    def pool(self, spool: Spool) -> Pool:
        """It is closed at the end."""
        return self.enter_context(Pool(spool, self.client, self.memory))

    def refuse(self, what: str) -> ConfigError:
        return ConfigError(f"{self.option} does not cover {what}")

    def __exit__(self, kind: Any, error: Any, trace: Any) -> None:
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
