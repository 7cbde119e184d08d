"""Every component that a config or a model file may name, by role and kind."""

import inspect
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, TypeAlias, TypeVar

from pydantic import PydanticUserError

from auction_core._api.component import Component
from auction_core._api.errors import PluginError, plugin_fault
from auction_core._api.family import Family
from auction_core._api.feature import Transform
from auction_core._api.final import FinalFit
from auction_core._api.learner import Learner
from auction_core._api.plugin import Bidder, Expert, Featurizer
from auction_core._api.reader import Reader
from auction_core._api.tokenizer import Tokenizer
from auction_core._api.view import unknown
from auction_core._plugins import files
from auction_core._plugins.discovery import Package, Plugins, discover

ROLES: dict[str, type[Component]] = {
    "featurizer": Featurizer,
    "expert": Expert,
    "learner": Learner,
    "bidder": Bidder,
    "reader": Reader,
    "tokenizer": Tokenizer,
    "family": Family,
    "final fit": FinalFit,
    "transform": Transform,
}
DIRECT = Package("plugins=[...]", "")
"""The stand-in package of a class that was passed in Python."""

_HOOK = "auction_components"
_SERVING = ("transform", "family", "tokenizer", "reader")
"""The roles that predicting needs. Any other means a fit, which loads every component."""

Plugin: TypeAlias = type | str | os.PathLike[str]
"""A component's class, or the path of a Python file that defines some."""
C = TypeVar("C", bound=Component)


@dataclass(frozen=True)
class Entry:
    role: str
    component: type[Component]
    package: Package

    @property
    def summary(self) -> str:
        """The first paragraph of the class's own docstring, on one line."""
        return " ".join(inspect.cleandoc(self.component.__doc__ or "").split("\n\n")[0].split())


class Registry:
    def __init__(self, extra: Iterable[Plugin] = ()) -> None:
        """Find the installed plugins, and take the classes and the files in `extra` as well.

        A plugin whose hook takes a role and a kind is asked for each as it is needed. To import
        every component takes several times as long as to read a model.
        """
        self._entries: dict[tuple[str, str], list[Entry]] = {}
        self._asked: set[tuple[str | None, str | None]] = set()
        plain, self._on_demand = discover().split(_HOOK)
        self.broken = plain.broken
        self._load(plain)
        given = [extra] if isinstance(extra, str | os.PathLike) else list(extra)
        paths = [Path(item) for item in given if isinstance(item, str | os.PathLike)]
        for path in [*files.in_use, *paths]:
            package, module = files.loaded(path)
            self._add(package, _of_file(module, path))
        try:
            self._add(DIRECT, _checked(x for x in given if not isinstance(x, str | os.PathLike)))
        except TypeError as error:
            raise PluginError(f"plugins: {error}") from error

    def __getstate__(self) -> dict[str, Any]:
        """The hooks live in modules, which cannot be copied, so a copy finds them again."""
        return {name: value for name, value in vars(self).items() if name != "_on_demand"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._on_demand = Plugins(discover().split(_HOOK)[1].loaded, self.broken)

    def entries(self) -> list[Entry]:
        self._ask()
        return self._listed()

    def readers(self) -> list[Entry]:
        self._ask("reader")
        return [entry for entry in self._listed() if entry.role == "reader"]

    def direct_readers(self) -> tuple[type, ...]:
        readers = (entry for entry in self._listed() if entry.role == "reader")
        return tuple(
            entry.component
            for entry in readers
            if entry.package == DIRECT or files.is_file(entry.package.name)
        )

    def has(self, base: type[Component], kind: str) -> bool:
        role = _role(base)
        if role in _SERVING:
            self._ask(role, kind)
        if role not in _SERVING or (role, kind) not in self._entries:
            self._ask()
        return (role, kind) in self._entries

    def find(self, base: type[C], kind: str) -> type[C]:
        """The one class of this role and kind. Raises PluginError if there is none, or two."""
        role = _role(base)
        entries = self._entries[role, kind] if self.has(base, kind) else []
        if len(entries) > 1:
            owners = " and ".join(f"{e.package.name} ({e.component.__name__})" for e in entries)
            raise PluginError(f"the {role} {kind!r} is defined by both {owners}; remove one")
        if not entries:
            message = unknown(role, kind, (known for r, known in self._entries if r == role))
            for name, reason in self.broken.items():
                message += f" (The plugin {name} failed to load: {reason})"
            raise PluginError(message)
        component: Any = entries[0].component
        try:
            component.model_rebuild()
        except (PydanticUserError, NameError) as error:
            cause = str(error).partition("\n")[0]
            raise PluginError(f"the {role} {kind!r} has a faulty option: {cause}") from error
        return component

    def package_of(self, component: Component) -> Package:
        if not self.has(type(component), component.kind):
            return DIRECT
        entries = self._entries[_role(type(component)), component.kind]
        # By name, since a notebook makes the class anew each time that its cell is run.
        for entry in entries:
            if _full_name(entry.component) == _full_name(type(component)):
                return entry.package
        raise PluginError(
            f"{type(component).__name__} has the kind {component.kind!r}, which belongs to "
            f"{entries[0].component.__name__} of {entries[0].package.name}; give it another"
        )

    def _listed(self) -> list[Entry]:
        return [entry for key in sorted(self._entries) for entry in self._entries[key]]

    def _ask(self, role: str | None = None, kind: str | None = None) -> None:
        if self._asked.isdisjoint([(None, None), (role, None), (role, kind)]):
            self._load(self._on_demand, role, kind)
            self._asked.add((role, kind))

    def _load(self, plugins: Plugins, role: str | None = None, kind: str | None = None) -> None:
        for package, classes in plugins.results(_HOOK, _checked, role=role, kind=kind):
            self._add(package, classes)

    def _add(self, package: Package, classes: Iterable[type[Component]]) -> None:
        for component in classes:
            entries = self._entries.get(key := (_role(component), component.kind), [])
            if all(entry.component is not component for entry in entries):
                # A new list, so that two threads which add the same class leave it there once.
                self._entries[key] = [*entries, Entry(key[0], component, package)]


def _defined_in(module: ModuleType) -> list[type]:
    """The components that a module defines, and does not merely import."""
    found = [item for item in vars(module).values() if isinstance(item, type)]
    own = [item for item in found if item.__module__ == module.__name__ and "kind" in vars(item)]
    return [item for item in own if issubclass(item, tuple(ROLES.values()))]


def _of_file(module: ModuleType, path: Path) -> list[type[Component]]:
    """What its hook returns, or with no hook every component that it defines."""
    hook = getattr(module, _HOOK, None)
    try:
        everything = dict.fromkeys(inspect.signature(hook).parameters) if hook else {}
        found = _checked(hook(**everything) if hook else [module])
    except Exception as error:
        raise PluginError(f"the plugin {path}: {plugin_fault(error)}") from error
    if not found:
        raise PluginError(
            f"the plugin {path} defines no component: a subclass of Transform, Featurizer or the "
            'like, with a class-level kind such as kind = "acme.name.v1"'
        )
    return found


def _full_name(component: type) -> str:
    return f"{component.__module__}.{component.__qualname__}"


def _role(component: type) -> str:
    return next(role for role, base in ROLES.items() if issubclass(component, base))


def _checked(given: Iterable[Any]) -> list[type[Component]]:
    classes: list[Any] = []
    for item in given:
        classes += _defined_in(item) if isinstance(item, ModuleType) else [item]
    for item in classes:
        if not (isinstance(item, type) and issubclass(item, tuple(ROLES.values()))):
            raise TypeError(
                f"{item!r} is not an Expert, Featurizer, Bidder, Reader or Transform class"
            )
        if not isinstance(getattr(item, "kind", None), str):
            raise TypeError(f'{item.__name__} needs a class-level kind, such as kind = "acme.name"')
    return classes
