"""The entry point. It is apart because pluggy reads every name, which would load the dictionary."""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import featurizers
from auction_core import hookimpl


@hookimpl
def auction_components() -> list[type]:
    names = [module.name for module in iter_modules(featurizers.__path__) if not module.ispkg]
    modules = [import_module(f"featurizers.{name}") for name in names if name[0] != "_"]
    return [component for module in modules for component in module.COMPONENTS]


@hookimpl
def auction_commands() -> dict[str, Callable[..., Any]]:
    from featurizers.dictionary.commands import app

    return {"dictionary": app}
