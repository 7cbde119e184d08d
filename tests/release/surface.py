"""Lists the public surface, a line for each name, argument, flag and key.

After adding to it, run `python tests/release/surface.py` to append the new lines to surface.txt.
"""

import dataclasses
import inspect
from importlib import import_module
from pathlib import Path
from typing import Literal, get_args, get_origin

import numpy as np
import typer
from pydantic import BaseModel

from auction_core import AuctionClassifier
from auction_core._api import hooks
from auction_core._api.table import Table
from auction_core._api.view import view_of
from auction_core._cli.main import build_app
from auction_core._config.plan import _nested
from auction_core._config.presets import preset_names
from auction_core._plugins.registry import Registry
from auction_core._tasks.catalog import TASKS, model_type
from auction_core.text import Corpus

PINNED = Path(__file__).with_name("surface.txt")
MODULES = ["auction_core", "featurizers"]
MODULES += [f"auction_core.{name}" for name in ("files", "sequential", "testing", "text", "tools")]


def is_ours(item):
    return getattr(item, "__module__", "").startswith(("auction_core", "featurizers"))


def arguments(name, function):
    for at, item in enumerate(inspect.signature(function).parameters.values()):
        if item.name not in ("self", "cls"):
            place = "keyword" if item.kind == item.KEYWORD_ONLY else f"position {at}"
            yield f"{name}({item.name}) {place}" + " required" * (item.default is item.empty)


def members(name, item):
    yield name
    if inspect.isfunction(item):
        yield from arguments(name, item)
    if not (inspect.isclass(item) and is_ours(item)):
        return
    if dataclasses.is_dataclass(item):
        yield from (f"{name}.{f.name}" for f in dataclasses.fields(item) if f.name[0] != "_")
    for owner in filter(is_ours, item.__mro__):
        for key in vars(owner):
            if key == "__init__" and not dataclasses.is_dataclass(item) and name.endswith(BUILT):
                yield from arguments(name, item.__init__)
            elif not key.startswith(("_", "model_", "set_")):
                yield f"{name}.{key}"
                if inspect.isroutine(method := getattr(item, key, None)) and callable(method):
                    yield from arguments(f"{name}.{key}", method)


# The classes that users construct. The engine makes the others, such as View and Model.
BUILT = ("Auction", "Classifier", "Regressor", "Features", "Tagger", "Cloze", "Index", "Investor")


def flags(name, command):
    yield name
    for parameter in command.params:
        yield from (f"{name} {option}" for option in parameter.opts + parameter.secondary_opts)
    for key, subcommand in getattr(command, "commands", {}).items():
        yield from flags(f"{name} {key}", subcommand)


def keys(prefix, model):
    for key, field in model.model_fields.items():
        yield f"{prefix}{key}" + " required" * field.is_required()
        for inner in _nested(field.annotation):
            if get_origin(inner) is Literal:
                yield from (f"{prefix}{key} = {choice}" for choice in get_args(inner))
            if inspect.isclass(inner) and issubclass(inner, BaseModel):
                yield from keys(f"{prefix}{key}.", inner)


def paths(prefix, value):
    """The keys of a JSON value, at every depth."""
    for item in value if isinstance(value, list) else ():
        yield from paths(prefix, item)
    for key, item in value.items() if isinstance(value, dict) else ():
        yield f"{prefix}{key}"
        yield from paths(f"{prefix}{key}.", item)


def results():
    """What programs read off the objects that they are handed, and off `show --json`."""
    x = np.linspace(0, 1, 200)
    data = np.column_stack([x, np.sin(50 * x)]), x + np.cos(70 * x) > 0.5
    fitted = AuctionClassifier(max_terms=1).fit(*data)
    corpus = Corpus.from_sentences([["Oslo"]], [["B-LOC"]])
    view = view_of(Table({"x": x}))
    found = {"estimator": vars(fitted), "View": vars(view), "Sentence": vars(corpus[0])}
    for name, attributes in (found | {"Span": corpus.spans()[0]._fields}).items():
        yield from (f"attribute {name}.{key}" for key in attributes if key[0] != "_")
    yield from (f"ledger {name.partition('.')[0]}" for name in fitted.model_.ledger)
    yield from paths("show --json: ", fitted.model_.describe() | {"plugins": None})


def surface():
    lines = [*results(), *(f"preset {name}" for name in preset_names())]
    lines += [f"hook {name}" for name in vars(hooks) if name.startswith("auction_")]
    for module in map(import_module, MODULES):
        for name in module.__all__:
            lines += members(f"python {module.__name__}.{name}", getattr(module, name))
    for task in TASKS:
        lines += keys(f"yaml {task}: ", model_type(task)._config_type)
        lines += members(f"model {task}", model_type(task))
    for entry in Registry().entries():
        if entry.package.name == "feature-auction":
            name = f"{entry.role} {entry.component.kind}"
            lines += [name, *keys(f"{name}: ", entry.component)]
    return {*lines, *flags("command auction", typer.main.get_command(build_app()))}


if __name__ == "__main__":
    PINNED.write_text("\n".join(sorted({*PINNED.read_text().splitlines(), *surface()})) + "\n")
