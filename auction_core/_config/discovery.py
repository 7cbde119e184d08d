"""Finds plugins through their entry points. A broken one is noted, and stops nothing else."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from importlib import metadata
from typing import Any

import pluggy

from auction_core._api import hooks

DISTRIBUTION = "feature-auction"


@dataclass(frozen=True)
class Package:
    name: str
    version: str


@dataclass
class Plugins:
    """The installed plugins, in an order that does not depend on how they were installed."""

    loaded: list[tuple[Package, pluggy.PluginManager]] = field(default_factory=list)
    broken: dict[str, str] = field(default_factory=dict)
    """The reason, by package."""

    def results(self, hook: str, check: Callable[[Any], Any]) -> Iterator[tuple[Package, Any]]:
        """What each plugin returns from a hook, passed through `check`."""
        for package, manager in self.loaded:
            try:
                results = [check(result) for result in getattr(manager.hook, hook)()]
            except Exception as error:
                self.broken[package.name] = f"{hook}: {type(error).__name__}: {error}"
                continue
            yield from ((package, result) for result in results)


def own_package() -> Package:
    return Package(DISTRIBUTION, metadata.version(DISTRIBUTION))


def discover() -> Plugins:
    plugins = Plugins()
    for entry in sorted(metadata.entry_points(group=hooks.PROJECT), key=lambda e: e.value):
        package = Package(
            *(entry.dist.name, entry.dist.version) if entry.dist else (entry.name, "")
        )
        # A manager for each plugin, so that one that raises cannot abort the others' hooks.
        manager = pluggy.PluginManager(hooks.PROJECT)
        manager.add_hookspecs(hooks)
        try:
            manager.register(entry.load(), name=entry.name)
            manager.check_pending()
        except Exception as error:
            plugins.broken[package.name] = f"{type(error).__name__}: {error}"
        else:
            plugins.loaded.append((package, manager))
    return plugins
