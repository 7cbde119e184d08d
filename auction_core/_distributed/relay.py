"""Does one job on piece after piece of the data, here or on Dask workers, and keeps the order."""

import pickle
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, TypeVar

from auction_core._api.errors import AuctionError
from auction_core._distributed.context import ComputeContext

P = TypeVar("P")
A = TypeVar("A")
_AHEAD = 8
"""The most pieces that are away at once. The driver holds each until its answer is back."""


def relayed(
    job: Callable[[P], A],
    pieces: Iterator[P],
    context: ComputeContext,
    packed: Callable[[P], bytes],
) -> Iterator[tuple[P, A]]:
    """Each piece with its answer. `packed` pickles as much of a piece as the job needs."""
    if (client := context.client) is None:
        yield from ((piece, job(piece)) for piece in pieces)
        return
    import cloudpickle
    import dask

    sent = cloudpickle.dumps(job)
    # The first piece is done here with all its columns, so that a fault has its usual advice.
    yield from ((piece, job(piece)) for piece in islice(pieces, 1))
    away: deque[tuple[P, Any]] = deque()
    held = None
    for piece in pieces:
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "100GB"}):
            held = held or client.submit(_Held, sent, pure=False)
            away.append((piece, client.submit(_Held.do, held, packed(piece), pure=False)))
        if len(away) > min(context.workers, _AHEAD):
            yield _received(*away.popleft())
    while away:
        yield _received(*away.popleft())


class _Held:
    """A job on a worker. It is unpacked only there, where the lack of a plugin can be named."""

    def __init__(self, sent: bytes) -> None:
        self._sent, self._job = sent, None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Held, (self._sent,)

    def do(self, piece: bytes) -> Any:
        """A fault of the data is returned, since Dask would log it if it were raised."""
        try:
            job = self._job = self._job or pickle.loads(self._sent)
        except (ImportError, AttributeError) as error:
            lacks = f"a worker lacks a plugin that this model uses ({error})"
            return AuctionError(f"{lacks}; install the same packages on every worker")
        try:
            return job(pickle.loads(piece))
        except AuctionError as error:
            return error


def _received(piece: P, future: Any) -> tuple[P, Any]:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        answer = future.result()
    except KilledWorker:
        cause = "workers keep being lost, perhaps for want of memory; see their logs"
        raise AuctionError(cause) from None
    except (CancelledError, OSError) as error:
        raise AuctionError("the connection to the scheduler was lost") from error
    if isinstance(answer, AuctionError):
        raise answer
    return piece, answer
