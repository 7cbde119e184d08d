"""Warnings that one call can hold back. `warnings.catch_warnings` would act on every thread."""

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

from auction_core._api.errors import AuctionWarning

_MOST_NAMED = 12


@dataclass(frozen=True)
class Notice:
    """A warning about a batch of rows, which adds up with the same one about other batches.

    `wording` is a format string over the other fields. `names` are what it lists, already quoted,
    with the commonest first.
    """

    wording: str
    subject: str = ""
    count: int = 0
    rows: int = 0
    names: Counter[str] = field(default_factory=Counter)

    def __str__(self) -> str:
        names = sorted(self.names, key=lambda name: (-self.names[name], name))
        more = f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
        return self.wording.format(
            subject=self.subject,
            count=f"{self.count:,}",
            rows=f"{self.rows:,}",
            names=", ".join(names[:_MOST_NAMED]) + more,
        )


_held: ContextVar[list[str | Notice] | None] = ContextVar("held", default=None)


def warn(message: str | Notice) -> None:
    if (held := _held.get()) is None:
        warnings.warn(str(message), AuctionWarning, stacklevel=3)
    else:
        held.append(message)


@contextmanager
def held_back() -> Iterator[list[str | Notice]]:
    """Gathers the messages that this thread gives to `warn`."""
    token = _held.set(held := list[str | Notice]())
    try:
        yield held
    finally:
        _held.reset(token)


def warn_once(messages: Iterable[str | Notice], rows: int) -> None:
    """Give each warning that the batches of a table have raised, as it stands for all `rows`."""
    totals: dict[object, str | Notice] = {}
    for message in messages:
        if isinstance(message, str):
            totals[message] = message
        elif isinstance(total := totals.get(key := (message.wording, message.subject)), Notice):
            total.names.update(message.names)
            totals[key] = replace(total, count=total.count + message.count)
        else:
            totals[key] = replace(message, rows=rows, names=message.names.copy())
    for total in totals.values():
        warn(total)
