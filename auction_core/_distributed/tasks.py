"""Our work as Dask tasks. Dask places them, holds their results, and makes lost ones again."""

import pickle
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from contextvars import Context
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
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

        packed = {id(job): job for job, *_ in calls}
        sent = {key: cloudpickle.dumps(job) for key, job in packed.items()}
        group = f"{name}-{uuid.uuid4().hex}"
        graph = {
            (group, at): Task((group, at), _run, sent[id(job)], *(TaskRef(f.key) for f in given))
            for at, (job, *given) in enumerate(calls)
        }
        self.traffic.tasks += len(calls)
        self.traffic.sent += sum(map(len, sent.values()))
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
        from distributed import KilledWorker

        try:
            with self._connected():
                self._wait(futures)
                parcels = self.client.gather(futures)
        except KilledWorker:
            cause = "workers keep being lost, perhaps for want of memory; see their logs"
            raise AuctionError(cause) from None
        self.traffic.received += sum(parcel.__sizeof__() for parcel in parcels)
        return [parcel.opened() for parcel in parcels]

    def run(self, name: str, calls: Sequence[Call]) -> list[Any]:
        return self.results(self.submit(name, calls))

    def reports(self, futures: Sequence[Future]) -> list[Any]:
        """Where each value is a pair, the second items. The first stay on the workers."""
        report = itemgetter(1)
        return self.run("report", [(report, future) for future in futures])

    @contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self.client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise AuctionError("the connection to the scheduler was lost") from error

    def _wait(self, futures: Sequence[Future]) -> None:
        """Dask itself would wait for ever on a cluster that has lost all its workers."""
        for future in futures:
            while not future.done():
                try:
                    future.exception(_PATIENCE_SECONDS)
                except TimeoutError:
                    wait_for_a_worker(self.client)
            if future.status == "error":
                future.result()


def unpacked(sent: bytes) -> Job:
    try:
        return pickle.loads(sent)
    except (ImportError, AttributeError) as error:
        lacks = f"a worker lacks a plugin that is in use ({error})"
        raise AuctionError(f"{lacks}; install the same packages on every worker") from None


def _run(sent: bytes, *given: Any) -> Parcel:
    values = (own.opened() if isinstance(own, Parcel) else own for own in given)
    # A worker inside the driver's process would inherit the driver's context variables.
    return Parcel.of(Context().run(unpacked(sent), *values))
