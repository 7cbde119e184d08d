"""Stops a call whose processes together take more memory than they were allowed."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

import psutil

from auction_core._api.errors import AuctionError

_LIBRARY_BYTES = 0.3e9
"""What a caller held beforehand is its own affair, but for so much."""
_PAUSE_SECONDS, _LOOKS_AT_ONE_FAMILY = 0.05, 20


class _Passed(BaseException):
    """Like Ctrl-C, it is not to be taken for the fault of a plugin that it happens to stop."""


@contextmanager
def capped(limit: float) -> Iterator[None]:
    """Watches the resident size of this process and its children, from another thread."""
    caller, done = ctypes.c_ulong(threading.get_ident()), threading.Event()
    allowed = limit + max(_resident(_family()) - _LIBRARY_BYTES, 0)

    def watch() -> None:
        for look in count():
            if done.wait(_PAUSE_SECONDS):
                return
            if not look % _LOOKS_AT_ONE_FAMILY:
                family = _family()
            if _resident(family) > allowed and not done.is_set():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(caller, ctypes.py_object(_Passed))
                return

    watcher = threading.Thread(target=watch, name="auction-memory", daemon=True)
    try:
        try:
            watcher.start()
            yield
        finally:
            done.set()
            watcher.join()
    except _Passed:
        raise AuctionError(
            f"stopped, since this work needs more than --memory {limit / 1e9:g}GB; allow more, "
            "or use fewer workers or columns"
        ) from None


def _family() -> list[psutil.Process]:
    own = psutil.Process()
    return [own, *own.children(recursive=True)]


def _resident(processes: list[psutil.Process]) -> int:
    total = 0
    for process in processes:
        with suppress(psutil.Error):  # It has ended.
            total += process.memory_info().rss
    return total
