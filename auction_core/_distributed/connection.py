"""Opens a Dask client: to a scheduler's address, or to workers that it starts on this machine."""

import logging
import multiprocessing
import os
import re
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

from auction_core._api.errors import AuctionError, ConfigError
from auction_core._runtime.cores import usable_cores
from auction_core._runtime.memory import free_bytes

_CONNECT_SECONDS = 10
_WORKER_WAIT_SECONDS = 60
_SILENT = logging.CRITICAL + 1
_LOCAL = re.compile(r"local(?::(.*))?")
# Dask's default hands every freed array back to the system, and the next one is faulted in again.
_WORKER_ENVIRONMENT = {
    "MALLOC_TRIM_THRESHOLD_": "134217728",
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # Its own would keep what reading had needed.
    "MALLOC_MMAP_THRESHOLD_": "33554432",
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    **dict.fromkeys(("NUMBA_NUM_THREADS", "POLARS_MAX_THREADS"), "1"),
}
_SETTINGS = {
    "distributed.nanny.pre-spawn-environ": _WORKER_ENVIRONMENT,
    "distributed.comm.timeouts.connect": _CONNECT_SECONDS,  # spent on a worker that just died
    "distributed.scheduler.work-stealing": False,  # Moving a part takes longer than its task.
    "distributed.scheduler.active-memory-manager.start": False,
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
}


@contextmanager
def connect(scheduler: Any) -> Iterator[Any]:
    """A `distributed.Client` that has a worker, for the length of a `with` block.

    `scheduler` is an address, "local" to start a worker for each core, "local:N" to start N of
    them, or a Client, which is left open.
    """
    check_scheduler(scheduler)
    with ExitStack() as stack:
        if not isinstance(scheduler, str):
            client = scheduler
        elif workers := local_workers(scheduler, usable_cores()):
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="auction-"))
            client = stack.enter_context(started(workers, folder, free_bytes() / 3))
        else:
            client = _reached(scheduler, stack)
        _check_package(client)
        wait_for_a_worker(client)
        yield client


def check_scheduler(scheduler: Any) -> None:
    """Refuse what `connect` could not use, without connecting."""
    from distributed import Client

    if isinstance(scheduler, Client):
        if scheduler.status != "running":
            raise ConfigError(f"the Client given as the scheduler is {scheduler.status}")
    elif not (isinstance(scheduler, str) and scheduler.strip()):
        raise ConfigError(f"the scheduler must be an address, local or a Client, not {scheduler!r}")
    elif (local := _LOCAL.fullmatch(scheduler)) and local[1] is not None:  # noqa: SIM102
        if not (local[1].isdecimal() and int(local[1])):
            raise ConfigError(f"{scheduler} needs a number of workers from 1 up, as in local:2")


def local_workers(scheduler: Any, usual: int) -> int:
    """How many workers are to be started here: none, unless the scheduler is `local`."""
    local = isinstance(scheduler, str) and _LOCAL.fullmatch(scheduler)
    return int(local[1] or usual) if local else 0


def wait_for_a_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
    except TimeoutError:
        address = client.scheduler.address
        raise AuctionError(f"the cluster has no worker; run `dask worker {address}`") from None


def _check_package(client: Any) -> None:
    """A scheduler unpacks the tasks that it is sent. A lambda travels whole, needing no import."""
    if not client.run_on_scheduler(lambda: bool(find_spec("auction_core"))):
        raise ConfigError(
            f"the scheduler at {client.scheduler.address} lacks feature-auction; install the same "
            "packages there as on the workers"
        )


def _reached(address: str, stack: ExitStack) -> Any:
    from distributed import Client
    from distributed.utils import silence_logging_cmgr

    stack.enter_context(silence_logging_cmgr(_SILENT))  # A lost scheduler gets one sentence.
    try:
        return stack.enter_context(Client(address, set_as_default=False, timeout=_CONNECT_SECONDS))
    except (OSError, ValueError) as error:
        raise ConfigError(f"cannot reach a Dask scheduler at {address}: {error}") from error


@contextmanager
def started(workers: int, folder: Any, budget: float, *, processes: bool = True) -> Iterator[Any]:
    """A client of workers on this machine, or else of threads in this process.

    They hold `budget` bytes of results in memory between them, and the rest in `folder`.
    """
    import dask
    from distributed import Client, Nanny, Scheduler, SpecCluster, Worker

    from auction_core._distributed.store import Store

    if processes and getattr(multiprocessing.current_process(), "_inheriting", False):
        raise ConfigError(
            "each local worker imports the script that starts it, so put that script's work "
            'under `if __name__ == "__main__":`'
        )
    members, threads = (workers, 1) if processes else (1, workers)
    # Threads are reached through no socket. Dask always starts web servers, which get no routes.
    place: dict[str, Any] = {"host": "127.0.0.1"} if processes else {"protocol": "inproc"}
    place |= {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    options = {
        "nthreads": threads,
        "memory_limit": 0,  # Dask would pause a worker for the files that it has mapped.
        "data": (Store, {"budget": budget / members}),
        "silence_logs": _SILENT,
    }
    worker = {"cls": Nanny if processes else Worker, "options": place | options}
    with ExitStack() as stack:
        stack.enter_context(dask.config.set({"temporary-directory": str(folder), **_SETTINGS}))
        stack.callback(_restore, {name: os.environ.get(name) for name in _WORKER_ENVIRONMENT})
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Couldn't detect a suitable IP")  # None is needed.
            cluster = SpecCluster(
                dict.fromkeys(range(members), worker),
                {"cls": Scheduler, "options": place | {"port": 0}},
                silence_logs=_SILENT,
            )
        stack.enter_context(cluster)
        yield stack.enter_context(Client(cluster, set_as_default=False, direct_to_workers=True))


def _restore(environment: dict[str, str | None]) -> None:
    """Dask sets a worker's variables in this process, for the worker to inherit."""
    for name, value in environment.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
