"""The entry point. It is apart because pluggy reads every name, which would load the dictionary."""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from auction_core import hookimpl
from featurizers import documents, encoder, tables, tokens


@hookimpl
def auction_components() -> list[type]:
    modules = [
        import_module(f"{package.__name__}.{module.name}")
        for package in (tables, tokens, documents, encoder)
        for module in iter_modules(package.__path__)
        if not module.name.startswith("_")
    ]
    return [component for module in modules for component in module.COMPONENTS]


@hookimpl
def auction_commands() -> dict[str, Callable[..., Any]]:
    from featurizers.dictionary.commands import app

    return {"dictionary": app}
