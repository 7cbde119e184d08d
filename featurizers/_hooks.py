"""The entry point. It is apart because pluggy reads every name, which would load the dictionary."""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from auction_core import hookimpl
from featurizers import documents, encoder, tables, tokens

_KINDS = {
    "featurizers.dictionary.lookup": (
        "dictionary.locate.v1 dictionary.states.v1 dictionary.states.v2 dictionary.statistics.v1"
    ),
    "featurizers.tables.dates": "season.v1 seconds.v1 year.v1",
    "featurizers.tables.missing": "is_missing.v1",
    "featurizers.tables.numeric": "log.v1 number.v1 rank.v1",
    "featurizers.tables.spikes": "equals.v1",
    "featurizers.tokens.word_list": "listed.v1",
}
"""Where some kinds lie, so that a model which has no others is read without importing the rest."""


@hookimpl
def auction_components(role: str | None, kind: str | None) -> list[Any]:
    if role is not None:
        return [import_module(module) for module, kinds in _KINDS.items() if kind in kinds.split()]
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
