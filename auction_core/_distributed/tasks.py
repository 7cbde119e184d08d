"""Our work as Dask tasks. Dask places them, holds their results, and makes lost ones again."""

import pickle
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import Context
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import cloudpickle

from auction_core._api.errors import AuctionError
from auction_core._distributed.connection import wait_for_a_worker
from auction_core._distributed.parcel import Parcel

Future: TypeAlias = Any
"""One of Dask's. Its value is a Parcel, unless it is a partition of the user's Dask frame."""
Job: TypeAlias = Callable[..., Any]
Call: TypeAlias = tuple[Any, ...]
"""A Job, and then the Futures whose values are its arguments."""

_PATIENCE_SECONDS = 1
_RUN = 7
"""One task fetches the reports of so many values of a worker, which must be in memory together."""


@dataclass
class Traffic:
    """What has crossed between the driver and the cluster."""

    tasks: int = 0
    sent: int = 0
    received: int = 0


class Tasks:
    """A Job is unpacked only by its worker, so a scheduler needs no plugin."""

    def __init__(self, client: Any, shared: Path | None = None) -> None:
        """`shared` is a folder that all the workers can read."""
        self.client, self.traffic, self._shared = client, Traffic(), shared

    def submit(self, name: str, calls: Sequence[Call]) -> list[Future]:
        """A task for each call, which the dashboard shows under `name`."""
        import dask
        from dask.task_spec import Task, TaskRef

        jobs = {id(job): job for job, *_ in calls}
        sent = {key: _Packed(cloudpickle.dumps(job)) for key, job in jobs.items()}
        group = f"{name}-{uuid.uuid4().hex}"
        graph = {
            (group, at): Task((group, at), sent[id(job)], *(TaskRef(f.key) for f in given))
            for at, (job, *given) in enumerate(calls)
        }
        self.traffic.tasks += len(calls)
        self.traffic.sent += sum(len(job.sent) for job in sent.values())
        with (
            self._connected(),
            dask.config.set({"distributed.admin.large-graph-warning-threshold": "100GB"}),
        ):
            return self.client.get(graph, list(graph), sync=False) if graph else []

    def put(self, value: Any) -> Future:
        """A file or else the scheduler keeps a copy. Scattered data would die with its worker."""
        sent = cloudpickle.dumps(value)
        if self._shared is None:
            return self.submit("data", [(partial(pickle.loads, sent),)])[0]
        (file := self._shared / uuid.uuid4().hex).write_bytes(sent)
        return self.submit("data", [(lambda: pickle.loads(file.read_bytes()),)])[0]

    def results(self, futures: Sequence[Future]) -> list[Any]:
        """If some of the tasks fail, the error is that of the first."""
        self._wait(futures)
        with self._connected():
            parcels = self.client.gather(futures)
        self.traffic.received += sum(parcel.__sizeof__() for parcel in parcels)
        return [parcel.opened() for parcel in parcels]

    def run(self, name: str, calls: Sequence[Call]) -> list[Any]:
        return self.results(self.submit(name, calls))

    def reports(self, futures: Sequence[Future]) -> list[Any]:
        """Where each value is a pair, the second items. The first stay on the workers."""
        self._wait(futures)
        with self._connected():
            holders = self.client.who_has(futures)
        together = defaultdict(list)
        for future in futures:
            together[min(holders.get(future.key) or [""])].append(future)
        runs = [own[at : at + _RUN] for own in together.values() for at in range(0, len(own), _RUN)]
        answers = self.run("report", [(_seconds, *run) for run in runs])
        found = dict(zip(chain(*runs), chain(*answers), strict=True))
        return [found[future] for future in futures]

    @contextmanager
    def _connected(self) -> Iterator[None]:
        from distributed import KilledWorker

        try:
            yield
        except KilledWorker:
            cause = "workers keep being lost, perhaps for want of memory; see their logs"
            raise AuctionError(cause) from None
        except Exception as error:
            if self.client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise AuctionError("the connection to the scheduler was lost") from error

    def _wait(self, futures: Sequence[Future]) -> None:
        """Dask itself would wait for ever on a cluster that has lost all its workers."""
        with self._connected():
            for future in [*futures[-1:], *futures]:  # The last is likely to end last.
                while not future.done():
                    try:
                        future.exception(_PATIENCE_SECONDS)
                    except TimeoutError:
                        wait_for_a_worker(self.client)
            for future in (future for future in futures if future.status == "error"):
                future.result()


def unpacked(sent: bytes) -> Job:
    try:
        return pickle.loads(sent)
    except (ImportError, AttributeError) as error:
        lacks = f"a worker lacks a plugin that is in use ({error})"
        raise AuctionError(f"{lacks}; install the same packages on every worker") from None


@dataclass(frozen=True)
class _Packed:
    sent: bytes

    def __call__(self, *given: Any) -> Parcel:
        values = (own.opened() if isinstance(own, Parcel) else own for own in given)
        # A worker inside the driver's process would inherit the driver's context variables.
        return Parcel.of(Context().run(unpacked(self.sent), *values))

    def __dask_tokenize__(self) -> str:
        """The keys tell tasks apart, so Dask need not hash these bytes for each of them."""
        return "job"


def _seconds(*pairs: tuple[Any, Any]) -> list[Any]:
    return [report for _, report in pairs]
