"""How much of the machine this process may use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_most: ContextVar[int | None] = ContextVar("most_cores", default=None)


def usable_cores() -> int:
    """The cores that the CPU affinity and a container's quota leave, or fewer if
    `OMP_NUM_THREADS` says so. During a fit they are also at most `auction.threads`.

    Dask and joblib set that variable in the processes that they start. A worker of joblib's that
    lacks it, such as a thread, gets one core.
    """
    from joblib import cpu_count
    from joblib.parallel import get_active_backend

    cores = cpu_count()
    cores = min(cores, _most.get() or cores)
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked):
        return min(cores, int(asked))
    return 1 if get_active_backend()[0].nesting_level else cores


@contextmanager
def cores_held_to(count: int | None) -> Iterator[None]:
    """Within it, `usable_cores` is at most `count`."""
    token = _most.set(count or _most.get())
    try:
        yield
    finally:
        _most.reset(token)
