"""Progress bars on standard error. They are drawn on a terminal, or in a notebook with widgets."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.util import find_spec
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from rich.progress import Progress

_display: "ContextVar[Progress | None]" = ContextVar("display", default=None)


class Advance(Protocol):
    def __call__(self, amount: float = 1, *, note: str | None = None) -> None: ...


@contextmanager
def _shared_display() -> Iterator["Progress"]:
    """One live display for all nested bars, since a terminal can hold only one."""
    if (display := _display.get()) is not None:
        yield display
        return
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(bar_width=24),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.fields[note]}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
        disable=not (find_spec("ipywidgets") if console.is_jupyter else console.is_terminal),
    )
    token = _display.set(display)
    try:
        if display.disable:
            yield display
        else:
            with display:
                yield display
    finally:
        _display.reset(token)


@contextmanager
def progress(description: str, *, total: float | None = None) -> Iterator[Advance]:
    """Show a bar while the block runs, and yield `advance(amount=1, note=None)`."""
    with _shared_display() as display:
        task = display.add_task(description, total=total, note="")

        def advance(amount: float = 1, *, note: str | None = None) -> None:
            display.advance(task, amount)
            if note is not None:
                display.update(task, note=note)

        try:
            yield advance
        finally:
            display.remove_task(task)
