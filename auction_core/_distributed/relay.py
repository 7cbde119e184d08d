"""Does one job on piece after piece of the data, here or on Dask workers, and keeps the order."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from itertools import islice
from typing import Any, TypeVar

import cloudpickle

from auction_core._distributed.context import ComputeContext
from auction_core._distributed.tasks import Future, unpacked

P = TypeVar("P")
A = TypeVar("A")
_AHEAD = 8
"""The most pieces that are away at once. The driver holds each until its answer is back."""
_last_job = lru_cache(maxsize=1)(unpacked)
"""On a worker. A model takes time to get ready, and a tagger remembers words."""


def relayed(
    job: Callable[[P], A],
    pieces: Iterator[P],
    context: ComputeContext,
    packed: Callable[[P], bytes],
) -> Iterator[tuple[P, A]]:
    """Each piece with its answer. `packed` pickles as much of a piece as the job needs."""
    if not context.scheduled:
        yield from ((piece, job(piece)) for piece in pieces)
        return
    tasks = context.tasks
    held = tasks.put(cloudpickle.dumps(job))
    # The first piece is done here with all its columns, so that a fault has its usual advice.
    yield from ((piece, job(piece)) for piece in islice(pieces, 1))
    away: deque[tuple[P, list[Future]]] = deque()

    def received() -> tuple[P, A]:
        piece, futures = away.popleft()
        return piece, tasks.results(futures)[0]

    for piece in pieces:
        away.append((piece, tasks.submit("predict", [(partial(_do, packed(piece)), held)])))
        if len(away) > min(context.workers, _AHEAD):
            yield received()
    while away:
        yield received()


def _do(piece: bytes, job: bytes) -> Any:
    return _last_job(job)(pickle.loads(piece))
