"""The built-in featurizers, and the attribute dictionary."""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any

from auction_core import hookimpl

if TYPE_CHECKING:
    from featurizers.dictionary.dictionary import AttributeDictionary
else:

    def __getattr__(name: str) -> Any:
        """Import the dictionary on first use, so that `auction --help` stays quick."""
        if name != "AttributeDictionary":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from featurizers.dictionary.dictionary import AttributeDictionary

        return AttributeDictionary

    def __dir__() -> list[str]:
        return [*globals(), *__all__]  # pluggy finds the hooks through this too.


@hookimpl
def auction_components() -> list[type]:
    names = [module.name for module in iter_modules(__path__) if not module.ispkg]
    modules = [import_module(f"{__name__}.{name}") for name in names if name[0] != "_"]
    return [component for module in modules for component in module.COMPONENTS]


@hookimpl
def auction_commands() -> dict[str, Callable[..., Any]]:
    from featurizers.dictionary.commands import app

    return {"dictionary": app}


__all__ = ["AttributeDictionary"]
