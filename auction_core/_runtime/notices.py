"""Warnings that one call can hold back. `warnings.catch_warnings` would act on every thread."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from auction_core._api.errors import AuctionWarning

_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


def warn(message: str) -> None:
    if (held := _held.get()) is None:
        warnings.warn(message, AuctionWarning, stacklevel=3)
    else:
        held.append(message)


@contextmanager
def held_back() -> Iterator[list[str]]:
    """Gathers the messages that this thread gives to `warn`."""
    token = _held.set(held := list[str]())
    try:
        yield held
    finally:
        _held.reset(token)
