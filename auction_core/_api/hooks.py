"""The pluggy hooks. They only register things, and never run inside the round loop."""

from collections.abc import Callable, Iterable, Mapping
from types import ModuleType
from typing import Any

import pluggy

PROJECT = "auction_core"

hookimpl = pluggy.HookimplMarker(PROJECT)
_hookspec = pluggy.HookspecMarker(PROJECT)


@_hookspec
def auction_components(role: str | None, kind: str | None) -> Iterable[type | ModuleType] | None:
    """Return component classes, or modules, which stand for the components that they define.

    Most plugins take no arguments, and are called once. One that takes them may import only what is
    sought: a `role` such as "transform", with a `kind` or None for any. Both are None for all.
    """


@_hookspec
def auction_commands() -> Mapping[str, Callable[..., Any]] | None:
    """Return subcommands of `auction` by name: typer apps, or functions that typer can call."""
