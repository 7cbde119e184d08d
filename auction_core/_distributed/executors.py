"""Who runs the programs: threads of this process, or the workers of a Dask cluster."""

import asyncio
import pickle
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from threadpoolctl import ThreadpoolController

from auction_core._api.errors import AuctionError
from auction_core._distributed.cache import PartCache
from auction_core._distributed.connection import wait_for_a_worker
from auction_core._distributed.program import Program
from auction_core._distributed.spool import Spool

_CACHES: dict[tuple[str, str], PartCache] = {}
"""On a worker: the cache of each fit, by its driver's client and its own token."""


@dataclass
class Traffic:
    """What has crossed between the driver and the workers, but for the parts themselves."""

    trips: int = 0
    sent: int = 0
    received: int = 0


class Executor(Protocol):
    def members(self) -> list[str]:
        """The workers that can be given parts now. There is at least one."""

    def hand(self, member: str, numbers: Sequence[int], budget: float) -> bool:
        """Give a member some parts. False if it is lost."""

    def run(self, program: Program, work: Mapping[str, Sequence[int]]) -> dict[str, list[Any]]:
        """Each member's answers for its parts. A member that is lost has none."""

    def close(self) -> None: ...


class Threads:
    def __init__(self, spool: Spool, count: int) -> None:
        self._spool, self._count, self._libraries = spool, count, ThreadpoolController()
        self._cache: PartCache | None = None

    def members(self) -> list[str]:
        return ["here"]

    def hand(self, member: str, numbers: Sequence[int], budget: float) -> bool:
        self._cache = PartCache(self._spool.folder, self._spool.folder, self._count, budget)
        return True

    def run(self, program: Program, work: Mapping[str, Sequence[int]]) -> dict[str, list[Any]]:
        assert self._cache
        with self._libraries.limit(limits=1):
            return {name: self._cache.run(program, numbers) for name, numbers in work.items()}

    def close(self) -> None:
        if self._cache:
            self._cache.close()


class Workers:
    """Calls go through `Client.run`, which is several times as quick as a task, and leaves the
    recovery from a lost worker to the pool, which knows how its values were made."""

    def __init__(self, spool: Spool, client: Any, traffic: Traffic) -> None:
        self._spool, self._client, self._traffic = spool, client, traffic
        self._key = client.id, uuid.uuid4().hex
        (spool.folder / self._key[1]).touch()

    def members(self) -> list[str]:
        # The only worker may be lost just after the wait.
        while not (found := sorted(self._client.nthreads())):
            wait_for_a_worker(self._client)
        return found

    def hand(self, member: str, numbers: Sequence[int], budget: float) -> bool:
        drivers = self._client.run_on_scheduler(_drivers)
        found = self._call([member], _open, self._spool.folder, budget, drivers)
        if found.get(member, True):
            return member in found
        return all(self._call([member], _receive, n, self._spool.files(n)) for n in numbers)

    def run(self, program: Program, work: Mapping[str, Sequence[int]]) -> dict[str, list[Any]]:
        import cloudpickle

        sent = cloudpickle.dumps(program)
        found = self._call(None, _run, sent, dict(work))
        found = {name: found[name] for name in work if found.get(name)}
        self._traffic.sent += len(sent) * len(work)
        self._traffic.received += sum(map(len, found.values()))
        return {name: pickle.loads(answers) for name, answers in found.items()}

    def close(self) -> None:
        with suppress(Exception):  # Nothing here may hide the fault that ended the fit.
            self._call(None, _close)

    def _call(self, members: list[str] | None, function: Any, *args: Any) -> dict[str, Any]:
        """None calls all who are there, and so spares the wait for one that is not."""
        try:
            found = self._client.run(
                _serve, function, self._key, *args, workers=members, on_error="return"
            )
        except OSError as error:
            raise AuctionError(f"the connection to the scheduler was lost: {error}") from error
        for member, outcome in sorted(found.items()):
            if isinstance(outcome, ImportError):
                raise AuctionError(f"the worker {member} cannot run this fit: {outcome}")
            if isinstance(outcome, _Fault):
                raise outcome.error
        return {name: value for name, value in found.items() if not isinstance(value, Exception)}


@dataclass
class _Fault:
    """An error of the work itself, where any other error means that the worker is lost."""

    error: Exception


def _drivers(dask_scheduler: Any) -> list[str]:
    return list(dask_scheduler.clients)


async def _serve(function: Any, key: Any, *args: Any, dask_worker: Any) -> Any:
    try:
        # In a thread, so that the worker goes on answering its scheduler.
        return await asyncio.to_thread(function, dask_worker, key, *args)
    except Exception as error:
        return _Fault(error)


def _open(worker: Any, key: Any, spool: Path, budget: float, drivers: list[str]) -> bool:
    """Whether this worker can read the driver's own spool, and so needs no copies."""
    for other in [other for other in _CACHES if other[0] not in drivers]:
        _CACHES.pop(other).close()  # Its driver was killed.
    shared = (spool / key[1]).exists()
    if key not in _CACHES:
        budget = min(budget, (worker.memory_manager.memory_limit or float("inf")) / 3)
        folder, threads = Path(worker.local_directory), worker.state.nthreads
        _CACHES[key] = PartCache(spool if shared else None, folder, threads, budget)
    return shared


def _receive(worker: Any, key: Any, number: int, files: dict[str, bytes]) -> None:
    _CACHES[key].receive(number, files)


def _run(worker: Any, key: Any, sent: bytes, work: dict[str, list[int]]) -> bytes | None:
    if worker.address not in work or key not in _CACHES:
        return None
    try:
        program = pickle.loads(sent)
    except (ImportError, AttributeError) as error:
        lacks = f"the worker {worker.address} lacks a plugin that this fit uses ({error})"
        raise AuctionError(f"{lacks}; install the same packages on every worker") from None
    return pickle.dumps(_CACHES[key].run(program, work[worker.address]), pickle.HIGHEST_PROTOCOL)


def _close(worker: Any, key: Any) -> None:
    if key in _CACHES:
        _CACHES.pop(key).close()
