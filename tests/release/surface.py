"""Lists the public surface, a line for each name, argument, flag and key.

After adding to it, run `python tests/release/surface.py` to append the new lines to surface.txt.
"""

import dataclasses
import inspect
from importlib import import_module
from pathlib import Path

import typer
from pydantic import BaseModel

from auction_core._cli.main import build_app
from auction_core._config.plan import _nested
from auction_core._config.presets import preset_names
from auction_core._config.registry import Registry
from auction_core._tasks.catalog import TASKS, model_type

PINNED = Path(__file__).with_name("surface.txt")
MODULES = ["auction_core", "featurizers"]
MODULES += [f"auction_core.{name}" for name in ("files", "sequential", "testing", "text")]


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
                if inspect.isroutine(method := getattr(item, key, None)):
                    yield from arguments(f"{name}.{key}", method)


# The classes that users construct. The engine makes the others, such as View and Model.
BUILT = ("Auction", "Classifier", "Regressor", "Features", "Tagger", "Cloze", "Index", "Investor")


def flags(name, command):
    yield name
    for parameter in command.params:
        yield from (f"{name} {option}" for option in parameter.opts)
    for key, subcommand in getattr(command, "commands", {}).items():
        yield from flags(f"{name} {key}", subcommand)


def keys(prefix, model):
    for key, field in model.model_fields.items():
        yield f"{prefix}{key}" + " required" * field.is_required()
        for inner in _nested(field.annotation):
            if inspect.isclass(inner) and issubclass(inner, BaseModel):
                yield from keys(f"{prefix}{key}.", inner)


def surface():
    lines = [f"preset {name}" for name in preset_names()]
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
