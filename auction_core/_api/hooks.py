"""The pluggy hooks. They only register things, and never run inside the round loop."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pluggy

PROJECT = "auction_core"

hookimpl = pluggy.HookimplMarker(PROJECT)
_hookspec = pluggy.HookspecMarker(PROJECT)


@_hookspec
def auction_components() -> Iterable[type] | None:
    """Return Expert, Featurizer, Bidder, Reader and Transform classes."""


@_hookspec
def auction_commands() -> Mapping[str, Callable[..., Any]] | None:
    """Return subcommands of `auction` by name: typer apps, or functions that typer can call."""
