"""A table's batches as Dask tasks, each of which reads its own batch where it runs."""

import logging
import uuid
from collections import OrderedDict, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice, product
from typing import Any, NamedTuple, TypeAlias

from auction_core._distributed.context import ComputeContext
from auction_core._distributed.tasks import Call, Future, Job
from auction_core._formats.opening import is_url
from auction_core._formats.tables.frames import is_dask_frame
from auction_core._formats.tables.grid import CellGrid
from auction_core._formats.tables.stream import Batches, Shard, frame_batches, no_rows, with_rows
from auction_core._runtime.notices import Notice, held_back

Place: TypeAlias = tuple[int, int]
"""The number of a shard, and that of a batch in it."""

_MOST_OPEN = 64
_open: OrderedDict[tuple[str, Place], tuple[int, Iterator[CellGrid]]] = OrderedDict()
"""On a worker: the lanes that it is in the middle of, each after the number of its next batch.

A CSV file has no index, so a task that finds none here must read up to its batch from the start.
"""


class Scanned(NamedTuple):
    place: Place
    future: Future
    """Of the job's pair."""
    report: Any
    """The second of that pair."""


@dataclass(frozen=True)
class _Reading:
    """`job(batch, *arguments)`, with the source's own warnings added to the pair's report."""

    key: tuple[str, Place]
    shard: Shard
    held: int
    """How many of the task's arguments are the shard's."""
    batch: int
    job: Job
    goes_on: bool
    """Whether a task for a later batch of the lane will follow."""

    def __call__(self, *given: Any) -> tuple[Any, tuple[tuple[Any, ...], list[str | Notice]]]:
        at, batches = _open.pop(self.key, (self.batch + 1, iter(())))
        with held_back():  # The tasks of those before it have said this.
            if at > self.batch:
                at, batches = 0, _batches(self.shard, given[: self.held])
            deque(islice(batches, self.batch - at), 0)
        with held_back() as said:
            grid = next(batches, None)
        if grid is None:
            return None, ((), said)
        kept, report = self.job(grid, *given[self.held :])
        if self.goes_on:
            _open[self.key] = self.batch + 1, batches
        while len(_open) > _MOST_OPEN:
            _open.popitem(last=False)
        return kept, ((report,), said)


class Scanner:
    """A job takes a batch and gives a pair: what stays on the worker, and a report.

    A lane is a run of tasks through one shard. Each depends on the one before, so it runs on the
    worker that has the file open. If shards are few, several lanes take a shard's batches in turn.
    """

    def __init__(self, batches: Batches, context: ComputeContext) -> None:
        self._tasks, self._workers, self._name = context.tasks, context.workers, batches.name
        self._shards, self._token = self._shards_of(batches), uuid.uuid4().hex
        self._stride = -(-self._workers // max(len(self._shards), 1))
        self.said: list[str | Notice] = []
        """The warnings of the source itself, once it has been scanned."""

    def first(self, job: Job) -> Any:
        """The report on the table's first batch."""
        for shard in range(len(self._shards)):
            futures = self._tasks.submit("head", [self._call((shard, 0), (job,), False)])
            for report in self._tasks.reports(futures)[0][0]:
                return report
        raise no_rows(self._name)

    def scan(self, job: Job) -> Iterator[Scanned]:
        """Every batch, in no set order. A few lanes are read at a time."""
        waiting = product(range(len(self._shards)), range(self._stride))
        width, said = 2 * self._workers, {}
        active: list[tuple[Place, list[Future]]] = []
        while active := active + [(lane, []) for lane in islice(waiting, width - len(active))]:
            calls = [
                self._call(place, (partial(_only, job), *last), True) for place, last in active
            ]
            futures = self._tasks.submit("read", calls)
            going_on = []
            for (place, _), future, (reports, notices) in zip(
                active, futures, self._tasks.reports(futures), strict=True
            ):
                said[place] = notices
                for report in reports:
                    going_on.append(((place[0], place[1] + self._stride), [future]))
                    yield Scanned(place, future, report)
            active = going_on
        self.said = [notice for place in sorted(said) for notice in said[place]]

    def again(self, name: str, calls: Sequence[tuple[Place, Call]]) -> list[Scanned]:
        """Some batches once more, in rising order. A call's Futures follow the batch."""
        futures: list[Future] = []
        ends = {self._lane(place): place for place, _ in calls}
        last: dict[Place, list[Future]] = defaultdict(list)
        for place, (job, *given) in calls:
            lane = self._lane(place)
            call = partial(_only, job, count=len(given)), *given, *last[lane]
            last[lane] = self._tasks.submit(name, [self._call(place, call, place != ends[lane])])
            futures += last[lane]
        reports = (own[0] for own, _ in self._tasks.reports(futures))
        return list(map(Scanned, (place for place, _ in calls), futures, reports))

    def _call(self, place: Place, call: Call, goes_on: bool) -> Call:
        (shard, *held), (job, *given) = self._shards[place[0]], call
        key = self._token, self._lane(place)
        return _Reading(key, shard, len(held), place[1], job, goes_on), *held, *given

    def _lane(self, place: Place) -> Place:
        return place[0], place[1] % self._stride

    def _shards_of(self, batches: Batches) -> list[Call]:
        tasks, files = self._tasks, batches.files
        if is_dask_frame(batches.data):
            frames = tasks.client.compute(batches.data.to_delayed())
            firsts = accumulate(tasks.run("count", [(len, own) for own in frames]), initial=0)
            shards = (partial(frame_batches, batches.cells, first) for first in firsts)
            return list(zip(shards, frames, strict=False))
        if files:
            own = None if is_url(files.place) else files.outline()
            if own is None or tasks.run("list", [(files.outline,)]) == [own]:
                return [(each,) for each in tasks.run("list", [(files.format_and_shards,)])[0][1]]
            logging.getLogger("auction").warning(
                "the workers cannot see %s, so it is read here and held by the scheduler; "
                "for large data, use a shared folder or a URL",
                batches.name,
            )
        return [(_alone, tasks.put(grid.detached())) for grid in batches]


def _batches(shard: Shard, held: Sequence[Any]) -> Iterator[CellGrid]:
    yield from with_rows(shard(*held))


def _alone(grid: CellGrid) -> Iterator[CellGrid]:
    yield grid


def _only(job: Callable[..., Any], grid: CellGrid, *given: Any, count: int = 0) -> Any:
    """The job with so many of its arguments. Any other only orders the tasks."""
    return job(grid, *given[:count])
