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

    def results(
        self, hook: str, check: Callable[[Any], Any], **arguments: Any
    ) -> Iterator[tuple[Package, Any]]:
        """What each plugin returns from a hook, passed through `check`."""
        for package, manager in self.loaded:
            try:
                results = [check(result) for result in getattr(manager.hook, hook)(**arguments)]
            except (Exception, SystemExit) as error:
                self.broken[package.name] = f"{hook}: {type(error).__name__}: {error}"
                continue
            yield from ((package, result) for result in results)

    def split(self, hook: str) -> tuple["Plugins", "Plugins"]:
        """The plugins whose hook takes no arguments, and the others."""
        plain, asking = Plugins([], self.broken), Plugins([], self.broken)
        for package, manager in self.loaded:
            takes = any(found.argnames for found in getattr(manager.hook, hook).get_hookimpls())
            (asking if takes else plain).loaded.append((package, manager))
        return plain, asking


def own_package() -> Package:
    return Package(DISTRIBUTION, metadata.version(DISTRIBUTION))


def _package_of(entry: metadata.EntryPoint) -> Package:
    return Package(entry.dist.name, entry.dist.version) if entry.dist else Package(entry.name, "")


def discover() -> Plugins:
    plugins = Plugins()
    found = [(_package_of(entry), entry) for entry in metadata.entry_points(group=hooks.PROJECT)]
    # Ours come first, so that no plugin can take the name of a built-in command.
    for package, entry in sorted(
        found, key=lambda pair: (pair[0].name != DISTRIBUTION, pair[1].value)
    ):
        # A manager for each plugin, so that one that raises cannot abort the others' hooks.
        manager = pluggy.PluginManager(hooks.PROJECT)
        manager.add_hookspecs(hooks)
        try:
            manager.register(plugin := entry.load(), name=entry.name)
            if not manager.get_hookcallers(plugin):
                raise TypeError(f"{entry.value} has no hook; mark its hooks with @hookimpl")
            manager.check_pending()
        except (Exception, SystemExit) as error:
            plugins.broken[package.name] = f"{type(error).__name__}: {error}"
        else:
            plugins.loaded.append((package, manager))
    return plugins


def plugin_commands() -> list[tuple[str, str, Callable[..., Any]]]:
    """The package, the name and the function of each subcommand that a plugin offers."""
    offers = discover().results("auction_commands", dict)
    return [(package.name, name, found[name]) for package, found in offers for name in found]
