"""Opens a Dask client: to a scheduler's address, or to workers that it starts on this machine."""

import logging
import multiprocessing
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

from auction_core._api.errors import AuctionError, ConfigError
from auction_core._api.installing import install_command
from auction_core._runtime.cores import usable_cores

_CONNECT_SECONDS = 10
_WORKER_WAIT_SECONDS = 60
_LOCAL = re.compile(r"local(?::(.*))?")
# Dask's default hands every freed array back to the system, and the next one is faulted in again.
_WORKER_ENVIRONMENT = {
    "MALLOC_TRIM_THRESHOLD_": "134217728",
    "MALLOC_MMAP_THRESHOLD_": "33554432",
    **dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"),
    **dict.fromkeys(("NUMBA_NUM_THREADS", "POLARS_MAX_THREADS"), "1"),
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
        elif local := _LOCAL.fullmatch(scheduler):
            client = _started(int(local[1] or usable_cores()), stack)
        else:
            client = stack.enter_context(_reached(scheduler))
        _check_package(client)
        wait_for_a_worker(client)
        yield client


def check_scheduler(scheduler: Any) -> None:
    """Refuse what `connect` could not use, without connecting."""
    try:
        from distributed import Client
    except ImportError:
        raise ConfigError(f"--scheduler needs Dask: {install_command('cluster')}") from None
    if isinstance(scheduler, Client):
        if scheduler.status != "running":
            raise ConfigError(f"the Client given as the scheduler is {scheduler.status}")
    elif not (isinstance(scheduler, str) and scheduler.strip()):
        raise ConfigError(f"the scheduler must be an address, local or a Client, not {scheduler!r}")
    elif (local := _LOCAL.fullmatch(scheduler)) and local[1] is not None:  # noqa: SIM102
        if not (local[1].isdecimal() and int(local[1])):
            raise ConfigError(f"{scheduler} needs a number of workers from 1 up, as in local:2")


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


def _reached(address: str) -> Any:
    from distributed import Client

    try:
        return Client(address, set_as_default=False, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise ConfigError(f"cannot reach a Dask scheduler at {address}: {error}") from error


def _started(workers: int, stack: ExitStack) -> Any:
    import dask
    from distributed import Client, LocalCluster

    if getattr(multiprocessing.current_process(), "_inheriting", False):
        raise ConfigError(
            "each local worker imports the script that starts it, so put that script's work "
            'under `if __name__ == "__main__":`'
        )
    folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="auction-"))
    settings = {
        "temporary-directory": folder,
        "distributed.nanny.pre-spawn-environ": _WORKER_ENVIRONMENT,
        "distributed.comm.timeouts.connect": _CONNECT_SECONDS,  # spent on a worker that just died
        "distributed.worker.profile.enabled": False,
        "distributed.admin.system-monitor.gil.enabled": False,
    }
    stack.enter_context(dask.config.set(settings))
    stack.callback(_restore, {name: os.environ.get(name) for name in _WORKER_ENVIRONMENT})
    cluster = LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        memory_limit=0,  # A fit spills for itself, and Dask would count its mapped files too.
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.CRITICAL,
    )
    return stack.enter_context(Client(stack.enter_context(cluster), set_as_default=False))


def _restore(environment: dict[str, str | None]) -> None:
    """Dask sets a worker's variables in this process, for the worker to inherit."""
    for name, value in environment.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
